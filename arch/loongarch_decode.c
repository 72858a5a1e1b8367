/* LoongArch. Kprobes and uprobes refuse the same instructions. */
#include "arch/encoding.h"

#define ATOMIC "an atomic memory access"
#define LINKED "a load-linked or store-conditional"

static const struct xr_encoding encodings[] = {
	{ "0011 1000 0110", ATOMIC },		/* amswap.w to ammin_db.d */
	{ "0011 1000 0111 000", ATOMIC },	/* ammax_db.wu to ammin_db.du */
	{ "0010 00", LINKED },			/* ll, sc */
	{ "0011 1000 0101 0111 0", LINKED },	/* sc.q */
	{ "0011 1000 0101 0111 1000", LINKED }, /* llacq, screl */
	{ "0100 10", "a branch on a floating-point condition" },
	{ NULL, NULL },
};

static const struct xr_atomic_sequence linked = { .load = "0010 00.0", .store = "0010 00.1", .longest = 32, .step = 4 };

static const struct xr_transfer_encoding transfers[] = {
	{ "010011 0000 0000 0000 0000 00001 00000", XR_RETURNS }, /* jirl */
	{ "010011 .... .... .... .... ..... 00000", XR_JUMPS_INDIRECTLY },
	{ "010011", XR_CALLS_INDIRECTLY },
	{ "0000 0000 0010 1011 0", XR_CALLS_KERNEL },
	{ "0000 0000 0010 1010 0", XR_TRAPS },
	{ NULL, XR_FALLS_THROUGH },
};

/* The low 16 bits of a displacement are always in one place, and any others are at the bottom of the word. */
static void find_transfer(struct xr_instruction *instruction, uint32_t word, uint32_t previous)
{
	enum {
		BEQZ = 0x10,
		BCEQZ = 0x12,
		JIRL = 0x13,
		B = 0x14,
		BL = 0x15,
		BEQ = 0x16,
		BGEU = 0x1b
	};
	uint32_t opcode = xr_field(word, 31, 26), units = word << 16 | xr_field(word, 25, 10);
	bool follows_pcaddu18i = xr_matches(previous, "0001 111") && xr_field(previous, 4, 0) == xr_field(word, 9, 5);

	if (opcode >= BEQZ && opcode <= BCEQZ)
		xr_set_branch(instruction, XR_JUMPS, units, 21, 4, 0);
	else if (opcode == B || opcode == BL)
		xr_set_branch(instruction, opcode == B ? XR_JUMPS : XR_CALLS, units, 26, 4, 0);
	else if (opcode >= BEQ && opcode <= BGEU)
		xr_set_branch(instruction, XR_JUMPS, units, 16, 4, 0);
	else if (opcode == JIRL && follows_pcaddu18i)
		xr_set_branch(instruction, xr_field(word, 4, 0) ? XR_CALLS : XR_JUMPS,
			      (xr_field(previous, 24, 5) << 16) + (uint32_t)xr_sign_extend(units, 16), 30, 4, -4);
	else
		instruction->transfer = xr_transfer_in(transfers, word);
	instruction->is_conditional = instruction->transfer == XR_JUMPS && opcode != B && opcode != JIRL;
}

struct xr_instruction xr_loongarch_decode(const struct xr_function_code *code, size_t offset)
{
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	const uint32_t nop = 0x03400000;
	uint32_t word = xr_code_word(code->bytes, offset, false);
	struct xr_instruction instruction = { .length = 4,
					      .inert = word == nop,
					      .refusal = xr_refusal_in(encodings, word) };

	xr_judge_atomic_sequence(&instruction, &linked, code, offset, false);
	find_transfer(&instruction, word, xr_code_word(code->bytes, offset - 4, false));
	return instruction;
}
