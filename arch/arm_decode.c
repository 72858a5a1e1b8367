/* The Arm instruction set. The kernel takes only what it can emulate, so the tables list both kinds. */
#include "arch/arm_decode.h"

static const struct xr_encoding unconditional[] = {
	{ "1111 010. ..01", NULL },			/* pld, pli */
	{ "1111 011. ..01 .... .... .... ...0", NULL }, /* the same with an index */
	{ "1111 101.", NULL },				/* blx */
	{ "1111 0101 0111", XR_ARM_BARRIER },
	{ "1111 0001 0000", XR_ARM_MODE_CHANGE },
	{ NULL, XR_ARM_NOT_EMULATED },
};

/* Bits 27 to 25 are 000. */
static const struct xr_encoding on_registers[] = {
	{ ".... 0001 0000 .... pppp .... 0000", NULL },	     /* mrs of cpsr */
	{ ".... 0001 0010 .... .... .... 0001", NULL },	     /* bx */
	{ ".... 0001 0010 .... .... .... 0011 pppp", NULL }, /* blx */
	{ ".... 0001 0110 .... pppp .... 0001 pppp", NULL }, /* clz */
	{ ".... 0001 0..0 pppp pppp .... 0101 pppp", NULL }, /* qadd, qsub */
	{ ".... 0001 0..0 .... .... .... 0000", XR_ARM_MODE_CHANGE },
	{ ".... 0001 0..0 .... .... .... 0111", XR_ARM_TRAP },
	{ ".... 0001 0..0 .... .... .... 0...", XR_ARM_NOT_EMULATED },

	{ ".... 0001 0.00 pppp pppp pppp 1..0 pppp", NULL }, /* smlaxy, smlalxy */
	{ ".... 0001 0010 pppp pppp pppp 1.00 pppp", NULL }, /* smlawy */
	{ ".... 0001 0010 pppp .... pppp 1.10 pppp", NULL }, /* smulwy */
	{ ".... 0001 0110 pppp .... pppp 1..0 pppp", NULL }, /* smulxy */
	{ ".... 0001 0..0 .... .... .... 1..0", XR_ARM_NOT_EMULATED },

	{ ".... 0000 000. pppp .... pppp 1001 pppp", NULL }, /* mul */
	{ ".... 0000 001. pppp pppp pppp 1001 pppp", NULL }, /* mla */
	{ ".... 0000 01.0 pppp pppp pppp 1001 pppp", NULL }, /* umaal, mls */
	{ ".... 0000 1... pppp pppp pppp 1001 pppp", NULL }, /* long multiplies */
	{ ".... 0000 .... .... .... .... 1001", XR_ARM_NOT_EMULATED },
	{ ".... 0001 .... .... .... .... 1001", XR_ARM_EXCLUSIVE },

	/* Halfword, signed and doubleword transfers. */
	{ ".... 0000 ..1. .... .... .... 1..1", XR_ARM_UNPRIVILEGED },
	{ ".... 000. ...0 .... 111. .... 11.1", XR_ARM_NOT_EMULATED }, /* a pair that takes in pc */
	{ ".... 0000 .... 1111 .... .... 1..1", XR_ARM_NOT_EMULATED }, /* writing back to pc */
	{ ".... 0001 ..1. 1111 .... .... 1..1", XR_ARM_NOT_EMULATED },
	{ ".... 000. .0.. .... pppp .... 1..1 pppp", NULL },
	{ ".... 000. .1.. .... pppp .... 1..1", NULL },
	{ ".... 000. .... .... .... .... 1..1", XR_ARM_NOT_EMULATED },

	/* Data processing. A shift by a register rules pc out. */
	{ ".... 000. ...1 .... 1111", XR_ARM_MODE_CHANGE },
	{ ".... 000. .... .... .... .... ...0", NULL },
	{ ".... 0001 0..1 pppp .... pppp 0..1 pppp", NULL }, /* comparisons */
	{ ".... 0001 1.1. .... pppp pppp 0..1 pppp", NULL }, /* moves */
	{ ".... 000. .... pppp pppp pppp 0..1 pppp", NULL },
	{ NULL, XR_ARM_NOT_EMULATED },
};

/* 001 */
static const struct xr_encoding on_constants[] = {
	{ ".... 0011 0.00 .... 1111", XR_ARM_NOT_EMULATED }, /* movw, movt to pc */
	{ ".... 0011 0010 0000 .... .... 0000 00..", NULL }, /* nop, yield, wfe, wfi */
	{ ".... 0011 0010 0000 .... .... 0000 0100", NULL }, /* sev */
	{ ".... 0011 0010 0000", XR_ARM_NOT_EMULATED },	     /* other hints, such as csdb */
	{ ".... 0011 0.10", XR_ARM_MODE_CHANGE },
	{ ".... 001. ...1 .... 1111", XR_ARM_MODE_CHANGE },
	{ NULL, NULL },
};

