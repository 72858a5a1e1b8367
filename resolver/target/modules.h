/* A target's modules. A few are opened at once; of a tree of thousands, only those that a lookup needs. */
#pragma once

#include "target/assemble.h"

enum {
	XR_FEW_MODULES = 32 /* up to this many are all searched, DWARF included */
};

struct xr_module {
	const char *name;
	XR_VEC(const struct xr_piece *) files; /* best first */
	const struct xr_symbol_map *map;       /* has its rows; ignored if it has a file */
	xr_symbol_list rows;
	struct xr_bytes btf;
	bool always_searched;
	struct xr_object *object;
};

struct xr_modules {
	XR_VEC(struct xr_module *) list; /* by name */
	struct xr_map by_name;
	xr_objects searched; /* of those that are always searched */
	struct xr_module_index *index;
};

/* Sets target->modules. `pieces` and `maps` last as long as the target. */
enum xr_code xr_modules_load(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
			     struct xr_error *err);
/* Fails, suggesting near names, unless opts.module is among them. */
enum xr_code xr_modules_require_chosen(struct xr_target *target, struct xr_error *err);

/* The names of the symbols of the modules that are not always searched. It is built when first asked. */

/* Sets matches[N] for each module list.items[N] that has a symbol for this source name or glob. */
enum xr_code xr_module_index_match(struct xr_target *target, const char *function, bool *matches, struct xr_error *err);
enum xr_code xr_module_index_count(struct xr_target *target, const char *name, size_t *out, struct xr_error *err);
