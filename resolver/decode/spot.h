/* A place of a log, found in the target's files. */
#pragma once

#include "resolution/run.h"

struct xr_spot {
	struct xr_object *object; /* NULL if it was not found */
	const struct xr_symbol *symbol;
	uint64_t address; /* as the object has it */
};

/* How an address stands to the instruction that it is about. */
enum xr_stance {
	XR_ON_INSTRUCTION,
	XR_PAST_INSTRUCTION,
	XR_PAST_CALL, /* unless the code shows that no call comes before it */
};

/* Whether the running kernel could print this size for the symbol. */
bool xr_size_fits(struct xr_target *target, const struct xr_spot *spot, uint64_t size);
uint64_t xr_spot_symbol_size(const struct xr_spot *spot);
/* For an address as the object has it; none unless a symbol holds it. */
struct xr_spot xr_spot_at(struct xr_object *object, uint64_t address);
struct xr_spot xr_without_thumb_bit(struct xr_spot spot);

/* Remembers the last answers of xr_instruction_meant, as a log repeats itself. Start with its arena. */
struct xr_call_memo {
	struct xr_arena *arena;
	struct xr_remembered_call *slots;
};

/*
 * A byte of the instruction that the address is about: a return address is put on its call. `callee` is the function
 * of the frame before, and may be none.
 */
struct xr_spot xr_instruction_meant(struct xr_call_memo *memo, struct xr_spot spot, enum xr_stance stance,
				    const struct xr_spot *callee);