/* 011, with bit 4 set */
static const struct xr_encoding media[] = {
	{ ".... 0110 0.00", XR_ARM_NOT_EMULATED },
	{ ".... 0110 0... pppp pppp .... 0..1 pppp", NULL }, /* parallel sums */
	{ ".... 0110 0... pppp pppp .... 1001 pppp", NULL },
	{ ".... 0110 0... pppp pppp .... 1111 pppp", NULL },
	{ ".... 0110 1000 pppp pppp .... 1011 pppp", NULL }, /* sel */
	{ ".... 0110 1000 pppp pppp .... ..01 pppp", NULL }, /* pkh */
	{ ".... 0110 1.1. .... pppp .... ..01 pppp", NULL }, /* ssat, usat */
	{ ".... 0110 1.10 .... pppp .... 0011 pppp", NULL }, /* ssat16, usat16 */
	{ ".... 0110 1.11 .... pppp .... .011 pppp", NULL }, /* rev, rbit */
	{ ".... 0110 1.00 .... pppp .... 0111 pppp", NULL }, /* extensions */
	{ ".... 0110 1.1. .... pppp .... 0111 pppp", NULL },
	{ ".... 0111 0000 pppp .... pppp 0..1 pppp", NULL }, /* smlad, smlsd */
	{ ".... 0111 0100 pppp pppp pppp 0..1 pppp", NULL }, /* smlald, smlsld */
	{ ".... 0111 0101 pppp .... pppp 00.1 pppp", NULL }, /* smmla */
	{ ".... 0111 0101 pppp pppp pppp 11.1 pppp", NULL }, /* smmls */
	{ ".... 0111 1000 pppp .... pppp 0001 pppp", NULL }, /* usada8 */
	{ ".... 0111 1.1. .... pppp .... .101 pppp", NULL }, /* sbfx, ubfx */
	{ ".... 0111 110. .... pppp .... .001", NULL },	     /* bfi, bfc */
	{ ".... 0111 00.1 .... .... .... 0001", XR_ARM_DIVISION },
	{ ".... 0111 1111 .... .... .... 1111", XR_ARM_TRAP },
	{ NULL, XR_ARM_NOT_EMULATED },
};

static const struct xr_encoding transfers_and_branches[] = {
	{ ".... 01.0 ..1.", XR_ARM_UNPRIVILEGED },
	{ ".... 01.. .1.. .... 1111", XR_ARM_NOT_EMULATED }, /* a byte of pc */
	{ ".... 01.0 .... 1111", XR_ARM_NOT_EMULATED },	     /* writing back to pc */
	{ ".... 01.1 ..1. 1111", XR_ARM_NOT_EMULATED },
	{ ".... 010.", NULL },
	{ ".... 011. .... .... .... .... .... pppp", NULL },
	{ ".... 100. .0..", NULL }, /* ldm, stm */
	{ ".... 100. .1..", XR_ARM_MODE_CHANGE },
	{ ".... 101.", NULL }, /* b, bl */
	{ ".... 1111", XR_ARM_TRAP },
	{ ".... 11..", XR_ARM_COPROCESSOR },
	{ NULL, XR_ARM_NOT_EMULATED },
};

static const struct xr_encoding stores_at_unknown_depth[] = {
	{ ".... 011. ...0 1101", XR_ARM_DEEP_STORE },
	{ ".... 011. ...0 .... .... .... .... 1101", XR_ARM_DEEP_STORE },
	{ ".... 000. .0.0 1101 .... .... 1.11", XR_ARM_DEEP_STORE },
	{ ".... 000. .0.0 .... .... .... 1.11 1101", XR_ARM_DEEP_STORE },
	{ ".... 1000 00.0 1101 0000 0000 0000 0000", XR_ARM_DEEP_STORE }, /* stmda of nothing */
	{ NULL, NULL },
};

static const struct xr_atomic_sequence exclusive = {
	.load = ".... 0001 1..1 .... .... 1111 1001",
	.store = ".... 0001 1..0 .... .... 1111 1001",
	.longest = 32,
	.step = 4,
};

static bool is_media(uint32_t word)
{
	return xr_matches(word, ".... 011. .... .... .... .... ...1");
}

static const struct xr_encoding *table_for(uint32_t word)
{
	if (xr_matches(word, "1111"))
		return unconditional;
	if (xr_matches(word, ".... 000."))
		return on_registers;
	if (xr_matches(word, ".... 001."))
		return on_constants;
	return is_media(word) ? media : transfers_and_branches;
}

/* How far below sp it stores, where that is a constant. A push of every register is within the limit. */
static uint32_t store_depth(uint32_t word)
{
	if (xr_matches(word, ".... 0101 0..0 1101"))
		return xr_field(word, 11, 0);
	if (xr_matches(word, ".... 0001 01.0 1101 .... .... 1.11"))
		return xr_field(word, 11, 8) << 4 | xr_field(word, 3, 0);
	return 0;
}

