#pragma once

#include "resolution/site.h"

/*
 * Replaces the settled entry sites of a %return spec with sites where the function leaves, wherever a return probe
 * on the entry could be seen by the program.
 */
void xr_probe_user_exits(struct xr_run *run, struct xr_resolution *resolution);
/* Rewrites the arguments of a site at an exit to mean what they would after the return, or says why they cannot. */
void xr_adapt_exit_args(struct xr_run *run, struct xr_site *site);
