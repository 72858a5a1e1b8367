/* A stand-in that copies a function has the calls that were inlined into that, though no DWARF says so. */
#pragma once

#include "sites/site.h"

/*
 * Repeats in each such copy of `holder` the sites of inlined code from index `first` on. Where the copy is not exact,
 * they get a doubt instead. It touches only their object, the run's arena and the sites.
 */
enum xr_code xr_mirror_sites(struct xr_run *run, struct xr_resolution *resolution, size_t first,
			     const struct xr_scope *holder);
/* The site at the place that the DWARF describes: `site` itself, unless that is such a repeat. */
const struct xr_site *xr_described_site(struct xr_arena *arena, const struct xr_site *site);
