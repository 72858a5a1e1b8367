/* Ways out of a function that should have passed a line, and have none of its marks. */
#include "passes/line_order.h"
#include "statements/reshaping.h"

static bool leads_on_to_post(const struct xr_line_order *order, const struct xr_text_line *line)
{
	XR_EACH (post, &order->posts)
		XR_EACH (mark, xr_marks_on(order->layout, *post)) {
			xr_text_lines before = *mark > line && !xr_step_is_join(*post)
						       ? xr_lines_before(order->layout, *post, mark)
						       : (xr_text_lines){ 0 };

			if (xr_has_mark(&before, line->line))
				return true;
		}
	return false;
}

static bool is_macro(const struct xr_line_order *order, const struct xr_text_line *line)
{
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == line && order->effects.items[i].place.column != line->column)
			return false;
	return line->last_line == line->line;
}

/* A `return` has no store, its calls lie further right, and it leads on to nothing. An `if` may hold one that has no
 * mark. */
static bool cannot_return(const struct xr_line_order *order, const struct xr_text_line *line)
{
	if (xr_order_has_effect(order, line, XR_EFFECT_BRANCH))
		return line[1].line == line->line + 1 &&
		       (is_macro(order, line) || xr_heads_loop(order->layout, line)) && leads_on_to_post(order, line);
	for (size_t i = 0; i < order->effects.count; i++) {
		const struct xr_effect *effect = &order->effects.items[i];

		if (order->lines[i] == line && effect->place.line == line->line &&
		    (effect->kind == XR_EFFECT_STORE || effect->place.column < line->column + strlen("return ")))
			return true;
	}
	XR_EACH (row, &order->body->rows)
		if (row->place.line == line->line && row->place.column > line->column &&
		    row->place.column < line->column + strlen("return") &&
		    xr_same_file(order->body, row->place, order->layout->copy->declared))
			return true;
	return leads_on_to_post(order, line);
}

/* Marks that have no instruction between them are lost together. */
static bool is_only_with_line(const struct xr_line_order *order, const struct xr_text_line *line)
{
	order->body->effort += order->body->flow.steps.count;
	XR_EACH (step, &order->body->flow.steps)
		if (xr_order_marks(order, step, line) && !xr_order_marks(order, step, order->line))
			return false;
	return !xr_has_branch(order->layout, line);
}

/* Such a test may have been decided on the way, and have returned. */
static bool has_test_between(const struct xr_line_order *order, const struct xr_text_line *previous)
{
	for (const struct xr_text_line *line = previous + 1; line < order->line; line++)
		if (line->column <= order->line->column && !is_only_with_line(order, line) &&
		    (line[1].line != line->line + 1 || line->last_line > line->line ||
		     xr_has_branch(order->layout, line)))
			return true;
	return false;
}

/* Whether it is `if (x) f();`: it has one branch, on its first word, and a statement further right that goes on. */
static bool is_short_test(const struct xr_line_order *order, const struct xr_text_line *line)
{
	bool branches = false;

	order->body->effort += order->body->flow.steps.count;
	XR_EACH (step, &order->body->flow.steps)
		if (xr_test_at(order->layout, step) == line) {
			if (xr_place_of_step(order->body, step).column > line->column + strlen("if "))
				return false;
			branches = true;
		}
	for (size_t i = 0; branches && line->last_line == line->line && i < order->effects.count; i++) {
		const struct xr_step *call = order->effects.items[i].step;

		if (order->lines[i] != line || order->effects.items[i].kind == XR_EFFECT_BRANCH ||
		    call->next.count != 1)
			continue;
		const struct xr_step *next = xr_next_marked(order, *call->next.items),
				     *first = xr_start_of_block(order->body, call);

		if (next && xr_marks_on(order->layout, next)->items[0] > line &&
		    xr_order_marks_part(order, first, line, false))
			return true;
	}
	return false;
}

/* For a statement of the line's run, or one in their blocks: only closing braces can lie between it and the run. */
static bool leads_on_in_run(const struct xr_line_order *order, const struct xr_text_line *above)
{
	const uint32_t column = order->line->column;

	return above->column == column ||
	       (above[1].column == column &&
		(above[1].line - above->line - 1) * order->layout->indent <= above->column - column);
}

