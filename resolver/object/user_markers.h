/* SDT markers: the places, each a nop, that <sys/sdt.h> records in notes. */
#pragma once

#include "object/object.h"

struct xr_marker {
	const char *provider, *name;
	const char *args; /* SIZE@OPERAND for each, in the assembler's syntax */
	uint64_t address;
	uint64_t semaphore; /* the counter that tells the program that someone listens; 0 for none */
};

struct xr_markers {
	XR_VEC(struct xr_marker) list; /* by address */
};

/* Read once. Damaged notes, and those of code that the linker dropped, are left out. */
const struct xr_markers *xr_markers_of(struct xr_object *object);
const struct xr_marker *xr_marker_at(struct xr_object *object, uint64_t address);
