/* Just enough of each instruction set to see a caller pick up what its callee returned. */
#pragma once

#include "arch/abi.h"

enum xr_result_use {
	XR_RESULT_UNKNOWN, /* it may overwrite the register */
	XR_RESULT_READ,
	XR_RESULT_KEPT, /* neither read nor written */
};

/* What one instruction, all of `code`, does with the first result register. Only the common ones are known. */
enum xr_result_use xr_result_use_of(struct xr_arch arch, struct xr_bytes code, bool thumb);
