/* A C++ constructor or destructor is compiled into several variants, of which one may only wrap another. */
#pragma once

#include "body/body.h"

bool xr_may_wrap_variant(const char *linkage_name);
/*
 * Whether this variant hands each call on to another, which counts it. `copy` is NULL without DWARF, and `symbol` for
 * an inlined one.
 */
bool xr_only_wraps(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_symbol *symbol,
		   const char *spec);
