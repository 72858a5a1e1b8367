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

static const struct xr_atomic_sequence linked = { .load = "0010 00.0", .store = "0010 00.1", .longest = 8 };

/* The low 16 bits of a displacement are always in one place, and any others are at the bottom of the word. */
static void find_branch(struct xr_instruction *instruction, uint32_t word)
{
	enum {
		BEQZ = 0x10,
		BCEQZ = 0x12,
		B = 0x14,
		BEQ = 0x16,
		BGEU = 0x1b
	};
	uint32_t opcode = xr_field(word, 31, 26), units = word << 16 | xr_field(word, 25, 10);

	if (opcode >= BEQZ && opcode <= BCEQZ)
		xr_set_branch(instruction, units, 21, 4, 0);
	else if (opcode == B)
		xr_set_branch(instruction, units, 26, 4, 0);
	else if (opcode >= BEQ && opcode <= BGEU)
		xr_set_branch(instruction, units, 16, 4, 0);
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

	if (xr_inside_atomic_sequence(&linked, code->bytes, offset, false))
		instruction.caution = XR_ATOMIC_CAUTION;
	find_branch(&instruction, word);
	return instruction;
}
