#include "dwarf/lines/source.h"

#include "base/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/language.h"
#include "raw_dwarf/line_table.h"

enum {
	/* The first units of a kernel may be assembly, which includes no header. */
	MAX_UNITS_FOR_ROOT = 32,
	STRETCH_ROWS = 128,
};

/* Rows that follow each other in one sequence. Kept whole, they would take ten times the room of their table. */
struct stretch {
	struct xr_span span;	      /* first, so that it sorts as one; its end is its highest address plus one */
	struct xr_line_cursor cursor; /* just behind its first row */
	uint32_t order;		      /* of that row */
};

struct xr_line_index {
	XR_VEC(struct stretch) stretches;
};

enum xr_code xr_cache_line_table(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_unit_cache *cache,
				 struct xr_error *err)
{
	struct xr_line_table table;

	if (cache->line_table)
		return XR_OK;
	XR_TRY(xr_read_line_table(arena, view, &table, err));
	cache->paths = XR_NEW(arena, const char *, table.files.count);
	cache->line_table = xr_memdup(arena, &table, sizeof(table));
	return XR_OK;
}

static enum xr_code load_table(struct xr_dwarf *dwarf, const struct xr_unit *unit, struct xr_unit_cache **out,
			       struct xr_error *err)
{
	const struct xr_unit_view *view;

	*out = xr_unit_cache(dwarf, unit);
	if ((*out)->line_table)
		return XR_OK;
	XR_TRY(xr_view_unit(dwarf->reader, unit, &view, err));
	return xr_cache_line_table(dwarf->arena, view, *out, err);
}

enum xr_code xr_dwarf_source_of(struct xr_dwarf *dwarf, struct xr_coordinates place, struct xr_source_line *out,
				struct xr_error *err)
{
	struct xr_unit_cache *cache;

	*out = (struct xr_source_line){ .line = place.line };
	if (!place.unit)
		return XR_OK;
	XR_TRY(load_table(dwarf, place.unit, &cache, err));
	if (place.file >= cache->line_table->files.count)
		return XR_OK;
	if (!cache->paths[place.file])
		cache->paths[place.file] = xr_line_file_path(dwarf->arena, cache->line_table, place.file);
	out->path = cache->paths[place.file];
	return XR_OK;
}

static int compare_rows(const void *a, const void *b)
{
	const struct xr_source_row *first = a, *second = b;
	int by_code = xr_compare_ranges(a, b);

	return by_code ? by_code : XR_ORDER(first->order, second->order);
}

static struct xr_range extent_of(const struct xr_line_row *rows, size_t count, struct xr_range extent, uint64_t bias)
{
	for (size_t i = 0; i < count; i++) {
		extent.start = XR_MIN(extent.start, rows[i].address + bias);
		extent.end = XR_MAX(extent.end, rows[i].address + bias + 1);
	}
	return extent;
}

static enum xr_code index_lines(struct xr_arena *arena, const struct xr_dwarf *dwarf, struct xr_unit_cache *cache,
				struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_line_table *table = cache->line_table;
	struct xr_line_cursor cursor = xr_line_start(table);
	struct xr_line_row rows[STRETCH_ROWS];
	struct xr_line_index index = { 0 };
	bool is_code = false;

	for (size_t order = 0, count = 1; count; order += count) {
		struct stretch stretch = { .cursor = cursor, .order = (uint32_t)order - 1 };
		bool starts_sequence = cursor.row.ends_sequence;
		uint64_t start = cursor.row.address + dwarf->bias;

		count = xr_next_line_rows(table, &cursor, rows, starts_sequence ? 1 : STRETCH_ROWS);
		if (count == XR_LINES_DAMAGED)
			return xr_fail_damaged_dwarf(err, table->file, XR_DEBUG_LINE, cursor.position);
		if (starts_sequence) {
			is_code = xr_dwarf_is_code(dwarf, cursor.row.address + dwarf->bias);
		} else if (is_code && count) {
			stretch.span.range = extent_of(rows, count, (struct xr_range){ start, start + 1 }, dwarf->bias);
			XR_PUSH(scratch, &index.stretches, stretch);
		}
	}
	XR_SORT_SPANS(&index.stretches);
	XR_KEEP(arena, &index.stretches);
	cache->line_index = xr_memdup(arena, &index, sizeof(index));
	return XR_OK;
}

