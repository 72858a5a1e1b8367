/* What a missing function is most likely called now: the ranking of lineage/, and what a baseline adds to it. */
#pragma once

#include "check/snapshot.h"

/* Serves one target. */
struct xr_rename_finder {
	struct xr_run *run;
	const struct xr_snapshot *baseline; /* may be NULL */
};

/* Likeliest first. `old` is the missing function as the baseline has it, or NULL. */
enum xr_code xr_find_renames(struct xr_rename_finder *finder, const struct xr_resolution *missing,
			     const struct xr_function_facts *old, xr_renames *out);
