/* What a missing function is most likely called now. */
#pragma once

#include "check/snapshot.h"

/* Serves one target. Start with its first two fields. */
struct xr_rename_finder {
	struct xr_run *run;
	const struct xr_snapshot *baseline; /* may be NULL */
	struct xr_map words_by_object;
};

/* Likeliest first. `old` is the missing function as the baseline has it, or NULL. */
enum xr_code xr_find_renames(struct xr_rename_finder *finder, const struct xr_resolution *missing,
			     const struct xr_function_facts *old, xr_renames *out);
/* From 0 to 100, by the words and letters that two names share. */
int xr_name_likeness(const char *a, const char *b);
