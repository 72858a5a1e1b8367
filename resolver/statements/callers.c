#include "statements/callers.h"

#include "statements/marked_line.h"

void xr_post_statement(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy,
		       struct xr_coordinates place)
{
	struct xr_marked_line search = { study, xr_read_layout(study->body, copy, place), .line = NULL };
	size_t count = study->tally.posts.count;

	search.line = xr_layout_line(&search.layout, place.line);
	if (xr_has_mark(xr_marks_on(&search.layout, step), place.line))
		xr_post_at_join(&search, step, copy);
	else
		xr_add_post(study, step, copy);
	/* What seems a repeat of the statement may be the next call, after one that returned from its block. */
	if (study->tally.posts.count == count)
		xr_add_doubt(study, XR_DOUBT_RECURSION);
}

static bool is_called_by_statement(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);

	return copy->called.line > caller->declared.line && copy->called.column >= 2 &&
	       xr_same_file(body, copy->called, caller->declared);
}

static struct xr_marked_line search_for_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	struct xr_marked_line search = { .layout = xr_read_layout(body, xr_scope_function(copy->parent), copy->called),
					 .is_hoisted = true };

	search.line = xr_layout_line(&search.layout, copy->called.line);
	return search;
}

bool xr_skips_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (!is_called_by_statement(body, copy))
		return false;
	struct xr_marked_line search = search_for_call(body, copy);

	return xr_find_skip(&search) != NULL;
}

bool xr_all_ways_lead_to_call(struct xr_function_body *body, const struct xr_step *step, const struct xr_scope *copy)
{
	if (!is_called_by_statement(body, copy))
		return false;
	struct xr_marked_line search = search_for_call(body, copy);
	const struct xr_text_line *line = search.line, *above = line - 1;

	while (above->column > line->column)
		above--;
	/* Below a plain statement in its column, the line may be an `else` or a `case`. */
	if (above->column != line->column || !xr_has_branch(&search.layout, above))
		return false;
	XR_EACH (from, &step->previous) {
		xr_text_lines before = xr_lines_up_to(&search.layout, *from, NULL);

		XR_EACH (previous, &before)
			if ((*previous)->line < above->line || (*previous)->line > line->line)
				return false;
	}
	return true;
}

/* Fills XR_STOP with what shows the calling statement, or a call of the function. */
static void stop_at_call(const struct xr_marked_line *search, const struct xr_scope *copy)
{
	struct xr_function_body *body = search->layout.body;
	const xr_scopes copies = xr_copies_of(body, copy);

	xr_own_code_of(body, &copies);
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_OWN) || xr_step_has_line(&search->layout, step, search->line) ||
		    xr_marks_on(&search->layout, step)->count)
			xr_put_in(body, step, XR_STOP);
}

bool xr_goes_round_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (xr_body_is_exhausted(body) || !is_called_by_statement(body, copy))
		return false;
	const struct xr_marked_line search = search_for_call(body, copy);
	const struct xr_layout *layout = &search.layout;
	const struct xr_text_line *line = search.line, *follower = line + 1;

	if (follower == layout->lines.items + layout->lines.count || follower->guard != line || follower->is_nested ||
	    !line->guard || !xr_has_branch(layout, line->guard))
		return false;
	stop_at_call(&search, copy);
	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps)
		if (xr_test_at(layout, step) == line->guard)
			xr_put_in(body, step, XR_FROM);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(layout, step);

		if (xr_is_in(body, step, XR_AHEAD) && marks->count && marks->items[0] == follower &&
		    xr_line_of_code(layout, step) == follower->line)
			return true;
	}
	return false;
}

/* That of a loop's test lies below the call, or further right. */
static bool follows_mark_of_loop(const struct xr_function_body *body, const struct xr_post *post)
{
	const struct xr_coordinates called = post->copy->called;
	xr_source_rows rows = xr_rows_at(body, post->address);
	bool has_test = false;

	XR_EACH (row, &rows) {
		if (!row->is_statement || !xr_is_callers_line(body, post->copy, row->place))
			continue;
		if (row->place.line == called.line)
			return has_test;
		has_test |= row->place.line > called.line || row->place.column > called.column;
	}
	return false;
}

bool xr_is_entered_above_test(struct xr_function_body *body, const struct xr_post *post)
{
	const struct xr_scope *copy = post->copy;
	const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

	if (!step || !copy->parent || !copy->declared.column || !is_called_by_statement(body, copy))
		return false;
	/* Most copies are spared the reading of the layout. */
	const struct xr_step *last = xr_end_of_block(body, step);
	struct xr_coordinates test = xr_place_of_step(body, last);
	bool ends_with_test = xr_step_branches(last) && test.line < copy->called.line &&
			      xr_same_file(body, test, copy->called) &&
			      test.line > xr_scope_function(copy->parent)->declared.line;

	if (!ends_with_test && !follows_mark_of_loop(body, post))
		return false;
	struct xr_marked_line search = search_for_call(body, copy);

	return (ends_with_test && xr_is_above_earlier_test(&search, step)) || xr_is_above_pending_test(&search, step);
}

bool xr_is_called_from_other_arm(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (xr_body_is_exhausted(body) || !is_called_by_statement(body, copy))
		return false;
	struct xr_marked_line search = search_for_call(body, copy);
	const struct xr_text_line *line = search.line, *test = line->guard;
	bool follows_test = false, follows_arm = false;

	if (!test || !line->is_nested || !xr_has_branch(&search.layout, test))
		return false;
	XR_EACH (step, &body->flow.steps)
		XR_EACH (mark, xr_marks_on(&search.layout, step)) {
			const xr_text_lines before =
				*mark == line ? xr_lines_before(&search.layout, step, mark) : (xr_text_lines){ 0 };

			XR_EACH (previous, &before) {
				follows_test |= *previous == test;
				follows_arm |= *previous > test && *previous < line &&
					       xr_has_statement_between(*previous, line);
			}
		}
	return follows_test && follows_arm;
}
