/* Probes on branches that cannot be stepped (uprobe/stepping.h) go where they give the same hits and values. */
#pragma once

#include "resolution/site.h"

/* For sites that have their arguments, since a branch changes none. One that cannot move is refused. */
void xr_step_off_branches(struct xr_run *run, struct xr_resolution *resolution);
