/*
 * DWARF 5 has forms of its own for references into a common file, and libdw 0.188 follows them into the wrong file
 * with no error. GNU's older forms mean the same and take the same room in an entry, so the abbreviations are
 * respelled.
 */
#include "base/map.h"
#include "raw_dwarf/file.h"

#include <dwarf.h>

enum {
	/* Tables that do not overlap grow by less than half. */
	MAX_GROWTH = 3
};

static void copy_read(struct xr_text *out, const struct xr_reader *reader, uint64_t from)
{
	if (!reader->overrun)
		xr_text_append(out, (const char *)reader->bytes.data + from, (size_t)(reader->position - from));
}

/* False at the pair of zeros that ends an abbreviation. */
static bool respell_attribute(struct xr_reader *table, uint8_t offset_size, struct xr_text *out)
{
	uint64_t start = table->position, attribute = xr_read_uleb(table);

	copy_read(out, table, start);
	start = table->position;
	uint64_t form = xr_read_uleb(table);

	if (form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8 || form == DW_FORM_strp_sup) {
		unsigned older = form == DW_FORM_strp_sup ? DW_FORM_GNU_strp_alt : DW_FORM_GNU_ref_alt;
		const uint8_t uleb[] = { (uint8_t)(older | 0x80), (uint8_t)(older >> 7) };

		table->overrun |= form == (offset_size == 4 ? DW_FORM_ref_sup8 : DW_FORM_ref_sup4);
		xr_text_append(out, (const char *)uleb, sizeof(uleb));
		return !table->overrun;
	}
	if (form == DW_FORM_implicit_const)
		xr_read_sleb(table);
	copy_read(out, table, start);
	return !table->overrun && (attribute || form);
}

static bool respell_table(const struct xr_unit *unit, struct xr_text *out)
{
	struct xr_reader table = xr_section_reader(unit->file, XR_DEBUG_ABBREV, unit->abbrev_offset);

	for (bool has_more = true; has_more;) {
		uint64_t start = table.position;

		has_more = xr_read_uleb(&table) != 0;
		if (has_more) {
			xr_read_uleb(&table);
			xr_read_uint(&table, 1);
		}
		copy_read(out, &table, start);
		while (has_more && respell_attribute(&table, unit->offset_size, out))
			;
	}
	return !table.overrun;
}

enum xr_code xr_respell_supplement_forms(struct xr_arena *arena, struct xr_dwarf_file *file, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_bytes info = file->sections[XR_DEBUG_INFO], old = file->sections[XR_DEBUG_ABBREV];
	struct xr_text tables = { .arena = arena };
	struct xr_map first_users = { 0 };

	if (!old.size || !info.size)
		return XR_OK;
	uint8_t *headers = memcpy(xr_alloc(arena, info.size + 1, 1), info.data, info.size);

	/* The old tables stay in front, for the units of .debug_types. */
	xr_text_append(&tables, (const char *)old.data, old.size);
	XR_EACH (unit, &file->units) {
		void **first = xr_map_slot(scratch, &first_users, &unit->abbrev_offset, sizeof(unit->abbrev_offset));
		uint64_t offset = *first ? ((const struct xr_unit *)*first)->abbrev_offset : tables.chars.count;
		size_t length_size = unit->offset_size == 8 ? 12 : 4;

		if (!*first && (!respell_table(unit, &tables) || tables.chars.count / MAX_GROWTH > old.size))
			return xr_fail_damaged_dwarf(err, file, XR_DEBUG_ABBREV, unit->abbrev_offset);
		*first = unit;
		unit->abbrev_offset = offset;
		xr_store_uint(headers + unit->offset + length_size + (unit->version >= 5 ? 4 : 2), unit->offset_size,
			      file->big_endian, offset);
	}
	file->sections[XR_DEBUG_INFO].data = headers;
	file->sections[XR_DEBUG_ABBREV] = (struct xr_bytes){ (const uint8_t *)tables.chars.items, tables.chars.count };
	return XR_OK;
}
