/* What is remembered of a module's file after one look at it, so that it need not stay open. */
#pragma once

#include "target/piece.h"
#include "target/target.h"

struct xr_module_symbol {
	const char *name;
	const struct xr_module_symbol *next_in_bucket; /* this and `module` are the index's */
	uint32_t hash;				       /* of its source name */
	uint32_t module : 31, is_code : 1;
};

typedef XR_VEC(struct xr_module_symbol) xr_module_symbols;

struct xr_module_file {
	struct xr_piece *piece;
	bool is_read;		       /* the rest is known */
	const struct xr_error *damage; /* why it cannot be read, or NULL */
	const struct xr_error *misfit; /* why it is not this kernel's, or NULL */
	const char *name;	       /* that it gives itself, or NULL */
	struct xr_bytes build_id;
	bool has_code, has_dwarf, has_debuglink;
	xr_module_symbols symbols;
};

typedef XR_VEC(struct xr_module_file *) xr_module_files;

/* Reads those that were not read yet, on all cores. A file that is damaged is no error. */
enum xr_code xr_read_module_files(struct xr_target *target, const xr_module_files *files, struct xr_error *err);

/* Copies the names. */
xr_module_symbols xr_module_symbols_of(struct xr_arena *arena, const xr_symbol_list *symbols);
uint32_t xr_source_name_hash(const char *name);

/* The kernel makes no difference between dashes and underscores. */
const char *xr_module_name_as_loaded(struct xr_arena *arena, const char *name);
/* The name that the kernel will know it by. NULL for a debug-only file, which does not say. */
const char *xr_module_own_name(struct xr_arena *arena, const struct xr_elf *module);
/* The name that the file's own suggests. */
const char *xr_module_name_by_place(struct xr_arena *arena, const struct xr_piece *piece);
