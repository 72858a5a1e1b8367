/* clang's callers leave the place of a parameter unset if the function never reads it. */
#include "args/stale/surroundings.h"
#include "dwarf/cfi.h"

/* Counted from the stack pointer at the entry. */
static bool may_reach(const struct xr_abi *abi, const struct xr_cfa_row *row, const struct xr_operations *all,
		      const struct xr_operation *operation, int64_t slot)
{
	const int64_t start = operation->sum.offset - row->offset + abi->entry_cfa_offset;

	if (!row->known || operation->sum.base != row->reg)
		return !row->known;
	if (operation->kind == XR_ASSIGNS)
		return operation->reg != abi->stack_pointer && start >= abi->entry_cfa_offset && start <= slot;
	/* The decoders give only the first load of several. */
	const uint64_t others = all->spoiled & ~(UINT64_C(1) << abi->stack_pointer) &
				~(operation->reg < 64 ? UINT64_C(1) << operation->reg : 0);
	const int64_t size =
		(int64_t)operation->size * (abi->instruction_align > 1 ? 1 + __builtin_popcountll(others) : 1);

	return operation->kind == XR_LOADS && start < slot + abi->word_size && (!size || start + size > slot);
}

static bool may_read_slot(struct xr_function_body *body, int64_t slot)
{
	XR_SCRATCH(scratch);
	const xr_cfa_rows rows = xr_cfa_rows_at(scratch, body->object, body->dwarf, body->flow.entry->address);
	const struct xr_cfa_row *row = rows.items, *end = rows.items + rows.count;

	XR_EACH (step, &body->flow.steps) {
		while (row < end && row->end <= step->address)
			row++;
		/* A tail call may hand it on where it lies. */
		if (row == end || xr_step_is_tail_call(step))
			return true;
		const struct xr_operations *all = xr_operations_of(&body->values, step);

		XR_EACH (operation, all)
			if (may_reach(body->object->arch.abi, row, all, operation, slot))
				return true;
	}
	return false;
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
