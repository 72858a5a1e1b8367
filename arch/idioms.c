/*
 * The ABIs with a link register. A function that only saves that register on its stack and reloads it does not
 * look at it. A switch adds a distance from its table to a base, where a tail call loads a whole address.
 */
#include "arch/encoding.h"

static bool matches_any(uint32_t word, const char *const *patterns)
{
	while (*patterns && !xr_matches(word, *patterns))
		patterns++;
	return *patterns != NULL;
}

#define MATCHES_ANY(word, ...) matches_any(word, (const char *const[]){ __VA_ARGS__, NULL })

static uint32_t little_word(const struct xr_function_code *code, size_t offset)
{
	return xr_code_word(code->bytes, offset, false);
}

static uint32_t word_at(const struct xr_function_code *code, size_t offset)
{
	return xr_code_word(code->bytes, offset, code->big_endian);
}

/* The last word before the jump that names, in its lowest five bits, the register in the jump's next five. */
static uint32_t source_of_target(const struct xr_function_code *code, const struct xr_instruction_trail *jump)
{
	for (size_t i = 1; i < jump->count; i++)
		if (xr_field(little_word(code, jump->offsets[i]), 4, 0) ==
		    xr_field(little_word(code, jump->offsets[0]), 9, 5))
			return little_word(code, jump->offsets[i]);
	return 0;
}

/* ---- Arm ---- */

/* Tail calls use bx. */
static bool arm_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump, uint64_t *table)
{
	(void)table;
	return !code->thumb && MATCHES_ANY(little_word(code, jump->offsets[0]), ".... 0000 1000", ".... 0111 1001");
}

static bool arm_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	(void)frame;
	return code->thumb ||
	       MATCHES_ANY(little_word(code, offset), ".... 000. .... .... .... .... ...0 1110", /* arithmetic */
			   ".... 00.. .... 1110", ".... 010. .0.0 ssss 1110");			 /* str */
}

const struct xr_idioms xr_arm_idioms = { .is_switch = arm_is_switch, .reads_return_address = arm_reads };

static bool arm64_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			    uint64_t *table)
{
	(void)table;
	return xr_matches(source_of_target(code, jump), "1000 1011"); /* add of a register */
}

/* Compilers strip the address of its signature before they use it. */
static bool arm64_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	(void)frame;
	return MATCHES_ANY(little_word(code, offset), "1101 0101 0000 0011 0010 0000 1111 1111", /* xpaclri */
			   "1101 1010 1100 0001 0100 0011 111",					 /* xpaci */
			   "1010 1010 0001 1110 0000 0011 111");				 /* mov from x30 */
}

const struct xr_idioms xr_arm64_idioms = { arm64_is_switch, arm64_reads, .returns_as_entered = true };

/* ---- PowerPC ---- */

static bool powerpc_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			      uint64_t *table)
{
	uint32_t target = UINT32_MAX;

	(void)table;
	for (size_t i = 1; i < jump->count; i++) {
		uint32_t word = word_at(code, jump->offsets[i]), first = xr_field(word, 25, 21);

		if (target == UINT32_MAX && xr_matches(word, "011111 ..... 01001 00000 0111010011")) /* mtctr */
			target = first;
		else if (first == target || xr_field(word, 20, 16) == target)
			return first == target && xr_matches(word, "011111 ..... ..... ..... 0100001010"); /* add */
	}
	return false;
}

/* A prologue saves it through r0, in the caller's frame, to which the word at r1 leads. */
static bool powerpc_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	uint32_t word = word_at(code, offset), first = xr_field(word, 25, 21);
	bool is_wide = xr_matches(word, "111010");
	int64_t displacement = xr_sign_extend(word, 16);

	if (xr_matches(word, "011111 ..... 01000 00000 0101010011")) /* mflr */
		return first != 0;
	if (xr_matches(word, "011111 00000 ..... 00000 0110111100")) /* mr from r0 */
		return true;
	if (!MATCHES_ANY(word, "111010 ..... 00001", "100000 ..... 00001") || first <= 2)
		return false;
	return !displacement || (frame.known ? displacement - (is_wide ? 16 : 4) == frame.offset : first < 13);
}

