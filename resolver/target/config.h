/* Which .config a kernel has, and whether one that was given is its own. */
#pragma once

#include "target/piece.h"
#include "target/target.h"

/* Sets target->config from the best of `pieces`. */
enum xr_code xr_take_config(struct xr_target *target, const xr_pieces *pieces, struct xr_error *err);
/* Once all else is known. XR_E_MISMATCH, naming both files, if it is another kernel's. */
enum xr_code xr_require_config_fits(struct xr_target *target, struct xr_error *err);
/* Why the kernel is older than this release, which may be NULL, if its symbols show that; else NULL. */
const char *xr_why_kernel_predates(struct xr_arena *arena, const struct xr_target *target, const char *stated);
