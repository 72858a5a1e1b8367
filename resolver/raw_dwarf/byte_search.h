/* Looks for a few short strings of bytes at once, about as fast as memory can be read. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

struct xr_needle {
	struct xr_bytes bytes; /* at least two */
	size_t anchor;	       /* where its rarest pair of bytes begins */
};

typedef XR_VEC(struct xr_needle) xr_needles;

enum xr_search_method {
	XR_SEARCH_FASTEST, /* that this processor has */
	XR_SEARCH_PORTABLE,
};

/* Where the anchor of some needle first lies, at or after `from`; SIZE_MAX if nowhere. */
size_t xr_search_with(enum xr_search_method method, struct xr_bytes haystack, size_t from, const xr_needles *needles);

static inline size_t xr_search(struct xr_bytes haystack, size_t from, const xr_needles *needles)
{
	return xr_search_with(XR_SEARCH_FASTEST, haystack, from, needles);
}
