/*
 * A distribution's modules have hundreds of megabytes of DWARF to relocate. That is done in drafts of their files,
 * which can be discarded without moving any byte, and are relocated again, unit by unit, where they are read.
 */
#include "object/relocate.h"
#include "raw_dwarf/file.h"
#include "raw_dwarf/libdw_die.h"

enum {
	SMALLEST_DRAFT = 2048 /* it takes whole pages */
};

struct draft {
	const struct xr_section *section;
	uint8_t *contents;
	bool is_discarded;
};

struct xr_drafts {
	struct draft list[XR_DEBUG_SECTION_COUNT];
	size_t size;

	bool *unit_is_in_place; /* NULL until they are first discarded */
	bool knows_table;
	const struct xr_section *table; /* of .debug_info; NULL if its units cannot be had one by one */
};

static bool holds_names(enum xr_debug_section which)
{
	return which == XR_DEBUG_STR || which == XR_DEBUG_LINE_STR || which == XR_DEBUG_ABBREV;
}

static struct xr_bytes bytes_of(const struct draft *draft)
{
	return (struct xr_bytes){ draft->contents, draft->section->bytes.size };
}

uint8_t *xr_add_draft(struct xr_arena *arena, struct xr_dwarf_file *file, enum xr_debug_section which,
		      const struct xr_section *section)
{
	const struct xr_file *source = &file->elf->file;
	/* A string that a section leaves open must end within the draft. */
	struct xr_bytes rest = xr_slice_from(source->bytes, section->offset + section->bytes.size);
	const uint8_t *nul = rest.size ? memchr(rest.data, 0, rest.size) : NULL;

	if (file->elf->type != ET_REL || holds_names(which) || !nul ||
	    (which != XR_DEBUG_INFO && section->bytes.size < SMALLEST_DRAFT))
		return NULL;
	uint8_t *contents = xr_draft_of(
		arena, source, (struct xr_bytes){ section->bytes.data, (size_t)(nul + 1 - section->bytes.data) });

	if (!contents)
		return NULL;
	if (!file->drafts)
		file->drafts = XR_NEW(arena, struct xr_drafts, 1);
	file->drafts->list[which] = (struct draft){ section, contents, false };
	file->drafts->size += section->bytes.size;
	if (which == XR_DEBUG_INFO)
		xr_draft_prepare(bytes_of(&file->drafts->list[which]));
	return contents;
}

size_t xr_drafts_size(const struct xr_dwarf_file *file)
{
	return file->drafts ? file->drafts->size : 0;
}

/* libdw reads the header of every unit on the way to one, but only once. */
static bool show_units_to_libdw(const struct xr_dwarf_file *file)
{
	Dwarf_Die root;

	return !file->units.count ||
	       xr_dw_worked(dwarf_offdie(file->handle, file->units.items[file->units.count - 1].root, &root) != NULL);
}

void xr_discard_drafts(struct xr_arena *arena, struct xr_dwarf_file *file)
{
	struct xr_drafts *drafts = file->drafts;

	if (!drafts || !drafts->size || (!drafts->unit_is_in_place && !show_units_to_libdw(file)))
		return;
	if (!drafts->unit_is_in_place)
		drafts->unit_is_in_place = XR_NEW(arena, bool, file->units.count);
	memset(drafts->unit_is_in_place, 0, file->units.count * sizeof(bool));
	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++) {
		struct draft *draft = &drafts->list[i];

		if (draft->section && (!draft->is_discarded || i == XR_DEBUG_INFO))
			xr_draft_discard(bytes_of(draft));
		draft->is_discarded = draft->section;
	}
	drafts->size = 0;
}

/* Every record was applied when the file was loaded, so none can fail now. */
void xr_restore_section(const struct xr_dwarf_file *file, enum xr_debug_section which)
{
	struct draft *draft = file->drafts ? &file->drafts->list[which] : NULL;
	struct xr_error ignored;

	if (!draft || !draft->is_discarded)
		return;
	(void)!xr_relocate_section(file->elf, draft->section, draft->contents, draft->section->bytes.size, &ignored);
	file->drafts->size += draft->section->bytes.size;
	draft->is_discarded = false;
}

void xr_restore_unit(const struct xr_unit *unit)
{
	const struct xr_dwarf_file *file = unit->file;
	struct xr_drafts *drafts = file->drafts;
	const struct draft *info = drafts ? &drafts->list[XR_DEBUG_INFO] : NULL;
	struct xr_error ignored;

	if (!info || !info->is_discarded || drafts->unit_is_in_place[unit - file->units.items])
		return;
	if (!drafts->knows_table)
		drafts->table = xr_table_for_parts(file->elf, info->section);
	drafts->knows_table = true;
	if (!drafts->table) {
		xr_draft_prepare(bytes_of(info));
		xr_restore_section(file, XR_DEBUG_INFO);
		return;
	}
	xr_draft_prepare(xr_slice(bytes_of(info), unit->offset, unit->end - unit->offset));
	(void)!xr_relocate_part(file->elf, drafts->table, info->contents, info->section->bytes.size,
				(struct xr_range){ unit->offset, unit->end }, &ignored);
	drafts->size += (size_t)(unit->end - unit->offset);
	drafts->unit_is_in_place[unit - file->units.items] = true;
}

void xr_restore_tables(const struct xr_dwarf_file *file, bool for_libdw)
{
	for (size_t i = 0; file->drafts && i < XR_DEBUG_SECTION_COUNT; i++) {
		bool has_places = i == XR_DEBUG_LOC || i == XR_DEBUG_LOCLISTS || i == XR_DEBUG_TYPES;

		if (i != XR_DEBUG_INFO && i != XR_DEBUG_FRAME && (for_libdw || !has_places))
			xr_restore_section(file, i);
	}
}
