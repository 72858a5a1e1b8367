#include "raw_dwarf/ranges.h"

#include <dwarf.h>

static bool is_address(struct xr_value value)
{
	return value.form == DW_FORM_addr || value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
	       (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

/* A bad index gives 0, which is how discarded code looks too. */
static uint64_t indexed_address(const struct xr_unit_view *view, uint64_t index)
{
	size_t size = view->unit->address_size;
	struct xr_reader table =
		xr_section_reader(xr_unit_linked_file(view->unit), XR_DEBUG_ADDR, view->addr_base + index * size);

	return xr_read_uint(&table, size);
}

static uint64_t address_of(const struct xr_unit_view *view, struct xr_value value)
{
	return is_address(value) && value.form != DW_FORM_addr ? indexed_address(view, value.number) : value.number;
}

/* Before DWARF 5. */
static bool read_range_pairs(struct xr_arena *arena, const struct xr_unit_view *view, uint64_t offset, xr_ranges *out)
{
	size_t size = view->unit->address_size;
	struct xr_reader list =
		xr_section_reader(xr_unit_linked_file(view->unit), XR_DEBUG_RANGES, view->split_ranges_base + offset);
	uint64_t base = address_of(view, view->base_address);

	for (;;) {
		uint64_t start = xr_read_uint(&list, size), end = xr_read_uint(&list, size);

		if (list.overrun || (!start && !end))
			return !list.overrun;
		if (start == (size == 4 ? UINT32_MAX : UINT64_MAX))
			base = end;
		else
			XR_PUSH(arena, out, (struct xr_range){ base + start, base + end });
	}
}

static bool read_range_list(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_reader list,
			    xr_ranges *out)
{
	size_t size = view->unit->address_size;
	uint64_t base = address_of(view, view->base_address);

	for (;;) {
		uint64_t kind = xr_read_uint(&list, 1);
		struct xr_range range;

		switch (kind) {
		case DW_RLE_base_addressx:
			base = indexed_address(view, xr_read_uleb(&list));
			continue;
		case DW_RLE_base_address:
			base = xr_read_uint(&list, size);
			continue;
		case DW_RLE_offset_pair:
			range.start = base + xr_read_uleb(&list);
			range.end = base + xr_read_uleb(&list);
			break;
		case DW_RLE_startx_endx:
			range.start = indexed_address(view, xr_read_uleb(&list));
			range.end = indexed_address(view, xr_read_uleb(&list));
			break;
		case DW_RLE_startx_length:
			range.start = indexed_address(view, xr_read_uleb(&list));
			range.end = range.start + xr_read_uleb(&list);
			break;
		case DW_RLE_start_end:
			range.start = xr_read_uint(&list, size);
			range.end = xr_read_uint(&list, size);
			break;
		case DW_RLE_start_length:
			range.start = xr_read_uint(&list, size);
			range.end = range.start + xr_read_uleb(&list);
			break;
		default:
			return kind == DW_RLE_end_of_list && !list.overrun;
		}
		XR_PUSH(arena, out, range);
	}
}

static bool read_ranges(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_value value, xr_ranges *out)
{
	const struct xr_unit *unit = view->unit;
	struct xr_reader list = xr_section_reader(unit->file, XR_DEBUG_RNGLISTS, value.number);

	if (unit->version < 5)
		return read_range_pairs(arena, view, value.number, out);
	if (value.form == DW_FORM_rnglistx) {
		list.position = view->rnglists_base + value.number * unit->offset_size;
		uint64_t offset = xr_read_uint(&list, unit->offset_size);

		list.position = view->rnglists_base + offset;
	}
	return read_range_list(arena, view, list, out);
}

bool xr_die_ranges(struct xr_arena *arena, const struct xr_unit_view *view, const struct xr_die *die, xr_ranges *out)
{
	if (xr_die_has(die, XR_AT_RANGES))
		return read_ranges(arena, view, die->values[XR_AT_RANGES], out);
	if (!xr_die_has(die, XR_AT_LOW_PC))
		return true;
	struct xr_range range = { .start = address_of(view, die->values[XR_AT_LOW_PC]) };

	if (xr_die_has(die, XR_AT_HIGH_PC) && is_address(die->values[XR_AT_HIGH_PC]))
		range.end = address_of(view, die->values[XR_AT_HIGH_PC]);
	else
		range.end = range.start + xr_die_number(die, XR_AT_HIGH_PC);
	XR_PUSH(arena, out, range);
	return true;
}

bool xr_die_entry(const struct xr_unit_view *view, const struct xr_die *die, const xr_ranges *ranges, uint64_t *out)
{
	if (xr_die_has(die, XR_AT_ENTRY_PC) && is_address(die->values[XR_AT_ENTRY_PC])) {
		*out = address_of(view, die->values[XR_AT_ENTRY_PC]);
		return true;
	}
	if (!ranges->count)
		return false;
	*out = ranges->items[0].start + xr_die_number(die, XR_AT_ENTRY_PC);
	return true;
}

uint64_t xr_unit_base_address(const struct xr_unit_view *view)
{
	return address_of(view, view->base_address);
}

uint64_t xr_most_ranges(const struct xr_unit *unit)
{
	return unit->end - unit->offset + unit->file->sections[XR_DEBUG_RNGLISTS].size +
	       xr_unit_linked_file(unit)->sections[XR_DEBUG_RANGES].size;
}
