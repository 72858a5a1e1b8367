/* Which functions and inlined copies begin a call, and which only go on with one that gcc split. */
#pragma once

#include "dwarf/scope.h"

/* The calls that are known to begin ahead of a split. */
struct xr_begun_calls {
	const struct xr_object *object;
	struct xr_map calls;
};

/* The symbol of an out-of-line function, or NULL if it has lost it. */
const struct xr_symbol *xr_scope_symbol(const struct xr_object *object, const struct xr_scope *function);
/* `scopes` must hold all the copies, in their units, of the functions that will be asked about. */
struct xr_begun_calls xr_find_begun_calls(struct xr_arena *arena, const struct xr_object *object,
					  const xr_scopes *scopes);
/* For an inlined copy. */
bool xr_copy_begins_call(const struct xr_begun_calls *begun, const struct xr_scope *copy);
