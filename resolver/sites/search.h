/* From a point to its sites. An error code means that the target cannot be read; a spec that fails is a value. */
#pragma once

#include "resolution/site.h"

typedef XR_VEC(const struct xr_point *) xr_points;

/* Announces a list's points, so that one pass over the DWARF serves them all. */
enum xr_code xr_expect_points(struct xr_run *run, const xr_points *points);
/* By a source or symbol name, a file or an address: fills in the sites and the facts about them, or fails it. */
enum xr_code xr_search_sites(struct xr_run *run, struct xr_resolution *resolution);
/*
 * Its two halves, for a caller that chooses among the functions of a name. The first keeps all the sites that share an
 * address. The second wants them in order, and says what the files hide.
 */
enum xr_code xr_search_namesakes(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects);
enum xr_code xr_finish_search(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects);
