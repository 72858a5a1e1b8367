/* What only user binaries have: SDT markers, symbol versions, ifuncs, and C++ and Rust names. */
#pragma once

#include "resolution/site.h"

/* It runs xr_search_sites on specs of its own, whose names are symbols. */
enum xr_code xr_find_user_sites(struct xr_run *run, struct xr_resolution *resolution);

/* How `funcs` shows a symbol, and a spec may name it: demangled, without parameters or a hash. */
const char *xr_user_display_name(struct xr_arena *arena, const char *symbol_name);
/* A display name in the double quotes that a spec needs around `operator+=`, or as it is. */
const char *xr_user_name_as_typed(struct xr_arena *arena, const char *display_name);
/* "%sdt_PROVIDER:NAME" for each marker, sorted, without repeats. */
xr_strings xr_user_marker_names(struct xr_arena *arena, struct xr_object *object);
