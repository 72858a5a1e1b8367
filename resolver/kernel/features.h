/* What this build of the kernel has, read from its own image: backports make versions unreliable. */
#pragma once

#include "object/target.h"

enum xr_feature {
	XR_FEATURE_SHARED_EVENTS, /* several probes under one event name */
	XR_FEATURE_HEX_TYPES,	  /* x8 to x64 */
	XR_FEATURE_COMM,
	XR_FEATURE_ARG_N,
	XR_FEATURE_ARRAYS,
	XR_FEATURE_USER_ACCESS, /* ustring and +u */
	XR_FEATURE_IMMEDIATES,
	XR_FEATURE_ENTRY_ARGS_AT_RETURN,
	XR_FEATURE_SEMAPHORES,
	XR_FEATURE_KALLSYMS_ALL,
	XR_FEATURE_COUNT,
};

enum xr_answer {
	XR_NO,
	XR_YES,
	XR_CANNOT_TELL, /* always so for a user binary, whose kernel is not given */
};

enum xr_answer xr_kernel_has(struct xr_target *target, enum xr_feature feature);
