/* The names that tell C++ and Rust functions apart, which DW_AT_name does not. */
#pragma once

#include "dwarf/scope.h"

struct xr_function_names {
	const char *linkage_name; /* or NULL */
	bool is_inlined;
	bool is_external;
};

/* Of a function or an inlined copy. False if there is no such entry, as when the unit is NULL. */
bool xr_dwarf_function_names(struct xr_dwarf *dwarf, struct xr_die_place place, struct xr_function_names *out);
/* `ns::f`, from the scopes of the declaration, since gcc gives internal functions no linkage name. May be NULL. */
const char *xr_dwarf_qualified_name(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place);
