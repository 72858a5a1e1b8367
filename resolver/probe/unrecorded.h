/* A kernel that takes a kprobe's trap for an NMI, in which its ring buffer drops all that is written. */
#pragma once

#include "resolution/site.h"

void xr_report_unrecorded(struct xr_run *run, struct xr_resolution *resolution);
