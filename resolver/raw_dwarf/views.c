/* A reader's cache of the units that it has opened. */
#include "raw_dwarf/abbrevs.h"
#include "raw_dwarf/language.h"

enum {
	/* Few enough that their memory is reused, and stays in the processor's cache. */
	MAX_REMEMBERED_TABLES = 4,
	MAX_REMEMBERED_UNITS = 256,
};

void xr_die_reader_forget(struct xr_die_reader *reader)
{
	xr_arena_free(reader->cache);
	*reader = (struct xr_die_reader){ 0 };
}

static void release_reader(void *reader)
{
	xr_die_reader_forget(reader);
}

struct xr_die_reader *xr_die_reader_new(struct xr_arena *arena)
{
	struct xr_die_reader *reader = XR_NEW(arena, struct xr_die_reader, 1);

	xr_arena_defer(arena, release_reader, reader);
	return reader;
}

static struct xr_abbrev_table *table_of(struct xr_die_reader *reader, const struct xr_unit *unit)
{
	/* The sizes of forms are worked into the table, so units that differ in them cannot share it. */
	const uint64_t key[] = { (uintptr_t)unit->file, unit->abbrev_offset,
				 (uint64_t)(unit->version << 16 | unit->offset_size << 8 | unit->address_size) };
	void **slot = xr_map_slot(reader->cache, &reader->tables, key, sizeof(key));

	if (!*slot) {
		struct xr_abbrev_table *table = XR_NEW(reader->cache, struct xr_abbrev_table, 1);

		table->unread = xr_section_reader(unit->file, XR_DEBUG_ABBREV, unit->abbrev_offset);
		for (size_t form = 0; form < XR_STANDARD_FORMS; form++)
			table->form_sizes[form] = xr_form_size(unit, form);
		*slot = table;
	}
	return *slot;
}

static void describe_unit(struct xr_unit_view *view, const struct xr_unit_view *skeleton)
{
	const struct xr_unit_view *linked = skeleton ? skeleton : view;
	const struct xr_die *root = &view->root;
	uint64_t length_size = view->unit->offset_size == 8 ? 12 : 4;

	view->str_offsets_base = xr_die_number(root, XR_AT_STR_OFFSETS_BASE);
	view->rnglists_base = xr_die_number(root, XR_AT_RNGLISTS_BASE);
	/* A .dwo file has one table of each kind, so its unit names none: they follow their headers. */
	if (view->unit->type == DW_UT_split_compile) {
		view->str_offsets_base = length_size + 4;
		view->rnglists_base = length_size + 8;
	}
	view->split_ranges_base = skeleton ? xr_die_number(&skeleton->root, XR_AT_SPLIT_RANGES_BASE) : 0;
	view->addr_base = xr_die_number(&linked->root, XR_AT_ADDR_BASE);
	view->has_lines = xr_die_has(&linked->root, XR_AT_STMT_LIST);
	view->lines_offset = xr_die_number(&linked->root, XR_AT_STMT_LIST);
	view->comp_dir = xr_die_string(linked, &linked->root, XR_AT_COMP_DIR);
	view->name = xr_die_string(view, root, XR_AT_NAME);
	view->is_c = xr_language_is_c(xr_die_number(root, XR_AT_LANGUAGE));
	if (xr_die_has(&linked->root, XR_AT_LOW_PC))
		view->base_address = linked->root.values[XR_AT_LOW_PC];
}

static const struct xr_unit_view *view_with(struct xr_die_reader *reader, const struct xr_unit *unit,
					    const struct xr_unit_view *skeleton)
{
	uintptr_t key = (uintptr_t)unit;
	struct xr_unit_view *view = xr_map_find(&reader->views, &key, sizeof(key));

	xr_restore_unit(unit);
	if (view)
		return view;
	view = XR_NEW(reader->cache, struct xr_unit_view, 1);
	*view = (struct xr_unit_view){ .unit = unit, .reader = reader, .abbrevs = table_of(reader, unit) };
	if (!xr_read_root(view))
		return NULL;
	describe_unit(view, skeleton);
	*xr_map_slot(reader->cache, &reader->views, &key, sizeof(key)) = view;
	return view;
}

static const struct xr_unit_view *view_of(struct xr_die_reader *reader, const struct xr_unit *unit)
{
	return view_with(reader, unit, unit->skeleton ? view_with(reader, unit->skeleton, NULL) : NULL);
}

enum xr_code xr_view_unit(struct xr_die_reader *reader, const struct xr_unit *unit, const struct xr_unit_view **out,
			  struct xr_error *err)
{
	uintptr_t key = (uintptr_t)unit;
	bool is_full = reader->tables.count >= MAX_REMEMBERED_TABLES || reader->views.count >= MAX_REMEMBERED_UNITS;

	if (is_full && !xr_map_find(&reader->views, &key, sizeof(key)))
		xr_die_reader_forget(reader);
	if (!reader->cache)
		reader->cache = xr_arena_new();
	*out = view_of(reader, unit);
	return *out ? XR_OK : xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, unit->root);
}

bool xr_follow_origin(const struct xr_unit_view **view, struct xr_die *die)
{
	const struct xr_unit *unit = (*view)->unit;
	struct xr_value origin = die->values[XR_AT_ORIGIN];

	if (xr_is_local_reference(origin.form))
		return xr_read_die(*view, unit->offset + origin.number, die);
	const struct xr_dwarf_file *file = origin.form == DW_FORM_ref_addr ? unit->file : unit->file->common;
	const struct xr_unit *other = file ? xr_unit_holding(file, origin.number) : NULL;
	const struct xr_unit_view *other_view = other ? view_of((*view)->reader, other) : NULL;

	if (!other_view)
		return false;
	*view = other_view;
	return xr_read_die(other_view, origin.number, die);
}
