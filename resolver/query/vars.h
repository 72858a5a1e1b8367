/* `vars`: the variables that can be read at each site of a point. */
#pragma once

#include "resolution/run.h"

/* Offsets from a symbol. */
struct xr_readable_span {
	const char *symbol;
	uint64_t symbol_address; /* tells namesakes apart */
	uint64_t start, end;
};

struct xr_listed_variable {
	const char *name, *type;
	bool is_global, is_readable;
	XR_VEC(struct xr_readable_span) spans; /* with XR_RANGES */
};

struct xr_variable_site {
	const char *place;
	XR_VEC(struct xr_listed_variable) variables;
};

struct xr_vars_result {
	const char *point;
	XR_VEC(struct xr_variable_site) sites;
	xr_strings suggestions;
	bool failed;
};

enum xr_code xr_query_vars(struct xr_run *run, const char *point, struct xr_vars_result *out);
