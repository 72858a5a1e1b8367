/* U-Boot's Flattened Image Tree: a device tree whose /images nodes hold, or point to, the files to boot. */
#pragma once

#include "base/bytes.h"

/* False for a device tree that describes hardware. */
bool xr_is_fit(struct xr_bytes bytes);
/* Empty if it is truncated, has no kernel, or has several that differ or are too many to compare. */
struct xr_bytes xr_fit_kernel(struct xr_bytes bytes);
