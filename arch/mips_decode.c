/* MIPS. Release 6 and Octeon give some opcodes other meanings, and only the ELF header tells them apart. */
#include "arch/encoding.h"

#define COMPACT_BRANCH "a compact branch"

static const struct xr_encoding release_6[] = {
	{ "0.011. ..... 00000", NULL }, /* blez and bgtz keep their meaning with no second register */
	{ "0.011.", COMPACT_BRANCH },	{ "0.1000", COMPACT_BRANCH }, { "11..10", COMPACT_BRANCH }, { NULL, NULL },
};

/* A uprobe cannot be told from these. */
static const struct xr_encoding traps[] = {
	{ "000000 ..... ..... .......... 001101", "a breakpoint" },
	{ "000000 ..... ..... .......... 110...", "a trap" },
	{ "000001 ..... 01...", "a trap" },
	{ NULL, NULL },
};

static const struct xr_atomic_sequence linked = { .load = "110.00", .store = "111.00", .longest = 32, .step = 4 };

static bool is_release_6(uint32_t elf_flags)
{
	enum {
		MIPS32R6 = 9,
		MIPS64R6 = 10
	};
	uint32_t level = xr_field(elf_flags, 31, 28);

	return level == MIPS32R6 || level == MIPS64R6;
}

static bool is_octeon(uint32_t elf_flags)
{
	enum {
		OCTEON = 0x8b,
		OCTEON2 = 0x8d,
		OCTEON3 = 0x8e
	};
	uint32_t processor = xr_field(elf_flags, 23, 16);

	return processor == OCTEON || processor == OCTEON2 || processor == OCTEON3;
}

/* Those with a 16-bit displacement that do not link. */
static bool is_relative_branch(uint32_t word, uint32_t elf_flags)
{
	return xr_matches(word, "0.01..") ||			     /* beq, bne, blez, bgtz and their likely forms */
	       xr_matches(word, "000001 ..... 000..") ||	     /* bltz, bgez */
	       xr_matches(word, "010001 01000") ||		     /* bc1f, bc1t */
	       (is_octeon(elf_flags) && xr_matches(word, "11..10")); /* bbit0, bbit1 */
}

static bool has_delay_slot(uint32_t word, const struct xr_function_code *code)
{
	/* Kprobes take every floating-point operation for a branch. */
	if (!code->user && xr_matches(word, "010001"))
		return true;
	return is_relative_branch(word, code->elf_flags) || xr_matches(word, "00001.") || /* j, jal */
	       xr_matches(word, "000000 ..... ..... .......... 00100.") ||		  /* jr, jalr */
	       xr_matches(word, "000001 ..... 100..") ||				  /* bltzal, bgezal */
	       xr_matches(word, "000001 ..... 11100");					  /* bposge32 */
}

/* Uprobes are let onto the first two kinds, but do harm there. */
static const char *refusal_of(const struct xr_function_code *code, size_t offset, uint32_t word)
{
	if (xr_matches(word, "11..00"))
		return "a load-linked or store-conditional";
	if (offset >= 4 && has_delay_slot(xr_code_word(code->bytes, offset - 4, code->big_endian), code))
		return "one in the delay slot of a branch";
	if (is_release_6(code->elf_flags) && xr_refusal_in(release_6, word))
		return COMPACT_BRANCH;
	return code->user ? xr_refusal_in(traps, word) : NULL;
}

static bool is_likely(uint32_t word)
{
	return xr_matches(word, "0101..") || xr_matches(word, "000001 ..... .001.");
}

/* Kprobes note that there is no slot to step in a flag that only the next probed branch clears. */
static bool skips_delay_slot(const struct xr_function_code *code, size_t offset, uint32_t word)
{
	return is_likely(word) ||
	       (xr_code_has(code, offset, 8) && !xr_code_word(code->bytes, offset + 4, code->big_endian));
}

