/* Recognising source files, and what they hold, across two builds. */
#pragma once

#include "dwarf/scope.h"

/* The last two parts of a path, since builds differ in the folders above. */
const char *xr_path_tail(const char *path);
/* With one space for each run of white space, and none at the ends. */
const char *xr_single_spaced(struct xr_arena *arena, const char *text);
/* The sorted names of the functions that this function's unit defines in the same file. */
xr_strings xr_functions_beside(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place);
