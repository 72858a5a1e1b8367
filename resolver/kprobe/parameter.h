/* A fault that any kprobe can set off, and the parameter of the kernel's command line that removes it. */
#pragma once

#include "kernel/verdict.h"

#define XR_SAFE_PARAMETER "rcutree.use_softirq" /* must be 0 */

/* Whether this kernel has the fault, and the parameter. */
bool xr_needs_parameter(struct xr_target *target);
/* The same, unless its command line is known to set that. */
bool xr_lacks_parameter(struct xr_target *target);
/* For every kprobe alike: unsafe if the fault remains, and target->delivery does not see to it. */
struct xr_verdict xr_judge_parameters(struct xr_target *target);
