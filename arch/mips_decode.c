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

static const struct xr_atomic_sequence linked = { .load = "110.00", .store = "111.00", .longest = 8 };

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

/* Kprobes note that there is no slot to step in a flag that only the next probed branch clears. */
static bool skips_delay_slot(const struct xr_function_code *code, size_t offset, uint32_t word)
{
	bool is_likely = xr_matches(word, "0101..") || xr_matches(word, "000001 ..... .001.");

	return is_likely || (xr_code_has(code, offset, 8) && !xr_code_word(code->bytes, offset + 4, code->big_endian));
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
	instruction.is_fatal = !code->user && instruction.has_delay_slot && skips_delay_slot(code, offset, word);
	if (instruction.is_fatal)
		instruction.caution = "after a probe on a branch whose delay slot is not run, the kernel skips the "
				      "next probed instruction too";
	/* The kernel moves by multiples of 64 KiB. */
	if (xr_matches(word, "00001.")) /* j, jal */
		instruction.address_bits = 0x03ffc000;
	else if (xr_matches(word, "001111")) /* lui */
		instruction.address_bits = 0x0000ffff;
	if (!instruction.is_fatal && xr_inside_atomic_sequence(&linked, code->bytes, offset, code->big_endian))
		instruction.caution = XR_ATOMIC_CAUTION;
	/* j is left out: its target depends on its own address. */
	if (is_relative_branch(word, code->elf_flags))
		xr_set_branch(&instruction, word, 16, 4, 4);
	return instruction;
}
