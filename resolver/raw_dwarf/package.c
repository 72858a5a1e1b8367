#include "raw_dwarf/package.h"

#include "raw_dwarf/ranges.h"

#include <dwarf.h>

enum {
	MOST_COLUMNS = 16,
};

struct xr_dwp {
	struct xr_dwarf_file *file;
	struct xr_bytes columns, offsets, sizes; /* of 4 bytes each; the last two have a row for each unit */
	bool is_standard;			 /* DWARF 5, and not the GNU format before it */
	struct xr_map rows;			 /* by id: where the row's number is stored */
};

static enum xr_code fail_index(const struct xr_elf *elf, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, elf->file.name,
		       "its .debug_cu_index is missing, damaged or of an unknown version");
}

enum xr_code xr_dwp_open(struct xr_arena *arena, const struct xr_elf *elf, struct xr_dwp **out, struct xr_error *err)
{
	const struct xr_section *section = xr_elf_section(elf, ".debug_cu_index");
	struct xr_reader index = { section ? section->bytes : (struct xr_bytes){ 0 }, elf->arch.big_endian, false, 0 };
	struct xr_dwp *package = XR_NEW(arena, struct xr_dwp, 1);

	package->is_standard = xr_uint_at(index.bytes, 0, 2, index.big_endian) == 5;
	bool is_known = xr_read_uint(&index, 4) == 2 || package->is_standard;
	uint64_t columns = xr_read_uint(&index, 4), units = xr_read_uint(&index, 4), slots = xr_read_uint(&index, 4);

	if (!is_known || columns > MOST_COLUMNS)
		return fail_index(elf, err);
	struct xr_bytes ids = xr_read_bytes(&index, 8 * slots), rows = xr_read_bytes(&index, 4 * slots);

	package->columns = xr_read_bytes(&index, 4 * columns);
	package->offsets = xr_read_bytes(&index, 4 * columns * units);
	package->sizes = xr_read_bytes(&index, 4 * columns * units);
	if (index.overrun)
		return fail_index(elf, err);
	for (uint64_t slot = 0; slot < slots; slot++) {
		uint64_t id = xr_uint_at(ids, 8 * slot, 8, index.big_endian);

		if (xr_uint_at(rows, 4 * slot, 4, index.big_endian))
			*xr_map_slot(arena, &package->rows, &id, sizeof(id)) = (void *)(rows.data + 4 * slot);
	}
	*out = package;
	return xr_dwarf_file_load(arena, elf, 1, &package->file, err);
}

/* XR_DEBUG_SECTION_COUNT for those that nothing here reads. */
static enum xr_debug_section section_of(const struct xr_dwp *package, uint64_t column)
{
	switch (column) {
	case 1:
		return XR_DEBUG_INFO;
	case 3:
		return XR_DEBUG_ABBREV;
	case 4:
		return XR_DEBUG_LINE;
	case 5:
		return package->is_standard ? XR_DEBUG_LOCLISTS : XR_DEBUG_LOC;
	case 6:
		return XR_DEBUG_STR_OFFSETS;
	default:
		return column == 8 && package->is_standard ? XR_DEBUG_RNGLISTS : XR_DEBUG_SECTION_COUNT;
	}
}

enum xr_code xr_dwp_unit(struct xr_arena *arena, const struct xr_dwp *package, uint64_t id, struct xr_unit **out,
			 struct xr_error *err)
{
	const struct xr_dwarf_file *whole = package->file;
	const uint8_t *row = xr_map_find(&package->rows, &id, sizeof(id));
	const struct xr_unit *unit = NULL;

	*out = NULL;
	if (!row)
		return XR_OK;
	struct xr_dwarf_file *file = XR_NEW(arena, struct xr_dwarf_file, 1);
	uint64_t start = (xr_load_uint(row, 4, whole->big_endian) - 1) * package->columns.size;

	*file = (struct xr_dwarf_file){ .elf = whole->elf, .big_endian = whole->big_endian, .is_packaged = true };
	file->sections[XR_DEBUG_STR] = whole->sections[XR_DEBUG_STR];
	for (uint64_t at = 0; at < package->columns.size; at += 4) {
		enum xr_debug_section section =
			section_of(package, xr_uint_at(package->columns, at, 4, file->big_endian));
		uint64_t offset = xr_uint_at(package->offsets, start + at, 4, file->big_endian);

		if (section != XR_DEBUG_SECTION_COUNT)
			file->sections[section] = xr_slice(whole->sections[section], offset,
							   xr_uint_at(package->sizes, start + at, 4, file->big_endian));
		if (section == XR_DEBUG_INFO)
			unit = xr_unit_holding(whole, offset);
	}
	if (!unit || file->sections[XR_DEBUG_INFO].data != whole->sections[XR_DEBUG_INFO].data + unit->offset ||
	    file->sections[XR_DEBUG_INFO].size != unit->end - unit->offset)
		return fail_index(whole->elf, err);
	XR_PUSH(arena, &file->units, *unit);
	*out = file->units.items;
	(*out)->file = file;
	(*out)->root -= unit->offset;
	(*out)->end -= unit->offset;
	(*out)->offset = 0;
	return XR_OK;
}

