/* The terms of a filter that may be malformed, for those who ask what it tests and not whether it is valid. */
#pragma once

#include "base/map.h"
#include "base/text.h"

struct xr_filter_term {
	size_t start; /* of the field's name, in the filter */
	const char *field, *op;
	const char *number; /* as it is written; NULL for any other value */
};

typedef XR_VEC(struct xr_filter_term) xr_filter_terms;

xr_filter_terms xr_terms_of_filter(struct xr_arena *arena, const char *text);
bool xr_filter_tests(const char *text, const char *field);
/* The filter with each field that is a key of `names` under the name that it maps to. */
const char *xr_filter_renamed(struct xr_arena *arena, const char *text, const struct xr_map *names);