static const struct xr_transfer_encoding transfers[] = {
	{ "000000 11111 00000 00000 ..... 00100.", XR_RETURNS }, /* jr, which release 6 writes as jalr to $0 */
	{ "000000 ..... 00000 00000 ..... 00100.", XR_JUMPS_INDIRECTLY },
	{ "000000 ..... ..... ..... ..... 001001", XR_CALLS_INDIRECTLY },
	{ "000000 ..... ..... ..... ..... 001100", XR_CALLS_KERNEL },
	{ "000000 ..... ..... ..... ..... 001101", XR_TRAPS },
	{ NULL, XR_FALLS_THROUGH },
};

static const struct xr_transfer_encoding compact_transfers[] = {
	{ "110110 00000 11111", XR_RETURNS },	 /* jrc */
	{ "110110 00000", XR_JUMPS_INDIRECTLY }, /* jic */
	{ "111110 00000", XR_CALLS_INDIRECTLY }, /* jialc */
	{ NULL, XR_FALLS_THROUGH },
};

static void find_compact_transfer(struct xr_instruction *instruction, uint32_t word)
{
	uint32_t first = xr_field(word, 25, 21), second = xr_field(word, 20, 16);
	bool links = (xr_matches(word, "00011") && (!first || first == second)) ||
		     (xr_matches(word, "0.1000") && !first && second);

	instruction->transfer = xr_transfer_in(compact_transfers, word);
	if (xr_matches(word, "11.010")) { /* bc, balc */
		xr_set_branch(instruction, xr_field(word, 29, 29) ? XR_CALLS : XR_JUMPS, word, 26, 4, 4);
	} else if (!instruction->transfer) {
		xr_set_branch(instruction, links ? XR_CALLS : XR_JUMPS, word, word >> 31 ? 21 : 16, 4, 4);
		instruction->is_conditional = true;
	}
}

static void find_transfer(struct xr_instruction *instruction, uint32_t word, uint32_t elf_flags)
{
	bool links = xr_matches(word, "000001 ..... 100..");

	if (is_release_6(elf_flags) && xr_refusal_in(release_6, word)) {
		find_compact_transfer(instruction, word);
		instruction->has_delay_slot = false;
	} else if (xr_matches(word, "00001.")) { /* j, jal */
		xr_set_branch(instruction, xr_field(word, 26, 26) ? XR_CALLS : XR_JUMPS, xr_field(word, 25, 0), 27, 4,
			      0);
		instruction->region_bits = 28;
	} else if (links || is_relative_branch(word, elf_flags)) {
		xr_set_branch(instruction, links ? XR_CALLS : XR_JUMPS, word, 16, 4, 4);
		instruction->is_conditional =
			!xr_matches(word, "000100 00000 00000") && !xr_matches(word, "000001 00000 .0001");
		instruction->annuls_delay_slot = is_likely(word) || xr_matches(word, "010001 01000 ...1");
	} else {
		instruction->transfer = xr_transfer_in(transfers, word);
	}
}

struct xr_instruction xr_mips_decode(const struct xr_function_code *code, size_t offset)
{
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	uint32_t word = xr_code_word(code->bytes, offset, code->big_endian);
	struct xr_instruction instruction = { .length = 4,
					      .inert = word == 0,
					      .refusal = refusal_of(code, offset, word) };

	instruction.has_delay_slot =
		xr_matches(word, "010001") ? xr_matches(word, "010001 01000") : has_delay_slot(word, code);
	if (!code->user && instruction.has_delay_slot && skips_delay_slot(code, offset, word))
		instruction.harm = "after a probe on a branch whose delay slot is not run, the kernel skips the "
				   "next probed instruction too";
	/* The kernel moves by multiples of 64 KiB. */
	if (xr_matches(word, "00001.")) /* j, jal */
		instruction.address_bits = 0x03ffc000;
	else if (xr_matches(word, "001111")) /* lui */
		instruction.address_bits = 0x0000ffff;
	xr_judge_atomic_sequence(&instruction, &linked, code, offset, code->big_endian);
	find_transfer(&instruction, word, code->elf_flags);
	return instruction;
}
