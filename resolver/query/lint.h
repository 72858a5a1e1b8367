/* `lint`: a verdict on each line of a file of definitions. */
#pragma once

#include "kernel/verdict.h"
#include "resolution/run.h"

struct xr_linted_line {
	unsigned number;
	size_t indent; /* what the file has ahead of `text`; the verdict's column does not count it */
	const char *text;
	struct xr_verdict verdict;
	bool failed;
};

struct xr_lint_result {
	XR_VEC(struct xr_linted_line) lines;
	bool failed;
};

enum xr_code xr_query_lint(struct xr_run *run, const struct xr_file *file, struct xr_lint_result *out);

/* Of the fault; 0 if there is none. */
static inline size_t xr_column_in_file(const struct xr_linted_line *line)
{
	return line->verdict.column ? line->indent + line->verdict.column : 0;
}
