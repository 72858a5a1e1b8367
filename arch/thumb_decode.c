/* Thumb-2. A word here has the first halfword on top, so the patterns of both widths read alike. */
#include "arch/arm_decode.h"

static const struct xr_encoding narrow[] = {
	{ "0100 0111 1111 1...", XR_ARM_NOT_EMULATED }, /* blx pc */
	{ "0100 0100 1111 1111", XR_ARM_NOT_EMULATED }, /* add pc, pc */
	{ "1011 0110", XR_ARM_MODE_CHANGE },
	{ "1011 0111", XR_ARM_NOT_EMULATED },
	{ "1011 1010 10", XR_ARM_TRAP },
	{ "1011 1110", XR_ARM_TRAP },
	{ "1011 1111 00.. 0000", NULL }, /* nop, yield, wfe, wfi */
	{ "1011 1111 0100 0000", NULL }, /* sev */
	{ "1011 1111 .... 0000", XR_ARM_NOT_EMULATED },
	{ "1101 111.", XR_ARM_TRAP },
	{ NULL, NULL },
};

/* 1110 100 */
static const struct xr_encoding multiple_transfers[] = {
	{ "1110 1000 00", XR_ARM_MODE_CHANGE },						 /* srs, rfe */
	{ "1110 1001 10", XR_ARM_MODE_CHANGE },	   { "1110 100. .0.0 pppp 0.0.", NULL }, /* stm, of neither pc nor sp */
	{ "1110 100. .0.1 pppp 0.0.", NULL }, /* ldm, of pc or lr but not both */
	{ "1110 100. .0.1 pppp 100.", NULL },	   { "1110 100. .11. pppp rrrr rrrr", NULL },		/* ldrd, strd */
	{ "1110 1001 .10. .... rrrr rrrr", NULL }, { "1110 1000 1101 ssss .... .... 000. rrrr", NULL }, /* tbb, tbh */
	{ "1110 1000 .10.", XR_ARM_EXCLUSIVE },	   { NULL, XR_ARM_NOT_EMULATED },
};

/* 1110 101 */
static const struct xr_encoding on_shifted_registers[] = {
	{ "1110 1010 .001 rrrr .... 1111 .... rrrr", NULL }, /* tst, teq */
	{ "1110 1011 0001 pppp .... 1111 .... rrrr", NULL }, /* cmn */
	{ "1110 1011 1011 pppp .... 1111 .... rrrr", NULL }, /* cmp */
	{ "1110 1010 01.. 1111 .... rrrr .... rrrr", NULL }, /* mov, mvn */
	{ "1110 1010 1.1.", XR_ARM_NOT_EMULATED },	     { "1110 1011 001.", XR_ARM_NOT_EMULATED },
	{ "1110 1011 100.", XR_ARM_NOT_EMULATED },	     { "1110 1011 111.", XR_ARM_NOT_EMULATED },
	{ "1110 1011 .0.. 1101 .000 1101 ..00 rrrr", NULL }, /* add, sub from sp to sp, shifted by at most 3 */
	{ "1110 1011 .0.. 1101 .... rrrr .... rrrr", NULL }, /* from sp */
	{ "1110 101. .... rrrr .... rrrr .... rrrr", NULL }, { NULL, XR_ARM_NOT_EMULATED },
};

/* 1111 0, with bit 15 clear */
static const struct xr_encoding on_constants[] = {
	{ "1111 0.00 .001 rrrr .... 1111", NULL }, /* tst, teq */
	{ "1111 0.01 0001 pppp .... 1111", NULL }, /* cmn */
	{ "1111 0.01 1011 pppp .... 1111", NULL }, /* cmp */
	{ "1111 0.00 01.. 1111 .... rrrr", NULL }, /* mov, mvn */
	{ "1111 0.00 101.", XR_ARM_NOT_EMULATED },
	{ "1111 0.00 11..", XR_ARM_NOT_EMULATED },
	{ "1111 0.01 001.", XR_ARM_NOT_EMULATED },
	{ "1111 0.01 100.", XR_ARM_NOT_EMULATED },
	{ "1111 0.01 111.", XR_ARM_NOT_EMULATED },
	{ "1111 0.01 .0.. 1101 .... pppp", NULL }, /* add, sub from sp */
	{ "1111 0.0. .... rrrr .... rrrr", NULL },

	{ "1111 0.10 0000 .... .... rrrr", NULL }, /* addw */
	{ "1111 0.10 0000 1101 .... 1101", NULL },
	{ "1111 0.10 1010 .... .... rrrr", NULL }, /* subw */
	{ "1111 0.10 1010 1101 .... 1101", NULL },
	{ "1111 0.10 .100 .... .... rrrr", NULL }, /* movw, movt */
	{ "1111 0.11 .0.0 rrrr .... rrrr", NULL }, /* ssat, usat */
	{ "1111 0.11 .100 rrrr .... rrrr", NULL }, /* sbfx, ubfx */
	{ "1111 0.11 0110 ssss .... rrrr", NULL }, /* bfi, bfc */
	{ NULL, XR_ARM_NOT_EMULATED },
};

