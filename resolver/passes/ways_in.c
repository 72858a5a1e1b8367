/* Ways to a line's posts that belong to a like statement, which was merged with it. */
#include "passes/line_order.h"
#include "posts/detours.h"
#include "statements/reshaping.h"

enum {
	GUARDS_WEIGHED = 4,
	WORKERS_WEIGHED = 8,
};

/* One test may have been decided on the way, and then leaves nothing there. Two in a row hardly are. */
static const struct xr_step *find_unguarded_post(const struct xr_line_order *order)
{
	const struct xr_text_line *guard = order->line->guard;
	size_t tests = 0;

	xr_empty(order->body, XR_STOP);
	for (size_t i = 0; tests < 2; i++, guard = guard->guard) {
		if (i == GUARDS_WEIGHED || !guard || guard == order->layout->lines.items)
			return NULL;
		tests += xr_order_has_effect(order, guard, XR_EFFECT_BRANCH);
		XR_EACH (step, &order->body->flow.steps)
			xr_put_in(order->body, step, xr_order_marks(order, step, guard) ? XR_STOP : 0);
		for (size_t j = 0; j < order->effects.count; j++)
			xr_put_in(order->body, order->effects.items[j].step, order->lines[j] == guard ? XR_STOP : 0);
	}
	return xr_open_post(order);
}

/* A macro has a mark for each of its statements, and the last may lie at the label that follows it. */
static bool only_goes_on(const struct xr_line_order *order, const struct xr_step *step, const struct xr_text_line *line)
{
	const xr_text_lines *there = xr_marks_on(order->layout, step);
	const struct xr_step *fall =
		xr_step_is_join(step) && there->items[0] == line ? xr_step_falling_into(step) : NULL;
	xr_text_lines before = fall ? xr_lines_up_to(order->layout, fall, NULL) : (xr_text_lines){ 0 };

	return xr_has_mark(&before, line->line);
}

/* Whether the line under study is marked ahead of `other`, as the end of a loop's block is ahead of its test. */
static bool is_marked_first(const struct xr_line_order *order, const struct xr_step *step,
			    const struct xr_text_line *other)
{
	const xr_text_lines *there = xr_marks_on(order->layout, step);

	return there->count > 1 && there->items[there->count - 1] == other && xr_has_mark(there, order->line->line) &&
	       there->items[0] > other && !xr_step_is_join(step);
}

static void stop_at(const struct xr_line_order *order, const struct xr_text_line *line, bool takes_code)
{
	xr_empty(order->body, XR_STOP);
	XR_EACH (step, &order->body->flow.steps)
		if (!is_marked_first(order, step, line) &&
		    ((xr_order_marks(order, step, line) && !only_goes_on(order, step, line)) ||
		     (takes_code && xr_step_has_line(order->layout, step, line))))
			xr_put_in(order->body, step, XR_STOP);
}

/* A statement that stores or calls leaves its mark on each way through it, and the test of a block leaves something. */
static const struct xr_step *find_way_past_work(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line;
	const struct xr_step *post = NULL;

	for (size_t i = 0; !post && line->guard && line->guard != order->layout->lines.items; i++, line = line->guard) {
		if (i >= WORKERS_WEIGHED && line != order->first)
			continue;
		const struct xr_text_line *above = line->is_nested ? xr_test_of_block(order, line) : line->guard;
		bool is_test = xr_order_has_effect(order, above, XR_EFFECT_BRANCH);
		bool calls = xr_order_has_effect(order, above, XR_EFFECT_CALL);

		if (is_test ? !line->is_nested : !calls && !xr_order_has_effect(order, above, XR_EFFECT_STORE))
			continue;
		stop_at(order, above, is_test && !calls);
		post = xr_open_post(order);
	}
	return post;
}

/* A call that is spread over lines leaves the next without a guard, but its code shows that the one follows the other.
 */
