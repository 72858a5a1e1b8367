/* The trace events that are built into vmlinux. */
#pragma once

#include "kernel/features.h"

/* XR_CANNOT_TELL if the symbols show an event of that name, and the files do not show its group. */
enum xr_code xr_kernel_has_event(struct xr_target *target, const char *group, const char *name, enum xr_answer *out,
				 struct xr_error *err);
