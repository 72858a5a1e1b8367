#include "passes/passes.h"

#include "calls/calls.h"
#include "calls/entry_marks.h"

/* What spoils the count of an inlined call's entry spoils that of the lines on the same instruction. */
static void share_doubt_of_entry(struct xr_study *study, const struct xr_scope *function)
{
	static const enum xr_doubt as_lines[XR_DOUBT_COUNT] = {
		[XR_DOUBT_LOOP] = XR_DOUBT_JOIN,
		[XR_DOUBT_JOIN] = XR_DOUBT_JOIN,
		[XR_DOUBT_REARRANGED] = XR_DOUBT_UNMARKED,
		[XR_DOUBT_WAY_ROUND] = XR_DOUBT_WAY_ROUND,
	};
	struct xr_function_body *body = study->body;
	xr_scopes copies = { 0 }, members = xr_copies_of(body, function);
	bool is_shared = false;

	XR_EACH (post, &study->tally.posts)
		is_shared |= post->copy->parent && xr_entry_mark_at(body, post->address, post->copy);
	XR_EACH (member, &members)
		if (is_shared && (*member)->parent)
			XR_PUSH(body->arena, &copies, *member);
	if (!copies.count || study->tally.doubt)
		return;
	struct xr_tally entry = xr_tally_copies(body, &copies, &(xr_scopes){ 0 }, XR_KEEPS_VALUES);

	XR_EACH (post, &study->tally.posts)
		if (post->address == entry.doubted && as_lines[entry.doubt]) {
			study->subject = post->address;
			xr_add_doubt(study, as_lines[entry.doubt]);
		}
}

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
	if (line->is_marked)
		share_doubt_of_entry(&study, line->function);
	/* A mark that each call runs first, and once, has no path on which to differ. Mere code may have been lifted
	 * there. */
	XR_EACH (post, &study.tally.posts)
		if (!study.tally.blind_spot && !(is_marked && xr_flow_runs_once(&body->flow, post->address)) &&
		    !xr_body_is_unoptimised(body))
			study.tally.blind_spot = XR_TRACELESS_CHANGE;
	return xr_finish_study(&study, line->source.line);
}
