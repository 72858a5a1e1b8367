/* Marks that lie away from their statements: at a label, inside a test, or on another way of one. */
#include "passes/line_order.h"
#include "statements/reshaping.h"

/* A block that gcc dropped leaves its last marks at the next label, ahead of those of the block there. */
static bool is_left_before_label(const struct xr_line_order *order, const struct xr_step *post)
{
	const xr_text_lines *there = xr_marks_on(order->layout, post);
	const struct xr_text_line *line = order->line;

	if (!there->count || there->items[0] != line ||
	    (post->previous.count == 1 && xr_step_falling_into(post) &&
	     post[-1].instruction.transfer != XR_JUMPS_INDIRECTLY))
		return false;
	const struct xr_text_line *last = there->items[there->count - 1];

	if (last <= line || last->column < line->column || xr_is_guarded_by(last, line))
		return false;
	return line != order->first || (last->column == line->column && xr_has_label_in(order->layout, line, last));
}

/* Whether the line's mark follows that of its test, which is computed there, with no branch between. */
static bool is_ahead_of_test(const struct xr_line_order *order, const struct xr_step *post)
{
	const struct xr_text_line *test = order->first->guard;
	bool is_computed = false, is_marked = false;

	if (!test || test->column == 1)
		return false;
	for (const struct xr_step *step = post; step; step = xr_step_beside(order->body, step, XR_BACKWARDS)) {
		order->body->effort++;
		is_marked |= xr_order_marks(order, step, test);
		is_computed |= xr_step_has_line(order->layout, step, test);
	}
	return is_marked && is_computed && xr_step_branches(xr_end_of_block(order->body, post)) &&
	       !xr_heads_loop(order->layout, test);
}

/* Whether its mark lies between those of two statements above it, ahead of the second one's branch. */
static bool is_ahead_of_exit(const struct xr_line_order *order, const struct xr_step *post)
{
	const struct xr_text_line *test = xr_test_at(order->layout, xr_end_of_block(order->body, post));
	bool is_marked = false;

	if (!test || test >= order->line || !test->guard || test->is_nested)
		return false;
	for (const struct xr_step *step = post; step; step = xr_step_beside(order->body, step, XR_FORWARDS))
		is_marked |= xr_order_marks(order, step, test);
	for (const struct xr_step *step = post;
	     is_marked && xr_follows_only_from_above(step) && !xr_step_branches(step - 1);)
		if (xr_order_marks(order, --step, test->guard))
			return true;
	return false;
}

static bool has_code(const struct xr_line_order *order, const struct xr_text_line *line)
{
	order->body->effort += order->body->flow.steps.count;
	XR_EACH (step, &order->body->flow.steps)
		if (!step->instruction.inert && xr_step_has_line(order->layout, step, line))
			return true;
	return false;
}

/* One that makes a call is not known to hold, and one that heads another test may have been joined to that. */
static const struct xr_step *find_post_of_dropped_test(const struct xr_line_order *order)
{
	const struct xr_text_line *test = order->first->guard;

	if (!xr_has_lost_test(order))
		return NULL;
	for (size_t i = 0; i < order->effects.count; i++) {
		const struct xr_effect *effect = &order->effects.items[i];

		if (effect->kind == XR_EFFECT_CALL
			    ? order->lines[i] == test && effect->place.column >= test->column + strlen("if (")
			    : effect->step->instruction.is_conditional && order->line == order->first &&
				      xr_test_at(order->layout, effect->step) == order->line)
			return *order->posts.items;
	}
	return NULL;
}

/* With no instruction ahead of what follows its block, nothing holds its mark to the way through that. */
static bool is_shared_with_follower(const struct xr_line_order *order, const struct xr_step *post)
{
	const xr_text_lines *there = xr_marks_on(order->layout, post);

	return xr_order_marks(order, post, order->line) && there->items[there->count - 1] > order->line &&
	       !xr_is_guarded_by(there->items[there->count - 1], order->line) &&
	       (!order->line->guard || xr_step_is_join(post) ||
		(xr_has_lost_test(order) && !has_code(order, order->line)));
}

