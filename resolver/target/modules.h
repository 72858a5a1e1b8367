/* A target's modules. All are searched, but of thousands only those stay open in which something was found. */
#pragma once

#include "target/assemble.h"
#include "target/module_file.h"

struct xr_module {
	const char *name;
	xr_module_files files;		 /* best first */
	const struct xr_symbol_map *map; /* has its rows; ignored if it has a file */
	xr_symbol_list rows;
	const struct xr_piece *btf; /* given apart from its file, or NULL */
	bool lacks_dwarf;	    /* known after the first sifting */

	struct xr_arena *arena;	  /* holds `object`, and is emptied when that is dropped */
	struct xr_object *object; /* NULL while it is closed */
};

struct xr_modules {
	XR_VEC(struct xr_module *) list; /* by name */
	struct xr_map by_name;
	XR_VEC(struct xr_error) left_out; /* the files that cannot be read */
	const struct xr_module_terms *terms;
	struct xr_module_index *index;
	/* The DWARF layer's. */
	struct xr_module_search *search;
	struct xr_modules_in_hand *in_hand;
};

/* ---- module_list.c ---- */

/* Sets target->modules. `pieces` and `maps` last as long as the target. */
enum xr_code xr_modules_load(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
			     struct xr_error *err);
/* Says that a file of a tree is not searched. */
void xr_leave_out_module(struct xr_target *target, const struct xr_error *why);

/* ---- modules.c ---- */

/* Sets module->object, unless it is open. */
enum xr_code xr_module_open(struct xr_target *target, struct xr_module *module, struct xr_error *err);
/* As xr_target_objects, and also each module list.items[N] for which wanted[N] is set. It sets more of them. */
enum xr_code xr_target_objects_and(struct xr_arena *arena, struct xr_target *target, const char *function, bool *wanted,
				   xr_objects *out, struct xr_error *err);

/* ---- module_index.c: the names of all their symbols, linked when first asked ---- */

/* Sets matches[N] for each module list.items[N] that has a symbol for this source name or glob. */
enum xr_code xr_module_index_match(struct xr_target *target, const char *function, bool *matches, struct xr_error *err);
enum xr_code xr_module_index_count(struct xr_target *target, const char *name, size_t *out, struct xr_error *err);
