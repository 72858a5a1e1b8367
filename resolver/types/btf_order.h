/*
 * BTF has one prototype for a name. Older pahole takes the first that it meets, though that function be inlined
 * everywhere and the symbol be another's. It lists each unit's functions together, and so does the linker.
 */
#pragma once

#include "types/btf.h"

/* Whose is the prototype under a function's name. */
enum xr_prototype_owner {
	XR_OWN_PROTOTYPE,
	XR_LIKELY_OWN_PROTOTYPE, /* unless the unit next door has a static namesake */
	XR_DOUBTFUL_PROTOTYPE,	 /* it lies apart from those of the functions round the symbol */
};

enum xr_prototype_owner xr_btf_prototype_owner(const struct xr_btf *btf, const struct xr_symtab *symtab,
					       const struct xr_symbol *function);
