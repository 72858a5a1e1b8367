/* The table of functions that Go's runtime needs for itself, so that `-s -w` leaves it: .gopclntab. */
#pragma once

#include "object/symtab.h"

bool xr_is_go_binary(const struct xr_elf *elf);
/* Adds a symbol for each function, and runtime.text and runtime.etext. Does nothing to a file without the table. */
enum xr_code xr_add_go_symbols(struct xr_arena *arena, const struct xr_elf *elf, xr_symbol_list *symbols,
			       struct xr_error *err);
