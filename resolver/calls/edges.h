/* A function's flow has edges that nothing takes, and lacks those of its jump tables. */
#pragma once

#include "calls/body.h"

/* Those that lead out of padding, or on from a call that never returns. */
void xr_cut_false_edges(struct xr_function_body *body);
/* The lines of the code that nothing else leads to show whose cases those are. */
void xr_link_cases(struct xr_function_body *body);
