/* Instructions that set the flags for a branch, where one branch can stand for several tests. */
#pragma once

#include "arch/abi.h"

enum xr_comparison {
	XR_NO_COMPARISON,
	XR_FIRST_COMPARISON,
	XR_FURTHER_COMPARISON, /* it is made only if the flags say so: arm64's ccmp. On Arm, see is_predicated */
};

/* For the one that `code` begins with. Always XR_NO_COMPARISON on a processor that cannot join them. */
enum xr_comparison xr_comparison_of(const struct xr_abi *abi, const struct xr_function_code *code);
