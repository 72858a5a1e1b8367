/* Event names and definitions. */
#pragma once

#include "probe/resolve.h"

/* Names are chosen once the whole list is known, so a definition is judged under one at least as long as it will get.
 */
const struct xr_definition *xr_draft_definition(struct xr_run *run, struct xr_arena *arena,
						const struct xr_entry *entry, const struct xr_resolution *resolution,
						const struct xr_site *site);
/* Names the events of a whole list, so that none collide, and sets each printed site's definition. */
enum xr_code xr_define_sites(struct xr_run *run, xr_outcomes *outcomes);
