/* z/Architecture. Kprobes and uprobes refuse the same instructions. */
#include "arch/encoding.h"

#define EXECUTE "one that executes another"
#define MODE_CHANGE "a change of addressing mode or address space"
#define PSW_ACCESS "an access to the program status word"
#define TRANSACTION "the start or end of a transaction"

static const struct xr_encoding encodings[] = {
	{ "0100 0100", EXECUTE },		/* ex */
	{ "1100 0110 .... 0000", EXECUTE },	/* exrl */
	{ "1000 0011", "a diagnose call" },	/* diag */
	{ "1010 110.", PSW_ACCESS },		/* stnsm, stosm */
	{ "1011 1001 1000 1101", PSW_ACCESS },	/* epsw */
	{ "0000 1011", MODE_CHANGE },		/* bsm */
	{ "0000 1100", MODE_CHANGE },		/* bassm */
	{ "0000 0001 0000 0001", MODE_CHANGE }, /* pr */
	{ "1011 0010 0001 1000", MODE_CHANGE }, /* pc */
	{ "1011 0010 0010 1000", MODE_CHANGE }, /* pt */
	{ "1011 0010 0100 0000", MODE_CHANGE }, /* bakr */
	{ "1011 0010 0101 10.0", MODE_CHANGE }, /* bsg, bsa */
	{ "1110 0101 0110 000.", TRANSACTION }, /* tbegin, tbeginc */
	{ "1011 0010 1111 1000", TRANSACTION }, /* tend */
	{ NULL, NULL },
};

/* First bytes that start no instruction. The kernel also knows which longer opcodes are unassigned; this does not. */
static const uint8_t unassigned[][2] = {
	{ 0x02, 0x03 }, { 0x08, 0x09 }, { 0x52, 0x53 }, { 0x61, 0x66 }, { 0x72, 0x77 }, { 0x81, 0x81 },
	{ 0x9c, 0xa4 }, { 0xa6, 0xa6 }, { 0xab, 0xab }, { 0xb0, 0xb0 }, { 0xb4, 0xb5 }, { 0xb8, 0xb8 },
	{ 0xbc, 0xbc }, { 0xc1, 0xc1 }, { 0xc3, 0xc3 }, { 0xc9, 0xcb }, { 0xcd, 0xcf }, { 0xd8, 0xd8 },
	{ 0xe0, 0xe0 }, { 0xe4, 0xe4 }, { 0xf4, 0xf7 }, { 0xfe, 0xff },
};

static const char *refusal_of(uint32_t word)
{
	for (size_t i = 0; i < XR_COUNT(unassigned); i++)
		if (word >> 24 >= unassigned[i][0] && word >> 24 <= unassigned[i][1])
			return "an unassigned opcode";
	return xr_refusal_in(encodings, word);
}

/* bcr, bc, brc or brcl on no condition. */
static bool is_nop(uint32_t word)
{
	return xr_matches(word, "0.00 0111 0000") || xr_matches(word, "1010 0111 0000 0100") ||
	       xr_matches(word, "1100 0000 0000 0100");
}

static bool is_short_branch(const uint8_t *bytes, uint32_t word)
{
	/* The last byte of brxhg, brxlg and the eight that compare and branch. */
	static const uint8_t compares[] = { 0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f };

	if (xr_matches(word, "1110 1100"))
		return memchr(compares, bytes[5], sizeof(compares)) != NULL;
	return xr_matches(word, "1010 0111 .... 0100") || /* brc */
	       xr_matches(word, "1010 0111 .... 011.") || /* brct, brctg */
	       xr_matches(word, "1000 010.");		  /* brxh, brxle */
}

static const struct xr_transfer_encoding transfers[] = {
	{ "0000 0111 .... 0000", XR_FALLS_THROUGH }, /* to r0 is nowhere */
	{ "0000 1101 .... 0000", XR_FALLS_THROUGH },
	{ "0000 0111 .... 1110", XR_RETURNS }, /* bcr to r14 */
	{ "0100 0111 .... 0000 1110 0000 0000 0000", XR_RETURNS },
	{ "0.00 0111", XR_JUMPS_INDIRECTLY }, /* bcr, bc */
	{ "0.00 1101", XR_CALLS_INDIRECTLY }, /* basr, bas */
	{ "0000 1010", XR_CALLS_KERNEL },
	{ NULL, XR_FALLS_THROUGH },
};

/* crb, cib and their kin, which go to an address in a register. */
static bool compares_and_leaves(const uint8_t *bytes)
{
	static const uint8_t compares[] = { 0xe4, 0xe5, 0xf6, 0xf7, 0xfc, 0xfd, 0xfe, 0xff };

	return bytes[0] == 0xec && memchr(compares, bytes[5], sizeof(compares));
}

static void find_transfer(struct xr_instruction *instruction, const uint8_t *bytes)
{
	uint32_t word = (uint32_t)xr_load_uint(bytes, 2, true) << 16 |
			(instruction->length > 2 ? (uint32_t)xr_load_uint(bytes + 2, 2, true) : 0);
	bool is_call =
		xr_matches(word, "1100 0000 .... 0101") || xr_matches(word, "1010 0111 .... 0101"); /* brasl, bras */
	bool is_always = xr_matches(word, "0.00 0111 1111") || xr_matches(word, "1010 0111 1111 0100") ||
			 xr_matches(word, "1100 0000 1111 0100") || (bytes[0] == 0xe3 && bytes[1] >= 0xf0);
	enum xr_transfer direct = is_call ? XR_CALLS : XR_JUMPS;

	if (xr_matches(word, "1100 0000 .... 010.") || xr_matches(word, "1100 1100 .... 0110")) /* brcl, brasl, brcth */
		xr_set_branch(instruction, direct, (uint32_t)xr_load_uint(bytes + 2, 4, true), 32, 2, 0);
	else if (is_call || is_short_branch(bytes, word))
		xr_set_branch(instruction, direct, word, 16, 2, 0);
	else if (compares_and_leaves(bytes))
		instruction->transfer = (word & 0xffff) == 0xe000 ? XR_RETURNS : XR_JUMPS_INDIRECTLY;
	else if (bytes[0] == 0xe3 && bytes[5] == 0x47) /* bic */
		instruction->transfer = XR_JUMPS_INDIRECTLY;
	else
		instruction->transfer = xr_transfer_in(transfers, word);
	instruction->is_conditional =
		!is_always && (instruction->transfer == XR_JUMPS || instruction->transfer == XR_JUMPS_INDIRECTLY ||
			       instruction->transfer == XR_RETURNS);
	/* Compilers trap by jumping into the jump itself. */
	if (instruction->transfer == XR_JUMPS && instruction->branch_offset == 2)
		instruction->transfer = XR_TRAPS;
}

struct xr_instruction xr_s390_decode(const struct xr_function_code *code, size_t offset)
{
	static const uint8_t lengths[] = { 2, 4, 4, 6 }; /* by the top two bits */

	/* The kernel's walk gives up at a zero byte. */
	if (!xr_code_has(code, offset, 2) || !code->bytes.data[offset])
		return (struct xr_instruction){ 0 };

	const uint8_t *bytes = code->bytes.data + offset;
	uint32_t word = (uint32_t)xr_load_uint(bytes, 2, true) << 16;
	struct xr_instruction instruction = { .length = lengths[bytes[0] >> 6],
					      .inert = is_nop(word),
					      .refusal = refusal_of(word) };

	if (!xr_code_has(code, offset, instruction.length))
		return (struct xr_instruction){ 0 };
	if (!instruction.inert)
		find_transfer(&instruction, bytes);
	return instruction;
}
