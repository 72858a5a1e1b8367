/* The `sh` format in two steps, so that one script can serve targets that are open one at a time. */
#pragma once

#include "deploy/format.h"

/* Shell text, but for the label. It does not point into the target. */
struct xr_script_target {
	const char *label, *title;
	const char *kernel_checks, *binary_checks; /* how the script knows the build; each may be "" */
	const char *part;			   /* what it installs there */
};

typedef XR_VEC(struct xr_script_target) xr_script_targets;

enum xr_code xr_script_target_of(struct xr_arena *arena, struct xr_run *run, const struct xr_cargo *cargo,
				 struct xr_script_target *out);
void xr_write_script(struct xr_run *run, const xr_script_targets *targets, struct xr_text *out);
