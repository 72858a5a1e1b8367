/* clang's callers leave the stack slot of a parameter unset if the function never reads it. */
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

static bool may_read(struct xr_function_body *body, int64_t slot)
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

bool xr_is_left_out_by_callers(struct xr_arg_scope *scope, const struct xr_value_piece *piece)
{
	const struct xr_scope *function = piece->is_passed_if_read ? xr_copy_at_site(scope) : NULL;
	struct xr_moment moment;

	return function && xr_read_surroundings(scope, function, 0, &moment) &&
	       !may_read(&scope->surroundings->body,
			 piece->word.read_count ? piece->word.reads->offset : piece->word.addend);
}
