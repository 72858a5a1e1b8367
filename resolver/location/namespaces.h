/* Which namespaces a function sees, and so which of the globals of one name it means. */
#pragma once

#include "location/globals.h"

struct xr_global_choice {
	const struct xr_global *chosen; /* NULL if none is in scope */
	const struct xr_global *rival;	/* one that may be meant instead, or NULL */
};

/* `around` is xr_entries_around the function. `qualifier` is what stands before the name: "", "::" or "a::b::". */
struct xr_global_choice xr_choose_global(const struct xr_frame *frame, const xr_dies *around,
					 const struct xr_declarations *declarations, const xr_globals *globals,
					 const char *qualifier);
