/* A compiler changes a function only if it sees the callers, and so those lie near it. */
#pragma once

#include "flow/flow.h"

typedef XR_VEC(const struct xr_symbol *) xr_neighbours;

/* The functions within 128 KiB, the nearest first. */
xr_neighbours xr_neighbours_of(struct xr_arena *arena, const struct xr_object *object,
			       const struct xr_symbol *function);
