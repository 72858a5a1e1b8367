/* Passes over a line that come to none of its posts, though the statements round it show them. */
#include "dwarf/lines/source.h"
#include "passes/line_order.h"
#include "posts/detours.h"

/* The posts for a mark at a label may be on the true ways to it, and then the others are meant to pass. */
static bool is_posted_ahead(const struct xr_line_order *order, const struct xr_step *mark)
{
	XR_EACH (post, &order->posts)
		if (!xr_order_marks(order, *post, order->line))
			XR_EACH (next, &xr_end_of_block(order->body, *post)->next)
				if (*next == mark)
					return true;
	return false;
}

/* Another mark of the line, or a test of its own or of a statement that it guards, which can run without a post. */
static const struct xr_step *find_unposted_code(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *line = order->line;
	/* Then a way without its code is no pass over it. */
	bool always_works = xr_always_works(order);

	xr_fill(body, XR_STOP, &order->posts);
	xr_spread_from_entries(order);
	for (size_t i = 0; i < order->effects.count && !always_works; i++) {
		const struct xr_effect *effect = &order->effects.items[i];

		if (effect->kind == XR_EFFECT_BRANCH && xr_is_open(order, effect->step) &&
		    xr_is_guarded_by(order->lines[i], line))
			return effect->step;
	}
	XR_EACH (step, &body->flow.steps)
		if (xr_is_open(order, step) && xr_order_marks(order, step, line) && !xr_leads_to(body, step, XR_STOP) &&
		    !is_posted_ahead(order, step))
			return step;
	return NULL;
}

/* As xr_spread_from_entries, but a loop's later passes count too: only its first may make the test. */
static void spread_from_lines_above(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(order->layout, step);

		if (!xr_is_in(body, step, XR_STOP) &&
		    (step == body->flow.entry || (marks->count && marks->items[marks->count - 1] < order->line)))
			xr_put_in(body, step, XR_FROM);
	}
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
}

/* A way that has decided a test goes straight to a statement that the test leads to. So does a `goto`, by a label. */
static const struct xr_step *find_way_to_outcome(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	xr_fill(body, XR_STOP, &order->posts);
	XR_EACH (step, &body->flow.steps)
		xr_put_in(body, step, xr_test_at(order->layout, step) == order->line ? XR_STOP : 0);
	spread_from_lines_above(order);
	/* What lies past the block is also where the test of that leads. Only a way from inside counts there. */
	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps)
		if (order->first != order->line && xr_order_marks(order, step, order->first) &&
		    !xr_is_in(body, step, XR_STOP))
			xr_put_in(body, step, XR_FROM);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &body->flow.steps) {
		if (xr_test_at(order->layout, step) != order->line)
			continue;
		XR_EACH (next, &xr_fork_of(step)->next) {
			const struct xr_step *outcome = xr_next_marked(order, *next);
			const xr_text_lines *there = outcome ? xr_marks_on(order->layout, outcome) : NULL;
			const struct xr_text_line *last = there ? there->items[there->count - 1] : NULL;

			if (last && xr_is_open(order, outcome) && last > order->line &&
			    (last->column >= order->line->column || xr_is_in(body, outcome, XR_BEHIND)) &&
			    !xr_has_label_in(order->layout, order->line, last))
				return step;
		}
	}
	return NULL;
}

/* A line that was repeated has its stores and calls in each repeat, but maybe not its mark. A lone call is shared more
 * often. */
static const struct xr_step *find_unposted_work(const struct xr_line_order *order)
{
	xr_find_detours(order->body, &order->posts);
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == order->line &&
		    (order->effects.items[i].kind == XR_EFFECT_STORE ||
		     (order->effects.items[i].kind == XR_EFFECT_CALL && order->posts.count > 1)) &&
		    xr_is_in(order->body, order->effects.items[i].step, XR_LOOP))
			return order->effects.items[i].step;
	return NULL;
}

/* Whether a loop round the line, its function's or a caller's, runs the step and no post. */
static bool comes_round_unposted(const struct xr_line_order *order, const struct xr_step *start)
{
	struct xr_function_body *body = order->body;

	if (xr_is_in(body, start, XR_STOP) || xr_body_is_exhausted(body) || !xr_find_loop(body, start, XR_STOP))
		return false;
	XR_EACH (step, &body->flow.steps) {
		if (!xr_is_in(body, step, XR_LOOP))
			continue;
		if (xr_is_in(body, step, XR_CALLERS) &&
		    xr_is_callers_line(body, order->layout->copy, xr_place_of_step(body, step)))
			return true;
		XR_EACH (mark, xr_marks_on(order->layout, step))
			if (*mark < order->line && (*mark)->last_line >= order->line->line && !xr_step_is_join(step))
				return true;
	}
	return false;
}

/* A loop's first pass may begin ahead of it, or a test be made once for all passes, and take the only mark along. */
static const struct xr_step *find_loop_without_post(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *line = order->line;
	const xr_scopes copies = xr_copies_of(body, order->layout->copy);

	if (line->last_line > line->line)
		return NULL;
	xr_own_code_of(body, &copies);
	xr_fill(body, XR_STOP, &order->posts);
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == line && comes_round_unposted(order, order->effects.items[i].step))
			return order->effects.items[i].step;
	XR_EACH (step, &body->flow.steps)
		XR_EACH (mark, xr_marks_on(order->layout, step))
			if ((*mark)->guard == line && xr_line_of_code(order->layout, step) == (*mark)->line &&
			    comes_round_unposted(order, step))
				return step;
	return NULL;
}