const struct xr_idioms xr_powerpc_idioms = { powerpc_is_switch, powerpc_reads, .returns_as_entered = true };

/* ---- s390 ---- */

static bool s390_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			   uint64_t *table)
{
	uint32_t word = word_at(code, jump->offsets[0]);

	(void)table;
	if (xr_matches(word, "0100 0111")) /* b, to the sum of two registers */
		return xr_field(word, 19, 16) && xr_field(word, 15, 12);
	uint32_t before = jump->count > 1 ? word_at(code, jump->offsets[1]) : 0;

	return xr_matches(word, "0000 0111") && xr_matches(before, "1011 1001 000. 1000") && /* agr or agfr, then br */
	       xr_field(before, 7, 4) == xr_field(word, 19, 16);
}

static bool s390_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	enum {
		LG = 0x04,
		STG = 0x24,
		SLOT_BELOW_FRAME = 48
	};
	uint32_t word = word_at(code, offset), reg = xr_field(word, 23, 20), base = xr_field(word, 15, 12);
	uint64_t operation = xr_matches(word, "1110 0011") ? xr_uint_at(code->bytes, offset + 5, 1, true) : 0;

	if (operation == LG && reg != 14 && (base == 15 || base == 11))
		return !frame.known || (base == frame.reg && xr_field(word, 11, 0) + SLOT_BELOW_FRAME == frame.offset);
	if (operation == STG)
		return reg == 14 && base != 15;
	return (operation && operation != LG && reg == 14) ||
	       MATCHES_ANY(word, "1011 1001 .... .... .... .... .... 1110", "1011 1001 111. .... 1110", /* arithmetic */
			   "0100 0001 .... 1110", "0100 0001 .... .... 1110");				/* la */
}

static bool s390_only_restores(const struct xr_function_code *code, size_t offset)
{
	uint32_t word = word_at(code, offset);
	uint64_t operation = xr_uint_at(code->bytes, offset + 5, 1, true);

	if (MATCHES_ANY(word, "1110 1011", "1110 0011") && operation == 0x04) /* lmg, lg */
		return xr_field(word, 23, 20) >= 6;
	if (xr_matches(word, "1011 0011 1100 1101")) /* lgdr */
		return xr_field(word, 7, 4) >= 6;
	return xr_matches(word, "1010 0111 1111 1011") ||			    /* aghi of r15 */
	       (xr_matches(word, "1110 0011 .... 0000 1111") && operation == 0x24); /* stg on the stack */
}

/* brct, brctg, brcth, brxh, brxle, brxhg and brxlg */
static bool s390_branch_counts(const struct xr_function_code *code)
{
	const uint8_t *bytes = code->bytes.data;

	return (bytes[0] == 0xa7 && (bytes[1] & 0xe) == 6) || bytes[0] == 0xcc || (bytes[0] & 0xfe) == 0x84 ||
	       (bytes[0] == 0xec && (bytes[5] & 0xfe) == 0x44);
}

const struct xr_idioms xr_s390_idioms = { s390_is_switch,	  s390_reads,
					  s390_only_restores,	  .returns_as_entered = true,
					  .shuns_branches = true, .branch_counts = s390_branch_counts };

/* ---- MIPS ---- */

/* A callee expects its own address in t9. */
static bool mips_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			   uint64_t *table)
{
	uint32_t word = word_at(code, jump->offsets[0]);

	(void)table;
	return xr_matches(word, "000000") && !xr_matches(word, "000000 11001");
}

static bool mips_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	uint32_t word = word_at(code, offset);

	(void)frame;
	return MATCHES_ANY(word, "000000 11111", "000000 ..... 11111", "0.1... 11111") || /* arithmetic */
	       (MATCHES_ANY(word, "101011 ..... 11111", "111111 ..... 11111") &&
		!xr_matches(word, "...... 11101")); /* sw, sd */
}

