/* Functions with the same code, which gcc or the linker made one. A true alias is one function under two names. */
#pragma once

#include "dwarf/scope.h"

/* The names of the symbols whose calls all arrive at `function`, if they are several functions; else none. */
enum xr_code xr_find_folded(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			    xr_strings *out, struct xr_error *err);
