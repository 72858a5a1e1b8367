/* Finds the sites of many objects on every core: a function may be inlined in all of a distribution's modules. */
#pragma once

#include "counts/counting.h"

struct xr_queued_object {
	struct xr_object *object;
	struct xr_copies copies;
	xr_chosen_copies chosen;
};

struct xr_count_queue {
	struct xr_run *run;
	struct xr_resolution *resolution;
	struct xr_arena *arena; /* for what waits; it is cleared whenever nothing does */
	struct xr_arena
		*growth; /* for the list of sites, which leaves each smaller one behind; the caller moves it out */
	XR_VEC(const struct xr_queued_object *) waiting;
	size_t copy_count;
};

/* As xr_add_counting_sites, now or later; the sites keep the order of the calls. `item` lies in queue->arena. */
enum xr_code xr_count_in_turn(struct xr_count_queue *queue, const struct xr_queued_object *item);
/* Adds the sites of all that wait. */
enum xr_code xr_finish_counting(struct xr_count_queue *queue);
