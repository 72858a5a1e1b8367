#include "calls/vanishing.h"

#include "body/effects.h"
#include "calls/entry_marks.h"

/* It makes no call, and only computes or only stores. */
static bool is_simple_leaf(struct xr_function_body *body)
{
	bool branches = false, stores = false;

	XR_EACH (step, &body->flow.steps) {
		if (xr_step_calls(step) || step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return false;
		branches |= xr_step_branches(step);
	}
	XR_EACH (step, &body->flow.steps)
		stores = stores || (branches && xr_store_outside_frame(body, step));
	return !stores;
}

enum xr_vanishing xr_vanishing_of(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (!copy->parent)
		return is_simple_leaf(body) && !xr_body_is_unoptimised(body) ? XR_CALLS_MAY_VANISH : XR_CALLS_STAY;
	if (xr_body_is_unoptimised(body))
		return XR_CALLS_STAY;
	if (xr_has_effect(body, copy))
		return XR_CALLS_MAY_VANISH;
	bool has_lost_mark = copy->declared.column && !xr_entry_mark_at(body, copy->entry, copy) &&
			     xr_marks_statements_of(body, body->scope);

	return has_lost_mark || !xr_dwarf_unit_is_c(body->dwarf, copy->definition.unit) ? XR_CALLS_VANISH
											: XR_CALLS_VANISH_IF_MANY;
}
