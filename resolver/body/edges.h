/* A function's flow has edges that nothing takes, and lacks those that only tables show. */
#pragma once

#include "body/body.h"

/* Whether it is a call of a short function that has no way out. */
bool xr_never_returns(struct xr_function_body *body, const struct xr_step *call);
/* Cuts those from such a call or from padding, and adds those of jump tables and of the kernel's patches. */
enum xr_code xr_mend_edges(struct xr_function_body *body, struct xr_error *err);
