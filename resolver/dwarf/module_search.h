/* The objects whose DWARF has a function or a file, among any number of modules. */
#pragma once

#include "target/target.h"

/* Announces a function's name or glob, or without one a source file, so that one pass serves a whole list. */
void xr_expect_in_modules(struct xr_target *target, const char *function, const char *file);
/*
 * As xr_target_objects, and also the modules that have inlined the function or, if that is NULL, have code from the
 * file. The first module without DWARF is among them, to stand for all of which nothing can be said.
 */
enum xr_code xr_objects_to_search(struct xr_arena *arena, struct xr_target *target, const char *function,
				  const char *file, xr_objects *out, struct xr_error *err);
/* After a search: the names of the modules that have no DWARF. */
xr_strings xr_modules_without_dwarf(struct xr_arena *arena, const struct xr_target *target);
