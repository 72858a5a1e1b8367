/* Without marks, the columns of a test show what kind of statement it is, and whether a loop holds it. */
#pragma once

#include "body/effects.h"

enum {
	XR_TAB_COLUMN = 2 /* of an outermost statement that a tab indents */
};

/* The last line on which the copy's first statement can lie. */
uint32_t xr_top_line(const struct xr_function_body *body, const struct xr_scope *copy);
/*
 * The line of an `if` or `switch` that is in the function's outermost block, and yet lies in a cycle; or 0. The copy's
 * code is XR_OWN.
 */
uint32_t xr_repeated_top_test(struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects);