static const struct xr_step *find_stray_post(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts)
		if (!xr_body_is_exhausted(order->body) &&
		    (is_left_before_label(order, *post) || is_ahead_of_test(order, *post) ||
		     is_ahead_of_exit(order, *post) || is_shared_with_follower(order, *post)))
			return *post;
	return NULL;
}

/* The mark of an entry may lie at the label of the function's own loop, and those of the statements ahead of that. */
static const struct xr_step *find_post_on_later_loop(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts) {
		const xr_text_lines *there = xr_marks_on(order->layout, *post);

		if (xr_step_is_join(*post) && xr_order_marks(order, *post, order->layout->lines.items) &&
		    there->items[there->count - 1]->line > order->line->last_line &&
		    !xr_body_is_exhausted(order->body) && xr_find_loop(order->body, *post, XR_CALLERS))
			return *post;
	}
	return NULL;
}

/* A statement that always stores or calls does so once for each pass. */
static const struct xr_step *find_post_without_work(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	if (xr_order_has_effect(order, order->line, XR_EFFECT_BRANCH))
		return NULL;
	xr_empty(body, XR_STOP);
	for (size_t i = 0; i < order->effects.count; i++)
		xr_put_in(body, order->effects.items[i].step, order->lines[i] == order->line ? XR_STOP : 0);
	XR_EACH (post, &order->posts) {
		const struct xr_step *last = xr_end_of_block(body, *post);
		const struct xr_text_line *test = xr_test_at(order->layout, last);
		bool works = false;
		size_t ways = 0;

		for (const struct xr_step *step = last; step; step = xr_step_beside(body, step, XR_BACKWARDS))
			works |= xr_is_in(body, step, XR_STOP);
		if (works || !test || test >= order->line || xr_body_is_exhausted(body))
			continue;
		xr_fill_with(body, XR_FROM, last);
		xr_fill(body, XR_CHOSEN, &order->posts);
		xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP | XR_CHOSEN, XR_AHEAD);
		XR_EACH (step, &body->flow.steps)
			if (xr_is_in(body, step, XR_AHEAD))
				ways |= xr_is_in(body, step, XR_STOP)		   ? 1
					: step->instruction.transfer == XR_RETURNS ? 2
										   : 0;
		if (ways == 3)
			return *post;
	}
	return NULL;
}

/* Each pass begins with a statement that guards the line, so none leads from one post straight to another. */
static const struct xr_step *find_doubled_post(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	if (!order->line->guard || order->posts.count < 2)
		return NULL;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		XR_EACH (mark, xr_marks_on(order->layout, step))
			xr_put_in(body, step, *mark <= order->line->guard ? XR_STOP : 0);
		xr_put_in(body, step,
			  order->first->guard && xr_test_at(order->layout, step) == order->first->guard ? XR_STOP : 0);
	}
	XR_EACH (post, &order->posts) {
		if (xr_body_is_exhausted(body))
			break;
		xr_fill_with(body, XR_FROM, *post);
		xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
		XR_EACH (other, &order->posts)
			if (*other != *post && xr_is_open(order, *other))
				return *other;
	}
	return NULL;
}

static bool has_code_from(const struct xr_line_order *order, const struct xr_step *step,
			  const struct xr_text_line *test)
{
	for (; step; step = xr_step_beside(order->body, step, XR_FORWARDS)) {
		const struct xr_coordinates place = xr_place_of_step(order->body, step);

		if (place.line > test->line && xr_same_file(order->body, place, order->layout->copy->declared))
			return true;
	}
	return false;
}

/*
 * A loop's test may have several branches, and the marks of a block that has no code be lifted above the last. A way
 * into the loop then comes to them by fewer branches than a way round it does.
 */
