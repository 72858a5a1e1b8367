/* Where a `switch` or a computed `goto` leads, by the table that its jump reads. */
#pragma once

#include "flow/values.h"

/* A case lies at `origin`, plus its entry shifted left. Entries without a size stand for their own numbers. */
struct xr_jump_table {
	struct xr_array_entry entries;
	uint64_t origin;
	int shift;
	size_t count; /* 0 if the code does not say */
};

/* False if the code shows none. A tail call through an array of functions has one too. */
bool xr_find_jump_table(struct xr_values *values, const struct xr_step *jump, struct xr_jump_table *out);
/* The instructions that it leads to, maybe with repeats. `limit` lies past the table. */
xr_step_list xr_cases_of(struct xr_values *values, const struct xr_jump_table *table, uint64_t limit);
