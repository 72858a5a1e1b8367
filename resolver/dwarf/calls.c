#include "dwarf/calls.h"

#include "dwarf/qualified_name.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "object/symbol_name.h"

enum {
	LONGEST_PADDING = 16, /* bytes: a landing pad, and nops for ftrace */
	PADDING_STEP = 4,
};

struct call_key {
	uint64_t unit, callee, caller, line, column;
	uint64_t within; /* the DIE of a call that holds it; 0 for anywhere in the unit */
};

static bool is_symbol_of(const struct xr_symbol *symbol, const struct xr_scope *scope)
{
	size_t length;
	const char *name = xr_source_name_span(symbol->name, &length);

	return scope->name && strlen(scope->name) == length && memcmp(name, scope->name, length) == 0;
}

uint64_t xr_start_of_function(const struct xr_object *object, uint64_t entry)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(object, entry);
	uint64_t padding = symbol ? entry - symbol->address : 0;

	return symbol && padding <= LONGEST_PADDING && padding < symbol->size ? symbol->address : entry;
}

static bool may_be_entry_of(const struct xr_object *object, uint64_t entry, uint64_t start)
{
	return entry == start || xr_start_of_function(object, entry) == start;
}

enum xr_code xr_function_starting_at(const struct xr_object *object, uint64_t address, const struct xr_scope **out,
				     struct xr_error *err)
{
	*out = NULL;
	for (uint64_t at = address; !*out && may_be_entry_of(object, at, address); at += PADDING_STEP)
		XR_TRY(xr_dwarf_scope_at(object->dwarf, at, out, err));
	*out = *out ? xr_scope_outermost(*out) : NULL;
	return XR_OK;
}

bool xr_may_start_in_unit_of(const struct xr_object *object, uint64_t address, const struct xr_scope *other)
{
	const struct xr_unit *wanted, *unit;
	struct xr_error ignored;

	if (xr_dwarf_unit_at(object->dwarf, other->entry, &wanted, &ignored) != XR_OK)
		return true;
	for (uint64_t at = address; may_be_entry_of(object, at, address); at += PADDING_STEP)
		if (xr_dwarf_unit_at(object->dwarf, at, &unit, &ignored) != XR_OK || unit == wanted)
			return true;
	return false;
}

const struct xr_symbol *xr_scope_symbol(const struct xr_object *object, const struct xr_scope *function)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(object, function->entry);

	return symbol && (symbol->address == xr_start_of_function(object, function->entry) ||
			  is_symbol_of(symbol, function))
		       ? symbol
		       : NULL;
}

static bool is_in_part(const struct xr_object *object, const struct xr_scope *scope)
{
	const struct xr_symbol *symbol = xr_scope_symbol(object, xr_scope_outermost(scope));

	return symbol && xr_symbol_role(symbol->name) == XR_ROLE_PART;
}

/* Then its first half has another caller, so only the unit's other copies can show that it has one. */
static bool is_in_borrowed_rest(const struct xr_scope *scope)
{
	while ((scope = xr_scope_function(scope->parent)))
		if (xr_scope_is_borrowed_rest(scope))
			return true;
	return false;
}

/* The outermost call whose later part holds the scope, where gcc split that off and inlined it again; or NULL. */
static const struct xr_scope *rejoined_call_around(const struct xr_scope *scope)
{
	const struct xr_scope *call = NULL;

	for (scope = xr_scope_function(scope->parent); scope->parent; scope = xr_scope_function(scope->parent))
		if (xr_scope_continues_call(scope) || xr_scope_is_borrowed_rest(scope))
			call = xr_scope_function(scope->parent);
	return call;
}

static struct call_key key_of(const struct xr_scope *copy, const struct xr_scope *within)
{
	return (struct call_key){
		(uintptr_t)copy->die.unit, copy->definition.offset, xr_scope_function(copy->parent)->definition.offset,
		copy->called.line,	   copy->called.column,	    xr_scope_die(within).offset
	};
}

struct xr_begun_calls xr_find_begun_calls(struct xr_arena *arena, const struct xr_object *object,
					  const xr_scopes *scopes)
{
	struct xr_begun_calls begun = { .object = object };

	XR_EACH (item, scopes) {
		const struct xr_scope *scope = *item;

		if (scope->kind != XR_SCOPE_INLINED || !scope->parent || !scope->has_marked_entry ||
		    rejoined_call_around(scope) || is_in_part(object, scope))
			continue;
		for (const struct xr_scope *within = scope; within;) {
			within = xr_scope_function(within->parent);
			const struct call_key key = key_of(scope, within);

			*xr_map_slot(arena, &begun.calls, &key, sizeof(key)) = (void *)scope;
		}
	}
	return begun;
}

/*
 * A split may cut through an inlined copy. Both halves then have a DIE, but only the first has its entry marked. A
 * caller that decides the first half's test loses that, and there the second begins the call.
 */
bool xr_copy_begins_call(const struct xr_begun_calls *begun, const struct xr_scope *copy)
{
	if (xr_scope_continues_call(copy) || xr_scope_is_borrowed_rest(copy))
		return false;
	if (copy->has_marked_entry)
		return true;
	const bool in_part = is_in_part(begun->object, copy);
	const struct xr_scope *rejoined = in_part ? NULL : rejoined_call_around(copy);
	const struct call_key key = key_of(copy, is_in_borrowed_rest(copy) ? NULL : rejoined);

	return (!in_part && !rejoined) || !xr_map_find(&begun->calls, &key, sizeof(key));
}

bool xr_is_replaced_function(const struct xr_object *object, const struct xr_scope *function)
{
	const struct xr_symbol *winner = function->name ? xr_symtab_find(object->symtab, function->name) : NULL;
	struct xr_function_names names;

	/* A static one may have lost its symbol to the linker's -x, and a C++ one has another name. */
	return winner && winner->global && !xr_scope_symbol(object, function) &&
	       xr_dwarf_function_names(object->dwarf, function->die, &names) && names.is_external &&
	       !(names.linkage_name && !xr_equal(names.linkage_name, function->name));
}
