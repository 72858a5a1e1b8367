/* Where a direct jump or call leads, once a module's relocations and the compilers' thunks are allowed for. */
#pragma once

#include "flow/flow.h"

/* Sets the `target` or `import` of a step that lies in `part`. */
void xr_find_target(struct xr_object *object, struct xr_range part, struct xr_step *step);

/* What a relocation in a module's instruction names. */
struct xr_reference {
	uint64_t address;
	uint64_t field;	    /* how far into the instruction it applies */
	bool has_addend;    /* otherwise the instruction holds that, and `address` lacks it */
	const char *import; /* the symbol, if the module does not define it */
};

bool xr_find_reference(struct xr_object *object, const struct xr_step *step, struct xr_reference *out);
