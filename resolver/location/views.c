#include "location/views.h"

#include "base/search.h"
#include "dwarf/search.h"
#include "raw_dwarf/file.h"

#include <dwarf.h>

enum {
	LONGEST_PADDING = 32
};

static bool is_in_file(struct xr_dwarf *dwarf, struct xr_coordinates place, const char *path)
{
	struct xr_source_line source;
	struct xr_error ignored;

	return xr_dwarf_source_of(dwarf, place, &source, &ignored) == XR_OK && source.path &&
	       xr_ends_with(source.path, path);
}

struct xr_view xr_view_of_line(struct xr_dwarf *dwarf, uint64_t address, struct xr_die_place copy,
			       struct xr_source_line line)
{
	XR_SCRATCH(scratch);
	const struct xr_scope *scope = copy.unit && line.path ? xr_scope_of_die(dwarf, copy) : NULL;
	xr_source_rows rows = { 0 };
	const struct xr_range near = { address - XR_MIN(address, (uint64_t)LONGEST_PADDING), address + 1 };
	struct xr_error ignored;

	/* clang gives a declaration no column, and has no views. */
	if (!scope || !scope->declared.column || (!scope->parent && line.line == scope->declared.line) ||
	    xr_dwarf_rows_in(scratch, dwarf, address, near, &rows, &ignored) != XR_OK)
		return (struct xr_view){ 0 };
	size_t above = XR_LOWER_BOUND(&rows, code.start, address);

	if (above == rows.count)
		return (struct xr_view){ 0 };
	struct xr_view view = { .rowless_from = above ? rows.items[above - 1].code.start + 1 : near.start };
	const struct xr_scope *holder = xr_scope_outermost(scope);

	rows = (xr_source_rows){ .items = rows.items + above, .count = rows.count - above };
	/* A function counts anew, though the one before it may have left rows at its entry. */
	const struct xr_source_row *opening = address == holder->entry ? NULL : rows.items, *mark = NULL;

	XR_EACH (row, &rows) {
		if (!opening && row->place.line >= holder->declared.line && row->place.file == holder->declared.file)
			opening = row;
		view.is_followed |= mark && row->is_statement && row->place.line != line.line;
		if (!opening || !row->is_statement || row->place.line != line.line ||
		    !is_in_file(dwarf, row->place, line.path))
			continue;
		mark = mark ? mark : row;
		if (row->place.column == mark->place.column)
			view = (struct xr_view){ true, view.is_followed, view.rowless_from, (uint64_t)(mark - opening),
						 (uint64_t)(row - opening) };
	}
	return view;
}

bool xr_open_views(const Dwarf_Die *variable, struct xr_reader *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	Dwarf_Word offset;
	uint8_t unit_type, offset_size;

	if (!dwarf_attr((Dwarf_Die *)variable, DW_AT_GNU_locviews, &attribute) ||
	    dwarf_formudata(&attribute, &offset) != 0 ||
	    dwarf_cu_info(variable->cu, &version, &unit_type, NULL, NULL, NULL, NULL, &offset_size) != 0)
		return false;
	/* In a .dwo, gcc counts from the end of the section's header. */
	if (version >= 5 && unit_type == DW_UT_split_compile)
		offset += offset_size == 8 ? 20 : 12;
	*out = (struct xr_reader){ .bytes = xr_section_of_handle(dwarf_cu_getdwarf(variable->cu),
								 version < 5 ? XR_DEBUG_LOC : XR_DEBUG_LOCLISTS),
				   .position = offset };
	return offset < out->bytes.size;
}

bool xr_entry_holds_at(struct xr_reader *views, struct xr_range span, uint64_t address, struct xr_range wanted)
{
	uint64_t first = xr_read_uleb(views), end = xr_read_uleb(views);

	return (span.start < address || (span.start == address && first < wanted.end)) &&
	       (address < span.end || (address == span.end && wanted.start < end));
}
