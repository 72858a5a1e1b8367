#include "sites/judge.h"

#include "uprobe/verdict.h"

enum xr_code xr_judge_probe(struct xr_run *run, struct xr_arena *arena, struct xr_object *object, uint64_t address,
			    struct xr_verdict *out)
{
	if (object->kind != XR_OBJECT_USER)
		return xr_judge_address(arena, run->target, object, address, false, out, run->err);
	*out = xr_judge_user_address(arena, object, address, false);
	return XR_OK;
}
