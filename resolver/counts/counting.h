/* From the copies of a function to sites that give one hit for each call. */
#pragma once

#include "copies/copies.h"

typedef XR_VEC(const struct xr_copy *) xr_chosen_copies;

/*
 * `chosen` are some of `copies`, and are put in another order. For inlined ones it touches only their object, the
 * run's arena and the sites, so threads may call it.
 */
enum xr_code xr_add_counting_sites(struct xr_run *run, struct xr_resolution *resolution, const struct xr_copies *copies,
				   xr_chosen_copies *chosen);
