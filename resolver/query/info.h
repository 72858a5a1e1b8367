/* `info`: what a target's files hold, what they lack, and what each missing piece would add. */
#pragma once

#include "resolution/run.h"

struct xr_fact {
	const char *key, *value; /* `value` is NULL where the files do not say */
	size_t number;		 /* what `value` spells, if not 0 */
};

struct xr_lack {
	const char *key, *remedy;
};

struct xr_info_result {
	XR_VEC(struct xr_fact) facts;
	XR_VEC(struct xr_lack) lacks;
	xr_strings modules;
};

enum xr_code xr_query_info(struct xr_run *run, struct xr_info_result *out);
