/* How one spec's signatures, types and line differ between two snapshots. */
#pragma once

#include "check/finding.h"
#include "check/snapshot.h"

/* Adds at most one finding of each status. Both sides must have chosen the same alternative. */
void xr_find_drift(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
		   bool has_one_abi, xr_findings *out);
/* Sees through the ways in which compilers spell one integer type. */
bool xr_same_c_type(struct xr_arena *arena, const char *a, const char *b);
