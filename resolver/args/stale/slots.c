/* gcc and clang place variables before they fill delay slots, which moves an instruction past others. */
#include "args/stale/surroundings.h"
#include "body/effects.h"

static bool is_there_at(const struct xr_listed_place *place, unsigned reg, uint64_t address)
{
	const struct xr_span_value *value = xr_span_value_at(&place->values, address);

	return value ? value->reg == reg || value->reg == UINT64_MAX : !place->values.count;
}

/* A slot that takes the register for something else ends the variable's place there. */
static bool awaits_slot(struct xr_function_body *body, const struct xr_step *step, const struct xr_listed_place *place,
			unsigned reg)
{
	const struct xr_step *branch = xr_end_of_block(body, step), *slot = xr_fork_of(branch);

	for (; step < branch; step++)
		if (xr_step_writes(&body->values, step, reg))
			return false;
	if (slot == branch || !xr_step_writes(&body->values, slot, reg))
		return false;
	XR_EACH (next, &slot->next)
		if (is_there_at(place, reg, (*next)->address))
			return true;
	return !slot->next.count;
}

/* A jump's slot may have been filled from the block that it leads to. */
static bool follows_slot(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	const struct xr_step *first = xr_start_of_block(body, step);

	while (step-- > first)
		if (xr_step_writes(&body->values, step, reg))
			return false;
	XR_EACH (previous, &first->previous) {
		const struct xr_step *branch = xr_branch_of_slot(*previous);

		if (branch != *previous && !xr_step_calls(branch) && xr_step_writes(&body->values, *previous, reg))
			return true;
	}
	return false;
}

/* What was taken out of a slot keeps its row, and may then lie behind the mark of a later line. */
static bool awaits_own_instruction(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	const xr_source_rows rows = xr_rows_at(body, step->address);

	return rows.count > 1 && !rows.items->is_statement &&
	       rows.items->place.line < rows.items[rows.count - 1].place.line &&
	       xr_step_writes(&body->values, step, reg);
}

/* The end of a copy into the frame goes through a pointer that its loop has stepped. */
static bool awaits_store_in_slot(struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_operation *store = xr_fork_of(step) != step ? xr_store_of(body, xr_fork_of(step)) : NULL;

	return store && store->sum.base != body->object->arch.abi->stack_pointer;
}

const char *xr_why_slot_misleads(struct xr_function_body *body, struct xr_moment moment,
				 const struct xr_listed_place *place, const xr_location *location)
{
	const struct xr_abi *abi = body->object->arch.abi;

	XR_EACH (piece, location) {
		const unsigned reg = (unsigned)piece->word.number;

		if (!abi->has_delay_slots || piece->kind == XR_PIECE_MISSING || piece->word.base != XR_WORD_REGISTER)
			continue;
		if (reg == abi->stack_pointer && !place->values.count && awaits_store_in_slot(body, moment.step))
			return "is in the frame, which the probed instruction's delay slot may have yet to fill; probe "
			       "a later line";
		if (reg == abi->stack_pointer)
			continue;
		if (awaits_slot(body, moment.step, place, reg) || awaits_own_instruction(body, moment.step, reg) ||
		    (moment.copy->declared.column && follows_slot(body, moment.step, reg)))
			return "is in a register that a delay slot beside the probe writes, and the DWARF does not say "
			       "for which line; probe another line";
	}
	return NULL;
}
