#pragma once

#include "base/text.h"

/* With each ASCII character that has an entry in `table` replaced by it. */
static inline const char *xr_substituted(struct xr_arena *arena, const char *string, const char *const table[128])
{
	struct xr_text text = { .arena = arena };

	for (; *string; string++) {
		unsigned char c = (unsigned char)*string;

		if (c < 128 && table[c])
			xr_text_add(&text, table[c]);
		else
			xr_text_append(&text, string, 1);
	}
	return xr_text_string(&text);
}
