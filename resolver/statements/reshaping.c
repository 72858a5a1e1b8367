#include "statements/reshaping.h"

#include "body/effects.h"

/* The mark of a loop's test follows those of its block. */
bool xr_heads_loop(struct xr_layout *layout, const struct xr_text_line *head)
{
	XR_EACH (step, &layout->body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, step)) {
			xr_text_lines before = *mark == head && !xr_body_is_exhausted(layout->body)
						       ? xr_lines_before(layout, step, mark)
						       : (xr_text_lines){ 0 };

			XR_EACH (previous, &before)
				if ((*previous)->line > head->line && (*previous)->line <= head->last_line)
					return true;
		}
	return false;
}

bool xr_is_if(const struct xr_layout *layout, const struct xr_text_line *line)
{
	struct xr_function_body *body = layout->body;
	bool has_test = false, has_other_column = false;

	body->effort += body->flow.steps.count + body->rows.count;
	XR_EACH (row, &body->rows) {
		if (row->place.line != line->line || row->place.column <= line->column ||
		    !xr_same_file(body, row->place, layout->copy->declared))
			continue;
		if (row->is_statement)
			return false;
		has_other_column = true;
	}
	XR_EACH (step, &body->flow.steps)
		has_test |= xr_test_at(layout, step) == line &&
			    xr_place_of_step(body, step).column - line->column <= strlen("if ");
	return has_test && has_other_column && line->last_line > line->line;
}

static bool lies_in_loop(struct xr_layout *layout, const struct xr_text_line *line)
{
	for (; line->guard && line->guard->column > 1; line = line->guard)
		if (line->is_nested && xr_heads_loop(layout, line->guard))
			return true;
	return false;
}

/* Whether a loop within one call of the function holds the step. */
static bool is_in_cycle(const struct xr_layout *layout, const struct xr_step *step)
{
	struct xr_function_body *body = layout->body;

	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, other))
			if (*mark == layout->lines.items && other != step)
				xr_put_in(body, other, XR_STOP);
	return xr_find_loop(body, step, XR_STOP);
}

bool xr_is_vectorised(struct xr_layout *layout, const struct xr_text_line *line)
{
	const struct xr_function_body *body = layout->body;

	XR_EACH (step, &body->flow.steps)
		if (xr_step_has_line(layout, step, line) && xr_step_is_vector(body, step) &&
		    (xr_body_is_exhausted(body) || lies_in_loop(layout, line) ||
		     (line->column > 2 && is_in_cycle(layout, step))))
			return true;
	return false;
}

bool xr_is_unrolled(struct xr_layout *layout, const struct xr_text_line *line, const struct xr_step *step)
{
	return !is_in_cycle(layout, step) && lies_in_loop(layout, line);
}

bool xr_goes_on_to_next_pass(const struct xr_layout *layout, const struct xr_text_line *line,
			     const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(layout, step);
	bool is_past_line = false, goes_back = false;

	XR_EACH (mark, marks) {
		goes_back |= is_past_line && (*mark)->line < line->line && (*mark)->last_line >= line->line &&
			     *mark != layout->lines.items;
		is_past_line |= *mark == line;
	}
	return goes_back;
}

/* Whether the marks go on through a loop's step and test, which has no branch, to what follows that loop. */
static bool leaves_loop_without_test(const struct xr_layout *layout, const struct xr_text_line *line,
				     const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(layout, step);

	for (size_t i = 3; i < marks->count; i++)
		if (marks->items[i - 3] == line && marks->items[i - 2] < line &&
		    marks->items[i - 1] == marks->items[i - 2] && marks->items[i] > line)
			return !xr_has_branch(layout, marks->items[i - 1]);
	return false;
}

/* Of the marks of passes that have no instruction between them, gcc keeps one. */
bool xr_has_lost_passes(struct xr_layout *layout, const struct xr_text_line *line, const struct xr_scope *function,
			const xr_posts *posts)
{
	struct xr_function_body *body = layout->body;
	size_t stores = 0;

	XR_EACH (post, posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

		if (xr_goes_on_to_next_pass(layout, line, step) && !xr_body_is_exhausted(body) &&
		    !is_in_cycle(layout, step))
			return true;
		if (leaves_loop_without_test(layout, line, step))
			return true;
	}
	if (!posts->count || !xr_is_unrolled(layout, line, xr_flow_step_at(&body->flow, posts->items->address)))
		return false;
	xr_scopes copies = xr_copies_of(body, function);

	xr_own_code_of(body, &copies);
	xr_effects effects = xr_own_effects(body);

	XR_EACH (effect, &effects)
		if (effect->kind == XR_EFFECT_STORE && xr_step_has_line(layout, effect->step, line))
			stores += 1 + effect->is_multiple;
	return stores > posts->count && stores % posts->count;
}

/* Whether the code from `step` on computes the test, and comes to a later statement without a branch. */
static bool runs_past(const struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *test)
{
	bool is_computed = false;

	for (; step && !xr_step_branches(step); step = step->next.count == 1 ? *step->next.items : NULL) {
		XR_EACH (mark, xr_marks_on(layout, step))
			if ((*mark)->line > test->last_line)
				return is_computed;
		is_computed |= xr_step_has_line(layout, step, test);
		layout->body->effort++;
		if (step->instruction.transfer == XR_JUMPS)
			break;
	}
	return false;
}

bool xr_is_selected(const struct xr_layout *layout, const struct xr_text_line *line)
{
	const struct xr_text_line *test = xr_head_of_block(line);

	XR_EACH (step, &layout->body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, step))
			if (test && *mark == test && test->column > 1 && !xr_body_is_exhausted(layout->body) &&
			    runs_past(layout, step, test))
				return true;
	return false;
}
