/* Finds functions by name or glob: one pass over the units serves every name announced so far. */
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/mentions.h"

struct query {
	const char *pattern;
	struct query *next; /* the next glob with the same prefix */
	xr_scopes found;
	bool is_answered;
};

/* The queries of one pass. Globs go by the plain text that they start with, so a name meets few of them. */
struct query_set {
	struct xr_map names, globs;
	XR_VEC(size_t) prefix_lengths;
};

struct xr_name_index {
	struct xr_map queries;
	XR_VEC(struct query *) pending;
};

struct pass {
	struct xr_dwarf *dwarf;
	struct query_set set;
	bool reads_ahead; /* only the first does, or each would keep its own copy */
	struct xr_mentions mentions;
	bool *is_searched;	      /* for each unit */
	xr_scopes *found;	      /* likewise */
	struct xr_unit_cache **ahead; /* likewise; NULL where nothing was found */
};

struct xr_name_index *xr_name_index_of(struct xr_object *object)
{
	if (!object->function_names)
		object->function_names = XR_NEW(object->arena, struct xr_name_index, 1);
	return object->function_names;
}

static struct query *query_for(struct xr_arena *arena, struct xr_name_index *index, const char *pattern)
{
	struct query *query = xr_map_get(&index->queries, pattern);

	if (!query) {
		query = XR_NEW(arena, struct query, 1);
		query->pattern = xr_strdup(arena, pattern);
		XR_PUSH(arena, &index->pending, query);
		xr_map_put(arena, &index->queries, pattern, query);
	}
	return query;
}

void xr_dwarf_expect_function(struct xr_object *object, const char *pattern)
{
	query_for(object->arena, xr_name_index_of(object), pattern);
}

static void add_glob(struct xr_arena *arena, struct query_set *set, struct query *query)
{
	size_t length = strcspn(query->pattern, "*?[\\");
	void **slot = xr_map_slot(arena, &set->globs, query->pattern, length);

	query->next = *slot;
	*slot = query;
	XR_EACH (known, &set->prefix_lengths)
		if (*known == length)
			return;
	XR_PUSH(arena, &set->prefix_lengths, length);
}

/* Gives the scope to the query. Without a scope, only asks whether there is a query. */
static bool give(struct xr_arena *arena, struct query *query, const struct xr_scope *scope)
{
	if (query && scope)
		XR_PUSH(arena, &query->found, scope);
	return query != NULL;
}

static bool offer(struct xr_arena *arena, const struct query_set *set, const char *name, const char *linkage_name,
		  const struct xr_scope *scope)
{
	bool taken = false;

	if (linkage_name && (!name || !xr_equal(name, linkage_name)))
		taken |= give(arena, xr_map_get(&set->names, linkage_name), scope);
	if (!name)
		return taken;
	size_t name_length = strlen(name);

	taken |= give(arena, xr_map_find(&set->names, name, name_length), scope);
	XR_EACH (length, &set->prefix_lengths) {
		struct query *glob = *length <= name_length ? xr_map_find(&set->globs, name, *length) : NULL;

		for (; glob; glob = glob->next)
			if (xr_glob_matches(glob->pattern, name))
				taken |= give(arena, glob, scope);
	}
	return taken;
}

static bool is_asked_for(const void *set, const char *name, const char *linkage_name)
{
	return offer(NULL, set, name, linkage_name, NULL);
}

/*
 * What the search for sites will ask about the unit. Here it is worked out on every core, and while the unit is in
 * the processor's cache. Damage is reported when it is asked again.
 */
static struct xr_unit_cache *read_ahead(struct xr_arena *arena, const struct pass *pass,
					const struct xr_unit_view *view, const xr_scopes *found)
{
	struct xr_unit_cache *cache = XR_NEW(arena, struct xr_unit_cache, 1);
	bool has_named_function = false;
	struct xr_error ignored;

	cache->named = *found;
	XR_EACH (scope, found)
		has_named_function |= (*scope)->name && xr_map_get(&pass->set.names, (*scope)->name);
	if (xr_cache_line_index(arena, pass->dwarf, view, cache, &ignored) == XR_OK && has_named_function)
		(void)!xr_cache_twins(arena, pass->dwarf, view, cache, &ignored);
	return cache;
}

