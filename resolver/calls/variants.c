#include "calls/variants.h"

#include "dwarf/search.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

static bool is_inner_variant(struct xr_arena *arena, const char *name, const char *outer)
{
	if (!name || xr_variant_of(name) >= xr_variant_of(outer))
		return false;
	const char *first = xr_demangle(arena, name, true), *second = xr_demangle(arena, outer, true);

	return first && second && xr_equal(first, second);
}

bool xr_may_wrap_variant(const char *linkage_name)
{
	return linkage_name && xr_variant_of(linkage_name) > XR_VARIANT_BASE;
}

/* Either symbol of two variants that share their code may be the one at hand. */
static bool calls_inner_variant(const struct xr_function_body *body, const struct xr_step *step, const char *outer)
{
	const struct xr_symbol *callee = xr_step_calls(step) ? xr_object_symbol_at(body->object, step->target) : NULL;
	const xr_symbol_list *symbols = &body->object->symtab->symbols;

	if (!callee || callee->address == body->flow.entry->address)
		return false;
	for (size_t i = xr_symtab_lower_bound(body->object->symtab, callee->address);
	     i < symbols->count && symbols->items[i].address == callee->address; i++)
		if (is_inner_variant(body->arena, xr_source_name(body->arena, symbols->items[i].name), outer))
			return true;
	return false;
}

static bool calls_any_inner_variant(const struct xr_function_body *body, const struct xr_scope *copy, const char *outer)
{
	XR_EACH (step, &body->flow.steps)
		if ((!copy || xr_ranges_hold(&copy->ranges, step->address)) && calls_inner_variant(body, step, outer))
			return true;
	return false;
}

static bool wraps_variant(struct xr_function_body *body, const struct xr_scope *copy, const char *linkage_name)
{
	xr_scopes members = copy ? xr_dwarf_scopes_within(body->dwarf, body->scope) : (xr_scopes){ 0 };

	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED &&
		    xr_same_die(xr_scope_function((*member)->parent)->die, copy->die) &&
		    ((*member)->linkage_name ? is_inner_variant(body->arena, (*member)->linkage_name, linkage_name)
					     : (*member)->name && copy->name && xr_equal((*member)->name, copy->name) &&
						       (*member)->declared.line == copy->declared.line))
			return true;
	return calls_any_inner_variant(body, copy, linkage_name);
}

/* gcc may give every variant of an inlined destructor one origin. A recursion would test something first. */
static bool begins_with_own_variant(struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_scopes members = copy && copy->parent && copy->name && *copy->name == '~'
					  ? xr_dwarf_scopes_within(body->dwarf, body->scope)
					  : (xr_scopes){ 0 };

	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED && (*member)->entry == copy->entry &&
		    xr_same_die((*member)->definition, copy->definition) &&
		    xr_same_die(xr_scope_function((*member)->parent)->die, copy->die))
			return true;
	return false;
}

bool xr_only_wraps(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_symbol *symbol,
		   const char *spec)
{
	const char *name = copy ? copy->linkage_name : NULL;

	if (symbol && !xr_may_wrap_variant(name))
		name = xr_source_name(body->arena, symbol->name);
	/* Who spells out a variant's symbol means that one. */
	if (!body->flow.entry || !name || strstr(spec, "_Z"))
		return false;
	if (begins_with_own_variant(body, copy))
		return true;
	/* With -Os, gcc has a base variant jump to a unified one. An inlined copy of that would be a recursion. */
	return xr_may_wrap_variant(name)
		       ? wraps_variant(body, copy, name)
		       : xr_variant_of(name) == XR_VARIANT_BASE && calls_any_inner_variant(body, copy, name);
}
