#include "dwarf/lines/address_index.h"

#include "base/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/line_table.h"

/* Holds up to the next one. */
struct row {
	uint64_t address;
	uint32_t file, line; /* line 0 is code that belongs to no line, or a gap */
};

struct stretch {
	struct xr_range range; /* first, so that it is found as one */
	const struct xr_code_owner *owner;
};

struct function {
	struct xr_code_owner owner;    /* first, so that it is found from a stretch */
	XR_VEC(struct stretch) copies; /* of all that is inlined in it, outer ones first */
};

struct xr_address_index {
	XR_VEC(struct row) rows;
	XR_VEC(struct stretch) functions; /* by address */
};

/* ---- Lines ---- */

struct sequence {
	struct xr_range range; /* first, so that it sorts as one */
	const struct xr_line_row *first, *last;
};

static void add_row(struct xr_arena *arena, struct xr_address_index *index, struct row row)
{
	/* Of several rows at one address, only the last has code. */
	while (index->rows.count && index->rows.items[index->rows.count - 1].address >= row.address)
		index->rows.count--;
	const struct row *last = index->rows.count ? &index->rows.items[index->rows.count - 1] : NULL;

	if (!last || last->line != row.line || last->file != row.file)
		XR_PUSH(arena, &index->rows, row);
}

/* Addresses rise within a sequence, so only the sequences need sorting. */
static enum xr_code index_lines(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_line_table *table,
				struct xr_address_index *index, struct xr_error *err)
{
	XR_VEC(struct sequence) sequences = { 0 };
	xr_line_rows rows = { 0 };

	XR_TRY(xr_read_line_rows(arena, table, &rows, err));
	const struct xr_line_row *first = rows.items;

	XR_EACH (row, &rows) {
		if (!row->ends_sequence)
			continue;
		if (xr_dwarf_is_code(dwarf, first->address + dwarf->bias))
			XR_PUSH(arena, &sequences, { { first->address, row->address }, first, row });
		first = row + 1;
	}
	XR_SORT(&sequences, xr_compare_ranges);
	XR_EACH (sequence, &sequences)
		for (const struct xr_line_row *row = sequence->first; row <= sequence->last; row++)
			add_row(arena, index,
				(struct row){ row->address + dwarf->bias, row->file,
					      row->ends_sequence ? 0 : row->line });
	return XR_OK;
}

/* ---- Calls ---- */

/* A function or inlined copy that the walk is inside. */
struct level {
	const struct xr_scope *scope;
	const struct xr_code_owner *owner;
	struct function *function;
};

static struct level add_function(struct xr_arena *arena, struct xr_arena *kept, const struct xr_scope *scope,
				 struct xr_address_index *index)
{
	struct function *function = XR_NEW(kept, struct function, 1);

	function->owner = (struct xr_code_owner){ .name = scope->name, .linkage_name = scope->linkage_name };
	XR_EACH (range, &scope->ranges) {
		/* An assembler describes each alias of a function, and the first is its own name. */
		bool is_alias = index->functions.count &&
				!xr_compare_ranges(range, &index->functions.items[index->functions.count - 1]);

		if (range->start < range->end && !is_alias)
			XR_PUSH(arena, &index->functions, { *range, &function->owner });
	}
	return (struct level){ scope, &function->owner, function };
}

static struct level add_copy(struct xr_arena *arena, struct xr_arena *kept, const struct xr_scope *scope,
			     struct level caller)
{
	struct xr_code_owner *owner = XR_NEW(kept, struct xr_code_owner, 1);

	*owner = (struct xr_code_owner){ scope->name, scope->linkage_name, caller.owner,
					 scope->called.unit ? scope->called.file : UINT32_MAX, scope->called.line };
	XR_EACH (range, &scope->ranges)
		if (range->start < range->end)
			XR_PUSH(arena, &caller.function->copies, { *range, owner });
	return (struct level){ scope, owner, caller.function };
}

static void index_calls(struct xr_arena *arena, struct xr_arena *kept, const xr_scopes *scopes,
			struct xr_address_index *index)
{
	XR_VEC(struct level) levels = { 0 };
	XR_VEC(struct function *) functions = { 0 };