static bool mips_only_restores(const struct xr_function_code *code, size_t offset)
{
	return MATCHES_ANY(word_at(code, offset), "0.1001 11101 11101", /* addiu, daddiu */
			   "000000 11101 ..... 11101 00000 10",		/* addu, daddu */
			   "100011 11101 10", "110111 11101 10");	/* lw or ld of s0 to s7 */
}

const struct xr_idioms xr_mips_idioms = { mips_is_switch, mips_reads, mips_only_restores, .returns_as_entered = true };

/* ---- RISC-V: a compressed instruction is moved to the top of the word ---- */

static uint32_t riscv_word(const struct xr_function_code *code, size_t offset, bool *is_compressed)
{
	uint32_t half = (uint32_t)xr_uint_at(code->bytes, offset, 2, false);

	*is_compressed = (half & 3) != 3;
	return *is_compressed ? half << 16 : little_word(code, offset);
}

static bool riscv_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			    uint64_t *table)
{
	bool is_compressed;
	uint32_t word = riscv_word(code, jump->offsets[0], &is_compressed);
	uint32_t target = is_compressed ? xr_field(word, 27, 23) : xr_field(word, 19, 15);

	(void)table;
	for (size_t i = 1; i < jump->count; i++) {
		word = riscv_word(code, jump->offsets[i], &is_compressed);
		if (is_compressed && xr_matches(word, "01.. .... .... ..00") && xr_field(word, 20, 18) + 8 == target)
			return !xr_field(word, 29, 29); /* a word, which is too short for an address, or a doubleword */
		if ((is_compressed ? xr_field(word, 27, 23) : xr_field(word, 11, 7)) == target)
			return xr_matches(word, is_compressed ? "1001 .... .... ..10"
							      : "0000000 ..... ..... 000 ..... 0110011");
	}
	return false;
}

static bool riscv_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	bool is_compressed;
	uint32_t word = riscv_word(code, offset, &is_compressed);

	(void)frame;
	if (is_compressed)
		return xr_matches(word, "100. ..... 00001 10"); /* mv, add */
	return MATCHES_ANY(word, ".... .... .... 00001 ... ..... 0.1.011", "....... 00001 ..... ... ..... 011.011") ||
	       (xr_matches(word, "....... 00001 ..... 01. ..... 0100011") && xr_field(word, 19, 15) != 2); /* sw, sd */
}

static bool riscv_only_restores(const struct xr_function_code *code, size_t offset)
{
	bool is_compressed;
	uint32_t word = riscv_word(code, offset, &is_compressed);

	return is_compressed ? MATCHES_ANY(word, "000. 00010 ..... 01", "011. 00010 ..... 01", "1001 00010 ..... 10")
			     : xr_matches(word, ".... .... .... 00010 000 00010 0010011");
}

const struct xr_idioms xr_riscv_idioms = { riscv_is_switch, riscv_reads, riscv_only_restores,
					   .returns_as_entered = true };

/* ---- LoongArch ---- */

static bool loongarch_is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
				uint64_t *table)
{
	(void)table;
	return xr_matches(source_of_target(code, jump), "0000 0000 0001 0000 1"); /* add.d */
}

static bool loongarch_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	uint32_t word = little_word(code, offset);

	(void)frame;
	return MATCHES_ANY(word, "0000 00.. .... .... . ..... 00001", "0000 0000 00.. .... . 00001") || /* arithmetic */
	       (MATCHES_ANY(word, "0010 1001 11", "0010 0111") && xr_field(word, 4, 0) == 1 &&
		xr_field(word, 9, 5) != 3); /* st.d, stptr.d */
}

const struct xr_idioms xr_loongarch_idioms = { loongarch_is_switch, loongarch_reads, .returns_as_entered = true };

/* ---- SPARC, whose functions mostly return from a register window that no probe can name ---- */

static bool sparc_reads(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	(void)frame;
	return xr_matches(word_at(code, offset), "10 ..... 000010 00000 0 00000000 .1111"); /* mov from %o7 or %i7 */
}

const struct xr_idioms xr_sparc_idioms = { .reads_return_address = sparc_reads };
