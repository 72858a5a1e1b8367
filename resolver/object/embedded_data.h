/* Data among a function's instructions, such as literal pools and jump tables, as mapping symbols or the code show it.
 */
#pragma once

#include "object/object.h"

/* Whether `address`, in the function that begins at `function`, holds data. */
bool xr_is_embedded_data(struct xr_object *object, uint64_t function, uint64_t address);
