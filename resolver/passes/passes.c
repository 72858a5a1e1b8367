#include "passes/passes.h"

#include "body/effects.h"
#include "calls/calls.h"
#include "calls/entry_marks.h"

enum {
	DEEPEST_OUTERMOST = 5 /* the column of a statement in a function's own block */
};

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

/* The mark at `place` in the straight run that leads to the post, with no call between; or NULL. */
static const struct xr_source_row *mark_ahead_of(const struct xr_function_body *body, const struct xr_post *post,
						 struct xr_coordinates place)
{
	for (const struct xr_step *step = xr_flow_step_at(&body->flow, post->address); step;
	     step = xr_step_beside(body, step, XR_BACKWARDS)) {
		const xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows)
			if (row->is_statement && xr_same_place(body, row->place, place))
				return row;
	}
	return NULL;
}

static bool is_last_statement(const struct xr_function_body *body, const struct xr_line_study *line)
{
	const uint32_t end = xr_next_declaration(body, line->function);

	XR_EACH (row, &body->rows)
		if (row->is_statement && row->place.line > line->source.line && row->place.line < end &&
		    row->place.column > 1 && xr_is_own_line(body, line->function, row->place))
			return false;
	return line->column <= DEEPEST_OUTERMOST;
}

/* A way round a function's last line may be an earlier `return`, but not if it also goes round the plain one above. */
static void share_doubt_of_line_above(struct xr_study *study, const struct xr_line_study *line)
{
	struct xr_function_body *body = study->body;
	struct xr_coordinates place = line->function->declared;
	struct xr_line_study above = *line;

	if (study->tally.doubt || !line->posts.count || !is_last_statement(body, line))
		return;
	place.line = --above.source.line;
	place.column = above.column;
	above.posts = (xr_posts){ 0 };
	XR_EACH (post, &line->posts) {
		const struct xr_source_row *mark = mark_ahead_of(body, post, place);

		if (!mark)
			return;
		XR_PUSH(body->arena, &above.posts, (struct xr_post){ mark->code.start, post->copy });
	}
	struct xr_study apart = { .body = body, .freedom = XR_MAY_MOVE, .subject = study->subject };

	xr_follow_line_marks(&apart, &above);
	if (apart.tally.doubt == XR_DOUBT_WAY_ROUND) {
		study->subject = apart.tally.doubted;
		xr_add_doubt(study, XR_DOUBT_WAY_ROUND);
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
	if (is_marked)
		share_doubt_of_line_above(&study, line);
	if (line->is_marked)
		share_doubt_of_entry(&study, line->function);
	/* A mark that each call runs first, and once, has no path on which to differ. Mere code may have been lifted
	 * there. */
	XR_EACH (post, &study.tally.posts)
		if (!study.tally.blind_spot &&
		    !(is_marked && xr_flow_runs_once(&body->flow, post->address) && !xr_may_be_pure(body)) &&
		    !xr_body_is_unoptimised(body))
			study.tally.blind_spot = XR_TRACELESS_CHANGE;
	return xr_finish_study(&study, line->source.line);
}
