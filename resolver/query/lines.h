/* `lines`: a function's or a file's source, and which of its lines can be probed. */
#pragma once

#include "resolution/run.h"

struct xr_listed_line {
	uint64_t number; /* for a function, counted from its declaration */
	bool can_be_probed;
	const char *text; /* NULL if the source was not found */
};

struct xr_line_block {
	const char *function; /* NULL for a file */
	const char *file;
	unsigned base; /* the line of the file from which the numbers count */
	uint64_t first;
	XR_VEC(struct xr_listed_line) lines;
};

struct xr_lines_result {
	XR_VEC(struct xr_line_block) blocks;
	xr_strings suggestions;
	bool failed;
};

/* `range` is FUNC[@FILE] or FILE, then [:FIRST[+COUNT|-LAST]]. */
enum xr_code xr_query_lines(struct xr_run *run, const char *range, struct xr_lines_result *out);
