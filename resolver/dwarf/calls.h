/* Which functions and inlined copies begin a call, and which only go on with one that gcc split. */
#pragma once

#include "dwarf/scope.h"

/* The calls that are known to begin ahead of a split. */
struct xr_begun_calls {
	const struct xr_object *object;
	struct xr_map calls;
};

/* The DWARF's entry may lie past its symbol, behind padding for ftrace or by a Thumb bit. This gives the symbol's. */
uint64_t xr_start_of_function(const struct xr_object *object, uint64_t entry);
/* The out-of-line function that holds the address, or lies behind such padding there; or NULL. */
enum xr_code xr_function_starting_at(const struct xr_object *object, uint64_t address, const struct xr_scope **out,
				     struct xr_error *err);
/* False if that function cannot be of the other one's unit. It reads the entries of neither unit. */
bool xr_may_start_in_unit_of(const struct xr_object *object, uint64_t address, const struct xr_scope *other);
/* The symbol of an out-of-line function, or NULL if it has lost it. */
const struct xr_symbol *xr_scope_symbol(const struct xr_object *object, const struct xr_scope *function);
/* A weak function that another one replaced keeps its code and its DWARF, but loses its symbol. */
bool xr_is_replaced_function(const struct xr_object *object, const struct xr_scope *function);
/* `scopes` must hold all the copies, in their units, of the functions that will be asked about. */
struct xr_begun_calls xr_find_begun_calls(struct xr_arena *arena, const struct xr_object *object,
					  const xr_scopes *scopes);
/* For an inlined copy. */
bool xr_copy_begins_call(const struct xr_begun_calls *begun, const struct xr_scope *copy);
