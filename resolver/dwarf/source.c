#include "dwarf/source.h"

#include "base/search.h"
#include "dwarf/line_table.h"
#include "dwarf/state.h"

enum {
	/* The first units of a kernel may be assembly, which includes no header. */
	MAX_UNITS_FOR_ROOT = 32,
};

struct xr_line_index {
	xr_source_rows rows;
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

/* The rows from `first` up to the one that ends their sequence. */
struct sequence {
	struct xr_range code; /* first, so that it sorts as one */
	size_t first, last;
};

/* Sequences are each in order and seldom overlap, so sorting them nearly always spares sorting the rows. */
static enum xr_code index_lines(struct xr_dwarf *dwarf, const struct xr_unit *unit, struct xr_unit_cache *cache,
				struct xr_error *err)
{
	XR_SCRATCH(scratch);
	XR_VEC(struct sequence) sequences = { 0 };
	xr_line_rows rows = { 0 };
	struct xr_line_index index = { 0 };
	bool is_sorted = true;

	XR_TRY(xr_read_line_rows(scratch, cache->line_table, &rows, err));
	for (size_t first = 0, last = 0; first < rows.count; first = ++last) {
		while (last + 1 < rows.count && !rows.items[last].ends_sequence)
			last++;
		if (xr_dwarf_is_code(dwarf, rows.items[first].address + dwarf->bias))
			XR_PUSH(scratch, &sequences,
				(struct sequence){
					{ rows.items[first].address, rows.items[last].address }, first, last });
	}
	XR_SORT(&sequences, xr_compare_ranges);
	XR_RESERVE(dwarf->arena, &index.rows, rows.count);
	XR_EACH (sequence, &sequences)
		for (size_t i = sequence->first; i < sequence->last; i++) {
			const struct xr_line_row *row = &rows.items[i];
			const struct xr_source_row entry = { { row->address + dwarf->bias,
							       row[1].address + dwarf->bias },
							     { unit, row->file, row->line, row->column },
							     (uint32_t)i,
							     row->is_statement,
							     row->ends_prologue };

			if (entry.code.start > entry.code.end)
				continue;
			is_sorted &= !index.rows.count ||
				     index.rows.items[index.rows.count - 1].code.end <= entry.code.start;
			index.rows.items[index.rows.count++] = entry;
		}
	if (!is_sorted)
		XR_SORT(&index.rows, compare_rows);
	cache->line_index = xr_memdup(dwarf->arena, &index, sizeof(index));
	return XR_OK;
}

enum xr_code xr_dwarf_rows_around(struct xr_dwarf *dwarf, uint64_t address, xr_source_rows *out, struct xr_error *err)
{
	const struct xr_unit *unit;
	struct xr_unit_cache *cache;

	*out = (xr_source_rows){ 0 };
	XR_TRY(xr_dwarf_unit_at(dwarf, address, &unit, err));
	if (!unit)
		return XR_OK;
	XR_TRY(load_table(dwarf, unit, &cache, err));
	if (!cache->line_index)
		XR_TRY(index_lines(dwarf, unit, cache, err));
	*out = cache->line_index->rows;
	return XR_OK;
}

xr_source_rows xr_dwarf_rows_from(struct xr_dwarf *dwarf, uint64_t address)
{
	struct xr_error ignored;
	xr_source_rows rows;

	if (xr_dwarf_rows_around(dwarf, address, &rows, &ignored) != XR_OK || !rows.count)
		return (xr_source_rows){ 0 };
	size_t first = XR_LOWER_BOUND(&rows, code.start, address);

	return (xr_source_rows){ .items = rows.items + first, .count = rows.count - first };
}

enum xr_code xr_dwarf_line_at(struct xr_dwarf *dwarf, uint64_t address, struct xr_source_line *out,
			      struct xr_error *err)
{
	xr_source_rows rows;

	*out = (struct xr_source_line){ 0 };
	XR_TRY(xr_dwarf_rows_around(dwarf, address, &rows, err));
	const struct xr_source_row *row = XR_FIND_RANGE(&rows, address);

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
