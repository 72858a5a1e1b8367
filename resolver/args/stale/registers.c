/* Registers that the DWARF names for a variable, though the code has yet to fill them, or has written them since. */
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

/* clang may sink the move that fills a register, and leave behind the note that the variable is there. */
static bool awaits_sunk_move(struct xr_arg_scope *scope, struct xr_moment moment, const struct xr_variable *variable,
			     const struct xr_span_value *own)
{
	struct xr_function_body *body = &scope->surroundings->body;
	const struct xr_step *end = xr_flow_step_at(&body->flow, own->code.end);

	return end && end > moment.step && own->reg < XR_UNTRACKED && !xr_step_calls(end - 1) &&
	       xr_step_writes(&body->values, end - 1, (unsigned)own->reg) &&
	       (is_never_written(body, moment.step, (unsigned)own->reg) ||
		is_filled_for_caller(&scope->frame, variable, own));
}

/* Fills XR_ROOTS with what runs between the register's last writers and the step, and XR_STOP with all its writers. */
static void find_last_writers(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps)
		if (xr_step_writes(&body->values, other, reg))
			xr_put_in(body, other, XR_STOP);
	xr_fill_with(body, XR_FROM, step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_ROOTS);
}

/*
 * gcc takes a register that once held a struct for its place, whatever is computed there. Of a value in two registers
 * it watches only the first. clang does not see what a delay slot writes.
 */
static bool is_overwritten(struct xr_function_body *body, struct xr_range place, bool only_slots)
{
	XR_EACH (step, &body->flow.steps) {
		const struct xr_step *branch = xr_branch_of_slot(step);

		if (xr_is_in(body, step, XR_ROOTS) && xr_is_in(body, step, XR_STOP) &&
		    (!only_slots || branch != step) && xr_range_holds(place, branch->address))
			return true;
	}
	return false;
}

static bool has_like_place(const xr_span_values *values, const struct xr_span_value *own, const struct xr_step *step)
{
	const struct xr_span_value *there = xr_span_value_at(values, step->address);

	return there && there->reg == own->reg;
}

/* Where ways meet, gcc gives such a variable the places that it has on any of them. */
static bool is_placed_by_one_way(struct xr_function_body *body, const struct xr_step *at, const xr_span_values *values,
				 const struct xr_span_value *own)
{
	XR_EACH (step, &body->flow.steps) {
		if (!xr_step_is_join(step) || (step != at && !xr_is_in(body, step, XR_ROOTS)) ||
		    !has_like_place(values, own, step))
			continue;
		XR_EACH (previous, &step->previous)
			if (xr_is_in(body, *previous, XR_ROOTS) && !xr_is_in(body, *previous, XR_STOP) &&
			    !has_like_place(values, own, *previous))
				return true;
	}
	return false;
}

/* clang gives an inlined parameter one register throughout, though arithmetic that it lifted has used that up. */
static bool is_used_up_in_copy(struct xr_function_body *body, struct xr_moment moment, unsigned reg)
{
	find_last_writers(body, moment.step, reg);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_ROOTS) && xr_is_in(body, step, XR_STOP) && !xr_step_calls(step) &&
		    xr_ranges_hold(&moment.copy->ranges, step->address) &&
		    xr_operations_of(&body->values, step)->spoiled >> reg & 1 &&
		    !xr_operations_of(&body->values, step)->count)
			return true;
	return false;
}

/* A view may choose a place that ends at the address. */
static const struct xr_span_value *place_up_to(const xr_span_values *values, uint64_t address)
{
	const struct xr_span_value *found = xr_span_value_at(values, address);

	XR_EACH (value, values)
		found = !found && value->code.end == address ? value : found;
	return found;
}

/* clang forgets to read the slot of a value that it narrows. At another offset, no probe can add that. */
static bool is_stack_pointer_for_spill(const struct xr_abi *abi, const struct xr_variable *variable,
				       const xr_location *location)
{
	return xr_register_of_piece(location->items) == abi->stack_pointer &&
	       xr_type_size(variable->type) < abi->word_size;
}

const char *xr_why_register_misleads(struct xr_arg_scope *scope, struct xr_moment moment,
				     const struct xr_variable *variable, const xr_location *location,
				     const xr_span_values *values)
{
	static const char taken[] =
		"is said to be in a register that the code may have taken for something else; probe an earlier line";
	struct xr_function_body *body = &scope->surroundings->body;
	const struct xr_abi *abi = scope->arch.abi;
	const bool by_clang = xr_frame_is_by_clang(&scope->frame);
	const bool is_loosely_tracked =
		xr_frame_is_by_gcc(&scope->frame) &&
		(location->count > 1 || xr_kind_has_members(xr_type_resolve(variable->type).kind));

	struct xr_span_value whole = { { 0, UINT64_MAX }, .reg = xr_register_of_piece(location->items) };
	const xr_span_values one = { &whole, 1, 1 };

	/* Its only place may begin anywhere, and so may one behind an entry that libdw cannot read. */
	const struct xr_span_value *own = place_up_to(values, moment.step->address);

	if (!own) {
		own = &whole;
		values = &one;
	}

	if (by_clang && is_stack_pointer_for_spill(abi, variable, location))
		return "was spilled to the top of the stack, and clang gives the slot's address for its value; probe "
		       "an earlier line";
	XR_EACH (piece, location) {
		const unsigned reg = (unsigned)piece->word.number;

		if ((piece->kind != XR_PIECE_VALUE && piece->kind != XR_PIECE_MEMORY) ||
		    piece->word.base != XR_WORD_REGISTER || reg >= XR_LINK_REGISTER || reg == abi->stack_pointer)
			continue;
		const bool holds_value = xr_register_of_piece(piece) == reg;

		if (by_clang && (location->count > 1 ? holds_value && is_never_written(body, moment.step, reg)
						     : awaits_sunk_move(scope, moment, variable, own)))
			return "is not yet in the register that the DWARF names, which a later instruction fills; "
			       "record it in the caller";
		if (by_clang && values->count == 1 && holds_value && variable->is_parameter && moment.copy->parent &&
		    is_used_up_in_copy(body, moment, reg))
			return taken;
		if (by_clang ? !abi->has_delay_slots : !is_loosely_tracked || !holds_value)
			continue;
		find_last_writers(body, moment.step, reg);
		if (is_overwritten(body, own->code, by_clang) ||
		    (!by_clang && is_placed_by_one_way(body, moment.step, values, own)))
			return taken;
	}
	return NULL;
}