static const char *kprobe_refusal(uint32_t word)
{
	if (is_media(word))
		return NULL;
	return store_depth(word) > XR_ARM_STACK_RESERVE ? XR_ARM_DEEP_STORE
							: xr_refusal_in(stores_at_unknown_depth, word);
}

/* A uprobe runs a copy of ldm or stm with lr standing in for pc. */
static const char *uprobe_refusal(uint32_t word)
{
	const uint32_t lr_and_pc = 0xc000;
	uint32_t base = xr_field(word, 19, 16), used = xr_field(word, 15, 0) | 1U << base;

	if (xr_matches(word, ".... 100.") && (base == 15 || (used & lr_and_pc) == lr_and_pc))
		return "a transfer of both lr and pc";
	return NULL;
}

static const struct xr_transfer_encoding transfers[] = {
	{ ".... 0001 0010 1111 1111 1111 0001 1110", XR_RETURNS }, /* bx lr */
	{ ".... 0001 101. 0000 1111 0000 0000 1110", XR_RETURNS }, /* mov pc, lr */
	{ ".... 0010 1000 1110 1111 0000 0000 0000", XR_RETURNS }, /* add pc, lr, #0, from Go */
	{ ".... 0100 1001 1101 1111", XR_RETURNS },		   /* ldr pc, [sp], #N */
	{ ".... 100. ...1 1101 1", XR_RETURNS },		   /* ldm of pc from sp */
	{ ".... 1001 0001 1011 1.1", XR_RETURNS },		   /* of sp and pc from an APCS frame */
	{ ".... 100. ...1 .... 1", XR_JUMPS_INDIRECTLY },
	{ ".... 0001 0010 1111 1111 1111 0001", XR_JUMPS_INDIRECTLY },
	{ ".... 0001 0010 1111 1111 1111 0011", XR_CALLS_INDIRECTLY },
	{ ".... 0001 0010 .... .... .... 0111", XR_TRAPS }, /* bkpt */
	{ ".... 0111 1111 .... .... .... 1111", XR_TRAPS }, /* udf */
	{ ".... 1111", XR_CALLS_KERNEL },
	{ ".... 00.1 0", XR_FALLS_THROUGH },			    /* comparisons, hints and status registers */
	{ ".... 000. .... .... .... .... 1..1", XR_FALLS_THROUGH }, /* multiplies and narrow transfers */
	{ ".... 011. .... .... .... .... ...1", XR_FALLS_THROUGH }, /* media */
	{ ".... 00.. .... .... 1111", XR_JUMPS_INDIRECTLY },	    /* arithmetic into pc */
	{ ".... 01.. .0.1 .... 1111", XR_JUMPS_INDIRECTLY },	    /* ldr pc */
	{ NULL, XR_FALLS_THROUGH },
};

static void find_transfer(struct xr_instruction *instruction, uint32_t word, uint32_t previous)
{
	if (xr_matches(word, "1111 101")) /* blx, to Thumb code */
		xr_set_branch(instruction, XR_CALLS, word << 1 | xr_field(word, 24, 24), 25, 2, 8);
	else if (xr_matches(word, ".... 101"))
		xr_set_branch(instruction, xr_field(word, 24, 24) ? XR_CALLS : XR_JUMPS, word, 24, 4, 8);
	else if (!xr_matches(word, "1111"))
		instruction->transfer = xr_transfer_in(transfers, word);
	/* Before blx, a call through a register began with mov lr, pc. */
	if (instruction->transfer == XR_JUMPS_INDIRECTLY &&
	    xr_matches(previous, ".... 0001 1010 0000 1110 0000 0000 1111"))
		instruction->transfer = XR_CALLS_INDIRECTLY;
	instruction->is_predicated = !xr_matches(word, "111");
	instruction->is_conditional = instruction->transfer && instruction->is_predicated;
}

struct xr_instruction xr_arm_decode(const struct xr_function_code *code, size_t offset)
{
	if (code->thumb)
		return xr_thumb_decode(code, offset);
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	const uint32_t nop = 0xe320f000, mov_r0_r0 = 0xe1a00000;
	uint32_t word = xr_code_word(code->bytes, offset, false);
	const struct xr_encoding *table = table_for(word);
	struct xr_instruction instruction = {
		.length = 4,
		.inert = word == nop || word == mov_r0_r0,
		.refusal = xr_refusal_in(table, word),
	};

	find_transfer(&instruction, word, xr_code_word(code->bytes, offset - 4, false));
	if (table == unconditional || instruction.refusal)
		return instruction;
	instruction.refusal = code->user ? uprobe_refusal(word) : kprobe_refusal(word);
	xr_judge_atomic_sequence(&instruction, &exclusive, code, offset, false);
	return instruction;
}
