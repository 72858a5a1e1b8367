/* Binary search by a uint64_t. Unlike bsearch it finds the first of equals, on every C library. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The index of the first item whose key, `key_offset` bytes into it, is at least `key`; `count` if there is none. */
static inline size_t xr_lower_bound(const void *items, size_t count, size_t item_size, size_t key_offset, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t found;

		memcpy(&found, (const char *)items + middle * item_size + key_offset, sizeof(found));
		if (found < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The same in a vector that is sorted by `field`. */
#define XR_LOWER_BOUND(vec, field, key)                                                                                \
	xr_lower_bound((vec)->items, (vec)->count, sizeof(*(vec)->items), offsetof(__typeof__(*(vec)->items), field),  \
		       key)
