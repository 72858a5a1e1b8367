/*
 * A statement leads on to the next of its block, and the test of an `if` to that of its `else if`. The lines without
 * marks between two statements may hold an `else` or a `case`, but not if some way goes from one straight to the other.
 */
#include "passes/line_order.h"
#include "statements/reshaping.h"

enum {
	NARROW_GAP = 3, /* lines from one mark to the next, as across a closing brace and a blank line */
	PEERS_WEIGHED = 8,
};

/* Neighbours in the layout. */
struct span {
	const struct xr_text_line *first, *end;
};

static bool has_mark_in(const struct xr_line_order *order, const struct xr_step *step, struct span span)
{
	XR_EACH (mark, xr_marks_on(order->layout, step))
		if (*mark >= span.first && *mark < span.end)
			return true;
	return false;
}

/* Fills XR_STOP with the instructions that have marks, but none of the span's. */
static void stop_outside(const struct xr_line_order *order, struct span span)
{
	xr_empty(order->body, XR_STOP);
	XR_EACH (step, &order->body->flow.steps)
		if (xr_marks_on(order->layout, step)->count && !has_mark_in(order, step, span))
			xr_put_in(order->body, step, XR_STOP);
}

/* The `if` whose `else if` the line is; or NULL. A statement that is nested as deep lies one step right of its head. */
static const struct xr_text_line *first_test_of_chain(const struct xr_line_order *order,
						      const struct xr_text_line *head)
{
	const struct xr_text_line *line = order->line, *first = order->layout->lines.items;
	uint32_t least = line->column;

	if (line->column - head->column == order->layout->indent)
		return NULL;
	for (; head > first; head--) {
		if (head->column < least && xr_is_else_if(line, head->column))
			return head;
		least = XR_MIN(least, head->column);
	}
	return NULL;
}

/* The test of a `while` or `else if` has its mark further right than its block. */
static bool is_far_test(const struct xr_line_order *order, const struct xr_text_line *line)
{
	return line + 1 < order->line && line->column > line[1].column + order->layout->indent &&
	       line[1].column > order->line->column && xr_has_branch(order->layout, line);
}

/* The statement that the line would follow; NULL if it begins its block, or declares the function. */
static const struct xr_text_line *statement_above(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line;

	if (line == order->layout->lines.items)
		return NULL;
	const struct xr_text_line *above = line - 1;

	while (above->column > line->column && !is_far_test(order, above))
		above--;
	return above->column >= line->column ? above : first_test_of_chain(order, above);
}

/* The line, and the rest of the block that holds it as far as the next label. */
static struct span rest_of_run(const struct xr_line_order *order, const struct xr_text_line *above)
{
	const struct xr_text_line *end = order->line + 1;

	while (end < order->layout->lines.items + order->layout->lines.count &&
	       end->column >= XR_MIN(above->column, order->line->column) &&
	       !xr_has_label_in(order->layout, end - 1, end))
		end++;
	return (struct span){ order->line, end };
}

static void choose_passes(const struct xr_line_order *order)
{
	xr_fill(order->body, XR_CHOSEN, &order->posts);
	XR_EACH (step, &order->body->flow.steps)
		xr_put_in(order->body, step, xr_order_marks(order, step, order->line) ? XR_CHOSEN : 0);
}

/* Fills XR_AHEAD up to the first marks or posts that follow those of the span. XR_CHOSEN must hold the line's. */
static void follow_marks(const struct xr_line_order *order, struct span span)
{
	struct xr_function_body *body = order->body;

	xr_empty(body, XR_FROM | XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(order->layout, step);
		const struct xr_text_line *last = marks->count ? marks->items[marks->count - 1] : NULL;

		xr_put_in(body, step, last ? XR_STOP : 0);
		if (last && last >= span.first && last < span.end && !xr_is_in(body, step, XR_CHOSEN))
			xr_put_in(body, step, XR_FROM);
	}
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP | XR_CHOSEN, XR_AHEAD);
}