enum xr_code xr_cache_line_index(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
				 struct xr_unit_cache *cache, struct xr_error *err)
{
	XR_TRY(xr_cache_line_table(arena, view, cache, err));
	return index_lines(arena, dwarf, cache, err);
}

struct row_search {
	struct xr_arena *arena;
	const struct xr_unit *unit;
	uint64_t bias;
	struct xr_range code;
	bool takes_overlap; /* a row that begins below `code` and reaches into it */
	xr_source_rows *out;
};

static void take_rows(const struct row_search *search, const struct xr_line_table *table, const struct stretch *stretch)
{
	struct xr_line_cursor cursor = stretch->cursor;
	struct xr_line_row rows[1 + STRETCH_ROWS];
	size_t count = xr_next_line_rows(table, &cursor, rows + 1, STRETCH_ROWS);

	rows[0] = stretch->cursor.row;
	for (size_t i = 0; count != XR_LINES_DAMAGED && i < count; i++) {
		const struct xr_line_row *row = &rows[i];
		const struct xr_range code = { row->address + search->bias, row[1].address + search->bias };

		if (code.start <= code.end && (search->takes_overlap ? xr_range_holds(code, search->code.start)
								     : xr_range_holds(search->code, code.start)))
			XR_PUSH(search->arena, search->out,
				{ code,
				  { search->unit, row->file, row->line, row->column },
				  stretch->order + (uint32_t)i,
				  row->is_statement,
				  row->ends_prologue });
	}
}

static enum xr_code find_rows(struct xr_dwarf *dwarf, uint64_t address, struct row_search search, struct xr_error *err)
{
	size_t first = search.out->count;
	struct xr_unit_cache *cache;

	XR_TRY(xr_dwarf_unit_at(dwarf, address, &search.unit, err));
	if (!search.unit)
		return XR_OK;
	XR_TRY(load_table(dwarf, search.unit, &cache, err));
	if (!cache->line_index)
		XR_TRY(index_lines(dwarf->arena, dwarf, cache, err));
	const struct xr_line_index *index = cache->line_index;

	if (!index)
		return XR_OK;
	search.bias = dwarf->bias;
	for (size_t i = XR_LOWER_BOUND(&index->stretches, span.reach, search.code.start + 1);
	     i < index->stretches.count && index->stretches.items[i].span.range.start < search.code.end; i++)
		if (index->stretches.items[i].span.range.end > search.code.start)
			take_rows(&search, cache->line_table, &index->stretches.items[i]);
	/* Sequences are each in order and seldom overlap. */
	for (size_t i = first + 1; i < search.out->count; i++)
		if (compare_rows(&search.out->items[i - 1], &search.out->items[i]) > 0) {
			xr_sort(search.out->items + first, search.out->count - first, sizeof(*search.out->items),
				compare_rows);
			break;
		}
	return XR_OK;
}

enum xr_code xr_dwarf_rows_in(struct xr_arena *arena, struct xr_dwarf *dwarf, uint64_t address, struct xr_range code,
			      xr_source_rows *out, struct xr_error *err)
{
	return find_rows(dwarf, address, (struct row_search){ .arena = arena, .code = code, .out = out }, err);
}

enum xr_code xr_dwarf_line_at(struct xr_dwarf *dwarf, uint64_t address, struct xr_source_line *out,
			      struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_source_rows rows = { 0 };
	const struct row_search search = { scratch, .code = { address, address + 1 }, true, &rows };

	*out = (struct xr_source_line){ 0 };
	XR_TRY(find_rows(dwarf, address, search, err));
	const struct xr_source_row *row = rows.count ? &rows.items[rows.count - 1] : NULL;

	/* Line 0 is code that belongs to no line. */
	return row && row->place.line ? xr_dwarf_source_of(dwarf, row->place, out, err) : XR_OK;
}

