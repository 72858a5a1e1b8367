/* From an address back to the source: its line, and the chain of inlined calls that leads there. */
#pragma once

#include "sites/run.h"

/* The strings live as long as the object, or as the arena that was given. */
struct xr_source_frame {
	const char *function; /* NULL if it has no name */
	const char *file;     /* NULL if the DWARF does not say */
	unsigned line;
	bool is_inlined;
};

typedef XR_VEC(struct xr_source_frame) xr_source_frames;

/* Innermost first; none without DWARF. `symbol` holds the address. */
enum xr_code xr_source_frames_at(struct xr_run *run, struct xr_arena *arena, struct xr_object *object,
				 const struct xr_symbol *symbol, uint64_t address, xr_source_frames *out);
