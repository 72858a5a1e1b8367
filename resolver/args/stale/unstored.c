/* Where gcc sees that a function never reads a member, it drops the stores by which a caller sets that. */
#include "args/neighbours.h"
#include "args/stale/surroundings.h"
#include "dwarf/calls.h"
#include "location/convention.h"

static bool is_from(struct xr_held value, struct xr_held pointer)
{
	return value.unknown.source == pointer.unknown.source;
}

static bool hands_on(struct xr_function_body *body, const struct xr_step *call, struct xr_held pointer)
{
	const struct xr_calling_convention *convention = xr_convention_of(body->object);

	for (size_t i = 0; i < convention->argument_register_count; i++)
		if (is_from(xr_value_before(&body->values, xr_fork_of(call), NULL, convention->argument_registers[i]),
			    pointer))
			return true;
	return false;
}

static bool may_touch(struct xr_function_body *body, const struct xr_step *step, const struct xr_operation *operation,
		      struct xr_held pointer, struct xr_fetched member)
{
	const unsigned base = operation->sum.base;

	if (operation->kind == XR_STORES && operation->reg < 64 &&
	    is_from(xr_value_before(&body->values, step, operation, operation->reg), pointer))
		return true;
	if ((operation->kind != XR_LOADS && operation->kind != XR_STORES) || base >= 64 ||
	    !is_from(xr_value_before(&body->values, step, operation, base), pointer))
		return false;
	const struct xr_held address = xr_value_of_sum(&body->values, step, operation);
	const uint64_t offset = xr_value_offset(address);

	return !is_from(address, pointer) || !operation->size || offset - member.offset < member.size ||
	       member.offset - offset < operation->size;
}

/* Whether the function is seen to use the member, or to let other code do so. */
static bool may_use(struct xr_function_body *body, struct xr_fetched member)
{
	const struct xr_held pointer = xr_value_before(&body->values, body->flow.entry, NULL, member.base);

	XR_EACH (step, &body->flow.steps) {
		if (xr_body_is_exhausted(body) ||
		    (xr_step_calls(step) && !step->instruction.inert && hands_on(body, step, pointer)))
			return true;
		XR_EACH (operation, xr_operations_of(&body->values, step))
			if (may_touch(body, step, operation, pointer, member))
				return true;
	}
	return false;
}

static bool calls(const struct xr_flow *flow, const struct xr_symbol *callee)
{
	XR_EACH (step, &flow->steps)
		if (xr_step_calls_function(step, callee))
			return true;
	return false;
}

static bool leaves_unset(struct xr_arg_scope *scope, const struct xr_symbol *caller, struct xr_fetched member)
{
	XR_SCRATCH(scratch);
	struct xr_object *object = scope->site->object;
	const struct xr_flow flow = xr_flow_of(scratch, object, caller);
	const struct xr_scope *function = NULL;
	struct xr_function_body body;

	if (!calls(&flow, scope->site->symbol) ||
	    !xr_arg_check(scope, xr_function_starting_at(object, caller->address, &function, scope->run->err)) ||
	    !function || !xr_arg_check(scope, xr_read_body(scratch, object, caller, function, &body, scope->run->err)))
		return false;
	XR_EACH (step, &body.flow.steps) {
		if (!xr_step_calls_function(step, scope->site->symbol) || step->instruction.has_delay_slot)
			continue;
		const struct xr_moment moment = { step, function, 0 };
		const struct xr_fetched slot = xr_seen_from_stack(
			&body, moment, xr_value_before(&body.values, step, NULL, member.base), member);

		if (slot.base != member.base && xr_state_of_slot(&body, moment, slot, false) == XR_SLOT_UNWRITTEN)
			return true;
	}
	return false;
}

const char *xr_why_member_is_unstored(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes)
{
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = site->kind == XR_SITE_ENTRY ? xr_copy_at_site(scope) : NULL;
	const struct xr_fetched member = { (unsigned)word->number, (uint64_t)word->reads->offset,
					   .size = word->read_count == 1 ? bytes : scope->arch.abi->word_size };
	struct xr_moment moment;

	if (!function || !site->symbol || !word->read_count || word->base != XR_WORD_REGISTER ||
	    !xr_argument_register_number(xr_convention_of(site->object), word->number) || word->reads->user ||
	    !xr_frame_is_by_gcc(&scope->frame) || !xr_read_surroundings(scope, function, 0, &moment) ||
	    xr_body_is_unoptimised(&scope->surroundings->body) || may_use(&scope->surroundings->body, member))
		return NULL;
	const xr_neighbours callers = xr_neighbours_of(scope->arena, site->object, site->symbol);

	XR_EACH (caller, &callers)
		if (leaves_unset(scope, *caller, member))
			return xr_format(
				scope->arena,
				"is not used by this function, and %s does not store it before the call; record "
				"what the caller would put there",
				(*caller)->name);
	return NULL;
}
