#include "flow/jump_tables.h"

enum {
	MOST_CASES = 4096,
	FURTHEST_TEST = 40, /* instructions above the jump */
};

/* One less than the count that this step holds the index to; or MOST_CASES. */
static uint64_t bound_in(struct xr_values *values, const struct xr_step *step, struct xr_unknown index)
{
	const struct xr_operations *all = xr_operations_of(values, step);

	XR_EACH (operation, all) {
		if (operation->kind != XR_COMPARES)
			continue;
		/* A mask holds its result, where a comparison leaves the register alone. */
		bool is_mask = all->spoiled >> operation->reg & 1 && step->next.count;
		struct xr_held tested = is_mask ? xr_value_before(values, *step->next.items, NULL, operation->reg)
						: xr_value_before(values, step, operation, operation->reg);

		tested = xr_as_unshifted(tested);
		if (tested.unknown.source != index.source ||
		    (uint32_t)xr_value_offset(tested) != (uint32_t)index.addend)
			continue;
		struct xr_held bound = xr_value_of_sum(values, step, operation);

		if (!bound.unknown.source && bound.constant)
			return XR_MIN(bound.constant, (uint64_t)MOST_CASES);
	}
	return MOST_CASES;
}

static size_t count_of(struct xr_values *values, const struct xr_step *step, struct xr_unknown index)
{
	for (size_t i = 0; i < FURTHEST_TEST && step->previous.count; i++) {
		uint64_t bound = bound_in(values, step = *step->previous.items, index);

		if (bound < MOST_CASES)
			return (size_t)bound + 1;
	}
	return 0;
}

bool xr_find_jump_table(struct xr_values *values, const struct xr_step *jump, struct xr_jump_table *out)
{
	const struct xr_held target = xr_value_after(values, jump, XR_JUMP_TARGET);
	const struct xr_unknown index = target.entry.size ? target.entry.index : target.unknown;

	if (!target.entry.size && !(target.shift && xr_flow_step_at(values->flow, target.constant)))
		return false;
	*out = (struct xr_jump_table){ target.entry, target.constant, target.shift, count_of(values, jump, index) };
	return true;
}

static uint64_t address_of_case(const struct xr_values *values, const struct xr_jump_table *table,
				struct xr_bytes bytes, size_t index)
{
	const struct xr_arch arch = values->object->arch;
	const size_t size = table->entries.size;
	uint64_t entry = size ? xr_uint_at(bytes, index * size, size, arch.big_endian) : index;

	if (size && table->entries.is_signed)
		entry = (uint64_t)xr_sign_extend(entry, 8 * (unsigned)size);
	uint64_t address = table->origin + (entry << table->shift);

	return (arch.abi->word_size == 4 ? (uint32_t)address : address) & ~(uint64_t)values->flow->thumb;
}

static bool is_new_orphan(const xr_step_list *cases, const struct xr_step *step)
{
	if (step->previous.count && !(step->previous.count == 1 && step->previous.items[0]->instruction.inert))
		return false;
	XR_EACH (known, cases)
		if (*known == step)
			return false;
	return true;
}

/*
 * The test that was found may not be the bound, and nearly any short entry passes for a case. So past what is sure, the
 * table is taken as far as it leads to code that nothing else does.
 */
xr_step_list xr_cases_of(struct xr_values *values, const struct xr_jump_table *table, uint64_t limit)
{
	const uint64_t start = table->entries.table;
	const size_t size = table->entries.size;
	size_t sure = table->count || size < sizeof(uint32_t) ? table->count : MOST_CASES;
	const struct xr_bytes bytes = xr_constants_at(values, start, (size_t)XR_MIN(limit - start, MOST_CASES * size));
	xr_step_list cases = { 0 };
	size_t kept = 0;
	uint64_t hole = 0;

	for (size_t i = 0; size ? (i + 1) * size <= XR_MIN(bytes.size, limit - start) : i < table->count; i++) {
		const uint64_t address = address_of_case(values, table, bytes, i);
		struct xr_step *step = xr_flow_step_at(values->flow, address);

		/* Values that cannot occur all lead to one place without code. */
		if (!step && i >= table->count) {
			if (table->count || (hole && address != hole))
				break;
			hole = address;
			sure = XR_MIN(sure, i);
		}
		if (!step)
			continue;
		values->effort += i < sure ? 1 : cases.count;
		kept = i < sure || (is_new_orphan(&cases, step) && !(hole && step->is_reached)) ? cases.count + 1
												: kept;
		XR_PUSH(values->arena, &cases, step);
		limit = step->address > start ? XR_MIN(limit, step->address) : limit;
	}
	cases.count = kept;
	return cases;
}
