/* Finds scopes by address or by DIE. A unit only lists its functions, and each is read when it is asked for. */
#include "base/search.h"
#include "dwarf/search.h"
#include "dwarf/state.h"

#include <dwarf.h>
#include <stdlib.h>

struct function {
	uint64_t offset;
	size_t depth;
	size_t outer; /* the number, plus one, of the nearest function before it that lies less deep; or 0 */
};

struct function_part {
	struct xr_span span; /* first, so that it sorts as one */
	uint64_t function;
};

struct xr_function_index {
	XR_VEC(struct function) by_offset;
	XR_VEC(struct function_part) by_address;
};

static void add_function(struct xr_arena *arena, struct xr_function_index *index, struct function function,
			 const xr_ranges *ranges, uint64_t bias)
{
	const struct function *earlier = index->by_offset.items;

	for (function.outer = index->by_offset.count;
	     function.outer && earlier[function.outer - 1].depth >= function.depth;)
		function.outer = earlier[function.outer - 1].outer;
	XR_PUSH(arena, &index->by_offset, function);
	XR_EACH (range, ranges)
		XR_PUSH(arena, &index->by_address,
			{ .span.range = { range->start + bias, range->end + bias }, .function = function.offset });
}

static enum xr_code cache_functions(struct xr_arena *arena, const struct xr_dwarf *dwarf,
				    const struct xr_unit_view *view, struct xr_unit_cache *cache, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_unit *unit = view->unit;
	struct xr_die_walk walk = { .view = view, .position = unit->root };
	struct xr_function_index index = { 0 };
	xr_ranges ranges = { 0 };
	size_t depth, shallowest;
	struct xr_die die;
	uint64_t entry;

	for (; xr_next_code_die(&walk, &die, &depth, &shallowest); ranges.count = 0) {
		if (die.tag != DW_TAG_subprogram)
			continue;
		if (!xr_die_ranges(scratch, walk.view, &die, &ranges) ||
		    index.by_address.count + ranges.count > xr_most_ranges(unit))
			return xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, die.offset);
		if (xr_die_entry(walk.view, &die, &ranges, &entry) && xr_dwarf_is_code(dwarf, entry + dwarf->bias))
			add_function(scratch, &index, (struct function){ die.offset, depth, 0 }, &ranges, dwarf->bias);
	}
	if (walk.damaged)
		return xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, walk.position);
	XR_SORT_SPANS(&index.by_address);
	XR_KEEP(arena, &index.by_offset);
	XR_KEEP(arena, &index.by_address);
	cache->functions = xr_memdup(arena, &index, sizeof(index));
	return XR_OK;
}

static enum xr_code index_functions(struct xr_dwarf *dwarf, const struct xr_unit *unit,
				    const struct xr_function_index **out, struct xr_error *err)
{
	struct xr_unit_cache *cache = xr_unit_cache(dwarf, unit);
	const struct xr_unit_view *view;

	if (!cache->functions) {
		XR_TRY(xr_view_unit(dwarf->reader, unit, &view, err));
		XR_TRY(cache_functions(dwarf->arena, dwarf, view, cache, err));
	}
	*out = cache->functions;
	return XR_OK;
}

static enum xr_code members_of(struct xr_dwarf *dwarf, struct xr_die_place function, xr_scopes *out,
			       struct xr_error *err)
{
	struct xr_map *known = &xr_unit_cache(dwarf, function.unit)->members;
	const xr_scopes *found = xr_map_find(known, &function.offset, sizeof(function.offset));
	const struct xr_unit_view *view;
	xr_scopes all = { 0 };

	*out = found ? *found : (xr_scopes){ 0 };
	if (found)
		return XR_OK;
	XR_TRY(xr_view_unit(dwarf->reader, function.unit, &view, err));
	XR_TRY(xr_read_function_scopes(dwarf->arena, dwarf, view, function.offset, &all, err));
	out->items = all.items;
	XR_EACH (scope, &all)
		if (xr_scope_outermost(*scope)->die.offset == function.offset)
			out->items[out->count++] = *scope;
	*xr_map_slot(dwarf->arena, known, &function.offset, sizeof(function.offset)) =
		xr_memdup(dwarf->arena, out, sizeof(*out));
	return XR_OK;
}

/* Of several, such as an assembler's aliases, the first that is described. UINT64_MAX if there is none. */
static uint64_t function_at(const struct xr_function_index *index, uint64_t address)
{
	const struct function_part *parts = index->by_address.items;
	uint64_t first = UINT64_MAX;

	for (size_t i = XR_LOWER_BOUND(&index->by_address, span.reach, address + 1);
	     i < index->by_address.count && parts[i].span.range.start <= address; i++)
		if (address < parts[i].span.range.end)
			first = XR_MIN(first, parts[i].function);
	return first;
}

static bool lies_in(const struct xr_scope *scope, const struct xr_scope *outer)
{
	while (scope && scope != outer)
		scope = scope->parent;
	return scope != NULL;
}

enum xr_code xr_dwarf_scope_at(struct xr_dwarf *dwarf, uint64_t address, const struct xr_scope **out,
			       struct xr_error *err)
{
	const struct xr_function_index *index;
	struct xr_die_place function;
	xr_scopes members = { 0 };

	*out = NULL;
	XR_TRY(xr_dwarf_unit_at(dwarf, address, &function.unit, err));
	if (!function.unit)
		return XR_OK;
	XR_TRY(index_functions(dwarf, function.unit, &index, err));
	function.offset = function_at(index, address);
	if (function.offset != UINT64_MAX)
		XR_TRY(members_of(dwarf, function, &members, err));
	XR_EACH (scope, &members)
		if (xr_ranges_hold(&(*scope)->ranges, address) && (!*out || lies_in(*scope, *out)))
			*out = *scope;
	return XR_OK;
}

xr_scopes xr_dwarf_scopes_within(struct xr_dwarf *dwarf, const struct xr_scope *function)
{
	struct xr_error ignored;
	xr_scopes members;

	return members_of(dwarf, function->die, &members, &ignored) == XR_OK ? members : (xr_scopes){ 0 };
}

static int compare_with_offset(const void *offset, const void *scope)
{
	return XR_ORDER(*(const uint64_t *)offset, (*(const struct xr_scope *const *)scope)->die.offset);
}

const struct xr_scope *xr_scope_of_die(struct xr_dwarf *dwarf, struct xr_die_place place)
{
	const xr_scopes *named = &xr_unit_cache(dwarf, place.unit)->named;
	const struct xr_scope *const *known =
		named->count ? bsearch(&place.offset, named->items, named->count, sizeof(*known), compare_with_offset)
			     : NULL;
	const struct xr_function_index *index;
	struct xr_error ignored;
	xr_scopes members;

	if (known)
		return *known;
	if (index_functions(dwarf, place.unit, &index, &ignored) != XR_OK)
		return NULL;
	for (size_t number = XR_LOWER_BOUND(&index->by_offset, offset, place.offset + 1); number;
	     number = index->by_offset.items[number - 1].outer) {
		const struct xr_die_place function = { place.unit, index->by_offset.items[number - 1].offset };

		if (members_of(dwarf, function, &members, &ignored) != XR_OK)
			return NULL;
		XR_EACH (scope, &members)
			if ((*scope)->die.offset == place.offset)
				return *scope;
	}
	return NULL;
}
