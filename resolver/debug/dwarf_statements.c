#include "debug/dwarf_statements.h"

#include "debug/dwarf_line_table.h"
#include "debug/dwarf_mentions.h"
#include "debug/dwarf_source.h"
#include "debug/dwarf_state.h"

struct xr_line_header {
	struct xr_bytes bytes;
	bool is_searchable;
};

struct header_search {
	const struct xr_dwarf *dwarf;
	struct xr_line_header *headers;
};

static enum xr_code find_header(void *context, size_t index, const struct xr_unit_worker *worker, struct xr_error *err)
{
	const struct header_search *search = context;
	const struct xr_unit_view *view;

	XR_TRY(xr_view_unit(worker->reader, search->dwarf->units.items[index], &view, err));
	search->headers[index].is_searchable = xr_line_header_bytes(view, &search->headers[index].bytes);
	return XR_OK;
}

static enum xr_code list_units_naming(struct xr_dwarf *dwarf, const char *base_name, xr_units *out,
				      struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_mentions mentions = xr_file_mentions(scratch, dwarf->file, base_name);

	if (!dwarf->line_headers) {
		struct header_search search = { dwarf,
						XR_NEW(dwarf->arena, struct xr_line_header, dwarf->units.count) };

		XR_TRY(xr_for_units(dwarf, &dwarf->units, find_header, &search, err));
		dwarf->line_headers = search.headers;
	}
	for (size_t i = 0; i < dwarf->units.count; i++)
		if (!dwarf->line_headers[i].is_searchable ||
		    xr_bytes_may_mention(&mentions, dwarf->line_headers[i].bytes))
			XR_PUSH(dwarf->arena, out, dwarf->units.items[i]);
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