/* Whether some way goes straight to the line from the span above it. Leaves the line's marks and posts in XR_CHOSEN. */
static bool ever_follows(const struct xr_line_order *order, struct span before)
{
	choose_passes(order);
	follow_marks(order, before);
	XR_EACH (step, &order->body->flow.steps)
		if (xr_is_in(order->body, step, XR_CHOSEN) &&
		    (xr_is_in(order->body, step, XR_AHEAD) || has_mark_in(order, step, before)))
			return true;
	return false;
}

/* The statement above in the line's column, if it leads to the line; or NULL. It fills XR_CHOSEN as well. */
static const struct xr_text_line *peer_leading_to_line(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line, *above = statement_above(order);

	return above && above->column == line->column && ever_follows(order, (struct span){ above, line }) ? above
													   : NULL;
}

/* Ends the span with the last statement that the line leads to. A later `case` lies in its block too. */
static struct span part_led_to(const struct xr_line_order *order, struct span rest)
{
	struct xr_function_body *body = order->body;
	struct span part = { rest.first, rest.first + 1 };

	stop_outside(order, rest);
	xr_spread_surely(body, XR_CHOSEN, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		XR_EACH (mark, xr_marks_on(order->layout, step))
			if (xr_is_in(body, step, XR_AHEAD | XR_CHOSEN) && *mark >= part.end && *mark < rest.end)
				part.end = *mark + 1;
	return part;
}

static bool is_past_line(const struct xr_line_order *order, const struct xr_step *step, struct span before)
{
	return xr_is_in(order->body, step, XR_AHEAD) && !xr_is_in(order->body, step, XR_CHOSEN) &&
	       !has_mark_in(order, step, before);
}

/* No `break`, `continue` or `goto` leads there. `peer` has the column of the block. */
static const struct xr_step *find_way_to_rest(const struct xr_line_order *order, struct span from, struct span before,
					      const struct xr_text_line *peer)
{
	const struct span rest = part_led_to(order, rest_of_run(order, peer));

	follow_marks(order, from);
	XR_EACH (step, &order->body->flow.steps)
		if (is_past_line(order, step, before) && has_mark_in(order, step, rest))
			return step;
	return NULL;
}

static const struct xr_step *find_way_out(const struct xr_line_order *order, struct span from, struct span before)
{
	follow_marks(order, from);
	XR_EACH (step, &order->body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(order->layout, step);

		if (is_past_line(order, step, before) &&
		    (marks->count ? !xr_has_label_in(order->layout, order->line, marks->items[marks->count - 1])
				  : step->instruction.transfer == XR_RETURNS))
			return step;
	}
	return NULL;
}

/* `if (x) f();` has both its marks on one instruction where its test is known to hold, and nothing where it is not. */
static bool is_decided_short_test(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts)
		if (xr_order_marks_part(order, *post, order->line, true) &&
		    xr_order_marks_part(order, *post, order->line, false))
			return !xr_has_branch(order->layout, order->line);
	return false;
}

const struct xr_step *xr_find_way_past_follower(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line, *above = statement_above(order);
	const bool begins_loop = !above && line->is_nested && line->guard == line - 1 && line->guard->column > 1 &&
				 xr_heads_loop(order->layout, line->guard);

	if (!above && !begins_loop)
		return NULL;
	above = above ? above : line->guard;
	const struct span before = { above, line }, head = { above, above + 1 };

	if (!ever_follows(order, before))
		return NULL;
	if (begins_loop)
		return xr_always_works(order) ? NULL : find_way_to_rest(order, head, before, line);
	if (is_decided_short_test(order))
		return find_way_to_rest(order, before, before, above);
	/* A `break`, `continue` or `goto` has no mark, and may be all of a test's block. */
	const bool may_jump = above + 1 == line && above->column >= line->column && xr_has_branch(order->layout, above);

	/* A way without the line's store, call or branch may also be that of a like `return`, which was merged. */
	const bool has_effect = xr_always_works(order) || xr_order_has_effect(order, line, XR_EFFECT_BRANCH);

	if (may_jump && has_effect)
		return NULL;
	const struct xr_step *step = find_way_to_rest(order, has_effect ? head : before, before, above);

	if (step || may_jump || xr_always_works(order) || above->column < line->column)
		return step;
	return find_way_out(order, head, before);
}

