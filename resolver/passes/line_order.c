/*
 * A block's statements run in order, from its first. A path that comes to a line without those above it shows code
 * that was merged with its like, and one that goes on without the line shows a mark that was lost.
 */
#include "passes/line_order.h"

#include "statements/reshaping.h"

enum {
	GUARDS_WEIGHED = 4
};

static const struct xr_text_line *line_of_effect(const struct xr_layout *layout, const struct xr_scope *function,
						 const struct xr_effect *effect)
{
	struct xr_coordinates place = xr_place_in(function, effect->scope, effect->place);

	return place.line && xr_same_file(layout->body, place, layout->declared) ? xr_layout_line(layout, place.line)
										 : NULL;
}

static struct xr_line_order read_order(struct xr_marked_line *search, const struct xr_scope *function)
{
	struct xr_function_body *body = search->layout.body;
	xr_scopes copies = xr_copies_of(body, function);
	struct xr_line_order order = { search->study, body, &search->layout, search->line, .first = search->line };

	while (order.first->guard && !order.first->is_nested)
		order.first = order.first->guard;
	XR_EACH (post, &search->study->tally.posts)
		XR_PUSH(body->arena, &order.posts, xr_flow_step_at(&body->flow, post->address));
	xr_own_code_of(body, &copies);
	order.effects = xr_own_effects(body);
	order.lines = XR_NEW(body->arena, const struct xr_text_line *, order.effects.count);
	for (size_t i = 0; i < order.effects.count; i++)
		order.lines[i] = line_of_effect(order.layout, function, &order.effects.items[i]);
	return order;
}

bool xr_order_marks(const struct xr_line_order *order, const struct xr_step *step, const struct xr_text_line *line)
{
	return xr_has_mark(xr_marks_on(order->layout, step), line->line);
}

bool xr_order_has_effect(const struct xr_line_order *order, const struct xr_text_line *line, enum xr_effect_kind kind)
{
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == line && order->effects.items[i].kind == kind)
			return true;
	return false;
}

void xr_spread_from_entries(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;

	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps)
		if (!xr_is_in(body, step, XR_STOP) &&
		    (step == body->flow.entry || xr_order_marks(order, step, order->layout->lines.items)))
			xr_put_in(body, step, XR_FROM);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
}

bool xr_is_open(const struct xr_line_order *order, const struct xr_step *step)
{
	return xr_is_in(order->body, step, XR_AHEAD) && !xr_is_in(order->body, step, XR_STOP);
}

/* ---- Ways to the line. Each search returns where one shows, or NULL. ---- */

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

static const struct xr_step *find_stray_post(const struct xr_line_order *order)
{
	XR_EACH (post, &order->posts)
		if (!xr_body_is_exhausted(order->body) &&
		    (is_left_before_label(order, *post) || is_ahead_of_test(order, *post)))
			return *post;
	return NULL;
}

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
	xr_spread_from_entries(order);
	XR_EACH (post, &order->posts)
		if (xr_is_open(order, *post))
			return *post;
	return NULL;
}

/* One `case` may fall into the next, but only from its last statement. */
static bool has_statement_between(const struct xr_text_line *previous, const struct xr_text_line *line)
{
	for (const struct xr_text_line *between = previous + 1; between < line; between++)
		if (between->column <= previous->column && between->column <= line->column)
			return true;
	return false;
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
		       (xr_is_else_if(previous, first->guard->column) || !has_statement_between(previous, first));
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

/* ---- Ways round it ---- */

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
	bool always_works =
		!xr_order_has_effect(order, line, XR_EFFECT_BRANCH) &&
		(xr_order_has_effect(order, line, XR_EFFECT_STORE) || xr_order_has_effect(order, line, XR_EFFECT_CALL));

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
		    xr_same_file(order->body, row->place, order->layout->declared))
			return true;
	return leads_on_to_post(order, line);
}

/* Such a test may have been decided on the way, and have returned. */
static bool has_test_between(const struct xr_line_order *order, const struct xr_text_line *previous)
{
	for (const struct xr_text_line *line = previous + 1; line < order->line; line++)
		if (line->column <= order->line->column &&
		    (line[1].line != line->line + 1 || line->last_line > line->line ||
		     xr_has_branch(order->layout, line)))
			return true;
	return false;
}

/* gcc repeats the code that returns, and may leave out the marks of the statements that end there. */
static const struct xr_step *find_unmarked_return(const struct xr_line_order *order)
{
	XR_EACH (step, &order->body->flow.steps) {
		xr_text_lines before = step->instruction.transfer == XR_RETURNS
					       ? xr_lines_up_to(order->layout, step, NULL)
					       : (xr_text_lines){ 0 };

		XR_EACH (previous, &before) {
			order->body->effort += order->body->flow.steps.count;
			if (xr_body_is_exhausted(order->body))
				return NULL;
			if ((*previous)->line >= order->first->line && (*previous)->line < order->line->line &&
			    !has_test_between(order, *previous) && cannot_return(order, *previous))
				return step;
		}
	}
	return NULL;
}

void xr_check_line_order(struct xr_marked_line *search, const struct xr_scope *function)
{
	static const struct {
		const struct xr_step *(*find)(const struct xr_line_order *order);
		enum xr_doubt doubt;
	} checks[] = {
		{ find_stray_post, XR_DOUBT_JOIN },	      { find_unguarded_post, XR_DOUBT_JOIN },
		{ find_way_from_other_block, XR_DOUBT_JOIN }, { find_unposted_code, XR_DOUBT_UNMARKED },
		{ find_post_on_later_loop, XR_DOUBT_REPEAT }, { find_post_without_work, XR_DOUBT_JOIN },
		{ find_unmarked_return, XR_DOUBT_UNMARKED },
	};
	struct xr_study *study = search->study;

	if (study->tally.doubt || !study->tally.posts.count || xr_body_is_exhausted(study->body))
		return;
	const struct xr_line_order order = read_order(search, function);

	for (size_t i = 0; i < XR_COUNT(checks) && !study->tally.doubt; i++) {
		const struct xr_step *step = checks[i].find(&order);

		if (step) {
			study->subject = step->address;
			xr_add_doubt(study, checks[i].doubt);
		}
	}
	if (!study->tally.doubt && !study->tally.blind_spot)
		study->tally.blind_spot = xr_find_blind_spot(&order);
}
