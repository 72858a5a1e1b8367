/* `lint`: a verdict on each line of a file of definitions. */
#pragma once

#include "kernel/verdict.h"
#include "sites/run.h"

struct xr_linted_line {
	unsigned number;
	size_t indent; /* what the file has ahead of `text`; the verdict's column does not count it */
	const char *text;
	struct xr_verdict verdict;
	bool failed;
};

struct xr_lint_result {
	XR_VEC(struct xr_linted_line) lines;
	xr_strings inputs;
	bool failed;
};

enum xr_code xr_query_lint(struct xr_run *run, const char *path, struct xr_lint_result *out);
