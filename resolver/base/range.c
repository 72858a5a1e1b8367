#include "base/range.h"

bool xr_ranges_hold(const xr_ranges *ranges, uint64_t address)
{
	XR_EACH (range, ranges)
		if (xr_range_holds(*range, address))
			return true;
	return false;
}

int xr_compare_ranges(const void *a, const void *b)
{
	const struct xr_range *first = a, *second = b;

	return first->start != second->start ? XR_ORDER(first->start, second->start)
					     : XR_ORDER(first->end, second->end);
}

const void *xr_find_range(const void *items, size_t count, size_t item_size, uint64_t address)
{
	const struct xr_range *last_below = NULL;

	for (size_t low = 0, high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct xr_range *range = (const void *)((const char *)items + middle * item_size);

		if (range->start <= address) {
			last_below = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return last_below && address < last_below->end ? last_below : NULL;
}

void xr_sort_spans(void *items, size_t count, size_t item_size)
{
	uint64_t reach = 0;

	xr_sort(items, count, item_size, xr_compare_ranges);
	for (size_t i = 0; i < count; i++) {
		struct xr_span *span = (void *)((char *)items + i * item_size);

		span->reach = reach = XR_MAX(reach, span->range.end);
	}
}
