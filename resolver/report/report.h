/* The reports of `check`. Each format has a file of its own. */
#pragma once

#include "check/assessment.h"

struct xr_check_report {
	struct xr_arena *arena;
	xr_assessments targets; /* the readable ones hold the same specs, in the same order */
	bool terminal, color;
};

typedef void xr_check_writer(const struct xr_check_report *report, struct xr_text *out);

xr_check_writer xr_write_check_text, xr_write_check_json, xr_write_check_junit, xr_write_check_markdown,
	xr_write_check_github;

/* NULL means text. */
enum xr_code xr_find_check_writer(const char *format, xr_check_writer **out, struct xr_error *err);

/* ---- What the formats share ---- */

/* A finding with its place. `spec` is NULL for one about the whole target. */
struct xr_check_row {
	const struct xr_assessment *target;
	const struct xr_spec_facts *spec;
	const struct xr_finding *finding;
};

typedef XR_VEC(struct xr_check_row) xr_check_rows;

bool xr_check_fails(const struct xr_check_report *report);
xr_check_rows xr_rows_of_check(const struct xr_check_report *report);
/* "LIST:LINE"; "-:N" for the Nth spec of the command line. */
const char *xr_spec_position(struct xr_arena *arena, const struct xr_spec_facts *spec);
/* That of the finding, which may be a line below its spec's; 0 if it is not known. */
unsigned xr_finding_line(const struct xr_spec_facts *spec, const struct xr_finding *finding);
const char *xr_finding_position(struct xr_arena *arena, const struct xr_spec_facts *spec,
				const struct xr_finding *finding);
/* "passed: ..." or "failed: ...", with a count for each status. */
const char *xr_check_summary(const struct xr_check_report *report);

/* The target whose specs head the rows of a matrix; NULL if none is readable. */
const struct xr_assessment *xr_first_readable(const struct xr_check_report *report);

struct xr_matrix_cell {
	const char *word; /* the gravest status */
	bool fails, is_ok;
	bool has_more;
};

struct xr_matrix_cell xr_matrix_cell(const struct xr_assessment *target, size_t spec_index);
