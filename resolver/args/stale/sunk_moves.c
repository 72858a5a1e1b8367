/* clang may sink the move that fills a register, and leave behind the note that an inlined parameter is there. */
#include "args/stale/surroundings.h"
#include "location/convention.h"

/* It is still what the caller left there, though no argument comes that way. */
static bool is_never_written(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	return !xr_argument_register_number(xr_convention_of(body->object), reg) &&
	       xr_value_before(&body->values, step, NULL, reg).unknown.source ==
		       xr_value_before(&body->values, body->flow.entry, NULL, reg).unknown.source;
}

/* Whether a caller's variable of its name comes to the register just where its own place there ends. */
static bool is_filled_for_caller(const struct xr_frame *frame, const struct xr_variable *parameter,
				 const struct xr_span_value *own)
{
	struct xr_frame innermost = *frame;

	innermost.at_any_byte = true;
	const xr_frames callers = xr_frame_enter(&innermost, (struct xr_die_place){ 0 }, XR_FRAME_INNERMOST);

	XR_EACH (caller, &callers) {
		const xr_variables variables = xr_frame_variables(caller);

		XR_EACH (variable, &variables) {
			const xr_span_values places = xr_equal(variable->name, parameter->name)
							      ? xr_variable_values(caller, variable)
							      : (xr_span_values){ 0 };
			const struct xr_span_value *next = xr_span_value_at(&places, own->code.end),
						   *last = xr_span_value_at(&places, own->code.end - 1);

			if (next && last && next->reg == own->reg && last->reg != own->reg && last->reg != UINT64_MAX)
				return true;
		}
	}
	return false;
}

bool xr_awaits_sunk_move(struct xr_arg_scope *scope, struct xr_moment moment, const struct xr_variable *variable,
			 const xr_span_values *values)
{
	struct xr_function_body *body = &scope->surroundings->body;
	const struct xr_span_value *own = xr_span_value_at(values, moment.step->address);
	const struct xr_step *end = own ? xr_flow_step_at(&body->flow, own->code.end) : NULL;

	return end && end > moment.step && own->reg < XR_UNTRACKED && xr_frame_is_by_clang(&scope->frame) &&
	       !xr_step_calls(end - 1) && xr_step_writes(&body->values, end - 1, (unsigned)own->reg) &&
	       (is_never_written(body, moment.step, (unsigned)own->reg) ||
		is_filled_for_caller(&scope->frame, variable, own));
}
