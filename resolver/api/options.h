/* Size-prefixed options, from a caller built against any version of the header. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Fills `ours` from `theirs`, which may be NULL: fields that it lacks are zero, and unknown ones must be. */
enum xr_code xr_accept_options(void *ours, size_t size, const void *theirs, struct xr_error *err);
