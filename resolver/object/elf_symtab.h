#pragma once

#include "object/symtab.h"

/*
 * Adds the symbols of `table` (.symtab or .dynsym of `elf`) to `out`, as the ABI has them: code addresses
 * for functions, and a made-up code symbol for each descriptor. `code` is the file with the contents, if
 * `elf` is a debug-only one; it may be NULL. Names that kallsyms omits are left out.
 */
enum xr_code xr_elf_collect_symbols(struct xr_arena *arena, const struct xr_elf *elf, const struct xr_section *table,
				    const struct xr_elf *code, xr_symbol_list *out, struct xr_error *err);
