/* A loop that clang unrolled, vectorised or replaced by a call leaves no jump back. These are its other traces. */
#pragma once

#include "body/effects.h"

/* One line of one copy. */
struct xr_line_in_copy {
	const struct xr_scope *copy;
	uint32_t line;
	const struct xr_coordinates *places; /* of each instruction in XR_OWN: that of the call, if it is a callee's */
	const xr_effects *effects;	     /* of the whole copy */
};

/* Whether a variable of a caller's counts its way through constants, within the code of the inlined copy. */
bool xr_is_in_unrolled_caller(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether a parameter is a constant at the entry. */
bool xr_has_constant_parameter(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether one goes from constant to constant, as in an unrolled recursion, or a loop that counts it down. */
bool xr_has_stepping_parameter(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether the line's code seems to do all the passes of a loop. */
bool xr_stands_for_loop(struct xr_function_body *body, const struct xr_line_in_copy *subject);
