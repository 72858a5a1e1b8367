/* clang's callers leave the place of a parameter unset if the function never reads it. */
#include "args/stale/stack_arguments.h"
#include "args/stale/surroundings.h"

static bool may_read_slot(struct xr_function_body *body, int64_t slot)
{
	XR_SCRATCH(scratch);
	xr_loaded_values loaded = { 0 };

	/* A tail call may hand it on where it lies. */
	XR_EACH (step, &body->flow.steps)
		if (xr_step_is_tail_call(step))
			return true;
	return !xr_find_loads_of_slot(scratch, body, slot, &loaded) || loaded.count;
}

static bool holds_argument(struct xr_function_body *body, const struct xr_step *step,
			   const struct xr_operation *operation, uint64_t reg, struct xr_held argument)
{
	return step && reg < 64 &&
	       xr_value_before(&body->values, step, operation, (unsigned)reg).unknown.source == argument.unknown.source;
}

/* The decoders do not show every read, but the DWARF may put the parameter where its value still is. */
static bool reads_register(struct xr_function_body *body, const xr_span_values *places, uint64_t reg)
{
	const struct xr_held argument = xr_value_before(&body->values, body->flow.entry, NULL, (unsigned)reg);

	XR_EACH (place, places)
		if (holds_argument(body, xr_flow_step_at(&body->flow, place->code.start), NULL, place->reg, argument))
			return true;
	XR_EACH (step, &body->flow.steps)
		XR_EACH (operation, xr_operations_of(&body->values, step)) {
			const bool is_operand = operation->kind == XR_STORES || operation->kind == XR_COMPARES;

			if ((operation->sum.base == reg || operation->sum.index == reg ||
			     (is_operand && operation->reg == reg)) &&
			    !xr_body_is_exhausted(body) && holds_argument(body, step, operation, reg, argument))
				return true;
		}
	return false;
}

bool xr_is_left_out_by_callers(struct xr_arg_scope *scope, const struct xr_variable *parameter,
			       const xr_location *location)
{
	struct xr_moment moment;

	XR_EACH (piece, location) {
		const struct xr_scope *function = piece->is_passed_if_read ? xr_copy_at_site(scope) : NULL;
		const struct xr_word *word = &piece->word;

		if (!function || !xr_read_surroundings(scope, function, 0, &moment))
			continue;
		struct xr_function_body *body = &scope->surroundings->body;
		const xr_span_values places = xr_variable_values(&scope->frame, parameter);

		if (xr_register_of_piece(piece) != UINT64_MAX
			    ? !reads_register(body, &places, word->number)
			    : !may_read_slot(body, word->read_count ? word->reads->offset : word->addend))
			return true;
	}
	return false;
}
