#include "kernel/hidden_jumps.h"

#include "base/search.h"
#include "kernel/tables.h"

struct xr_hidden_jump_index {
	xr_hidden_jumps sorted;
};

/* An entry of each of these tables begins with the two addresses. */
static void add_table(struct xr_object *object, const struct xr_table_contents *table, enum xr_hidden_jump_kind kind,
		      xr_hidden_jumps *all)
{
	const struct xr_abi *abi = object->arch.abi;
	const uint64_t mask = abi->instruction_align > 1 ? ~UINT64_C(1) : UINT64_MAX; /* for Thumb */
	const size_t field = table->relative ? sizeof(int32_t) : abi->word_size;

	for (size_t at = 0; table->bytes.size && table->bytes.size - at >= table->entry_size; at += table->entry_size) {
		bool is_empty = table->lengths_at && !table->bytes.data[at + table->lengths_at + 1];

		XR_PUSH(object->arena, all,
			{ xr_table_address_at(table, at) & mask,
			  is_empty ? 0 : xr_table_address_at(table, at + field) & mask, kind });
	}
}

static int compare_jumps(const void *left, const void *right)
{
	const struct xr_hidden_jump *a = left, *b = right;

	return a->from != b->from ? XR_ORDER(a->from, b->from) : XR_ORDER(a->to, b->to);
}

static enum xr_code load(struct xr_object *object, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_hidden_jump_index *index = XR_NEW(object->arena, struct xr_hidden_jump_index, 1);
	struct xr_table_contents keys, faults, alternatives;

	XR_TRY(xr_read_table(scratch, object, XR_TABLE_JUMP_LABELS, &keys, err));
	XR_TRY(xr_read_table(scratch, object, XR_TABLE_EXCEPTIONS, &faults, err));
	XR_TRY(xr_read_alternatives(scratch, object, &alternatives, err));
	add_table(object, &keys, XR_BY_STATIC_KEY, &index->sorted);
	add_table(object, &faults, XR_BY_FAULT, &index->sorted);
	add_table(object, &alternatives, XR_BY_ALTERNATIVE, &index->sorted);
	XR_SORT(&index->sorted, compare_jumps);
	object->hidden_jumps = index;
	return XR_OK;
}

enum xr_code xr_hidden_jumps_in(struct xr_object *object, struct xr_range code, xr_hidden_jumps *out,
				struct xr_error *err)
{
	*out = (xr_hidden_jumps){ 0 };
	if (object->kind == XR_OBJECT_USER || !xr_object_layout(object))
		return XR_OK;
	if (!object->hidden_jumps)
		XR_TRY(load(object, err));
	const xr_hidden_jumps *all = &object->hidden_jumps->sorted;
	size_t first = XR_LOWER_BOUND(all, from, code.start), end = XR_LOWER_BOUND(all, from, code.end);

	if (first < end)
		*out = (xr_hidden_jumps){ .items = all->items + first, .count = end - first };
	return XR_OK;
}
