/* What the files that read DWARF share. Nothing outside them includes this. */
#pragma once

#include "dwarf/folding/twins.h"
#include "dwarf/hidden_inlining.h"

enum {
	XR_MAX_ORIGIN_STEPS = 16
};

/* What has been worked out about one unit. Only the calling thread touches it. */
struct xr_unit_cache {
	struct xr_function_index *functions;
	xr_scopes named;       /* what the first search by name found, by offset */
	struct xr_map members; /* the scopes of a function, by its offset */
	struct xr_line_table *line_table;
	const char **paths; /* by file number, as they are asked for */
	struct xr_line_index *line_index;
	struct xr_address_index *address_index;
	const xr_twins *twins;
	const struct xr_compilation *compilation;
	const struct xr_codeless *codeless;
	bool has_census;
	enum xr_inlining inlining;
	bool was_searched;	  /* for some name */
	Dwarf *handle;		  /* of a unit from a .dwp file */
	struct xr_map statements; /* by file */
	struct xr_map labels;	  /* by the offset of a definition */
};

struct xr_unit_range {
	struct xr_range range; /* first, so that it sorts as one */
	const struct xr_unit *unit;
};

typedef XR_VEC(struct xr_unit_range) xr_unit_ranges;

struct xr_dwarf {
	/* Fixed once it is open, so any thread may read these. */
	struct xr_arena *arena;
	struct xr_dwarf_file *file;
	const struct xr_object *object;
	xr_units units; /* as file->units, with each split unit in place of its skeleton */
	xr_ranges code; /* the object's code sections, by address */
	uint64_t bias;
	size_t jobs;
	bool is_kernel, has_split_units;
	xr_strings lacking; /* the .dwo files that were not found */

	struct xr_die_reader *reader;
	struct xr_map unit_caches;
	struct xr_map split_units; /* by libdw's handle, for those whose DIEs it was given */
	uint64_t lookups;	   /* of an address's unit */
	bool has_root_ranges;
	xr_unit_ranges listed_ranges, root_ranges;
	struct xr_name_index *names;
	xr_units searched; /* those that may mention a name that was sought */
	struct xr_lost_twins *lost_twins;
	struct xr_map definitions;
	uint64_t *line_offsets; /* where each unit's line table is thought to begin */
	struct xr_map units_by_file;
	const char *source_root;
	bool shows_all_inlining; /* see hidden_inlining.c */

	struct xr_dwarf *next_in_hand; /* see in_hand.c */
	size_t counted_size;	       /* 0 unless it is in hand */
};

struct xr_unit_cache *xr_unit_cache(struct xr_dwarf *dwarf, const struct xr_unit *unit);
/* Sets cache->line_table and makes room for its paths, unless that was done. A worker may, for a unit of its own. */
enum xr_code xr_cache_line_table(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_unit_cache *cache,
				 struct xr_error *err);
/* Likewise cache->line_index and its table (source.c), and cache->twins (twins.c). */
typedef enum xr_code xr_unit_indexer(struct xr_arena *arena, const struct xr_dwarf *dwarf,
				     const struct xr_unit_view *view, struct xr_unit_cache *cache,
				     struct xr_error *err);
xr_unit_indexer xr_cache_line_index, xr_cache_twins;
bool xr_dwarf_is_code(const struct xr_dwarf *dwarf, uint64_t address);
/* `*out` is NULL if no unit covers the address. */
enum xr_code xr_dwarf_unit_at(struct xr_dwarf *dwarf, uint64_t address, const struct xr_unit **out,
			      struct xr_error *err);

/* scope.c: fills in the names and places. Spoils `die`; false for damaged DWARF. */
bool xr_describe_function(const struct xr_unit_view *view, struct xr_die *die, struct xr_scope *scope);

/* One thread's tools. What it allocates in `arena` lives as long as the DWARF. */
struct xr_unit_worker {
	struct xr_arena *arena;
	struct xr_die_reader *reader;
};

typedef enum xr_code xr_unit_task(void *context, size_t index, const struct xr_unit_worker *worker,
				  struct xr_error *err);

/* Runs the task for each index of `units`, on several threads if there is enough to do. */
enum xr_code xr_for_units(struct xr_dwarf *dwarf, const xr_units *units, xr_unit_task *task, void *context,
			  struct xr_error *err);

/* names.c */
struct xr_name_index *xr_name_index_of(struct xr_object *object);

/* split.c: finds the .dwo file of each skeleton unit, before libdw is started. */
enum xr_code xr_load_split_units(struct xr_target *target, struct xr_dwarf *dwarf, struct xr_error *err);
