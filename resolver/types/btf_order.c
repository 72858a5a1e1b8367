#include "types/btf_order.h"

#include "base/text.h"

enum {
	NEIGHBOURS = 6, /* symbols with a prototype, on each side */
	MOST_SYMBOLS = 256,
	NEAR = 16, /* records. Units that lie side by side often have static functions of one name */
	FAR = 400,
	TELLING_RUN = 12, /* functions in the order of their names */
};

/* Later releases sort them by name, and then the order tells nothing. */
static bool is_in_sorted_run(const struct xr_btf *btf, uint32_t id, int direction)
{
	const char *last = xr_btf_record(btf, id).name;
	int count = 0;

	for (int steps = 0; steps < FAR && count < TELLING_RUN; steps++) {
		const struct xr_btf_record record = xr_btf_record(btf, id += (uint32_t)direction);

		if (record.kind != XR_BTF_FUNCTION)
			continue;
		if (direction > 0 ? strcmp(record.name, last) < 0 : strcmp(record.name, last) > 0)
			return false;
		last = record.name;
		count++;
	}
	return count == TELLING_RUN;
}

enum xr_prototype_owner xr_btf_prototype_owner(const struct xr_btf *btf, const struct xr_symtab *symtab,
					       const struct xr_symbol *function)
{
	const uint32_t id = xr_btf_find(btf, XR_BTF_FUNCTION, function->name, 0);
	const size_t middle = xr_symtab_lower_bound(symtab, function->address);
	const enum xr_prototype_owner at_best = function->global ? XR_OWN_PROTOTYPE : XR_LIKELY_OWN_PROTOTYPE;
	size_t compared = 0;

	/* A system call's entry has no namesake. */
	if (!id || strstr(function->name, "_sys_") || is_in_sorted_run(btf, id, 1) || is_in_sorted_run(btf, id, -1))
		return XR_OWN_PROTOTYPE;
	if (!symtab->has_addresses)
		return at_best;
	for (size_t turn = 0; turn < MOST_SYMBOLS && compared < 2 * NEIGHBOURS; turn++) {
		const size_t index = turn % 2 ? middle - 1 - turn / 2 : middle + turn / 2;
		const uint32_t other = index < symtab->symbols.count
					       ? xr_btf_find(btf, XR_BTF_FUNCTION, symtab->symbols.items[index].name, 0)
					       : 0;

		if (!other || other == id)
			continue;
		if (XR_MAX(other, id) - XR_MIN(other, id) <= (function->global ? FAR : NEAR))
			return at_best;
		compared++;
	}
	return compared ? XR_DOUBTFUL_PROTOTYPE : at_best;
}
