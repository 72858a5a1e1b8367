/* What a register holds at an instruction, as far as the code that leads there shows. */
#pragma once

#include "flow/flow.h"

/* A number that the code does not show. */
struct xr_unknown {
	uint64_t source; /* equal for values from one source; 0 for no value */
	uint64_t addend;
};

/* (unknown << shift) + constant */
struct xr_held {
	struct xr_unknown unknown;
	int shift;
	uint64_t constant;
	bool is_relocated; /* a module's relocation gave the constant, so the other parts of its address add nothing */
	/* If the unknown number was read from an array at a known address. */
	struct xr_array_entry {
		uint64_t table;
		uint8_t size; /* 0 if it was not */
		bool is_signed;
		struct xr_unknown index;
	} entry;
};

struct xr_values {
	struct xr_arena *arena;
	struct xr_object *object;
	const struct xr_flow *flow;
	uint64_t effort; /* instructions visited so far */
	bool is_hasty;	 /* it does without the words that only a relocation gives */
	struct xr_operations **operations;
	const struct xr_step **pending;
	uint32_t *visits, visit;
	uint64_t toc; /* 0 until it is needed */
	unsigned budget;
	bool is_past_join;
	bool has_guessed; /* the last value was that of one way among several */
};

struct xr_values xr_new_values(struct xr_arena *arena, struct xr_object *object, const struct xr_flow *flow);
/* Each value may take a walk over the whole function. This says that they have taken about a second. */
bool xr_values_are_exhausted(const struct xr_values *values);

const struct xr_operations *xr_operations_of(struct xr_values *values, const struct xr_step *step);
bool xr_step_writes(struct xr_values *values, const struct xr_step *step, unsigned reg);
/* The operation's sum; that is the address, for a load or store. `operation` is one of the step's. */
struct xr_held xr_value_of_sum(struct xr_values *values, const struct xr_step *step,
			       const struct xr_operation *operation);
/* What the register holds ahead of `operation`, or ahead of the whole step if that is NULL. */
struct xr_held xr_value_before(struct xr_values *values, const struct xr_step *step,
			       const struct xr_operation *operation, unsigned reg);
struct xr_held xr_value_after(struct xr_values *values, const struct xr_step *step, unsigned reg);
/* What the callee finds in the register: past a delay slot, if the call has one. */
struct xr_held xr_argument_of_call(struct xr_values *values, const struct xr_step *call, unsigned reg);
struct xr_held xr_value_stored(struct xr_values *values, const struct xr_step *step, const struct xr_operation *store);
/* The word of the frame that lies at an offset from the register, ahead of the step. */
struct xr_held xr_value_in_slot(struct xr_values *values, const struct xr_step *step, unsigned reg, int64_t offset);
/* `size` bytes of the file with its relocations applied, or none. */
struct xr_bytes xr_constants_at(struct xr_values *values, uint64_t address, size_t size);

/* One that is shifted becomes a source of its own, as it does when it is shifted again. */
struct xr_held xr_as_unshifted(struct xr_held value);

/* For a value that is not shifted: what it adds to its source. */
static inline uint64_t xr_value_offset(struct xr_held value)
{
	return value.unknown.addend + value.constant;
}
