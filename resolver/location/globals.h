/* The names outside all functions, as one function sees them. */
#pragma once

#include "location/frame.h"
#include "types/declarations.h"

/* One variable, type or constant, however many entries describe it. */
struct xr_global {
	Dwarf_Die die;	    /* for a variable, the entry that says most about its place */
	Dwarf_Die declared; /* the first declaration, or the using-declaration that brings it */
	struct xr_path path;
	bool is_foreign; /* the function's source file does not mention it */
};

typedef XR_VEC(struct xr_global) xr_globals;

/* All that have the name which `declarations` seeks, in any namespace or class. */
enum xr_code xr_gather_globals(const struct xr_frame *frame, struct xr_declarations *declarations, xr_globals *out,
			       struct xr_error *err);
struct xr_variable xr_global_variable(const struct xr_frame *frame, const Dwarf_Die *die);
/* The variables that the function's source file defines or declares, under names that reach them from there. */
xr_variables xr_frame_globals(const struct xr_frame *frame);
