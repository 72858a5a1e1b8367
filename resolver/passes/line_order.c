/*
 * A block's statements run in order, from its first. A path that comes to a line without those above it shows code
 * that was merged with its like, and one that goes on without the line shows a mark that was lost.
 */
#include "passes/line_order.h"

static const struct xr_text_line *line_of_effect(const struct xr_layout *layout, const struct xr_scope *function,
						 const struct xr_effect *effect)
{
	struct xr_coordinates place = xr_place_in(function, effect->scope, effect->place);

	return place.line && xr_same_file(layout->body, place, layout->copy->declared)
		       ? xr_layout_line(layout, place.line)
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

bool xr_order_marks_part(const struct xr_line_order *order, const struct xr_step *step, const struct xr_text_line *line,
			 bool is_first)
{
	const xr_source_rows rows = xr_rows_at(order->body, step->address);

	XR_EACH (row, &rows)
		if (row->is_statement && row->place.line == line->line &&
		    (row->place.column <= line->column) == is_first)
			return xr_order_marks(order, step, line);
	return false;
}

const struct xr_step *xr_next_marked(const struct xr_line_order *order, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK && !xr_marks_on(order->layout, step)->count; i++) {
		if (step->next.count != 1)
			return NULL;
		step = *step->next.items;
	}
	return xr_marks_on(order->layout, step)->count ? step : NULL;
}

bool xr_order_has_effect(const struct xr_line_order *order, const struct xr_text_line *line, enum xr_effect_kind kind)
{
	for (size_t i = 0; i < order->effects.count; i++)
		if (order->lines[i] == line && order->effects.items[i].kind == kind)
			return true;
	return false;
}

bool xr_always_works(const struct xr_line_order *order)
{
	return !xr_order_has_effect(order, order->line, XR_EFFECT_BRANCH) &&
	       (xr_order_has_effect(order, order->line, XR_EFFECT_STORE) ||
		xr_order_has_effect(order, order->line, XR_EFFECT_CALL));
}

/* The branches of a `switch` have the column of its keyword. */
bool xr_is_in_case(const struct xr_line_order *order)
{
	for (const struct xr_text_line *head = order->first->guard; head; head = xr_head_of_block(head))
		for (size_t i = 0; i < order->effects.count; i++)
			if (order->lines[i] == head && order->effects.items[i].kind == XR_EFFECT_BRANCH &&
			    order->effects.items[i].place.column == head->column)
				return true;
	return false;
}

bool xr_has_lost_test(const struct xr_line_order *order)
{
	const struct xr_text_line *test = order->first->guard;

	return test && test == order->first - 1 && test->column > 1 &&
	       !xr_order_has_effect(order, test, XR_EFFECT_BRANCH) && !xr_has_branch(order->layout, test);
}

const struct xr_text_line *xr_test_of_block(const struct xr_line_order *order, const struct xr_text_line *first)
{
	const struct xr_text_line *above = first - 1;

	return above->column > first->column + 2 &&
			       (above->line + 2 >= first->line || xr_is_else_if(above, first->guard->column)) &&
			       xr_has_branch(order->layout, above)
		       ? above
		       : first->guard;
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

const struct xr_step *xr_open_post(const struct xr_line_order *order)
{
	xr_spread_from_entries(order);
	XR_EACH (post, &order->posts)
		if (xr_is_open(order, *post))
			return *post;
	return NULL;
}

void xr_doubt_where(const struct xr_line_order *order, xr_order_check *check, enum xr_doubt doubt)
{
	const struct xr_step *step = order->study->tally.doubt ? NULL : check(order);

	if (step) {
		order->study->subject = step->address;
		xr_add_doubt(order->study, doubt);
	}
}

void xr_check_line_order(struct xr_marked_line *search, const struct xr_scope *function)
{
	struct xr_study *study = search->study;

	if (study->tally.doubt || !study->tally.posts.count || xr_body_is_exhausted(study->body))
		return;
	const struct xr_line_order order = read_order(search, function);

	xr_doubt_ways_in(&order);
	xr_doubt_stray_posts(&order);
	xr_doubt_ways_round(&order);
	if (!study->tally.doubt && !study->tally.blind_spot && xr_may_be_shared(&order))
		study->tally.blind_spot = XR_LIKE_STATEMENT;
}
