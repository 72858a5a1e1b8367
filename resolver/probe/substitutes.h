#pragma once

#include "resolution/site.h"

/* For a function that is missing or refused: names the tracepoint of its name, and those that its code fires. */
enum xr_code xr_suggest_tracepoints(struct xr_run *run, struct xr_resolution *resolution);
