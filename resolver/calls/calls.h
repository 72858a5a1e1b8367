/* Where probes must go so that each call of a function gives one hit, or why no place will do. */
#pragma once

#include "posts/tally.h"

/* For the function itself. From these two, no posts means that the probe stays on its entry. */
/* If its calls of itself became a loop. The posts count the copies that it holds of itself too. */
struct xr_tally xr_tally_recursion(struct xr_function_body *body, enum xr_freedom freedom);
/* If a loop leads back to `entry`, which is where a probe on it lands. */
struct xr_tally xr_tally_entry(struct xr_function_body *body, uint64_t entry, enum xr_freedom freedom);

/* For the inlined copies of one function in the body. `rests` are those that only go on with a call. */
struct xr_tally xr_tally_copies(struct xr_function_body *body, const xr_scopes *copies, const xr_scopes *rests,
				enum xr_freedom freedom);

/* Code that clang merged from several calls becomes one more copy, which no line calls, or no column of one. */
bool xr_is_merged_copy(const struct xr_function_body *body, const struct xr_scope *copy);
