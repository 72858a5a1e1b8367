/* From the copies of a function to sites that give one hit for each call. */
#pragma once

#include "sites/copies.h"

typedef XR_VEC(const struct xr_copy *) xr_chosen_copies;

/*
 * `chosen` are some of `copies`, and are put in another order. For inlined ones it touches only their object, the
 * run's arena and the sites, so threads may call it.
 */
enum xr_code xr_add_counting_sites(struct xr_run *run, struct xr_resolution *resolution, const struct xr_copies *copies,
				   xr_chosen_copies *chosen);
/* Sets `*out` if another function shares the code of the out-of-line `function`, which holds the site. */
enum xr_code xr_explain_folding(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
				const struct xr_scope *function, const struct xr_gap **out);
/* Doubts the sites from index `first` on, which are in `holder`, if gcc gave a folded function a copy of its code. */
enum xr_code xr_doubt_copied_holder(struct xr_run *run, struct xr_resolution *resolution, size_t first,
				    const struct xr_scope *holder);
/* Gives the resolution a gap for the sites that are printed though their count is in doubt. */
void xr_report_miscounts(struct xr_run *run, struct xr_resolution *resolution);
