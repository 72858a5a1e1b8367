/* Where a value is, in the terms that a probe has: registers, constants and chains of memory reads. */
#pragma once

#include "types/type.h"

enum xr_word_base {
	XR_WORD_CONSTANT, /* `number` */
	XR_WORD_REGISTER, /* by its DWARF `number` */
	XR_WORD_ADDRESS,  /* `number` in `object`, which loading moves */
	XR_WORD_RESULT,	  /* $retval */
	XR_WORD_ARGUMENT, /* $arg`number`, as saved on entry */
	XR_WORD_TEXT,	  /* `text`, in the kernel's syntax */
};

enum {
	XR_MAX_READS = 14
};

/* A machine word: a base, then each read in turn, then either an addend or a choice of bits. */
struct xr_word {
	enum xr_word_base base;
	uint64_t number;
	const char *text;
	const struct xr_object *object; /* of an address */
	struct xr_read {
		int64_t offset;
		bool user;
	} reads[XR_MAX_READS];
	size_t read_count;
	int64_t addend;
	uint8_t shift, width; /* from the least significant bit, zero-extended; width 0 means the whole word */
};

enum xr_value_piece_kind {
	XR_PIECE_MISSING,	   /* for the reason `why` */
	XR_PIECE_VALUE,		   /* the low bits of `word` */
	XR_PIECE_MEMORY,	   /* at the address `word` */
	XR_PIECE_BYTES,		   /* a constant, laid out as in memory */
	XR_PIECE_IMPLICIT_POINTER, /* would point `word.addend` bytes into the variable `target`, which has no address
				    */
};

struct xr_value_piece {
	enum xr_value_piece_kind kind;
	uint64_t bits;
	const char *why; /* follows the value's name: "is optimised out here" */
	struct xr_word word;
	bool user;		/* the memory is a user program's */
	bool ends_here;		/* its place holds up to a view at the address, so not for a jump to that */
	bool was_one_bit;	/* clang has narrowed it to a test's result */
	bool is_untracked;	/* gcc did not follow assignments, so the place may hold an older value, or another's */
	bool is_passed_if_read; /* it is the convention's place, which clang's callers may leave unset */
	struct xr_bytes bytes;
	Dwarf_Die target;
};

/* The pieces of an object, in memory order. Never empty. */
typedef XR_VEC(struct xr_value_piece) xr_location;

xr_location xr_location_of_piece(struct xr_arena *arena, struct xr_value_piece piece);
xr_location xr_location_missing(struct xr_arena *arena, const char *why);
xr_location xr_location_in_memory(struct xr_arena *arena, struct xr_word address, bool user);
xr_location xr_location_of_value(struct xr_arena *arena, struct xr_word value, uint64_t size);
/* The reason, if no piece is there; else NULL. */
const char *xr_location_why_missing(const xr_location *location);

static inline struct xr_word xr_register_word(uint64_t dwarf_number)
{
	return (struct xr_word){ .base = XR_WORD_REGISTER, .number = dwarf_number };
}

static inline bool xr_word_is_constant(const struct xr_word *word)
{
	return word->base == XR_WORD_CONSTANT && !word->read_count;
}

/* Whether it lies on the stack, or is reached from there; `*out` then counts from the stack pointer. */
static inline bool xr_find_stack_offset(const struct xr_abi *abi, const struct xr_value_piece *piece, int64_t *out)
{
	const struct xr_word *word = &piece->word;

	*out = word->read_count ? word->reads->offset : word->addend;
	return (piece->kind == XR_PIECE_VALUE || piece->kind == XR_PIECE_MEMORY) && word->base == XR_WORD_REGISTER &&
	       word->number == abi->stack_pointer;
}

/* UINT64_MAX unless its value is in a register. */
static inline uint64_t xr_register_of_piece(const struct xr_value_piece *piece)
{
	return piece->kind == XR_PIECE_VALUE && piece->word.base == XR_WORD_REGISTER && !piece->word.read_count
		       ? piece->word.number
		       : UINT64_MAX;
}

/* Each is false if the result has no such form. */
bool xr_word_add(struct xr_word *word, int64_t addend);
bool xr_word_read(struct xr_word *word, bool user);
bool xr_word_take_bits(struct xr_word *word, struct xr_arch arch, uint64_t shift, uint64_t width);

/* Some bits of an object, which lie in one piece. */
struct xr_slice {
	struct xr_value_piece piece; /* a value's `word` is already cut down; never XR_PIECE_BYTES */
	unsigned first_bit;	     /* in memory: 0 to 7, in memory order */
};

/* A missing piece says so if the bits are scattered. For memory, `bits` may be 0, which yields the address. */
struct xr_slice xr_location_slice(const xr_location *location, struct xr_arch arch, uint64_t bit_offset, uint64_t bits);
