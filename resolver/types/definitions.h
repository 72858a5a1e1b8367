/* Types and variables by name, in whichever unit. C lets two source files give one name to different things. */
#pragma once

#include "types/type.h"

/* Compares every definition of the struct, union, enum or typedef with this tag and name. */
enum xr_code xr_dwarf_find_type(struct xr_dwarf *dwarf, struct xr_arch arch, int tag, const char *name,
				struct xr_type_definition *out, struct xr_error *err);
/* The units that define a variable of this name, in whatever namespace. */
enum xr_code xr_dwarf_units_defining(struct xr_dwarf *dwarf, const char *name, xr_dies *out, struct xr_error *err);
/* The variable behind a symbol. One that the linker or assembly defines has only declarations. */
enum xr_code xr_dwarf_find_variable(struct xr_dwarf *dwarf, const struct xr_symbol *symbol, Dwarf_Die *out, bool *found,
				    struct xr_error *err);
