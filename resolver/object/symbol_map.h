/* System.map and saved copies of /proc/kallsyms. */
#pragma once

#include "object/symtab.h"

struct xr_map_module {
	const char *name;
	xr_symbol_list symbols;
};

struct xr_symbol_map {
	const char *name;
	xr_symbol_list kernel;
	XR_VEC(struct xr_map_module) modules;
	struct xr_arch_hints hints;
	bool is_kallsyms; /* of a running kernel, so its addresses may be shifted by KASLR */
};

/* Whether it starts like a symbol map, or is Debian's placeholder, which reading then refuses. */
bool xr_is_symbol_map(struct xr_bytes bytes);
enum xr_code xr_symbol_map_read(struct xr_arena *arena, const struct xr_file *file, struct xr_symbol_map *out,
				struct xr_error *err);
/* The symbol that a row of a map, or an entry of a kernel's embedded table, stands for. */
struct xr_symbol xr_symbol_of_row(const char *name, uint64_t address, char type);
/* Indexes rows, once the architecture is known. */
struct xr_symtab *xr_symtab_of_rows(struct xr_arena *arena, struct xr_arch arch, xr_symbol_list rows, bool is_kallsyms);
