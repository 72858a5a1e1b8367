/* Memory that does not hold, as the probe fires, what the source says that it holds at that line. */
#include "args/scope.h"
#include "calls/moved_stores.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"

struct xr_surroundings {
	struct xr_function_body body;
	struct xr_moment moment; /* its step is NULL if the files lack the code */
};

static struct xr_surroundings *surroundings_of(struct xr_arg_scope *scope)
{
	const struct xr_site *site = scope->site;

	if (scope->surroundings)
		return scope->surroundings;
	struct xr_surroundings *around = scope->surroundings = XR_NEW(scope->arena, struct xr_surroundings, 1);
	const struct xr_scope *found = xr_scope_of_die(site->object->dwarf, site->scope);
	/* A function's first lines may begin at its entry. */
	bool is_line = found && site->line > found->declared.line;

	if (!found || !(is_line || found->parent))
		return around;
	const struct xr_scope *holder = xr_scope_outermost(found);

	if (!xr_arg_check(scope, xr_read_body(scope->arena, site->object, xr_scope_symbol(site->object, holder), holder,
					      &around->body, scope->run->err)))
		return around;
	xr_scopes members = xr_dwarf_scopes_within(site->object->dwarf, holder);

	XR_EACH (member, &members)
		if (xr_same_die((*member)->die, site->scope))
			around->moment = (struct xr_moment){ xr_flow_step_at(&around->body.flow, site->address),
							     *member, is_line ? site->line : 0 };
	return around;
}

const char *xr_why_memory_is_stale(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes)
{
	const struct xr_site *site = scope->site;
	bool is_global = word->base == XR_WORD_ADDRESS && word->object == site->object;

	if (!word->read_count || (word->base != XR_WORD_REGISTER && !is_global) || !site->scope.unit ||
	    scope->is_return || site->kind == XR_SITE_OFFSET || site->kind == XR_SITE_MARKER ||
	    xr_run_has(scope->run, XR_FORCE))
		return NULL;
	struct xr_surroundings *around = surroundings_of(scope);
	const struct xr_read *last = &word->reads[word->read_count - 1];
	const struct xr_store_target first = { is_global, is_global ? 0 : (unsigned)word->number,
					       (int64_t)((is_global ? word->number : 0) +
							 (uint64_t)word->reads->offset),
					       last == word->reads ? bytes : scope->arch.abi->word_size };

	if (!around->moment.step)
		return NULL;
	const struct xr_step *store = xr_find_moved_store(&around->body, around->moment, first);

	if (!store && last != word->reads)
		store = xr_find_moved_store(&around->body, around->moment,
					    (struct xr_store_target){ false, XR_UNKNOWN_BASE, last->offset, bytes });
	return store ? xr_format(scope->arena,
				 "is in memory, and the compiler moved a store to it across this place, to %s; probe a "
				 "line before or after those that write it",
				 xr_object_describe(scope->arena, site->object, store->address))
		     : NULL;
}
