/* `where`: from a place back to its symbol, the chain of inlined calls, and their lines. */
#pragma once

#include "decode/frames.h"

struct xr_whereabouts {
	const char *module; /* or NULL */
	const char *symbol;
	uint64_t offset;
	bool has_address; /* a module has none until it is loaded */
	uint64_t address;
	xr_source_frames frames;
};

typedef XR_VEC(struct xr_whereabouts) xr_whereabouts_list;

struct xr_where_result {
	xr_whereabouts_list found;
	bool failed;
};

/* `places` ends with NULL. */
enum xr_code xr_query_where(struct xr_run *run, const char *const *places, struct xr_where_result *out);
