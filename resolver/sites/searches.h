/* The searches between which search.c chooses. Each adds sites in any order, or fails the resolution. */
#pragma once

#include "resolution/site.h"

/* entries.c: func, func%return and func+N, with the facts about the function. */
enum xr_code xr_entry_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects);
/* lines.c: lines and patterns. */
enum xr_code xr_line_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects);

/* search.c: gives a site that a user placed by number its line, and the innermost or outermost function there. */
enum xr_code xr_describe_offset_site(struct xr_run *run, struct xr_site *site, bool innermost);
