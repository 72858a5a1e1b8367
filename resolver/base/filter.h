/* perf's filters: globs joined by !, &, | and parentheses. */
#pragma once

#include "base/text.h"

struct xr_filter;

/* NULL text gives a NULL filter, which takes every name. */
enum xr_code xr_filter_parse(struct xr_arena *arena, const char *text, const struct xr_filter **out,
			     struct xr_error *err);
bool xr_filter_takes(const struct xr_filter *filter, const char *name);
