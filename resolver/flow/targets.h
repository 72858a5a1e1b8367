/* Where a direct jump or call leads, once a module's relocations and the compilers' thunks are allowed for. */
#pragma once

#include "flow/flow.h"

/* Sets the step's `target` or `import`. */
void xr_find_target(struct xr_object *object, struct xr_step *step);
