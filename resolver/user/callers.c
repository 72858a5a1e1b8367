#include "user/callers.h"

#include "base/search.h"
#include "object/symbol_name.h"
#include "object/user_cache.h"

enum {
	MAX_CODE = 16 << 20 /* that is searched for callers */
};

struct branch {
	uint64_t target, source;
	bool is_call;
};

struct xr_clone_branches {
	bool is_whole;
	XR_VEC(struct branch) by_target;
};

/* A compiler makes these for direct calls, so no pointer leads to one. Link-time renaming is another matter. */
static bool is_clone(const struct xr_symbol *symbol)
{
	return symbol && !symbol->global && xr_symbol_role(symbol->name) != XR_ROLE_COLD &&
	       (strstr(symbol->name, ".part.") || strstr(symbol->name, ".isra.") ||
		strstr(symbol->name, ".constprop."));
}

static int by_target(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return XR_ORDER(a->target, b->target);
}

static void add_branches(struct xr_object *object, const struct xr_symbol *function, struct xr_clone_branches *out)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, function);

	XR_EACH (step, &flow.steps)
		if ((step->leaves || step->instruction.transfer == XR_CALLS) &&
		    is_clone(xr_object_symbol_at(object, step->target)))
			XR_PUSH(object->arena, &out->by_target, { step->target, step->address, !step->leaves });
}

static const struct xr_clone_branches *branches_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);
	uint64_t size = 0;

	if (cache->clone_branches)
		return cache->clone_branches;
	struct xr_clone_branches *branches = XR_NEW(object->arena, struct xr_clone_branches, 1);

	XR_EACH (symbol, &object->symtab->symbols)
		size += xr_symbol_is_code(symbol) ? symbol->size : 0;
	/* Where calls go through a table of addresses, a direct one is the exception. */
	branches->is_whole = size <= MAX_CODE && !object->arch.abi->first_got_symbol_tag;
	XR_EACH (symbol, &object->symtab->symbols)
		if (branches->is_whole && xr_symbol_is_code(symbol) && symbol->size)
			add_branches(object, symbol, branches);
	XR_SORT(&branches->by_target, by_target);
	return cache->clone_branches = branches;
}

bool xr_is_only_called_from(const struct xr_body *callee, const struct xr_body *caller)
{
	if (!is_clone(callee->symbol))
		return false;
	const struct xr_clone_branches *all = branches_of(callee->object);

	for (size_t i = XR_LOWER_BOUND(&all->by_target, target, callee->entries.start);
	     i < all->by_target.count && all->by_target.items[i].target < callee->entries.end; i++)
		if (all->by_target.items[i].is_call ||
		    !xr_ranges_hold(&caller->flow.parts, all->by_target.items[i].source))
			return false;
	return all->is_whole;
}
