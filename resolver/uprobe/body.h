/* A user function's code, whether or not a symbol names it, and the ways in which control leaves it. */
#pragma once

#include "dwarf/cfi.h"
#include "flow/flow.h"

struct xr_body {
	struct xr_object *object;
	const struct xr_symbol *symbol; /* NULL if only .eh_frame shows the function */
	const char *name;		/* for messages */
	struct xr_range entries;	/* where calls come in: more than one address if it has a local entry */
	struct xr_flow flow;
	bool is_unclear;    /* some bytes cannot be decoded, or assembly runs on into the next function */
	xr_cfa_rows frames; /* of all its parts, by address */
};

/* The function that holds `address`. False if the files do not show one, as for a stub that leads to an import. */
bool xr_body_at(struct xr_arena *arena, struct xr_object *object, uint64_t address, struct xr_body *out);
/* "f+12" */
const char *xr_body_describe(struct xr_arena *arena, const struct xr_body *body, uint64_t address);
/* Whether an indirect jump is known to stay within the function. Any other may be a tail call. */
bool xr_is_switch(const struct xr_body *body, const struct xr_step *jump);
/* Whether it passes the function's caller on to other code, directly or through a pointer. */
bool xr_is_tail_call(const struct xr_body *body, const struct xr_step *step);
bool xr_reads_return_address(const struct xr_body *body, const struct xr_step *step);
/* Whether a switch may lead straight to a return, as one can only while the function has no frame. */
bool xr_may_switch_to_return(const struct xr_body *body);
/* Whether it is a nop, or only gives back the frame, so that a probe before it sees the function's result. */
bool xr_spares_result(const struct xr_body *body, const struct xr_step *step);
