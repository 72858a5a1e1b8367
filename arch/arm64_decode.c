/* A64. The kernel steps most instructions out of line, and emulates the plain branches and literal loads. */
#include "arch/encoding.h"

#define EXCLUSIVE_PATTERN "..00 1000 0"
#define AUTHENTICATED_BRANCH "a branch with pointer authentication"

static const struct xr_encoding encodings[] = {
	{ "1101 0100", "a trap or a call to a higher level" },
	{ "1101 0110 1001 1111", "a return from an exception" },
	{ "1101 011. 00.1 1111 0000 1", AUTHENTICATED_BRANCH },
	{ "1101 0110 0101 1111 0000 1", AUTHENTICATED_BRANCH },
	{ "1101 0101 0000 0... 0100 .... ...1 1111", "a change to the processor's state" },
	{ "1101 0101 0001", "a write to a system register" },
	{ "1101 0101 0011 1011 0100 0010 001", "a read of the interrupt mask" },

	{ "1101 0101 0000 0011 0010 0000 0001 1111", NULL }, /* nop */
	{ "1101 0101 0000 0011 0010 0000 1111 1111", NULL }, /* xpaclri */
	{ "1101 0101 0000 0011 0010 0001 0.01 1111", NULL }, /* pacia1716, pacib1716 */
	{ "1101 0101 0000 0011 0010 0011 0..1 1111", NULL }, /* paciasp and its kin */
	{ "1101 0101 0000 0011 0010 0100 ..01 1111", NULL }, /* bti */
	{ "1101 0101 0000 0011 0010 .... ...1 1111", "a hint that cannot be stepped, such as wfi or autiasp" },

	{ "1101 1000", "a prefetch of a literal" },
	{ EXCLUSIVE_PATTERN, "an exclusive load or store" },
	{ "..01 1.01 ..0. .... .... 01", "a memory copy or set" },
	{ NULL, NULL },
};

static const struct xr_atomic_sequence exclusive = { "..00 1000 01", "..00 1000 00", 128, 4 };
/* Older kernels also take ldar and cas with acquire for the load, and stlr and cas for the store. */
static const struct xr_atomic_sequence loosely = { "..00 1000 .1", "..00 1000 .0", 128, 4 };

static bool is_inert(uint32_t word)
{
	const uint32_t nop = 0xd503201f, paciasp = 0xd503233f, pacibsp = 0xd503237f;

	/* The two that sign lr are landing pads too, and lr is never an argument. */
	return word == nop || word == paciasp || word == pacibsp ||
	       xr_matches(word, "1101 0101 0000 0011 0010 0100 ..01 1111");
}

static const struct xr_transfer_encoding transfers[] = {
	{ "1101 0110 010", XR_RETURNS }, /* ret, retaa, retab */
	{ "1101 0110 100", XR_RETURNS }, /* eret */
	{ "1101 011. 000", XR_JUMPS_INDIRECTLY },
	{ "1101 011. 001", XR_CALLS_INDIRECTLY },
	{ "1101 0100 000", XR_CALLS_KERNEL },
	{ "1101 0100 001", XR_TRAPS },	     /* brk */
	{ "0000 0000 0000 0000", XR_TRAPS }, /* udf */
	{ NULL, XR_FALLS_THROUGH },
};

static void find_transfer(struct xr_instruction *instruction, uint32_t word)
{
	if (xr_matches(word, ".001 01")) {
		xr_set_branch(instruction, word >> 31 ? XR_CALLS : XR_JUMPS, word, 26, 4, 0);
	} else if (xr_matches(word, "0101 0100") || xr_matches(word, ".011 01")) {
		xr_set_branch(instruction, XR_JUMPS, word >> 5, xr_matches(word, ".011 011") ? 14 : 19, 4, 0);
		instruction->is_conditional = true;
	} else {
		instruction->transfer = xr_transfer_in(transfers, word);
	}
}

struct xr_instruction xr_arm64_decode(const struct xr_function_code *code, size_t offset)
{
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	uint32_t word = xr_code_word(code->bytes, offset, false);
	struct xr_instruction instruction = { .length = 4,
					      .inert = is_inert(word),
					      .refusal = xr_refusal_in(encodings, word) };

	find_transfer(&instruction, word);
	/* At boot, exclusives may become LSE atomics, and ldar may become ldapr. */
	instruction.is_replaceable = !code->user && xr_matches(word, EXCLUSIVE_PATTERN);
	if (instruction.refusal)
		return instruction;
	if (!code->user) {
		instruction.is_replaceable = xr_follows_linked_load(
			code->older & XR_WIDE_EXCLUSIVE_SCAN ? &loosely : &exclusive, code->bytes, offset, false);
		if (instruction.is_replaceable)
			instruction.refusal = "one within 128 bytes after an exclusive or acquiring load";
	} else if (xr_matches(word, "..01 1000")) {
		instruction.refusal = "a load of a literal";
	} else {
		xr_judge_atomic_sequence(&instruction, &exclusive, code, offset, false);
	}
	return instruction;
}