/* The next statement of the line's block, if the line leads on to it; or NULL. A wide gap may hold an `else`. */
static const struct xr_text_line *follower_of(const struct xr_line_order *order)
{
	const struct span rest = part_led_to(order, rest_of_run(order, order->line));

	for (const struct xr_text_line *next = order->line + 1; next < rest.end; next++)
		if (next->column == order->line->column)
			return next->line - next[-1].line <= NARROW_GAP ? next : NULL;
	return NULL;
}

/* The next statement in its column, if the test leads straight there; or NULL. That needs no true indentation. */
static const struct xr_text_line *peer_after(const struct xr_line_order *order, const struct xr_text_line *test)
{
	const struct xr_text_line *next = test + 1, *end = order->layout->lines.items + order->layout->lines.count;

	while (next < end && next->column != test->column)
		next++;
	if (next == end || xr_has_label_in(order->layout, test, next) || xr_body_is_exhausted(order->body))
		return NULL;
	order->body->effort += order->body->flow.steps.count;
	XR_EACH (step, &order->body->flow.steps)
		if (xr_test_at(order->layout, step) == test)
			XR_EACH (way, &xr_fork_of(step)->next) {
				const struct xr_step *outcome = xr_next_marked(order, *way);

				if (outcome && xr_marks_on(order->layout, outcome)->items[0] == next)
					return next;
			}
	return NULL;
}

/* Where a way in XR_AHEAD begins the statement. Marks of other blocks there would make it a stray. */
static const struct xr_step *find_way_to(const struct xr_line_order *order, const struct xr_text_line *statement)
{
	XR_EACH (step, &order->body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(order->layout, step);

		if (xr_is_in(order->body, step, XR_AHEAD) && marks->count && marks->items[0] == statement &&
		    xr_is_guarded_by(marks->items[marks->count - 1], statement) &&
		    !xr_leads_to(order->body, step, XR_CHOSEN))
			return step;
	}
	return NULL;
}

const struct xr_step *xr_find_way_to_follower(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line;

	if (line == order->layout->lines.items)
		return NULL;
	choose_passes(order);
	const struct xr_text_line *next = xr_always_works(order) || xr_is_in_case(order) ? NULL : follower_of(order);

	follow_marks(order, (struct span){ order->layout->lines.items, line });
	const struct xr_step *step = next ? find_way_to(order, next) : NULL;

	if (!step && next && next + 1 < order->layout->lines.items + order->layout->lines.count && next[1].is_nested &&
	    next[1].guard == next && !xr_has_label_in(order->layout, line, next + 1))
		step = find_way_to(order, next + 1);
	next = line;
	for (size_t i = 0; !step && i < PEERS_WEIGHED && (next = peer_after(order, next)); i++)
		step = find_way_to(order, next);
	return step;
}

/* Fills XR_LOOP with the cycles through `head` that have no marks but those of the span. */
static bool find_loop_within(const struct xr_line_order *order, const struct xr_step *head, struct span span)
{
	stop_outside(order, span);
	return xr_find_loop(order->body, head, XR_STOP | XR_CALLERS);
}

/* Whether a loop holds the line and not `later`, so that a `break` may lead from one to the other. */
static bool may_break_to(const struct xr_line_order *order, const struct xr_text_line *later)
{
	const struct xr_text_line *head = order->line;

	while (head->column > later->column)
		head--;
	return find_loop_within(order, *order->posts.items, (struct span){ head, later });
}

/* The test above may hold a `break` or `goto` that has no mark, but those lead out of a loop or to a label. */
const struct xr_step *xr_find_way_past_block(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line, *nearest = NULL;
	const struct xr_text_line *above =
		xr_always_works(order) || xr_is_in_case(order) ? NULL : peer_leading_to_line(order);
	const struct xr_step *found = NULL;

	if (!above || first_test_of_chain(order, line - 1))
		return NULL;
	const struct span before = { above, line }, rest = rest_of_run(order, above);

	follow_marks(order, (struct span){ above, above + 1 });
	XR_EACH (step, &order->body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(order->layout, step);
		const struct xr_text_line *last = marks->count ? marks->items[marks->count - 1] : NULL;

		if (last && is_past_line(order, step, before) && last >= rest.end && last->column < line->column &&
		    !xr_has_label_in(order->layout, line, last) && (!nearest || last < nearest)) {
			nearest = last;
			found = step;
		}
	}
	return found && !may_break_to(order, nearest) ? found : NULL;
}

