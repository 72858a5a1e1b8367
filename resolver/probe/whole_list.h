/* What holds for a list's lines together, though the target would take each alone. */
#pragma once

#include "probe/resolve.h"

/* A static event has one filter, and some kernels one t: line for a tracepoint. Fails the specs after the first. */
void xr_refuse_shared_tracepoints(struct xr_run *run, xr_outcomes *outcomes);
/* Some cannot have a kprobe and an fprobe on one function's return. Fails the later spec. */
void xr_refuse_clashing_returns(struct xr_run *run, xr_outcomes *outcomes);
/* Some kernels have room for only so many probes. Refuses each site that comes too late, before events are named. */
void xr_refuse_excess_sites(struct xr_run *run, xr_outcomes *outcomes);
