/* Whether anything in a linked user binary can lead to a function. */
#pragma once

#include "object/object.h"

/* True if it is called, exported or where the program starts, or its address is taken; and if the files lack the code.
 */
bool xr_is_referred_to(struct xr_object *object, const struct xr_symbol *function);
