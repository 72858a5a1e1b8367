/* A probe counts an instruction, but what is wanted is often an edge: the way into a loop, and not its head. */
#include "posts/study.h"

xr_steps xr_cut_before(struct xr_function_body *body, const struct xr_step *head)
{
	xr_steps cut = { 0 };

	if (head == body->flow.entry)
		return cut;
	XR_EACH (previous, &head->previous) {
		if (*previous != head && xr_is_in(body, *previous, XR_LOOP))
			continue;
		if (*previous == head || (*previous)->next.count > 1 || xr_step_branches(*previous) ||
		    xr_step_calls(*previous) || (*previous)->instruction.transfer == XR_TRAPS)
			return (xr_steps){ 0 };
		XR_PUSH(body->arena, &cut, *previous);
	}
	return cut;
}

static bool follows_only_loop(const struct xr_function_body *body, const struct xr_step *step)
{
	XR_EACH (previous, &step->previous)
		if (!xr_is_in(body, *previous, XR_LOOP))
			return false;
	return step != body->flow.entry;
}

/* A call may throw or never return, and then the passage would go uncounted. */
static bool leaves_only_by_edges(const struct xr_step *step)
{
	return !xr_step_calls(step) && (!step->instruction.transfer || step->instruction.transfer == XR_JUMPS);
}

xr_steps xr_cut_after(struct xr_function_body *body, const struct xr_step *head)
{
	bool joins_others = false;
	xr_steps cut = { 0 };

	xr_empty(body, XR_CHOSEN);
	XR_EACH (step, &body->flow.steps) {
		if (!xr_is_in(body, step, XR_LOOP))
			continue;
		if (!leaves_only_by_edges(step) || (step != head && !follows_only_loop(body, step)))
			return (xr_steps){ 0 };
		XR_EACH (next, &step->next) {
			if (xr_is_in(body, *next, XR_LOOP | XR_CHOSEN))
				continue;
			joins_others |= !follows_only_loop(body, *next);
			xr_put_in(body, *next, XR_CHOSEN);
			XR_PUSH(body->arena, &cut, *next);
		}
	}
	return joins_others ? (xr_steps){ 0 } : cut;
}

xr_steps xr_cut_at_returns(struct xr_function_body *body)
{
	xr_steps cut = { 0 };

	xr_spread(body, XR_LOOP, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps) {
		bool ends = step->instruction.transfer == XR_RETURNS || step->leaves;

		if (!xr_is_in(body, step, XR_AHEAD))
			continue;
		if (ends ? step->instruction.is_conditional : !leaves_only_by_edges(step))
			return (xr_steps){ 0 };
		if (ends)
			XR_PUSH(body->arena, &cut, step);
	}
	return cut;
}
