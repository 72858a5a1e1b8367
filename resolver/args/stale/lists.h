/* The ways in which compilers get a variable's list of locations wrong, as far as the code shows them. */
#pragma once

#include "body/moved_stores.h"
#include "location/frame.h"

struct xr_listed_place {
	const struct xr_value_piece *piece; /* the first of those that the DWARF gives for the moment */
	xr_span_values values;
	bool is_local, has_views;
};

/* Follows the variable's name; NULL if nothing shows. */
const char *xr_why_list_misleads(struct xr_function_body *body, struct xr_moment moment,
				 const struct xr_listed_place *place);
