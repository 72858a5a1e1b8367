#include "args/stale/stack_arguments.h"

#include "dwarf/cfi.h"

static int64_t slot_named_by(const struct xr_abi *abi, const struct xr_cfa_row *row,
			     const struct xr_operation *operation)
{
	return operation->sum.offset - row->offset + abi->entry_cfa_offset;
}

static bool may_reach(const struct xr_abi *abi, const struct xr_cfa_row *row, const struct xr_operations *all,
		      const struct xr_operation *operation, int64_t slot)
{
	const int64_t start = slot_named_by(abi, row, operation);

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

static bool loads_whole_slot(const struct xr_abi *abi, const struct xr_cfa_row *row,
			     const struct xr_operation *operation, int64_t slot)
{
	return row->known && operation->kind == XR_LOADS && operation->reg < XR_UNTRACKED &&
	       operation->size == abi->word_size && slot_named_by(abi, row, operation) == slot;
}

/* The same row by the load's own base, if that is a second pointer into the frame. */
static struct xr_cfa_row row_for(struct xr_function_body *body, const struct xr_step *step,
				 const struct xr_operation *load, struct xr_cfa_row row)
{
	if (load->kind != XR_LOADS || !row.known || load->sum.base == row.reg || row.reg >= XR_UNTRACKED)
		return row;
	const struct xr_held base = xr_value_before(&body->values, step, load, load->sum.base),
			     frame = xr_value_before(&body->values, step, NULL, (unsigned)row.reg);

	if (base.unknown.source == frame.unknown.source && !base.shift && !frame.shift) {
		row.reg = load->sum.base;
		row.offset += xr_sign_extend(xr_value_offset(frame) - xr_value_offset(base), 32);
	}
	return row;
}

bool xr_find_loads_of_slot(struct xr_arena *arena, struct xr_function_body *body, int64_t slot, xr_loaded_values *out)
{
	const struct xr_abi *abi = body->object->arch.abi;
	xr_cfa_rows rows = { 0 };
	size_t at = 0;

	XR_EACH (step, &body->flow.steps) {
		/* A cold part has rows of its own. */
		if (!rows.count || step->address >= rows.items[rows.count - 1].end) {
			rows = xr_cfa_rows_at(arena, body->object, body->dwarf, step->address);
			at = 0;
		}
		while (at < rows.count && rows.items[at].end <= step->address)
			at++;
		if (at == rows.count || xr_body_is_exhausted(body))
			return false;
		const struct xr_operations *all = xr_operations_of(&body->values, step);

		XR_EACH (operation, all) {
			const struct xr_cfa_row row = row_for(body, step, operation, rows.items[at]);

			if (!may_reach(abi, &row, all, operation, slot))
				continue;
			if (!loads_whole_slot(abi, &row, operation, slot))
				return false;
			XR_PUSH(arena, out, xr_value_before(&body->values, step, operation + 1, operation->reg));
		}
	}
	return true;
}

/* As a call at this step would have it. */
static bool find_slot_at(struct xr_function_body *body, const struct xr_step *step, struct xr_held address,
			 int64_t *out)
{
	const struct xr_abi *abi = body->object->arch.abi;
	const struct xr_held top = xr_value_before(&body->values, step, NULL, abi->stack_pointer);
	const int64_t height = xr_sign_extend(xr_value_offset(address) - xr_value_offset(top), 32);
	const bool pushes_return_address = abi->entry_cfa_offset == abi->word_size;

	*out = height + (height >= 0 && pushes_return_address ? abi->word_size : 0);
	return address.unknown.source == top.unknown.source && !address.shift && !top.shift;
}

bool xr_find_slot_of_push(struct xr_function_body *body, const struct xr_step *push, const struct xr_step *later,
			  int64_t *out)
{
	return find_slot_at(body, later, xr_value_after(&body->values, push, body->object->arch.abi->stack_pointer),
			    out);
}

bool xr_find_pushed_value(struct xr_function_body *body, const struct xr_step *step, struct xr_held *out)
{
	const struct xr_operations *all = xr_operations_of(&body->values, step);

	if (!all->pushes)
		return false;
	*out = all->pushed == XR_TEMPORARY ? xr_value_after(&body->values, step, XR_TEMPORARY)
					   : xr_value_before(&body->values, step, NULL, all->pushed);
	return true;
}

bool xr_find_stack_argument(struct xr_function_body *body, const struct xr_step *call, int64_t slot,
			    struct xr_held *out)
{
	const struct xr_step *step = xr_fork_of(call);
	int64_t written;

	for (size_t i = 0; i < XR_LONGEST_BLOCK; i++, step = *step->previous.items) {
		if (xr_find_pushed_value(body, step, out) && xr_find_slot_of_push(body, step, call, &written) &&
		    written == slot)
			return true;
		XR_EACH (store, xr_operations_of(&body->values, step))
			if (store->kind == XR_STORES &&
			    find_slot_at(body, call, xr_value_of_sum(&body->values, step, store), &written) &&
			    written <= slot && (!store->size || slot < written + store->size)) {
				*out = xr_value_stored(&body->values, step, store);
				return written == slot;
			}
		if (step->previous.count != 1)
			break;
	}
	return false;
}
