/* The kernel's error numbers, which are the target's and not the host's. */
#pragma once

#include "arch/abi.h"

enum {
	XR_MAX_ERRNO = 4095 /* no pointer lies this near the top of memory */
};

/* "ENOENT" for 2; NULL for a number without a name. */
const char *xr_errno_name(struct xr_arena *arena, const struct xr_abi *abi, uint64_t number);
