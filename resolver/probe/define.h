/* Event names and definition lines. */
#pragma once

#include "probe/resolve.h"

/* The site's line, under whatever group and event it has. */
const char *xr_definition_line(struct xr_arena *arena, const struct xr_spec *spec, const struct xr_site *site);
/* Names the events of a whole list, so that none collide, and writes each printed site's definition. */
void xr_define_sites(struct xr_run *run, xr_outcomes *outcomes);
