/*
 * gcc sends the calls that a source file makes of a folded function to the one that it kept. Other calls come to the
 * folded one's stand-in: see dwarf/twins.h.
 */
#pragma once

#include "dwarf/scope.h"

/* What a stand-in's code is to a function's. */
enum xr_likeness {
	XR_UNLIKE,
	XR_AKIN, /* gcc compiles a copy anew: it is of about that size and has its calls, or calls its part */
	XR_JUMPS_TO,
	XR_COPIES,
};

struct xr_stand_in {
	const struct xr_symbol *symbol;
	enum xr_likeness likeness;
};

typedef XR_VEC(struct xr_stand_in) xr_stand_ins;

/* Those of the functions that were folded with the out-of-line `function`. */
enum xr_code xr_find_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_stand_ins *out, struct xr_error *err);
/* Adds the names of the stand-ins whose calls may arrive at `function`. */
enum xr_code xr_name_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_strings *names, struct xr_error *err);
/* Sets `*out` if the symbol is a stand-in that calls may go round. `*kept` is where they go, or NULL if unknown. */
enum xr_code xr_is_bypassed_stand_in(struct xr_object *object, const struct xr_symbol *symbol, bool *out,
				     const struct xr_symbol **kept, struct xr_error *err);