/* 1111 0, with bit 15 set */
static const struct xr_encoding branches_and_control[] = {
	{ "1111 0011 1010 .... 10.0 .000 0000 00..", NULL }, /* nop, yield, wfe, wfi */
	{ "1111 0011 1010 .... 10.0 .000 0000 0100", NULL }, /* sev */
	{ "1111 0011 1010 .... 10.0 .000", XR_ARM_NOT_EMULATED },
	{ "1111 0011 1110 .... 10.0 rrrr", NULL }, /* mrs of cpsr */
	{ "1111 0011 1011 .... 10.0", XR_ARM_BARRIER },
	{ "1111 0011 1... .... 10.0", XR_ARM_MODE_CHANGE },
	{ "1111 0111 1... .... 10.0", XR_ARM_TRAP },
	{ "1111 0... .... .... 11.0 .... .... ...1", XR_ARM_NOT_EMULATED }, /* blx to an odd halfword */
	{ NULL, NULL },
};

/* 1111 100 */
static const struct xr_encoding single_transfers[] = {
	{ "1111 1001 ...0", XR_ARM_COPROCESSOR },

	/* A narrow load to pc is pld or pli. */
	{ "1111 100. .001 1111 1111", NULL },
	{ "1111 1000 10.1 pppp 1111", NULL },
	{ "1111 1001 1001 pppp 1111", NULL },
	{ "1111 1000 00.1 pppp 1111 1100", NULL },
	{ "1111 1001 0001 pppp 1111 1100", NULL },
	{ "1111 1000 00.1 pppp 1111 0000 00.. rrrr", NULL },
	{ "1111 1001 0001 pppp 1111 0000 00.. rrrr", NULL },

	{ "1111 100. 0... .... .... 1110", XR_ARM_UNPRIVILEGED },
	{ "1111 100. 0... .... .... 10.0", XR_ARM_NOT_EMULATED },
	{ "1111 1000 ...0 .... 1111", XR_ARM_NOT_EMULATED }, /* storing pc */

	{ "1111 1000 .101 1111", NULL }, /* words: a literal, then the three ways to index */
	{ "1111 1000 110. pppp", NULL },
	{ "1111 1000 010. pppp .... 1...", NULL },
	{ "1111 1000 010. pppp .... 0000 00.. rrrr", NULL },
	{ "1111 100. .0.1 1111 rrrr", NULL }, /* bytes and halfwords likewise */
	{ "1111 100. 10.. pppp rrrr", NULL },
	{ "1111 100. 00.. pppp rrrr 1...", NULL },
	{ "1111 100. 00.. pppp rrrr 0000 00.. rrrr", NULL },
	{ NULL, XR_ARM_NOT_EMULATED },
};

/* 1111 101 */
static const struct xr_encoding on_registers[] = {
	{ "1111 1010 0... rrrr 1111 rrrr 0000 rrrr", NULL }, /* shifts */
	{ "1111 1010 011.", XR_ARM_NOT_EMULATED },
	{ "1111 1010 0... ssss 1111 rrrr 1... rrrr", NULL }, /* extensions */
	{ "1111 1010 1... .... .... .... 0.11", XR_ARM_NOT_EMULATED },
	{ "1111 1010 1.11 .... .... .... 0...", XR_ARM_NOT_EMULATED },
	{ "1111 1010 1... rrrr 1111 rrrr 0... rrrr", NULL }, /* parallel sums */
	{ "1111 1010 1000 rrrr 1111 rrrr 10.. rrrr", NULL }, /* qadd, qsub */
	{ "1111 1010 1001 rrrr 1111 rrrr 10..", NULL },	     /* rev, rbit */
	{ "1111 1010 1010 rrrr 1111 rrrr 1000 rrrr", NULL }, /* sel */
	{ "1111 1010 1011 rrrr 1111 rrrr 1000", NULL },	     /* clz */

	{ "1111 1011 0000 .... 1111 .... 0001", XR_ARM_NOT_EMULATED },
	{ "1111 1011 0111 .... .... .... 0001", XR_ARM_NOT_EMULATED },
	{ "1111 1011 0... rrrr 1111 rrrr 000. rrrr", NULL }, /* multiplies */
	{ "1111 1011 0001 rrrr 1111 rrrr 00.. rrrr", NULL },
	{ "1111 1011 0... rrrr rrrr rrrr 00.. rrrr", NULL }, /* with a sum */
	{ "1111 1011 1..0 rrrr rrrr rrrr 0000 rrrr", NULL }, /* long multiplies */
	{ "1111 1011 1100 rrrr rrrr rrrr 10.. rrrr", NULL }, /* smlalxy */
	{ "1111 1011 110. rrrr rrrr rrrr 110. rrrr", NULL }, /* smlald, smlsld */
	{ "1111 1011 1110 rrrr rrrr rrrr 0110 rrrr", NULL }, /* umaal */
	{ "1111 1011 10.1 .... .... .... 1111", XR_ARM_DIVISION },
	{ NULL, XR_ARM_NOT_EMULATED },
};

