/* What the main job's formats share. Each has a file of its own. */
#pragma once

#include "report/definitions.h"

/* A line that is printed, and the spec that asked for it. */
struct xr_printed {
	struct xr_outcome *outcome;
	const struct xr_site *site;
};

typedef XR_VEC(struct xr_printed) xr_printed_lines;

xr_printed_lines xr_printed_lines_of(struct xr_run *run, xr_outcomes *outcomes);