static const struct xr_step *find_way_into_call_above(const struct xr_line_order *order)
{
	const struct xr_text_line *above = order->line - 1;

	if (order->line == order->layout->lines.items || order->line->guard == above ||
	    above->column != order->line->column)
		return NULL;
	XR_EACH (post, &order->posts) {
		const struct xr_step *call = xr_step_falling_into(*post);

		if (!call || !xr_step_calls(call) || xr_may_end_before(call, *post) ||
		    xr_line_of_code(order->layout, call) != above->line)
			continue;
		stop_at(order, above, false);
		xr_spread_from_entries(order);
		if (xr_is_open(order, call))
			return *post;
	}
	return NULL;
}

/* `mark` is one of the run's. */
static bool may_enter_run(const struct xr_line_order *order, const struct xr_text_line *previous,
			  const struct xr_text_line *mark)
{
	const struct xr_text_line *first = order->first;

	if (!previous->line || (previous >= first && previous->line <= order->line->last_line))
		return true;
	if (previous > first->guard && previous < first)
		return mark == first &&
		       (xr_is_else_if(previous, first->guard->column) || !xr_has_statement_between(previous, first));
	/* A loop's test may have lost its mark on the way back. */
	return xr_may_follow(first, previous) || xr_may_follow(mark, previous) ||
	       (mark == first && previous > first && previous->line <= first->guard->last_line &&
		xr_heads_loop(order->layout, first->guard));
}

/* The instructions with marks of the run that lead to a post. */
static xr_steps steps_of_run(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	xr_steps steps = { 0 };

	xr_fill(body, XR_CHOSEN, &order->posts);
	xr_empty(body, XR_STOP | XR_FROM);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *there = xr_marks_on(order->layout, step);

		XR_EACH (mark, there)
			if (*mark <= order->first || (*mark)->line > order->line->last_line)
				xr_put_in(body, step, XR_STOP);
		if (xr_is_in(body, step, XR_CHOSEN) && (!there->count || there->items[0] > order->first))
			xr_put_in(body, step, XR_FROM);
	}
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *there = xr_marks_on(order->layout, step);

		if (!xr_is_in(body, step, XR_BEHIND | XR_CHOSEN) || !there->count)
			continue;
		const struct xr_text_line *last = there->items[there->count - 1];

		if (there->items[0] >= order->first && there->items[0] <= order->line && last >= order->first &&
		    (last <= order->line || xr_is_in(body, step, XR_CHOSEN)))
			XR_PUSH(body->arena, &steps, step);
	}
	return steps;
}

static const struct xr_step *find_way_from_other_block(const struct xr_line_order *order)
{
	const struct xr_text_line *head = order->first->guard;
	const xr_steps steps = head && head->column > 1 ? steps_of_run(order) : (xr_steps){ 0 };

	XR_EACH (step, &steps)
		XR_EACH (from, &(*step)->previous) {
			if (xr_may_end_before(*from, *step) || xr_body_is_exhausted(order->body))
				continue;
			xr_text_lines before = xr_lines_up_to(order->layout, *from, head);

			XR_EACH (previous, &before)
				if (!may_enter_run(order, *previous, xr_marks_on(order->layout, *step)->items[0]))
					return *step;
		}
	return NULL;
}

static const struct xr_step *find_way_from_caller(const struct xr_line_order *order)
{
	const xr_scopes copies = xr_copies_of(order->body, order->layout->copy);

	xr_own_code_of(order->body, &copies);
	XR_EACH (post, &order->posts)
		if (xr_is_shared_ending(order->body, order->layout->copy, *post, (uint32_t)order->line->line) &&
		    !xr_order_marks(order, *post, order->layout->lines.items))
			return *post;
	return NULL;
}

/* In C++ a `case` has a mark. Only the `switch` leads there, and the case above if it falls through. */
static const struct xr_step *find_way_from_other_case(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts) {
		xr_text_lines *there = xr_marks_on(order->layout, *post);

		if (!xr_step_is_join(*post) || !there->count || there->items[0]->column >= order->line->column ||
		    there->items[0] >= order->line || xr_has_branch(order->layout, there->items[0]) ||
		    xr_body_is_exhausted(order->body))
			continue;
		const struct xr_text_line *label = there->items[0];
		const xr_text_lines before = xr_lines_before(order->layout, *post, there->items);

		XR_EACH (previous, &before)
			for (const struct xr_text_line *between = *previous + 1;
			     (*previous)->column > label->column && between < label; between++)
				if (between->column == label->column && between[1].column > label->column)
					return *post;
	}
	return NULL;
}

