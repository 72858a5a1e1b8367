/* The symbols of a user program or library, which may be spread over four tables. */
#pragma once

#include "target/target.h"

/*
 * Sets object->symtab from .symtab, .dynsym, MiniDebugInfo and the debug file, which it looks for if none was given.
 * A symbol's default version has the plain name, and any other is NAME@VERSION.
 */
enum xr_code xr_load_user_symbols(struct xr_target *target, struct xr_object *object, struct xr_error *err);

/* Whether the files name only what the binary exports. */
bool xr_user_is_stripped(const struct xr_object *object);
