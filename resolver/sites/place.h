/* Writes a kernel address as a place that the target resolves to that address and no other. */
#pragma once

#include "resolution/site.h"

/* Sets site->place, or refuses the site if nothing can name it. */
enum xr_code xr_place_kernel_site(struct xr_run *run, struct xr_site *site);
/* Whether a symbol's or module's name can stand in a definition, whose grammar has no quoting. */
bool xr_can_be_spelled(const char *name);
