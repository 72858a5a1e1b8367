/* Whether anything in a linked user binary can lead to a function. */
#pragma once

#include "object/object.h"

/* True if it is called, exported or the entry point, or its address is taken; and if the files cannot tell. */
bool xr_is_referred_to(struct xr_object *object, const struct xr_symbol *function);
