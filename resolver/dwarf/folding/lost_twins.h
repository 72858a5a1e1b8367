/*
 * gcc may fold two functions and then inline or clone the one that it kept, under that one's name. The other is left
 * with no symbol, and a DIE that has no code and is not said to be inlined.
 */
#pragma once

#include "dwarf/scope.h"

/* The name of a function that may have been folded with this one, in any unit that has it; or NULL. */
enum xr_code xr_dwarf_find_lost_twin(struct xr_object *object, const struct xr_scope *function, const char **out,
				     struct xr_error *err);
