/* A relocatable kernel carries its own RELA table, and its pointers may be zero until that is applied. */
#pragma once

#include "arch/abi.h"

/*
 * Applies the table, if `image` has one, in place. `image` is a copy of memory with no headers.
 * False if there is a table that cannot be applied in full.
 */
bool xr_relocate_image(struct xr_bytes image, struct xr_arch arch);
