/* perf's filters: globs joined by !, &, | and parentheses. */
#pragma once

#include "base/text.h"

struct xr_filter;

/* NULL text gives a NULL filter, which takes every name. */
enum xr_code xr_filter_parse(struct xr_arena *arena, const char *text, const struct xr_filter **out,
			     struct xr_error *err);
/* To end the message that nothing matches `text`: what to write if it is a plain word, or "". */
const char *xr_filter_advice(struct xr_arena *arena, const char *text);
bool xr_filter_takes(const struct xr_filter *filter, const char *name);