/* Whether the test may be that of a loop in the line's own block. That of a `while` lies further right. */
static bool may_head_loop_above(const struct xr_line_order *order, const struct xr_text_line *test)
{
	const struct xr_text_line *line = order->line;

	if (!test || test >= line || test == order->layout->lines.items || xr_has_label_in(order->layout, test, line))
		return false;
	for (const struct xr_text_line *between = test; between < line; between++)
		if (between->column < line->column)
			return false;
	return test->column == line->column || test == statement_above(order) ||
	       (test + 1 == line && test->column >= XR_MAX(line->column, test[-1].column) + strlen("while ("));
}

/* Fills XR_LOOP for the branch, or else for a repeat of it: a loop's first test is often made ahead of it. */
static bool find_loop_of_test(const struct xr_line_order *order, const struct xr_step *branch, struct span span)
{
	struct xr_function_body *body = order->body;

	if (find_loop_within(order, branch, span))
		return true;
	XR_EACH (repeat, &body->flow.steps)
		if (repeat != branch && xr_test_at(order->layout, repeat) == span.first &&
		    !xr_body_is_exhausted(body) &&
		    xr_same_place(body, xr_place_of_step(body, repeat), xr_place_of_step(body, branch)) &&
		    find_loop_within(order, repeat, span))
			return true;
	return false;
}

/* Whether it goes on in a caller, and cannot come back to the line but by marks outside the span. */
static bool leaves_without_line(const struct xr_line_order *order, const struct xr_step *way, struct span before)
{
	struct xr_function_body *body = order->body;

	if (xr_line_of_code(order->layout, way) || !xr_place_of_step(body, way).line)
		return false;
	stop_outside(order, (struct span){ before.first, before.end + 1 });
	xr_fill_with(body, XR_FROM, way);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_CHOSEN) && xr_is_in(body, step, XR_FROM | XR_AHEAD))
			return false;
	return true;
}

/* A loop's test holds no `break` or `goto`: where it fails, the next statement begins. */
const struct xr_step *xr_find_way_out_of_loop(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *end = order->layout->lines.items + order->layout->lines.count;

	if (xr_always_works(order))
		return NULL;
	XR_EACH (branch, &body->flow.steps) {
		const struct xr_text_line *test = xr_test_at(order->layout, branch);

		if (!may_head_loop_above(order, test) || xr_body_is_exhausted(body))
			continue;
		const struct span before = { test, order->line };

		if (!ever_follows(order, before) ||
		    find_loop_within(order, *order->posts.items, (struct span){ test, end }) ||
		    !find_loop_of_test(order, branch, before))
			continue;
		XR_EACH (way, &xr_fork_of(branch)->next) {
			const struct xr_step *next = xr_is_in(body, *way, XR_LOOP) ? NULL : xr_next_marked(order, *way);

			if (next && !xr_leads_to(body, *way, XR_CHOSEN) && !xr_is_in(body, next, XR_CHOSEN) &&
			    !has_mark_in(order, next, before))
				return next;
			if (!next && !xr_is_in(body, *way, XR_LOOP) && leaves_without_line(order, *way, before))
				return *way;
		}
	}
	return NULL;
}

/* The test above was repeated. Where one repeat leads on to the line, each that still branches does. */
const struct xr_step *xr_find_repeat_without_line(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *above = xr_always_works(order) ? NULL : peer_leading_to_line(order);

	if (!above)
		return NULL;
	stop_outside(order, (struct span){ above, order->line });
	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (branch, &body->flow.steps) {
		if (xr_test_at(order->layout, branch) != above || xr_is_in(body, branch, XR_BEHIND | XR_CHOSEN))
			continue;
		body->effort += body->flow.steps.count;
		XR_EACH (other, &body->flow.steps)
			if (xr_test_at(order->layout, other) == above && xr_is_in(body, other, XR_BEHIND) &&
			    xr_same_place(body, xr_place_of_step(body, other), xr_place_of_step(body, branch)))
				return branch;
	}
	return NULL;
}
