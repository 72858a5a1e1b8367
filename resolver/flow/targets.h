/* Where a direct jump or call leads, once a module's relocations and the compilers' thunks are allowed for. */
#pragma once

#include "flow/flow.h"

/* Sets the `target` or `import` of a step that lies in `part`. */
void xr_find_target(struct xr_object *object, struct xr_range part, struct xr_step *step);
