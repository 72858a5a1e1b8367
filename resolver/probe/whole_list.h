/* What holds for a list's lines together, though the target would take each alone. */
#pragma once

#include "probe/resolve.h"

/* Some kernels have room for only so many probes. The spec whose line is the first too many gets a gap. */
enum xr_code xr_find_crowding(struct xr_run *run, xr_outcomes *outcomes);
/* Warns of a risk that every kprobe runs on this target, if it has one. */
void xr_warn_of_hazard(struct xr_run *run);
