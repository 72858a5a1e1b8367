/* What is read from a user binary on demand, and kept for the next spec. */
#pragma once

#include "object/object.h"

struct xr_user_cache {
	const char *path;
	bool is_outside_sysroot;
	const struct xr_got_slots *got_slots;
	const struct xr_dynamic_symbols *dynamic_symbols;
	const struct xr_markers *markers;
	const struct xr_demangled_index *demangled;
	const struct xr_map *thunks;
	struct xr_conducts *conducts;
	struct xr_references *references;
	const struct xr_clone_branches *clone_branches;
};

static inline struct xr_user_cache *xr_user_cache_of(struct xr_object *object)
{
	if (!object->user)
		object->user = XR_NEW(object->arena, struct xr_user_cache, 1);
	return object->user;
}