static bool is_last_case(const struct xr_text_line *label, const struct xr_text_line *end)
{
	for (const struct xr_text_line *line = label + 1; line < end && line->column >= label->column; line++)
		if (line->column == label->column && line + 1 < end && line[1].column > line->column)
			return false;
	return true;
}

/* The values of a `switch` that lead to the step, at least. 0 if it may be the `default`, which has any number. */
static size_t count_values(const struct xr_line_order *order, const struct xr_step *step,
			   const struct xr_text_line *label)
{
	const struct xr_text_line *end = order->layout->lines.items + order->layout->lines.count, *head = NULL;
	size_t branches = 0;

	XR_EACH (from, &step->previous) {
		const struct xr_text_line *test = xr_test_at(order->layout, *from);

		if (test && test < label && (*from)->instruction.is_conditional && (!head || head == test) &&
		    xr_place_of_step(order->body, *from).column == test->column) {
			head = test;
			branches++;
		}
	}
	return branches && (step->cases || is_last_case(label, end)) ? 0 : branches + step->cases;
}

/* Each of those labels has a mark of its own, so more values than marks come from a like case that was merged. */
static const struct xr_step *find_case_with_more_values(const struct xr_line_order *order)
{
	const struct xr_text_line *label = order->first->guard;

	if (!label || label->column == 1 ||
	    xr_dwarf_unit_is_c(order->body->dwarf, order->layout->copy->definition.unit))
		return NULL;
	XR_EACH (step, &order->body->flow.steps) {
		const xr_text_lines *there = xr_marks_on(order->layout, step);
		size_t labels = 0;

		while (labels < there->count && there->items[labels]->column == label->column &&
		       there->items[labels] <= label)
			labels++;
		if (labels && there->items[labels - 1] == label && count_values(order, step, label) > labels)
			return step;
	}
	return NULL;
}

/* A later arm of an `if` was merged with the one that holds the line's block, and jumps back into that. */
static const struct xr_step *find_way_into_outer_block(const struct xr_line_order *order)
{
	const struct xr_text_line *test = order->first->guard, *head = test ? xr_head_of_block(test) : NULL;

	if (!head || head->column == 1 || xr_heads_loop(order->layout, head))
		return NULL;
	XR_EACH (step, &order->body->flow.steps) {
		xr_text_lines *there = xr_marks_on(order->layout, step);

		if (!there->count || there->items[0] != test || !xr_step_is_join(step) ||
		    xr_line_of_code(order->layout, step) != test->line || xr_body_is_exhausted(order->body))
			continue;
		const xr_text_lines before = xr_lines_before(order->layout, step, there->items);

		XR_EACH (previous, &before)
			if (*previous > order->line && xr_is_else_if(*previous, head->column))
				return step;
	}
	return NULL;
}

void xr_doubt_ways_in(const struct xr_line_order *order)
{
	xr_doubt_where(order, find_unguarded_post, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_past_work, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_into_call_above, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_from_other_block, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_from_caller, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_from_other_case, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_case_with_more_values, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_way_into_outer_block, XR_DOUBT_JOIN);
}

bool xr_may_be_shared(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *guard = order->line->guard ? order->line->guard : order->line - 1;

	if (order->line == order->layout->lines.items || guard == order->layout->lines.items)
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *there = xr_marks_on(order->layout, step);
		/* A mark at a label may lie ahead of it. */
		bool is_sure =
			!xr_step_is_join(step) || (there->count && there->items[0] == order->layout->lines.items);

		xr_put_in(body, step,
			  (is_sure && xr_order_marks(order, step, guard)) || xr_test_at(order->layout, step) == guard
				  ? XR_STOP
				  : 0);
	}
	/* gcc makes one case of several that do the same. */
	return xr_open_post(order) || xr_has_lost_test(order) || xr_is_in_case(order);
}
