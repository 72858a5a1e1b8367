/* A function's flow has edges that nothing takes, and lacks those of its jump tables. */
#pragma once

#include "calls/body.h"

/* Whether it is a call of a short function that has no way out. */
bool xr_never_returns(struct xr_function_body *body, const struct xr_step *call);
/* Those that lead out of padding, or from such a call to a label. */
void xr_cut_false_edges(struct xr_function_body *body);
/* Where a table cannot be read, the lines of the code that nothing else leads to show whose cases those are. */
void xr_link_cases(struct xr_function_body *body);
