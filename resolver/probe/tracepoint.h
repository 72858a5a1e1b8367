/* tracepoint:SYSTEM:EVENT becomes what this kernel has for its arguments: an e: line, a t: line or the static event. */
#pragma once

#include "sites/site.h"

/* Gives the one site, settled and placed. */
enum xr_code xr_find_tracepoint(struct xr_run *run, struct xr_resolution *resolution);
enum xr_code xr_resolve_tracepoint_args(struct xr_run *run, struct xr_resolution *resolution);
