/* One install script for many targets. */
#pragma once

#include "list/list.h"
#include "resolution/run.h"

typedef XR_VEC(struct xr_target_opts) xr_fleet_targets;

struct xr_fleet_script {
	struct xr_text *text;
	enum xr_status status;
	xr_strings inputs;
};

/* Opens one target at a time. One that cannot be read gets no part, and does not stop the others. */
enum xr_code xr_script_fleet(struct xr_run *run, const xr_fleet_targets *targets, const struct xr_list *list,
			     struct xr_fleet_script *script);
