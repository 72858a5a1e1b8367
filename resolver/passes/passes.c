#include "passes/passes.h"

struct xr_tally xr_tally_line(struct xr_function_body *body, const struct xr_line_study *line, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body,
				  .freedom = freedom,
				  .subject = line->posts.count ? line->posts.items->address : line->function->entry };
	const bool is_marked = line->is_marked && xr_marks_statements_of(body, line->function);

	if (is_marked)
		xr_follow_line_marks(&study, line);
	else
		xr_follow_line_code(&study, line);
	/* A mark that each call runs first, and once, has no path on which to differ. Mere code may have been lifted
	 * there. */
	XR_EACH (post, &study.tally.posts)
		if (!study.tally.blind_spot && !(is_marked && xr_flow_runs_once(&body->flow, post->address)) &&
		    !xr_body_is_unoptimised(body))
			study.tally.blind_spot = XR_TRACELESS_CHANGE;
	return xr_finish_study(&study, line->source.line);
}
