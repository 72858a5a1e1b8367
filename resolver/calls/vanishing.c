#include "calls/vanishing.h"

#include "body/effects.h"
#include "calls/entry_marks.h"
#include "dwarf/search.h"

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

static bool begin_together(const struct xr_function_body *body, const struct xr_scope *a, const struct xr_scope *b)
{
	const struct xr_step *first = xr_flow_step_at(&body->flow, a->entry),
			     *second = xr_flow_step_at(&body->flow, b->entry);

	return first && second && xr_end_of_block(body, first) == xr_end_of_block(body, second);
}

/* As a macro that loops does. Calls that are left side by side have different arguments, or would have been merged. */
static bool is_repeated_by_macro(struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	body->effort += members.count;
	XR_EACH (other, &members)
		if (!xr_same_die((*other)->die, copy->die) && xr_same_die((*other)->definition, copy->definition) &&
		    (*other)->parent &&
		    xr_same_die(xr_scope_function((*other)->parent)->die, xr_scope_function(copy->parent)->die) &&
		    xr_same_place(body, (*other)->called, copy->called) && !begin_together(body, *other, copy))
			return true;
	return false;
}

enum xr_vanishing xr_vanishing_of(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (!copy->parent)
		return is_simple_leaf(body) && !xr_body_is_unoptimised(body) ? XR_CALLS_MAY_VANISH : XR_CALLS_STAY;
	if (xr_body_is_unoptimised(body))
		return XR_CALLS_STAY;
	if (xr_has_effect(body, copy))
		return XR_CALLS_MAY_VANISH;
	bool is_marked = xr_entry_mark_at(body, copy->entry, copy) && copy->declared.column;

	if (!xr_dwarf_unit_is_c(body->dwarf, copy->definition.unit) ||
	    (!is_marked && copy->declared.column && xr_marks_statements_of(body, body->scope)))
		return XR_CALLS_VANISH;
	return is_marked && !xr_body_is_exhausted(body) && !is_repeated_by_macro(body, copy)
		       ? XR_CALLS_VANISH_IF_ALL_INLINED
		       : XR_CALLS_VANISH_IF_MANY;
}
