#include "kprobe/boot_patches.h"

#include "base/search.h"

enum {
	SCANS_BEFORE_SORT = 32,
};

struct xr_boot_patch_index {
	unsigned scans;
	xr_boot_patches sorted;
};

/*
 * An alternative is two self-relative addresses, a feature number and two lengths.
 * A call is a pointer, a type and a length.
 */
static struct xr_boot_patch patch_at(const struct xr_table_contents *table, size_t offset)
{
	const uint8_t *entry = table->bytes.data + offset;
	struct xr_boot_patch patch = { .address = xr_table_address_at(table, offset) };

	if (table->relative) {
		const uint8_t *lengths = entry + table->lengths_at;

		patch.replacement = xr_table_address_at(table, offset + 4);
		patch.length = lengths[0];
		patch.replacement_length = lengths[1];
	} else {
		patch.length = entry[table->entry_size / 2 + 1];
	}
	return patch;
}

static bool overlaps(const struct xr_boot_patch *patch, struct xr_range range)
{
	return patch->address < range.end && patch->address + patch->length > range.start;
}

static int compare_patches(const void *left, const void *right)
{
	const struct xr_boot_patch *a = left, *b = right;

	return a->address != b->address ? XR_ORDER(a->address, b->address) : XR_ORDER(a->replacement, b->replacement);
}

static xr_boot_patches scan(struct xr_arena *arena, const struct xr_kernel_tables *tables, struct xr_range range)
{
	const struct xr_table_contents *both[] = { &tables->alternatives, &tables->paravirt_calls };
	xr_boot_patches found = { 0 };

	for (size_t i = 0; i < XR_COUNT(both); i++) {
		for (size_t at = 0; both[i]->bytes.size && both[i]->bytes.size - at >= both[i]->entry_size;
		     at += both[i]->entry_size) {
			struct xr_boot_patch patch = patch_at(both[i], at);

			if (overlaps(&patch, range))
				XR_PUSH(arena, &found, patch);
		}
	}
	XR_SORT(&found, compare_patches);
	return found;
}

xr_boot_patches xr_boot_patches_in(struct xr_arena *arena, struct xr_object *object, struct xr_range range)
{
	struct xr_kernel_tables *tables = object->tables;

	if (!tables->boot_patches)
		tables->boot_patches = XR_NEW(object->arena, struct xr_boot_patch_index, 1);

	struct xr_boot_patch_index *index = tables->boot_patches;

	if (index->scans <= SCANS_BEFORE_SORT) {
		if (index->scans++ < SCANS_BEFORE_SORT)
			return scan(arena, tables, range);
		index->sorted = scan(object->arena, tables, (struct xr_range){ 0, UINT64_MAX });
	}

	xr_boot_patches found = { 0 };
	uint64_t earliest = range.start - XR_MIN(range.start, (uint64_t)UINT8_MAX);

	for (size_t i = XR_LOWER_BOUND(&index->sorted, address, earliest);
	     i < index->sorted.count && index->sorted.items[i].address < range.end; i++)
		if (overlaps(&index->sorted.items[i], range))
			XR_PUSH(arena, &found, index->sorted.items[i]);
	return found;
}
