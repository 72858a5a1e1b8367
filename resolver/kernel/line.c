#include "kernel/limits.h"
#include "kernel/verdict.h"

enum xr_code xr_judge_line(struct xr_arena *arena, struct xr_target *target, const char *line, struct xr_verdict *out,
			   struct xr_error *err)
{
	(void)arena, (void)target, (void)err;
	*out = (struct xr_verdict){ .judgement = XR_ACCEPT };
	if (strlen(line) > XR_MAX_LINE)
		*out = (struct xr_verdict){ .judgement = XR_REJECT,
					    .reason = "syntax",
					    .text = "the line is too long" };
	return XR_OK;
}
