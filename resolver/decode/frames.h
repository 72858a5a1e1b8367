/* From an address back to the source: its line, and the chain of inlined calls that leads there. */
#pragma once

#include "resolution/run.h"

/* The strings live as long as the object, or as the arena that was given. */
struct xr_source_frame {
	const char *function; /* NULL if it has no name */
	const char *file;     /* NULL if the DWARF does not say */
	unsigned line;
	bool is_inlined;
};

typedef XR_VEC(struct xr_source_frame) xr_source_frames;

struct xr_frame_request {
	struct xr_object *object;
	const struct xr_symbol *symbol; /* holds the address */
	uint64_t address;
	xr_source_frames *out; /* innermost first; none without DWARF */
};

typedef XR_VEC(struct xr_frame_request) xr_frame_requests;

/* Many at once, so that threads can share the DWARF that they need. Sorts them. */
enum xr_code xr_find_source_frames(struct xr_run *run, struct xr_arena *arena, xr_frame_requests *requests);