static bool may_store_too_deep(uint32_t word)
{
	if (xr_matches(word, "1111 1000 0..0 1101 .... 110."))
		return xr_field(word, 7, 0) > XR_ARM_STACK_RESERVE;
	if (xr_matches(word, "1110 1001 01.0 1101"))
		return xr_field(word, 7, 0) * 4 > XR_ARM_STACK_RESERVE;
	return xr_matches(word, "1111 1000 0..0 1101 .... 0000 00");
}

static const char *wide_refusal(uint32_t word)
{
	if (may_store_too_deep(word))
		return XR_ARM_DEEP_STORE;
	if (xr_matches(word, "1110 100"))
		return xr_refusal_in(multiple_transfers, word);
	if (xr_matches(word, "1110 101"))
		return xr_refusal_in(on_shifted_registers, word);
	if (xr_matches(word, "1111 0"))
		return xr_refusal_in(xr_field(word, 15, 15) ? branches_and_control : on_constants, word);
	if (xr_matches(word, "1111 100"))
		return xr_refusal_in(single_transfers, word);
	if (xr_matches(word, "1111 101"))
		return xr_refusal_in(on_registers, word);
	return XR_ARM_COPROCESSOR;
}

static const struct xr_transfer_encoding transfers[] = {
	{ "0100 0111 0111 0", XR_RETURNS },    /* bx lr */
	{ "0100 0110 1111 0111", XR_RETURNS }, /* mov pc, lr */
	{ "1011 1101", XR_RETURNS },	       /* pop of pc */
	{ "1110 1000 1011 1101 1", XR_RETURNS },
	{ "1111 1000 0101 1101 1111 1011", XR_RETURNS }, /* ldr pc, [sp], #N */
	{ "0100 0111 0", XR_JUMPS_INDIRECTLY },
	{ "0100 0111 1", XR_CALLS_INDIRECTLY },
	{ "0100 01.0 1... .111", XR_JUMPS_INDIRECTLY },		      /* add or mov to pc */
	{ "1110 1000 1101 .... 1111 0000 000", XR_JUMPS_INDIRECTLY }, /* tbb, tbh */
	{ "1110 100. .0.1 .... 1", XR_JUMPS_INDIRECTLY },	      /* ldm of pc */
	{ "1111 1000 .101 .... 1111", XR_JUMPS_INDIRECTLY },	      /* ldr pc */
	{ "1101 1111", XR_CALLS_KERNEL },
	{ "1101 1110", XR_TRAPS },
	{ "1011 1110", XR_TRAPS },
	{ "1111 0111 1111 .... 1010", XR_TRAPS },
	{ NULL, XR_FALLS_THROUGH },
};

/* A blx counts from the word that holds it, which `misalignment` makes up for. */
static struct xr_instruction decode_wide(uint32_t word, int misalignment)
{
	const uint32_t nop = 0xf3af8000;
	struct xr_instruction instruction = { .length = 4,
					      .inert = word == nop,
					      .refusal = wide_refusal(word),
					      .transfer = xr_transfer_in(transfers, word) };
	uint32_t sign = xr_field(word, 26, 26), j1 = xr_field(word, 13, 13), j2 = xr_field(word, 11, 11);

