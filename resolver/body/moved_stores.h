/* A compiler keeps variables true at each statement, but not memory: it moves a store across its neighbours. */
#pragma once

#include "body/body.h"

/* Where a statement, or an inlined call, begins. */
struct xr_moment {
	const struct xr_step *step;
	const struct xr_scope *copy;
	uint32_t line; /* 0 for the copy's entry */
};

/* The bytes that a probe reads. */
struct xr_fetched {
	unsigned base; /* a register, as it is at the moment; XR_NO_REGISTER for none, or XR_UNTRACKED for any */
	uint64_t offset;
	unsigned size;
	bool is_whole; /* they are all of a variable */
};

struct xr_known_store {
	const struct xr_step *step;
	const struct xr_operation *operation;
	const struct xr_scope *owner; /* NULL until it is needed */
};

typedef XR_VEC(struct xr_known_store) xr_known_stores;

xr_known_stores xr_list_stores(struct xr_function_body *body);
/* One that writes some of these bytes, and is on the wrong side of the moment; or NULL. */
const struct xr_step *xr_find_moved_store(struct xr_function_body *body, const xr_known_stores *stores,
					  struct xr_moment moment, struct xr_fetched read);
/* One that writes some of them, and may follow the moment before any call does; or NULL. */
const struct xr_step *xr_find_store_soon_after(struct xr_function_body *body, const xr_known_stores *stores,
					       struct xr_moment moment, struct xr_fetched read);
/* Whether the first store to them, by address, is still to come, and is of the code that opens the function. */
bool xr_is_first_stored_later(struct xr_function_body *body, const xr_known_stores *stores, struct xr_moment moment,
			      struct xr_fetched read);
/* A line just above that has no store, so that such a one may stand for its own; or 0. */
uint32_t xr_line_that_may_lack_store(struct xr_function_body *body, struct xr_moment moment,
				     const struct xr_step *store);

enum xr_slot_state {
	XR_SLOT_IN_USE,
	XR_SLOT_UNWRITTEN, /* some way to the moment has nothing that could write it */
	/*
	 * Nothing reads it again before it is written, so that the compiler may drop or put off a store, though its
	 * address was taken. A part of a variable must have been loaded.
	 */
	XR_SLOT_LEFT,
};

/* frame_slots.c. `is_fresh` says that the slot is a local's own, which an earlier call of the copy has not set up. */
enum xr_slot_state xr_state_of_slot(struct xr_function_body *body, struct xr_moment moment, struct xr_fetched slot,
				    bool is_fresh);
