#pragma once

#include "object/symtab.h"

/* Turns ELF rows into symbols as the ABI has them: code addresses, and a made-up symbol for a descriptor's code. */
struct xr_symbol_converter {
	struct xr_arena *arena;
	struct xr_arch arch;
	uint64_t descriptors_address;
	struct xr_bytes descriptors;
};

/* `code` is the file with the contents; descriptors are looked up in it by a row's value. */
enum xr_code xr_symbol_converter_for(struct xr_arena *arena, const struct xr_elf *code, struct xr_symbol_converter *out,
				     struct xr_error *err);
/* False for a row that names no place: undefined, a section, a file, per-thread data. */
bool xr_convert_symbol(const struct xr_symbol_converter *converter, const struct xr_elf_symbol *row,
		       struct xr_symbol *out);
/* False unless the row is a function's descriptor. */
bool xr_convert_descriptor(const struct xr_symbol_converter *converter, const struct xr_elf_symbol *row,
			   struct xr_symbol *out);

/*
 * Adds the symbols of `table` in `elf` that a kernel would list. `code` is the file with the contents, if `elf` is a
 * debug-only one; it may be NULL.
 */
enum xr_code xr_elf_collect_symbols(struct xr_arena *arena, const struct xr_elf *elf, const struct xr_section *table,
				    const struct xr_elf *code, size_t jobs, xr_symbol_list *out, struct xr_error *err);