const char *xr_dwarf_unit_path(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;

	if (xr_view_unit(dwarf->reader, unit, &view, &ignored) != XR_OK || !view->name)
		return NULL;
	return xr_clean_path(arena, view->comp_dir, view->name);
}

bool xr_dwarf_unit_is_c(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;

	return xr_view_unit(dwarf->reader, unit, &view, &ignored) == XR_OK && view->is_c;
}

/* 0 if the unit cannot be read. */
static uint64_t language_of(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;

	return xr_view_unit(dwarf->reader, unit, &view, &ignored) == XR_OK ? xr_die_number(&view->root, XR_AT_LANGUAGE)
									   : 0;
}

bool xr_dwarf_unit_is_go(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	return language_of(dwarf, unit) == DW_LANG_Go;
}

bool xr_dwarf_unit_is_rust(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	return language_of(dwarf, unit) == DW_LANG_Rust;
}

xr_ranges xr_dwarf_code_of_unit(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;
	xr_ranges code = { 0 };

	if (xr_view_unit(dwarf->reader, unit->skeleton ? unit->skeleton : unit, &view, &ignored) != XR_OK ||
	    !xr_die_ranges(arena, view, &view->root, &code))
		return (xr_ranges){ 0 };
	XR_EACH (range, &code)
		*range = (struct xr_range){ range->start + dwarf->bias, range->end + dwarf->bias };
	return code;
}

bool xr_dwarf_unit_is_by_gcc(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;
	const char *producer = xr_view_unit(dwarf->reader, unit, &view, &ignored) == XR_OK
				       ? xr_die_string(view, &view->root, XR_AT_PRODUCER)
				       : NULL;

	return producer && xr_starts_with(producer, "GNU ");
}

/* The top of the tree is the folder that holds include/linux. */
static const char *root_by_unit(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	XR_SCRATCH(scratch);
	struct xr_unit_cache *cache;
	struct xr_error ignored;

	if (load_table(dwarf, unit, &cache, &ignored) != XR_OK)
		return NULL;
	for (size_t i = 0; i < cache->line_table->files.count; i++) {
		const char *path = xr_line_file_path(scratch, cache->line_table, i);
		const char *landmark = path ? strstr(path, "include/linux/") : NULL;

		if (landmark && (landmark == path || landmark[-1] == '/') && !strstr(path, "tools/include/"))
			return xr_strndup(dwarf->arena, path, (size_t)(landmark - path));
	}
	return NULL;
}

void xr_dwarf_find_source_root(struct xr_dwarf *dwarf)
{
	size_t count = dwarf->is_kernel ? XR_MIN(dwarf->units.count, (size_t)MAX_UNITS_FOR_ROOT) : 0;

	for (size_t i = 0; i < count && !dwarf->source_root; i++)
		dwarf->source_root = root_by_unit(dwarf, dwarf->units.items[i]);
	if (!dwarf->source_root)
		dwarf->source_root = "";
}

const char *xr_dwarf_short_path(struct xr_dwarf *dwarf, const char *path)
{
	xr_dwarf_find_source_root(dwarf);
	return path && xr_starts_with(path, dwarf->source_root) ? path + strlen(dwarf->source_root) : path;
}

static bool ends_with_components(const char *path, const char *tail)
{
	if (!xr_ends_with(path, tail))
		return false;
	size_t start = strlen(path) - strlen(tail);

	return !start || path[start - 1] == '/';
}

bool xr_dwarf_path_matches(struct xr_dwarf *dwarf, const char *path, const char *wanted)
{
	if (!path)
		return false;
	/* A relative path must match whole: arch/x86/mm/init.c does not mean mm/init.c. */
	return ends_with_components(path, wanted) ||
	       (*wanted == '/' && ends_with_components(wanted, xr_dwarf_short_path(dwarf, path)));
}

const char *xr_wanted_path(struct xr_arena *arena, const char *typed)
{
	const char *path = xr_clean_path(arena, NULL, typed);

	while (xr_starts_with(path, "../"))
		path += strlen("../");
	return path;
}
