/* A place as people type it, or as a trace, an oops or a probe definition has it among other words. */
#pragma once

#include "base/text.h"

struct xr_printed_place {
	const char *module; /* or NULL */
	const char *symbol; /* NULL for a number alone */
	uint64_t number;    /* the offset from the symbol, an address, or an offset in the file */
	uint64_t size;	    /* of the symbol, which the kernel prints after a slash; 0 if not given */
	bool is_file_offset;
};

/* The first SYMBOL+OFFSET in the text, else its first address, else the text as one symbol. */
bool xr_parse_printed_place(struct xr_arena *arena, const char *text, struct xr_printed_place *out);
