/* Instructions that work on several values at once, as a loop does when one pass of its code stands for several. */
#pragma once

#include "arch/abi.h"

/* For the one that `code` begins with. Loads and moves do not count, as scalar code has them too. */
bool xr_is_vector_instruction(const struct xr_abi *abi, const struct xr_function_code *code, size_t length);
