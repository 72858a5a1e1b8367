/* Stretches of addresses. */
#pragma once

#include "base/arena.h"

/* From `start` up to, but not including, `end`. */
struct xr_range {
	uint64_t start, end;
};

typedef XR_VEC(struct xr_range) xr_ranges;

static inline bool xr_range_holds(struct xr_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

bool xr_ranges_hold(const xr_ranges *ranges, uint64_t address);

/* For items that begin with a struct xr_range: their order and, once sorted, the one that holds an address, or NULL. */
int xr_compare_ranges(const void *a, const void *b);
const void *xr_find_range(const void *items, size_t count, size_t item_size, uint64_t address);
#define XR_FIND_RANGE(vec, address)                                                                                    \
	((const __typeof__(*(vec)->items) *)xr_find_range((vec)->items, (vec)->count, sizeof(*(vec)->items), address))

/* For items that may overlap, which begin with one of these. */
struct xr_span {
	struct xr_range range;
	uint64_t reach; /* the highest end so far */
};

/* Sorts them by their ranges, and sets `reach`. */
void xr_sort_spans(void *items, size_t count, size_t item_size);
#define XR_SORT_SPANS(vec) xr_sort_spans((vec)->items, (vec)->count, sizeof(*(vec)->items))
