#include "calls/thunks.h"

#include "dwarf/calls.h"
#include "flow/far_calls.h"
#include "object/demangle.h"
#include "object/symbol_name.h"
#include "object/user_cache.h"

/* xr_thunks, by the encoding of their method. */
static const struct xr_map *index_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (cache->thunks)
		return cache->thunks;
	struct xr_map *index = XR_NEW(object->arena, struct xr_map, 1);

	XR_EACH (symbol, &object->symtab->symbols) {
		const char *encoding = xr_symbol_is_code(symbol) ? xr_thunk_encoding(symbol->name) : NULL;

		if (!encoding)
			continue;
		void **slot = xr_map_slot(object->arena, index, encoding, strlen(encoding));

		*slot = *slot ? *slot : XR_NEW(object->arena, xr_thunks, 1);
		XR_PUSH(object->arena, (xr_thunks *)*slot, symbol);
	}
	return cache->thunks = index;
}

static bool calls_method(struct xr_arena *arena, struct xr_object *object, const struct xr_flow *flow,
			 const struct xr_symbol *method)
{
	XR_EACH (step, &flow->steps) {
		const struct xr_symbol *callee =
			step->target && xr_step_calls(step) ? xr_object_symbol_at(object, step->target) : NULL;

		if (callee && (callee->address == method->address ||
			       (xr_symbol_role(callee->name) == XR_ROLE_CLONE &&
				xr_equal(xr_source_name(arena, callee->name), method->name))))
			return true;
	}
	return false;
}

/* A copy of a recursive method calls that too, but only after a test. */
static bool holds_copy(struct xr_object *object, const struct xr_symbol *thunk, const struct xr_symbol *method)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_with_callees(scratch, object, thunk);
	bool branches = false;

	if (!flow.entry || thunk->address == method->address)
		return false;
	if (!calls_method(scratch, object, &flow, method))
		return true;
	XR_EACH (step, &flow.steps)
		branches |= xr_step_branches(step);
	const struct xr_flow original =
		branches ? xr_flow_with_callees(scratch, object, method) : (struct xr_flow){ 0 };

	return calls_method(scratch, object, &original, method);
}

enum xr_code xr_find_copying_thunks(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *method,
				    xr_thunks *out, struct xr_error *err)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;

	*out = (xr_thunks){ 0 };
	if (object->kind != XR_OBJECT_USER || !xr_is_mangled(method->name))
		return XR_OK;
	/* A destructor's variants may be aliases. */
	for (size_t i = xr_symtab_lower_bound(object->symtab, method->address);
	     i < symbols->count && symbols->items[i].address == method->address; i++) {
		const char *name = symbols->items[i].name;
		const xr_thunks *thunks =
			xr_is_mangled(name) ? xr_map_get(index_of(object), name + strlen("_Z")) : NULL;

		for (size_t j = 0; thunks && j < thunks->count; j++) {
			const struct xr_scope *scope;

			XR_TRY(xr_function_starting_at(object, thunks->items[j]->address, &scope, err));
			if (!scope && holds_copy(object, thunks->items[j], method))
				XR_PUSH(arena, out, thunks->items[j]);
		}
	}
	return XR_OK;
}