/* Nothing in the source leads round a function's first statement to its later ones. */
static const struct xr_step *find_way_round_first(const struct xr_line_order *order)
{
	if (order->line != order->layout->lines.items + 1 || order->layout->copy->parent ||
	    order->line->column == order->layout->outermost)
		return NULL;
	xr_find_detours(order->body, &order->posts);
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] && order->lines[i] > order->line &&
		    xr_is_in(order->body, order->effects.items[i].step, XR_LOOP))
			return order->effects.items[i].step;
	return NULL;
}

/* Whether the line's leftmost mark lies too far right of the next line's to be that of its first statement. */
static bool has_lost_first_statement(const struct xr_line_order *order)
{
	const struct xr_layout *layout = order->layout;
	const struct xr_text_line *line = order->line;

	return line > layout->lines.items && line + 1 < layout->lines.items + layout->lines.count &&
	       line[-1].column <= line[1].column &&
	       line->column >= line[1].column + XR_MAX(strlen("if (x) "), 2 * layout->indent + 1) &&
	       !xr_has_branch(layout, line);
}

/* In `if (x) f();` the test may have been decided, and lost its mark. That of the call misses the other way. */
static const struct xr_step *find_post_past_own_test(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts)
		if (xr_order_marks(order, *post, order->line) &&
		    (!xr_order_marks_part(order, *post, order->line, true) || has_lost_first_statement(order)))
			return *post;
	return NULL;
}

/* Whether the step has code of the last part of a `for`, whose mark lies further right than that of its test. */
static bool is_step_of_loop(const struct xr_line_order *order, const struct xr_step *step,
			    const struct xr_text_line *loop)
{
	const struct xr_coordinates place = xr_place_of_step(order->body, step);
	const xr_source_rows rows = xr_rows_at(order->body, step->address);
	const struct xr_step *test = xr_end_of_block(order->body, step);

	return rows.count && rows.items[rows.count - 1].is_statement && place.line == loop->line &&
	       xr_test_at(order->layout, test) == loop && place.column > xr_place_of_step(order->body, test).column &&
	       xr_place_of_step(order->body, test).column > loop->column;
}

/* A first pass that was worked out in advance leaves a jump from outside to the loop's step, and no marks. */
static const struct xr_step *find_way_to_step(const struct xr_line_order *order)
{
	const struct xr_text_line *loop = xr_head_of_block(order->line);

	if (!loop || loop->column == 1)
		return NULL;
	xr_empty(order->body, XR_STOP);
	XR_EACH (step, &order->body->flow.steps)
		XR_EACH (mark, xr_marks_on(order->layout, step))
			xr_put_in(order->body, step, *mark > loop && (*mark)->line <= loop->last_line ? XR_STOP : 0);
	xr_spread_from_entries(order);
	XR_EACH (step, &order->body->flow.steps)
		if (xr_is_open(order, step) && xr_order_marks(order, step, loop) && is_step_of_loop(order, step, loop))
			return step;
	return NULL;
}

/* Whether the next line's code comes just ahead of the step, though its loop, in XR_LOOP, has later statements too. */
static bool follows_lone_step(const struct xr_line_order *order, const struct xr_step *step)
{
	const uint64_t next = order->line->line + 1;

	if (!xr_follows_only_from_above(step) || xr_line_of_code(order->layout, step - 1) != next)
		return false;
	XR_EACH (other, &order->body->flow.steps)
		XR_EACH (mark, xr_marks_on(order->layout, other))
			if ((*mark)->line > next && xr_is_in(order->body, other, XR_LOOP))
				return true;
	return false;
}

/* A `for`'s test on a line of its own runs for each pass, though its marks look like a loop's repeats. */
static const struct xr_step *find_repeat_of_lone_test(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_layout *layout = order->layout;
	const struct xr_text_line *line = order->line;

	if (line == layout->lines.items || line[-1].line + 1 != line->line ||
	    !xr_dwarf_unit_is_c(body->dwarf, layout->copy->definition.unit))
		return NULL;
	const bool continues_line = !line->guard && line[-1].column < line->column;

	xr_fill(body, XR_STOP, &order->posts);
	XR_EACH (step, &body->flow.steps)
		if (xr_order_marks(order, step, line) && !xr_leads_to(body, step, XR_STOP) &&
		    xr_test_at(layout, xr_end_of_block(body, step)) == line && !xr_body_is_exhausted(body) &&
		    xr_find_loop(body, step, XR_STOP) && (continues_line || follows_lone_step(order, step)))
			return step;
	return NULL;
}

void xr_doubt_ways_round(const struct xr_line_order *order)
{
	xr_doubt_where(order, find_unposted_code, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_unposted_work, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_loop_without_post, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_repeat_of_lone_test, XR_DOUBT_UNMARKED);

	xr_doubt_where(order, find_way_round_first, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_way_to_step, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_post_past_own_test, XR_DOUBT_UNMARKED);
	xr_doubt_exits(order);
	xr_doubt_where(order, find_way_to_outcome, XR_DOUBT_WAY_ROUND);
	xr_doubt_where(order, xr_find_way_past_follower, XR_DOUBT_WAY_ROUND);
	xr_doubt_where(order, xr_find_way_to_follower, XR_DOUBT_WAY_ROUND);

	xr_doubt_where(order, xr_find_way_out_of_loop, XR_DOUBT_WAY_ROUND);
	xr_doubt_where(order, xr_find_repeat_without_line, XR_DOUBT_WAY_ROUND);
	xr_doubt_where(order, xr_find_way_past_block, XR_DOUBT_WAY_ROUND);
}
