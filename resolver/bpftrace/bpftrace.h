/* Scripts of bpftrace, in the syntax of any release. */
#pragma once

#include "tracer/need.h"

extern const struct xr_tracer_format xr_bpftrace_scripts;