/* A test whose block has no mark may be a `goto` to the function's last label, which the line follows. */
static bool may_go_to_cleanup(const struct xr_line_order *order, const struct xr_text_line *test)
{
	const struct xr_layout *layout = order->layout;
	const struct xr_text_line *line = order->line;

	return test->line && test->last_line == test->line && line->column == layout->indent + 1 &&
	       xr_has_label_in(layout, test, line) &&
	       !xr_has_label_in(layout, line, &layout->lines.items[layout->lines.count - 1]) &&
	       xr_has_branch(layout, test);
}

/* Whether a way on which `previous` is the last statement to begin seems to pass the line too. */
static bool must_come_to_line(const struct xr_line_order *order, const struct xr_text_line *previous)
{
	const struct xr_text_line *line = order->line;
	const bool is_in_run = previous->line >= order->first->line && previous->line < line->line;
	const bool ends_last_block =
		previous + 1 == line && previous->column >= line->column && line->column == order->layout->indent + 1;

	if ((is_in_run || ends_last_block) && !has_test_between(order, previous) && cannot_return(order, previous))
		return true;
	return (is_in_run && leads_on_in_run(order, previous) && is_short_test(order, previous)) ||
	       may_go_to_cleanup(order, previous);
}

/* The lines whose marks can be a call's last, if one ends at the step: it returns, or the next begins. */
static xr_text_lines last_lines_of_call(const struct xr_line_order *order, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(order->layout, step);

	if (step->instruction.transfer == XR_RETURNS)
		return xr_lines_up_to(order->layout, step, NULL);
	XR_EACH (mark, marks)
		if (*mark == order->layout->lines.items && !xr_step_is_join(step) && !xr_body_is_exhausted(order->body))
			return xr_lines_before(order->layout, step, mark);
	return (xr_text_lines){ 0 };
}

/* gcc repeats the code that returns, and may leave out the marks of the statements that end there. */
static const struct xr_step *find_unmarked_return(const struct xr_line_order *order)
{
	XR_EACH (step, &order->body->flow.steps) {
		xr_text_lines before = last_lines_of_call(order, step);

		XR_EACH (previous, &before) {
			order->body->effort += order->body->flow.steps.count;
			if (xr_body_is_exhausted(order->body))
				return NULL;
			if (must_come_to_line(order, *previous))
				return step;
		}
	}
	return NULL;
}

/* Whether the line, or a statement that each pass goes on to, stores or calls; or the line is a test. */
static bool leads_to_work(const struct xr_line_order *order)
{
	const struct xr_text_line *end = order->layout->lines.items + order->layout->lines.count;

	for (const struct xr_text_line *line = order->line; line < end; line++) {
		if ((line != order->line && (line->guard != line - 1 || line->is_nested)) ||
		    xr_order_has_effect(order, line, XR_EFFECT_BRANCH))
			return line == order->line;
		if (xr_order_has_effect(order, line, XR_EFFECT_STORE) ||
		    xr_order_has_effect(order, line, XR_EFFECT_CALL))
			return true;
	}
	return false;
}

/* The code that follows a statement without effects may have been repeated, or have become a tail call. */
static const struct xr_step *find_exit_round(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *line = order->line;

	if (!line->guard || line->is_nested || leads_to_work(order))
		return NULL;
	const struct xr_text_line *guard = line->guard;

	/* Marks on one instruction are lost together. */
	while (guard->guard && !guard->is_nested && xr_order_marks(order, *order->posts.items, guard))
		guard = guard->guard;
	xr_fill(body, XR_CHOSEN, &order->posts);
	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps)
		if (xr_order_marks(order, step, line))
			xr_put_in(body, step, XR_CHOSEN);
		else if (xr_order_marks(order, step, guard) && !xr_is_in(body, step, XR_CHOSEN))
			xr_put_in(body, step, XR_FROM);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD | XR_FROM) && !xr_is_in(body, step, XR_CHOSEN) &&
		    (step->instruction.transfer == XR_RETURNS || xr_step_is_tail_call(step)))
			return step;
	return NULL;
}

void xr_doubt_exits(const struct xr_line_order *order)
{
	xr_doubt_where(order, find_unmarked_return, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_exit_round, XR_DOUBT_WAY_ROUND);
}
