/*
 * gcc sends the calls that a source file makes of a folded function to the one that it kept. Other calls come to the
 * folded one's stand-in: see dwarf/twins.h.
 */
#pragma once

#include "dwarf/scope.h"

/* Adds the names of the stand-ins whose calls may arrive at `function`. */
enum xr_code xr_name_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_strings *names, struct xr_error *err);
/*
 * A stand-in that has the code of `function`, and so may have the calls that were inlined into that; or NULL. One named
 * `except`, which may be NULL, does not count; for sys_NAME, nor does any entry of that call.
 */
enum xr_code xr_find_copy_of(struct xr_object *object, const struct xr_scope *function, const char *except,
			     const struct xr_symbol **out, struct xr_error *err);
/* Sets `*out` if the symbol is a stand-in that calls may go round. `*kept` is where they go, or NULL if unknown. */
enum xr_code xr_is_bypassed_stand_in(struct xr_object *object, const struct xr_symbol *symbol, bool *out,
				     const struct xr_symbol **kept, struct xr_error *err);