static const struct xr_step *find_post_inside_test(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *test = order->first->guard ? xr_test_of_block(order, order->first) : NULL;

	XR_EACH (post, &order->posts) {
		size_t inside = 0, outside = 0;

		if (!test || xr_test_at(order->layout, xr_end_of_block(body, *post)) != test ||
		    has_code_from(order, *post, test) || xr_body_is_exhausted(body))
			continue;
		xr_empty(body, XR_STOP);
		for (size_t i = 0; i < order->effects.count; i++)
			xr_put_in(body, order->effects.items[i].step, order->lines[i] == test ? 0 : XR_STOP);
		if (!xr_find_loop(body, *post, XR_STOP | XR_CALLERS))
			continue;
		XR_EACH (step, &body->flow.steps)
			if (xr_test_at(order->layout, step) == test)
				++*(xr_is_in(body, step, XR_LOOP) ? &inside : &outside);
		if (inside > 1 && outside < inside)
			return *post;
	}
	return NULL;
}

/* Only the way that falls into a label keeps the mark of a statement there that has no code. */
static const struct xr_step *find_bare_mark_at_label(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line;

	if (line == order->layout->lines.items || !xr_has_label_in(order->layout, line - 1, line) ||
	    has_code(order, line))
		return NULL;
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == line)
			return NULL;
	return *order->posts.items;
}

/* The test of an `else if` has no branch, and its block's mark follows its own: the two tests were joined. */
static const struct xr_step *find_post_of_joined_else(const struct xr_line_order *order)
{
	const struct xr_text_line *first = order->layout->lines.items, *line = order->line, *test = line - 1,
				  *head = test;

	if (line == first || !xr_has_branch(order->layout, line) || xr_has_branch(order->layout, test))
		return NULL;
	while (head > first && head->column >= XR_MIN(line->column, test->column))
		head--;
	XR_EACH (post, &order->posts)
		if (xr_is_else_if(test, head->column) && xr_order_marks(order, *post, test))
			return *post;
	return NULL;
}

/* The way into a loop may jump to its test, and the mark of its last statement lie just ahead of that label. */
static const struct xr_step *find_post_on_loops_test(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts) {
		const struct xr_step *fall = xr_step_is_join(*post) ? xr_step_falling_into(*post) : NULL;

		if (fall && xr_test_at(order->layout, fall) == order->line &&
		    xr_marks_on(order->layout, *post)->count > 1 &&
		    xr_marks_on(order->layout, *post)->items[0] == order->line &&
		    xr_marks_on(order->layout, *post)->items[1] < order->line)
			return *post;
	}
	return NULL;
}

/* The mark of a block's statement lies ahead of that of its loop's test, where the way into the loop comes too. */
static const struct xr_step *find_post_ahead_of_loops_test(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts) {
		const xr_text_lines *there = xr_marks_on(order->layout, *post);

		if (!xr_step_is_join(*post) || there->count < 2 || there->items[0] != order->line ||
		    there->items[1] >= order->line || there->items[1] == order->layout->lines.items)
			continue;
		xr_empty(order->body, XR_STOP);
		XR_EACH (step, &order->body->flow.steps)
			if (xr_test_at(order->layout, step) == there->items[1])
				xr_put_in(order->body, step, XR_STOP);
		xr_spread_from_entries(order);
		if (xr_is_open(order, *post) && xr_has_branch(order->layout, there->items[1]))
			return *post;
	}
	return NULL;
}

/* The test of a `while` has no branch, and leads straight on to that of its first statement: the two were joined. */
static const struct xr_step *find_post_of_joined_while(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line, *test = line - 1;

	if (line == order->layout->lines.items || test->column <= line->column || test->line + 2 < line->line ||
	    !xr_has_branch(order->layout, line) || xr_order_has_effect(order, test, XR_EFFECT_BRANCH))
		return NULL;
	xr_empty(order->body, XR_STOP);
	XR_EACH (step, &order->body->flow.steps)
		XR_EACH (mark, xr_marks_on(order->layout, step))
			xr_put_in(order->body, step, *mark < test && !xr_order_marks(order, step, test) ? XR_STOP : 0);
	XR_EACH (post, &order->posts) {
		const struct xr_step *head = xr_start_of_run(*post);

		if (head != *post && xr_step_is_join(head) && xr_order_marks(order, head, test) &&
		    !xr_body_is_exhausted(order->body) && xr_find_loop(order->body, head, XR_CALLERS | XR_STOP))
			return *post;
	}
	return NULL;
}

