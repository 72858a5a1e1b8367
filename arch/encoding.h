/*
 * Instruction encodings, written as the architecture manuals draw them: from bit 31 down, with `.` for a bit
 * that does not matter. Spaces are ignored, and so are the bits that a short pattern leaves out.
 * Four letters stand for one of Arm's register fields: `pppp` is any but pc, `ssss` any but sp, and `rrrr` any
 * but those two.
 */
#pragma once

#include "arch/tables.h"

struct xr_encoding {
	const char *pattern; /* NULL ends a table, and matches anything */
	const char *refusal; /* NULL if the kernel takes it */
};

bool xr_matches(uint32_t word, const char *pattern);
/* The refusal in the first row that matches. */
const char *xr_refusal_in(const struct xr_encoding *table, uint32_t word);

static inline uint32_t xr_field(uint32_t word, unsigned high, unsigned low)
{
	return word >> low & UINT32_MAX >> (31 - high + low);
}

/* Whether `length` bytes of code remain at `offset`. */
static inline bool xr_code_has(const struct xr_function_code *code, size_t offset, size_t length)
{
	return xr_slice(code->bytes, offset, length).data != NULL;
}

/* Marks a jump or call to `units` (a signed number of `bits`) times `scale` bytes, plus `bias`, from the instruction.
 */
static inline void xr_set_branch(struct xr_instruction *instruction, enum xr_transfer transfer, uint32_t units,
				 unsigned bits, int scale, int bias)
{
	instruction->transfer = transfer;
	instruction->branch_bias = (int8_t)bias;
	instruction->branch_offset = (int32_t)(xr_sign_extend(units, bits) * scale + bias);
}

/* The transfers that have no target to work out. */
struct xr_transfer_encoding {
	const char *pattern; /* NULL ends a table, and matches anything */
	enum xr_transfer transfer;
};

enum xr_transfer xr_transfer_in(const struct xr_transfer_encoding *table, uint32_t word);

/* A load-linked, store-conditional loop. A trap inside it fails the store on every try. */
struct xr_atomic_sequence {
	const char *load, *store;
	unsigned longest; /* in bytes */
	unsigned step;	  /* the shortest instruction */
};

/* Whether a load comes before `offset` in the function, with no store between them. */
bool xr_follows_linked_load(const struct xr_atomic_sequence *sequence, struct xr_bytes code, size_t offset,
			    bool big_endian);
/* Notes the harm of a probe at `offset`, if that lies anywhere from a load to its store. */
void xr_judge_atomic_sequence(struct xr_instruction *instruction, const struct xr_atomic_sequence *sequence,
			      const struct xr_function_code *code, size_t offset, bool big_endian);
