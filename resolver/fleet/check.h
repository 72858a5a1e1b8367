/* `check` on many targets. Each is opened, reduced to a snapshot and closed, so only `jobs` of them take memory at
 * once. */
#pragma once

#include "check/assessment.h"
#include "list/list.h"

struct xr_check_request {
	XR_VEC(struct xr_target_opts) targets; /* of the current size */
	const struct xr_list *list;
	bool is_saved_for_later; /* the report may serve as a baseline */
};

struct xr_check_result {
	xr_assessments targets;
	enum xr_status status;
	xr_strings inputs;
};

enum xr_code xr_check_fleet(struct xr_run *run, const struct xr_check_request *request, struct xr_check_result *out);
