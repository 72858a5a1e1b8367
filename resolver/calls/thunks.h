/*
 * A thunk adjusts `this` and goes on to its method. gcc may give it a copy of the method instead, and no DWARF; the
 * calls that come through it then never reach the method's own code.
 */
#pragma once

#include "object/object.h"

typedef XR_VEC(const struct xr_symbol *) xr_thunks;

/* The thunks that hold such a copy of the function at this symbol. The object must have DWARF. */
enum xr_code xr_find_copying_thunks(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *method,
				    xr_thunks *out, struct xr_error *err);
