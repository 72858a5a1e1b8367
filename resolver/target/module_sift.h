/* One pass over the DWARF of all modules, on all cores, after which only those stay open that have what is sought. */
#pragma once

#include "target/modules.h"

/* One module's turn, on some thread. */
struct xr_sifted {
	size_t number;		  /* in target->modules->list */
	struct xr_arena *scratch; /* lasts for the turn */
	struct xr_arena *results; /* lasts as long as the arena that xr_sift_modules was given */
	struct xr_target *target; /* a stand-in for this thread alone, whose arena is `results` */
	void *state;		  /* the sieve's own, from one step to the next */
	bool passes;		  /* each step sets it */
};

struct xr_sieve {
	/* A first look at the file that has the DWARF. The module is not opened for it, if that can be helped. */
	enum xr_code (*screen)(void *context, struct xr_sifted *turn, const struct xr_elf *debug, struct xr_error *err);
	/* Of those that passed. One that fails here is dropped, unless it was open before. */
	enum xr_code (*examine)(void *context, struct xr_sifted *turn, struct xr_object *module, struct xr_error *err);
	void *context;
};

/* Also sets `lacks_dwarf` of each module. What it does to the target is the same for any number of threads. */
enum xr_code xr_sift_modules(struct xr_arena *arena, struct xr_target *target, const struct xr_sieve *sieve,
			     struct xr_error *err);