/*
 * A block that leaves its loop may keep no mark but that of a `;` behind it. That lies on the way that stays, just
 * ahead of the loop's step.
 */
static const struct xr_step *find_exit_on_way_that_stays(const struct xr_line_order *order)
{
	const struct xr_text_line *line = order->line, *test = order->first->guard;

	XR_EACH (post, &order->posts) {
		const xr_text_lines *there = xr_marks_on(order->layout, *post);

		if (!test || (*post)->previous.count != 1 ||
		    xr_test_at(order->layout, *(*post)->previous.items) != test || !there->count ||
		    there->items[there->count - 1] >= test || xr_step_has_line(order->layout, *post, line) ||
		    xr_body_is_exhausted(order->body) || !xr_find_loop(order->body, *post, XR_CALLERS))
			continue;
		XR_EACH (way, &(*(*post)->previous.items)->next)
			if (!xr_is_in(order->body, *way, XR_LOOP))
				return *post;
	}
	return NULL;
}

/* A line that has only an inlined call, and no mark, goes on with the statement above. Else it has lost its mark. */
static const struct xr_step *find_post_of_lost_statement(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	if (order->line == order->layout->lines.items || order->line - 1 == order->layout->lines.items)
		return NULL;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		if (xr_order_marks(order, step, order->line))
			return NULL;
		xr_put_in(body, step, xr_order_marks(order, step, order->line - 1) ? XR_STOP : 0);
	}
	XR_EACH (post, &order->posts)
		if (!(*post)->is_reached && !body->flow.has_indirect_jump)
			return *post;
	return xr_open_post(order);
}

/* Whether the branch is one of two in a row that have one place, as tests do that became a `switch`. */
static bool has_twin_behind(const struct xr_line_order *order, const struct xr_step *branch)
{
	const struct xr_coordinates place = xr_place_of_step(order->body, branch);

	XR_EACH (way, &xr_fork_of(branch)->next) {
		const struct xr_step *next = xr_end_of_block(order->body, *way);

		if (next != branch && xr_step_branches(next) &&
		    xr_same_place(order->body, place, xr_place_of_step(order->body, next)))
			return place.column > order->line->column;
	}
	return false;
}

/* The one-line `if` above has its test computed here, and no branch but the line's: the two were joined. */
static const struct xr_step *find_post_of_joined_exit(const struct xr_line_order *order)
{
	const struct xr_text_line *above = order->line - 1;

	if (order->line == order->layout->lines.items || above->column != order->line->column ||
	    xr_has_branch(order->layout, above) || xr_order_has_effect(order, above, XR_EFFECT_CALL) ||
	    xr_order_has_effect(order, above, XR_EFFECT_STORE))
		return NULL;
	XR_EACH (post, &order->posts) {
		const struct xr_step *last = xr_end_of_block(order->body, *post),
				     *before = xr_step_beside(order->body, *post, XR_BACKWARDS);

		if (xr_test_at(order->layout, last) != order->line)
			continue;
		if (xr_step_has_line(order->layout, *post, above) &&
		    xr_place_of_step(order->body, *post).column == above->column)
			return *post;
		if (before && xr_step_has_line(order->layout, before, above) && has_twin_behind(order, last))
			return *post;
	}
	return NULL;
}

void xr_doubt_stray_posts(const struct xr_line_order *order)
{
	xr_doubt_where(order, find_post_of_dropped_test, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_stray_post, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_on_later_loop, XR_DOUBT_REPEAT);
	xr_doubt_where(order, find_post_without_work, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_doubled_post, XR_DOUBT_REPEAT);
	xr_doubt_where(order, find_post_inside_test, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_of_joined_else, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_of_joined_exit, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_on_loops_test, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_ahead_of_loops_test, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_post_of_joined_while, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_exit_on_way_that_stays, XR_DOUBT_JOIN);
	xr_doubt_where(order, find_bare_mark_at_label, XR_DOUBT_UNMARKED);
	xr_doubt_where(order, find_post_of_lost_statement, XR_DOUBT_UNMARKED);
}
