/* What the main job's formats share. Each has a file of its own. */
#pragma once

#include "deploy/output.h"

typedef XR_VEC(const struct xr_site *) xr_printed_sites;

xr_printed_sites xr_printed_sites_of(struct xr_run *run, const struct xr_outcome *outcome);
/* Says why the format cannot carry a spec, and fails it. */
void xr_fail_outcome(struct xr_run *run, struct xr_outcome *outcome, const char *why);
/* What follows the place in a site's definition: nothing, or each argument after a space. */
const char *xr_definition_args(const struct xr_site *site);

typedef enum xr_code xr_definition_writer(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out);

xr_definition_writer xr_write_definitions_json, xr_write_script, xr_write_bootconfig, xr_write_cmdline;
