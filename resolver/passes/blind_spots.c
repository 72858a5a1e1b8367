/* Paths that look the same whether a line's count is right or wrong. */
#include "passes/line_order.h"

/* A way to the line that lacks the statement above it has decided that, or belongs to a like statement. */
static bool may_be_shared(const struct xr_line_order *order)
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
	xr_spread_from_entries(order);
	XR_EACH (post, &order->posts)
		if (xr_is_open(order, *post))
			return true;
	return false;
}

/* A way round a statement that has no effect may be an earlier `return`, or may have lost the mark. */
static bool may_be_lost(const struct xr_line_order *order)
{
	struct xr_function_body *body = order->body;
	const struct xr_text_line *line = order->line;

	if (xr_order_has_effect(order, line, XR_EFFECT_STORE) || xr_order_has_effect(order, line, XR_EFFECT_CALL) ||
	    xr_order_has_effect(order, line, XR_EFFECT_BRANCH) || !line->guard || line->is_nested)
		return false;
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
		    (step->instruction.transfer == XR_RETURNS || step->leaves))
			return true;
	return false;
}

enum xr_blind_spot xr_find_blind_spot(const struct xr_line_order *order)
{
	if (may_be_shared(order))
		return XR_LIKE_STATEMENT;
	return may_be_lost(order) ? XR_REPEATED_EXIT : XR_NO_BLIND_SPOT;
}
