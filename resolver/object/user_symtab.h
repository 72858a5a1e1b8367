/* The symbols of a user program or library, which may be spread over four tables. */
#pragma once

#include "object/target.h"

/*
 * Sets object->symtab from .symtab, .dynsym, MiniDebugInfo and the debug file, which it looks for if none was given.
 * A symbol's default version has the plain name, and any other is NAME@VERSION.
 */
enum xr_code xr_load_user_symbols(struct xr_target *target, struct xr_object *object, struct xr_error *err);

struct xr_symbol_version {
	const char *version;
	bool is_default;
};

typedef XR_VEC(struct xr_symbol_version) xr_symbol_versions;

/* The versions in which the object exports `name`. */
xr_symbol_versions xr_user_symbol_versions(struct xr_arena *arena, const struct xr_object *object, const char *name);