/*
 * ---- libdw ----
 *
 * libdw 0.188 knows no packages, and takes what a split unit inherits only from a skeleton whose file it opened
 * itself. So it gets the unit alone, with the skeleton's tables cut to where the unit's part begins. Lists also count
 * from the skeleton's address. No attribute can be added for that, so the unit's name is turned into one.
 */

static uint8_t *make_writable(struct xr_arena *arena, struct xr_bytes *bytes)
{
	uint8_t *copy = xr_memdup(arena, bytes->data, bytes->size);

	bytes->data = copy;
	return copy;
}

/* Where the abbreviation with this code lists DW_AT_name; 0 if it does not. */
static uint64_t find_name_in_abbreviations(const struct xr_dwarf_file *file, uint64_t code)
{
	struct xr_reader reader = xr_section_reader(file, XR_DEBUG_ABBREV, 0);

	while (xr_reader_has_more(&reader)) {
		bool is_wanted = xr_read_uleb(&reader) == code;

		xr_read_uleb(&reader);
		xr_read_uint(&reader, 1);
		for (uint64_t name = 1; name && !reader.overrun;) {
			uint64_t position = reader.position;

			name = xr_read_uleb(&reader);
			if (xr_read_uleb(&reader) == DW_FORM_implicit_const)
				xr_read_sleb(&reader);
			if (is_wanted && name == DW_AT_name && !reader.overrun)
				return position;
		}
	}
	return 0;
}

/* Each form of a string's index has one of the same size for an address's. */
static bool turn_name_into_base(struct xr_arena *arena, const struct xr_unit_view *view, uint64_t base,
				struct xr_dwarf_file *file)
{
	struct xr_reader addresses = xr_section_reader(file, XR_DEBUG_ADDR, 0);
	struct xr_reader info = xr_section_reader(file, XR_DEBUG_INFO, view->unit->root);
	uint64_t listed = find_name_in_abbreviations(file, xr_read_uleb(&info)), index = 0;
	struct xr_value name = view->root.values[XR_AT_NAME];
	bool is_fixed = name.form >= DW_FORM_strx1 && name.form <= DW_FORM_strx4;

	while (index < 0x80 && xr_read_uint(&addresses, view->unit->address_size) != base)
		index++;
	if (!listed || index == 0x80 || !(is_fixed || name.form == DW_FORM_strx || name.form == DW_FORM_GNU_str_index))
		return false;
	uint64_t start = info.position = xr_die_attribute_position(view, view->unit->root, XR_AT_NAME);

	if (!xr_read_value(&info, view->unit, name.form, &name))
		return false;
	uint8_t *specification = make_writable(arena, &file->sections[XR_DEBUG_ABBREV]) + listed;
	uint8_t *value = make_writable(arena, &file->sections[XR_DEBUG_INFO]) + start;
	size_t size = (size_t)(info.position - start);

	specification[0] = DW_AT_low_pc;
	specification[1] += is_fixed ? DW_FORM_addrx1 - DW_FORM_strx1 : name.form == DW_FORM_strx ? 1 : -1;
	if (is_fixed)
		xr_store_uint(value, size, file->big_endian, index);
	for (size_t i = 0; !is_fixed && i < size; i++)
		value[i] = (uint8_t)((i ? 0 : index) | (i + 1 < size ? 0x80 : 0));
	return true;
}

Dwarf *xr_packaged_unit_begin(struct xr_arena *arena, const struct xr_unit_view *view)
{
	const struct xr_dwarf_file *linked = xr_unit_linked_file(view->unit);
	struct xr_dwarf_file *file = xr_memdup(arena, view->unit->file, sizeof(*file));
	uint64_t base = xr_unit_base_address(view);
	struct xr_error ignored;

	file->sections[XR_DEBUG_ADDR] = xr_slice_from(linked->sections[XR_DEBUG_ADDR], view->addr_base);
	file->sections[XR_DEBUG_RANGES] = xr_slice_from(linked->sections[XR_DEBUG_RANGES], view->split_ranges_base);
	if (base && !turn_name_into_base(arena, view, base, file))
		return NULL;
	return xr_dwarf_file_begin(arena, file, &ignored) == XR_OK ? file->handle : NULL;
}
