/* Size-prefixed options, from a caller built against any version of the header. */
#pragma once

#include "base/error.h"

/* Each fills `ours` from `theirs`, which may be NULL: fields that it lacks are zero, and unknown ones and flags must
 * be. */
enum xr_code xr_accept_options(struct xr_opts *ours, const struct xr_opts *theirs, struct xr_error *err);
enum xr_code xr_accept_target_options(struct xr_target_opts *ours, const struct xr_target_opts *theirs,
				      struct xr_error *err);
