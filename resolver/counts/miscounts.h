/* What a spec is told about the counts of the sites that it keeps. */
#pragma once

#include "resolution/site.h"

/* Gives the resolution a gap for the sites whose count is in doubt, and a note on what no file shows. */
void xr_report_miscounts(struct xr_run *run, struct xr_resolution *resolution);
