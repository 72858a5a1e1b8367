/* A line that declares a function stands for its calls. */
#pragma once

#include "copies/code_lines.h"

struct xr_line_site {
	const struct xr_code_line *line;
	struct xr_site site;
	const struct xr_scope *holder; /* the out-of-line function; NULL if the DWARF describes none */
	bool is_studied;
};

typedef XR_VEC(struct xr_line_site) xr_line_site_list;

static inline bool xr_stands_for_calls(const struct xr_line_site *held)
{
	return held->holder && held->line->statement->is_declaration && held->site.kind != XR_SITE_LINE;
}

/* For such sites of one holder. */
enum xr_code xr_add_declared_calls(struct xr_run *run, struct xr_resolution *resolution, const xr_line_site_list *held);
