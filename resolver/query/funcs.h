/* `funcs`: the functions and markers that can be probed. */
#pragma once

#include "resolution/run.h"

struct xr_funcs_result {
	xr_strings names; /* sorted, and as a spec would have them */
	size_t refused;	  /* how many were left out */
	bool failed;
};

enum xr_code xr_query_funcs(struct xr_run *run, struct xr_funcs_result *out);
