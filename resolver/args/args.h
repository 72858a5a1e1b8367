/* The stage that gives each site its arguments. */
#pragma once

#include "resolution/site.h"
#include "spec/choice.h"

/*
 * Fills in `args` or `args_problem` of every settled site, refused ones too if XR_FORCE is set. Fails the
 * resolution if a name exists at no site (XR_MISSING) or an argument is malformed (XR_INVALID).
 */
enum xr_code xr_resolve_args(struct xr_run *run, struct xr_resolution *resolution);
/* An optional argument is needed after all if the filter tests it: the name might mean another thing without it. */
bool xr_may_leave_out(struct xr_arena *arena, const struct xr_spec *spec, const struct xr_choice *choice);