	if (xr_matches(word, "1111 0... .... .... 10.1") || xr_matches(word, "1111 0... .... .... 11")) {
		uint32_t top = sign << 2 | (j1 == sign) << 1 | (j2 == sign);

		xr_set_branch(&instruction, xr_field(word, 14, 14) ? XR_CALLS : XR_JUMPS,
			      top << 21 | xr_field(word, 25, 16) << 11 | xr_field(word, 10, 0), 24, 2,
			      xr_field(word, 12, 12) ? 4 : 4 - misalignment);
	} else if (xr_matches(word, "1111 0... .... .... 10.0") && xr_field(word, 25, 23) != 7) {
		uint32_t top = sign << 2 | j2 << 1 | j1;

		xr_set_branch(&instruction, XR_JUMPS, top << 17 | xr_field(word, 21, 16) << 11 | xr_field(word, 10, 0),
			      20, 2, 4);
		instruction.is_conditional = instruction.is_predicated = true;
	}
	return instruction;
}

static void find_narrow_transfer(struct xr_instruction *instruction, uint32_t half)
{
	uint32_t word = half << 16;

	instruction->transfer = xr_transfer_in(transfers, word);
	if (xr_matches(word, "1011 .0.1")) /* cbz, cbnz */
		xr_set_branch(instruction, XR_JUMPS, xr_field(half, 9, 9) << 5 | xr_field(half, 7, 3), 7, 2, 4);
	else if (xr_matches(word, "1101") && !instruction->transfer)
		xr_set_branch(instruction, XR_JUMPS, half, 8, 2, 4);
	else if (xr_matches(word, "1110 0"))
		xr_set_branch(instruction, XR_JUMPS, half, 11, 2, 4);
	else if (xr_matches(word, "1011 1111") && xr_field(half, 3, 0)) /* it */
		instruction->predicates = (uint8_t)(4 - __builtin_ctz(half));
	instruction->is_conditional = instruction->transfer == XR_JUMPS && !xr_matches(word, "1110 0");
	instruction->is_predicated = instruction->is_conditional && xr_matches(word, "1101");
}

static struct xr_instruction decode_narrow(uint32_t half)
{
	const uint32_t nop = 0xbf00, mov_r8_r8 = 0x46c0;
	uint32_t word = half << 16;
	struct xr_instruction instruction = {
		.length = 2,
		.inert = half == nop || half == mov_r8_r8,
		.refusal = xr_refusal_in(narrow, word),
	};

	if (xr_matches(word, "1011 .10") && __builtin_popcount(xr_field(half, 8, 0)) == 1)
		instruction.harm = "the kernel turns a 16-bit push or pop of one register into an unpredictable "
				   "instruction, and may oops";
	else if (xr_matches(word, "1011 010"))
		instruction.emulator = "t16_emulate_push";
	else if (xr_matches(word, "1011 110"))
		instruction.emulator = xr_field(half, 8, 8) ? "t16_emulate_pop_pc" : "t16_emulate_pop_nopc";
	find_narrow_transfer(&instruction, half);
	return instruction;
}

/* ldrex and strex of any width, by their first halfword, which is the low half of a word in memory. */
static const struct xr_atomic_sequence exclusive = {
	.load = "................ 1110 1000 .101",
	.store = "................ 1110 1000 .100",
	.longest = 32,
	.step = 2,
};

struct xr_instruction xr_thumb_decode(const struct xr_function_code *code, size_t offset)
{
	const uint32_t first_wide = 0xe800;
	struct xr_reader reader = { .bytes = code->bytes, .position = offset };
	uint32_t first = (uint32_t)xr_read_uint(&reader, 2);
	struct xr_instruction instruction = first < first_wide
						    ? decode_narrow(first)
						    : decode_wide(first << 16 | (uint32_t)xr_read_uint(&reader, 2),
								  (int)((code->address + offset) & 2));

	if (reader.overrun)
		return (struct xr_instruction){ 0 };
	if (code->user)
		instruction.refusal = "Thumb code";
	xr_judge_atomic_sequence(&instruction, &exclusive, code, offset, false);
	return instruction;
}

/* It loads r0 to r7 without telling the compiler of r7, which may have put an operand there. */
bool xr_thumb_emulator_is_broken(struct xr_bytes code)
{
	const uint32_t blx_r7 = 0x47b8, ldm_r7 = 0xcfff, wide_ldm_r7 = 0x00ffe897;

	for (size_t at = 0; at + 2 <= code.size; at += 2) {
		uint64_t half = xr_uint_at(code, at, 2, false);

		if (half == blx_r7 || half == ldm_r7 || xr_code_word(code, at, false) == wide_ldm_r7)
			return true;
	}
	return false;
}
