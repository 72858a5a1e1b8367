#include "flow/far_calls.h"

#include "flow/values.h"

void xr_resolve_far_calls(struct xr_arena *arena, struct xr_object *object, struct xr_flow *flow)
{
	struct xr_values values = xr_new_values(arena, object, flow);

	if (object->kind != XR_OBJECT_USER)
		return;
	values.is_hasty = true;
	XR_EACH (step, &flow->steps) {
		const bool jumps = step->instruction.transfer == XR_JUMPS_INDIRECTLY;

		if ((!jumps && step->instruction.transfer != XR_CALLS_INDIRECTLY) || xr_values_are_exhausted(&values))
			continue;
		const struct xr_held callee = xr_value_after(&values, step, XR_JUMP_TARGET);

		if (callee.unknown.source || !callee.constant || values.has_guessed ||
		    xr_ranges_hold(&flow->parts, callee.constant) || !xr_object_bytes(object, callee.constant).size)
			continue;
		step->instruction.transfer = jumps ? XR_JUMPS : XR_CALLS;
		step->target = callee.constant;
		step->leaves = jumps;
	}
}

struct xr_flow xr_flow_with_callees(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *function)
{
	struct xr_flow flow = xr_flow_of(arena, object, function);

	xr_resolve_far_calls(arena, object, &flow);
	return flow;
}
