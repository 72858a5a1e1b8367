/* Whether the kernel would load a module. */
#pragma once

#include "target/target.h"

/* XR_E_MISMATCH, naming both files, if it would not. Any thread may ask. */
enum xr_code xr_require_module_fits(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err);
