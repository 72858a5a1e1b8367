/* Event names and definition lines. */
#pragma once

#include "probe/resolve.h"

/* Names are chosen once the whole list is known, so a line is judged under one at least as long as it will get. */
const char *xr_draft_line(struct xr_run *run, struct xr_arena *arena, const struct xr_entry *entry,
			  const struct xr_resolution *resolution, const struct xr_site *site);
/* Names the events of a whole list, so that none collide, and writes each printed site's definition. */
void xr_define_sites(struct xr_run *run, xr_outcomes *outcomes);
