/*
 * BTF has one prototype for a name. Older pahole takes the first that it meets, though that function be inlined
 * everywhere and the symbol be another's. It lists each unit's functions together, and so does the linker.
 */
#pragma once

#include "types/btf.h"

/* Whether the prototype of a function's name lies apart from those of the functions round its symbol. */
bool xr_btf_has_stranger(const struct xr_btf *btf, const struct xr_symtab *symtab, const struct xr_symbol *function);
