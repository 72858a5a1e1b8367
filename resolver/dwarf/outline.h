/* What a function's source holds, and what stands beside it, as far as the DWARF shows. */
#pragma once

#include "dwarf/scope.h"

/* A function that is called, or a variable that is declared. */
struct xr_outline_item {
	const char *name;
	uint64_t line;
};

struct xr_outline {
	const char *function; /* NULL if the DWARF does not name and place it */
	unsigned first_line;
	bool marks_statements; /* only gcc's columns show where each starts; clang's follow the code that survived */
	XR_VEC(struct xr_outline_item) items;
};

/* Of the function or inlined copy at `place`, which lies in `file`. Calls count whether or not they were inlined. */
enum xr_code xr_outline_of(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place, const char *file,
			   struct xr_outline *out, struct xr_error *err);
/* The sorted names of the functions that this function's unit defines in the same file. */
xr_strings xr_functions_beside(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place);
