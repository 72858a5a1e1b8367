#pragma once

#include "uprobe/body.h"

/* Whether the files show that nothing but tail calls from `caller` enter `callee`. */
bool xr_is_only_called_from(const struct xr_body *callee, const struct xr_body *caller);
