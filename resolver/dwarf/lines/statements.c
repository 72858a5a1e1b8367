#include "dwarf/lines/statements.h"

#include "dwarf/lines/source.h"
#include "dwarf/state.h"
#include "raw_dwarf/line_table.h"
#include "raw_dwarf/mentions.h"

#include <dwarf.h>

/* ---- The units whose line tables name a file ---- */

static const uint64_t NO_TABLE = UINT64_MAX;

/* Linkers keep units and line tables in one order. Pairing them off saves visiting every unit in .debug_info. */
static bool guess_offsets(const struct xr_dwarf *dwarf, uint64_t *by_unit)
{
	size_t size = dwarf->file->sections[XR_DEBUG_LINE].size, count = 0;
	uint64_t offset = 0;

	while (offset < size && count < dwarf->units.count) {
		struct xr_reader table = xr_section_reader(dwarf->file, XR_DEBUG_LINE, offset);

		xr_read_initial_length(&table);
		by_unit[count++] = offset;
		offset = table.bytes.size;
	}
	return offset == size && count == dwarf->units.count;
}

struct offset_reading {
	const xr_units *units;
	uint64_t *offsets;
};

static enum xr_code read_offset(void *context, size_t index, const struct xr_unit_worker *worker, struct xr_error *err)
{
	const struct offset_reading *reading = context;
	const struct xr_unit_view *view;

	XR_TRY(xr_view_unit(worker->reader, reading->units->items[index], &view, err));
	/* A type unit names the table of the unit that it was split from, but has none of its code. */
	reading->offsets[index] = view->has_lines && view->root.tag != DW_TAG_type_unit ? view->lines_offset : NO_TABLE;
	return XR_OK;
}

static enum xr_code read_offsets(struct xr_dwarf *dwarf, const xr_units *units, uint64_t *out, struct xr_error *err)
{
	return xr_for_units(dwarf, units, read_offset, &(struct offset_reading){ units, out }, err);
}

static bool table_may_mention(const struct xr_mentions *mentions, const struct xr_unit *unit, uint64_t offset)
{
	struct xr_bytes names;

	return offset != NO_TABLE &&
	       (!xr_line_header_bytes(unit, offset, &names) || xr_bytes_may_mention(mentions, names));
}

/*
 * Whether the units that were found have the tables that `by_unit` gives them. Their neighbours are asked too: the
 * units of one object may share a table, and a table without a unit would hide that from the count.
 */
static enum xr_code confirm_offsets(struct xr_dwarf *dwarf, const uint64_t *by_unit, const bool *is_found,
				    bool *is_sound, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	size_t count = dwarf->units.count;
	xr_units asked = { 0 };
	uint64_t *expected = XR_NEW(scratch, uint64_t, count);

	for (size_t i = 0; i < count; i++) {
		if (is_found[i] || (i && is_found[i - 1]) || (i + 1 < count && is_found[i + 1])) {
			expected[asked.count] = by_unit[i];
			XR_PUSH(scratch, &asked, dwarf->units.items[i]);
		}
	}
	uint64_t *actual = XR_NEW(scratch, uint64_t, asked.count);

	XR_TRY(read_offsets(dwarf, &asked, actual, err));
	*is_sound = !asked.count || memcmp(actual, expected, asked.count * sizeof(*actual)) == 0;
	return XR_OK;
}

static enum xr_code search_tables(struct xr_dwarf *dwarf, const uint64_t *by_unit, const char *base_name, xr_units *out,
				  bool *is_sound, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_mentions mentions = xr_file_mentions(scratch, dwarf->file, base_name);
	bool *is_found = XR_NEW(scratch, bool, dwarf->units.count);

	out->count = 0;
	for (size_t i = 0; i < dwarf->units.count; i++) {
		is_found[i] = table_may_mention(&mentions, dwarf->units.items[i], by_unit[i]);
		if (is_found[i])
			XR_PUSH(dwarf->arena, out, dwarf->units.items[i]);
	}
	return confirm_offsets(dwarf, by_unit, is_found, is_sound, err);
}

static enum xr_code list_units_naming(struct xr_dwarf *dwarf, const char *base_name, xr_units *out,
				      struct xr_error *err)
{
	uint64_t *by_unit = dwarf->line_offsets;
	bool is_sound = true;

	if (!by_unit) {
		by_unit = XR_NEW(dwarf->arena, uint64_t, dwarf->units.count);
		is_sound = guess_offsets(dwarf, by_unit);
	}
	if (is_sound)
		XR_TRY(search_tables(dwarf, by_unit, base_name, out, &is_sound, err));
	if (!is_sound) {
		XR_TRY(read_offsets(dwarf, &dwarf->units, by_unit, err));
		XR_TRY(search_tables(dwarf, by_unit, base_name, out, &is_sound, err));
	}
	dwarf->line_offsets = by_unit;
	return XR_OK;
}

enum xr_code xr_dwarf_units_naming(struct xr_dwarf *dwarf, const char *wanted, xr_units *out, struct xr_error *err)
{
	const char *base_name = xr_base_name(wanted);
	const xr_units *known = xr_map_get(&dwarf->units_by_file, base_name);

	*out = known ? *known : (xr_units){ 0 };
	if (known)
		return XR_OK;
	XR_TRY(list_units_naming(dwarf, base_name, out, err));
	xr_map_put(dwarf->arena, &dwarf->units_by_file, base_name, xr_memdup(dwarf->arena, out, sizeof(*out)));
	return XR_OK;
}

/* ---- Their statements ---- */

struct reading {
	const struct xr_object *object;
	const char *wanted;
	xr_units units;
	xr_statements *lists;
};

static enum xr_code read_unit(void *context, size_t index, const struct xr_unit_worker *worker, struct xr_error *err)
{
	const struct reading *reading = context;

	return xr_choose_statements(worker->arena, reading->object, worker->reader, reading->units.items[index],
				    reading->wanted, &reading->lists[index], err);
}

enum xr_code xr_dwarf_statements(const struct xr_object *object, const xr_units *units, const char *wanted,
				 xr_statements *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	struct reading reading = { .object = object, .wanted = wanted };

	XR_EACH (unit, units)
		if (!xr_map_get(&xr_unit_cache(dwarf, *unit)->statements, wanted))
			XR_PUSH(scratch, &reading.units, *unit);
	if (reading.units.count) {
		xr_dwarf_find_source_root(dwarf);
		reading.lists = XR_NEW(dwarf->arena, xr_statements, reading.units.count);
		XR_TRY(xr_for_units(dwarf, &reading.units, read_unit, &reading, err));
	}
	for (size_t i = 0; i < reading.units.count; i++)
		xr_map_put(dwarf->arena, &xr_unit_cache(dwarf, reading.units.items[i])->statements, wanted,
			   &reading.lists[i]);
	for (size_t i = 0; i < units->count; i++)
		out[i] = *(const xr_statements *)xr_map_get(&xr_unit_cache(dwarf, units->items[i])->statements, wanted);
	return XR_OK;
}