	XR_EACH (scope, scopes) {
		const struct xr_scope *outer = xr_scope_function((*scope)->parent);

		while (outer && levels.count && levels.items[levels.count - 1].scope != outer)
			levels.count--;
		if ((*scope)->kind == XR_SCOPE_FUNCTION) {
			XR_PUSH(arena, &levels, add_function(arena, kept, *scope, index));
			XR_PUSH(arena, &functions, levels.items[levels.count - 1].function);
		} else if ((*scope)->kind == XR_SCOPE_INLINED && levels.count) {
			XR_PUSH(arena, &levels, add_copy(arena, kept, *scope, levels.items[levels.count - 1]));
		}
	}
	XR_EACH (function, &functions)
		XR_KEEP(kept, &(*function)->copies);
	XR_SORT(&index->functions, xr_compare_ranges);
}

/* ---- Units ---- */

struct job {
	const struct xr_dwarf *dwarf;
	xr_units units;
	XR_VEC(struct xr_unit_cache *) caches; /* one for each, which only its task touches */
};

static enum xr_code index_unit(void *context, size_t number, const struct xr_unit_worker *worker, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct job *job = context;
	struct xr_unit_cache *cache = job->caches.items[number];
	struct xr_address_index index = { 0 };
	const struct xr_unit_view *view;
	xr_scopes scopes = { 0 };

	XR_TRY(xr_view_unit(worker->reader, job->units.items[number], &view, err));
	XR_TRY(xr_cache_line_table(worker->arena, view, cache, err));
	XR_TRY(index_lines(scratch, job->dwarf, cache->line_table, &index, err));
	XR_TRY(xr_read_scopes(scratch, job->dwarf, view, NULL, &scopes, err));
	index_calls(scratch, worker->arena, &scopes, &index);
	XR_KEEP(worker->arena, &index.rows);
	XR_KEEP(worker->arena, &index.functions);
	cache->address_index = xr_memdup(worker->arena, &index, sizeof(index));
	return XR_OK;
}

static int by_place(const void *a, const void *b)
{
	return XR_ORDER(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

enum xr_code xr_dwarf_expect_addresses(struct xr_dwarf *dwarf, const xr_addresses *addresses, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct job job = { .dwarf = dwarf };
	struct xr_map seen = { 0 };

	XR_EACH (address, addresses) {
		const struct xr_unit *unit;

		XR_TRY(xr_dwarf_unit_at(dwarf, *address, &unit, err));
		if (!unit || xr_unit_cache(dwarf, unit)->address_index)
			continue;
		void **slot = xr_map_slot(scratch, &seen, &(uintptr_t){ (uintptr_t)unit }, sizeof(uintptr_t));

		if (!*slot)
			XR_PUSH(scratch, &job.units, unit);
		*slot = &seen;
	}
	XR_SORT(&job.units, by_place); /* so that the file is read from start to end */
	XR_EACH (unit, &job.units)
		XR_PUSH(scratch, &job.caches, xr_unit_cache(dwarf, *unit));
	return job.units.count ? xr_for_units(dwarf, &job.units, index_unit, &job, err) : XR_OK;
}

static const struct xr_code_owner *owner_at(const struct xr_address_index *index, uint64_t address)
{
	const struct stretch *found = XR_FIND_RANGE(&index->functions, address);

	if (!found)
		return NULL;
	const struct function *function = (const struct function *)found->owner;

	for (size_t i = function->copies.count; i--;)
		if (xr_range_holds(function->copies.items[i].range, address))
			return function->copies.items[i].owner;
	return &function->owner;
}

enum xr_code xr_dwarf_position_at(struct xr_dwarf *dwarf, uint64_t address, struct xr_code_position *out,
				  struct xr_error *err)
{
	*out = (struct xr_code_position){ 0 };
	XR_TRY(xr_dwarf_unit_at(dwarf, address, &out->place.unit, err));
	if (!out->place.unit)
		return XR_OK;
	const struct xr_unit_cache *cache = xr_unit_cache(dwarf, out->place.unit);

	if (!cache->address_index)
		XR_TRY(xr_dwarf_expect_addresses(dwarf, &(xr_addresses){ &address, 1, 1 }, err));
	const struct xr_address_index *index = cache->address_index;

	if (!index)
		return XR_OK;
	size_t above = XR_LOWER_BOUND(&index->rows, address, address + 1);

	if (above) {
		out->place.file = index->rows.items[above - 1].file;
		out->place.line = index->rows.items[above - 1].line;
	}
	out->owner = owner_at(index, address);
	return XR_OK;
}
