/* gcc may split a function in the middle of a call that it has inlined. The probe goes on that call's first half. */
#pragma once

#include "copies/copies.h"

/* Adds a gap if some caller has decided the first half, and so goes to the out-of-line part without it. */
enum xr_code xr_doubt_cut_calls(struct xr_run *run, struct xr_resolution *resolution, struct xr_object *object,
				const struct xr_copies *copies);
/* The same for a line, once it has its sites. */
enum xr_code xr_doubt_lines_of_cut_calls(struct xr_run *run, struct xr_resolution *resolution);
