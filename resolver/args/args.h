/* The stage that gives each site its arguments. */
#pragma once

#include "sites/site.h"

/*
 * Fills in `args` or `args_problem` of every settled site, refused ones too if XR_FORCE is set. Fails the
 * resolution if a name exists at no site (XR_MISSING) or an argument is malformed (XR_INVALID).
 */
enum xr_code xr_resolve_args(struct xr_run *run, struct xr_resolution *resolution);