static void adopt(struct xr_unit_cache *cache, const struct xr_unit_cache *ahead)
{
	if (!cache->line_table) {
		cache->line_table = ahead->line_table;
		cache->paths = ahead->paths;
	}
	cache->line_index = cache->line_index ? cache->line_index : ahead->line_index;
	cache->named = ahead->named;
	cache->twins = cache->twins ? cache->twins : ahead->twins;
}

static enum xr_code search_unit(void *context, size_t index, const struct xr_unit_worker *worker, struct xr_error *err)
{
	const struct pass *pass = context;
	const struct xr_unit *unit = pass->dwarf->units.items[index];
	const struct xr_scope_filter filter = { is_asked_for, &pass->set };
	const struct xr_unit_view *view;

	if (!xr_unit_may_mention(&pass->mentions, unit))
		return XR_OK;
	pass->is_searched[index] = true;
	XR_TRY(xr_view_unit(worker->reader, unit, &view, err));
	XR_TRY(xr_read_scopes(worker->arena, pass->dwarf, view, &filter, &pass->found[index], err));
	if (pass->found[index].count && pass->reads_ahead)
		pass->ahead[index] = read_ahead(worker->arena, pass, view, &pass->found[index]);
	return XR_OK;
}

static bool has_code(const struct xr_scope *scope)
{
	return !scope->parent || xr_ranges_hold(&xr_scope_outermost(scope)->ranges, scope->entry);
}

static void record_search(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	struct xr_unit_cache *cache = xr_unit_cache(dwarf, unit);

	if (!cache->was_searched)
		XR_PUSH(dwarf->arena, &dwarf->searched, unit);
	cache->was_searched = true;
}

static enum xr_code answer_pending(struct xr_dwarf *dwarf, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct pass pass = { .dwarf = dwarf, .found = XR_NEW(scratch, xr_scopes, dwarf->units.count) };
	xr_strings names = { 0 };

	pass.reads_ahead = dwarf->names->pending.count == dwarf->names->queries.count;
	pass.is_searched = XR_NEW(scratch, bool, dwarf->units.count);
	pass.ahead = XR_NEW(scratch, struct xr_unit_cache *, dwarf->units.count);
	XR_EACH (query, &dwarf->names->pending) {
		if (xr_is_glob((*query)->pattern))
			add_glob(scratch, &pass.set, *query);
		else
			xr_map_put(scratch, &pass.set.names, (*query)->pattern, *query);
		XR_PUSH(scratch, &names, (*query)->pattern);
	}
	XR_TRY(xr_name_mentions(scratch, dwarf->file, &names, true, &pass.mentions, err));
	XR_TRY(xr_for_units(dwarf, &dwarf->units, search_unit, &pass, err));
	for (size_t i = 0; i < dwarf->units.count; i++) {
		if (pass.is_searched[i])
			record_search(dwarf, dwarf->units.items[i]);
		if (pass.ahead[i])
			adopt(xr_unit_cache(dwarf, dwarf->units.items[i]), pass.ahead[i]);
		XR_EACH (scope, &pass.found[i])
			if (has_code(*scope))
				offer(dwarf->arena, &pass.set, (*scope)->name, (*scope)->linkage_name, *scope);
	}
	XR_EACH (query, &dwarf->names->pending)
		(*query)->is_answered = true;
	dwarf->names->pending.count = 0;
	return XR_OK;
}

enum xr_code xr_dwarf_find_functions(struct xr_dwarf *dwarf, const char *pattern, xr_scopes *out, struct xr_error *err)
{
	const struct query *query = query_for(dwarf->arena, dwarf->names, pattern);

	if (!query->is_answered)
		XR_TRY(answer_pending(dwarf, err));
	*out = query->found;
	return XR_OK;
}
