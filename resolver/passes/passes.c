#include "passes/passes.h"

struct xr_tally xr_tally_line(struct xr_function_body *body, const struct xr_line_study *line, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body,
				  .freedom = freedom,
				  .subject = line->posts.count ? line->posts.items->address : line->function->entry };

	if (line->is_marked && xr_marks_statements_of(body, line->function))
		xr_follow_line_marks(&study, line);
	else
		xr_follow_line_code(&study, line);
	return xr_finish_study(&study, line->source.line);
}
