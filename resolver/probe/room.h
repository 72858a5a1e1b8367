#pragma once

#include "probe/resolve.h"

/*
 * Some kernels have room for only so many probes at once, though they would take each line alone. Warns of the
 * first line that does not fit, and under XR_STRICT fails its spec.
 */
enum xr_code xr_check_room(struct xr_run *run, xr_outcomes *outcomes);
