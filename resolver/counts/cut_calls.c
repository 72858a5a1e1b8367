#include "counts/cut_calls.h"

#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "flow/flow.h"
#include "object/symbol_name.h"

static bool holds_first_half(const struct xr_copies *copies, const struct xr_scope *holder, const struct xr_scope *rest)
{
	XR_EACH (copy, &copies->list) {
		if (copy->kind != XR_COPY_INLINED || !xr_same_die(copy->scope->definition, rest->definition))
			continue;
		for (const struct xr_scope *outer = copy->scope->parent; outer; outer = outer->parent)
			if (xr_same_scope(outer, holder))
				return true;
	}
	return false;
}

/* 0 if it makes none. */
static uint64_t call_in(struct xr_object *object, const struct xr_scope *holder, const struct xr_symbol *part)
{
	XR_SCRATCH(scratch);
	const struct xr_symbol *symbol = xr_scope_symbol(object, xr_scope_outermost(holder));
	const struct xr_flow flow =
		symbol && symbol != part ? xr_flow_of(scratch, object, symbol) : (struct xr_flow){ 0 };

	XR_EACH (step, &flow.steps)
		if (xr_step_calls_function(step, part) && xr_ranges_hold(&holder->ranges, step->address))
			return step->address;
	return 0;
}

static enum xr_code find_bare_call(struct xr_run *run, struct xr_object *object, const struct xr_copies *copies,
				   const struct xr_scope *rest, uint64_t *out)
{
	const struct xr_scope *split = xr_scope_outermost(rest);
	const struct xr_symbol *part = xr_scope_symbol(object, split);
	xr_scopes holders;

	if (!part || xr_symbol_role(part->name) != XR_ROLE_PART || !split->name ||
	    xr_same_die(split->definition, rest->definition) || xr_scope_continues_call(rest) ||
	    xr_scope_is_borrowed_rest(rest))
		return XR_OK;
	XR_TRY(xr_dwarf_find_functions(copies->dwarf, split->name, &holders, run->err));
	XR_EACH (holder, &holders)
		if (!*out && xr_same_die((*holder)->definition, split->definition) &&
		    !xr_scope_continues_call(*holder) && !holds_first_half(copies, *holder, rest))
			*out = call_in(object, *holder, part);
	return XR_OK;
}

enum xr_code xr_doubt_cut_calls(struct xr_run *run, struct xr_resolution *resolution, struct xr_object *object,
				const struct xr_copies *copies)
{
	uint64_t call = 0;

	XR_EACH (rest, &copies->rests)
		if (!call)
			XR_TRY(find_bare_call(run, object, copies, *rest, &call));
	if (call)
		xr_resolution_gap(run, resolution, XR_STATUS_MISSED_HITS,
				  "the call at %s goes straight to its second half, which gcc split off with its "
				  "caller's; probe a caller, or a later line",
				  xr_object_describe(run->arena, object, call));
	return XR_OK;
}

static bool is_in_split_function(const struct xr_object *object, const struct xr_scope *copy)
{
	while ((copy = xr_scope_function(copy->parent)))
		for (const struct xr_symbol *symbol = copy->name ? xr_symtab_family(object->symtab, copy->name) : NULL;
		     symbol; symbol = xr_symtab_family_next(object->symtab, symbol))
			if (xr_symbol_role(symbol->name) == XR_ROLE_PART)
				return true;
	return false;
}

enum xr_code xr_doubt_lines_of_cut_calls(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	struct xr_map seen = { 0 };

	/* Every call comes to the lines of the second half. */
	XR_EACH (site, &resolution->sites)
		if (site->symbol && xr_symbol_role(site->symbol->name) == XR_ROLE_PART)
			return XR_OK;
	XR_EACH (site, &resolution->sites) {
		if (!site->is_in_inlined_copy || !site->scope.unit)
			continue;
		xr_dwarf_turn_to(run->target, site->object);
		const struct xr_scope *copy = xr_scope_of_die(site->object->dwarf, site->scope);
		struct xr_copies copies;

		if (!copy || !copy->name || !is_in_split_function(site->object, copy) ||
		    !xr_set_add(scratch, &seen, xr_format(scratch, "%s %s", site->object->name, copy->name)))
			continue;
		XR_TRY(xr_find_copies(run, scratch, site->object, &(struct xr_point){ .function = copy->name },
				      &copies));
		XR_TRY(xr_doubt_cut_calls(run, resolution, site->object, &copies));
	}
	return XR_OK;
}
