/* RISC-V. Kprobes and uprobes refuse the same instructions. */
#include "arch/encoding.h"

enum major_opcode {
	MISC_MEM = 0x0f,
	AUIPC = 0x17,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
	SYSTEM = 0x73,
};

/* lr and sc, which the kernel takes a probe on. */
static const struct xr_atomic_sequence reserved = {
	.load = "00010.. 00000 ..... 01. ..... 0101111",
	.store = "00011.. ..... ..... 01. ..... 0101111",
	.longest = 32,
	.step = 2,
};

static const struct xr_transfer_encoding transfers[] = {
	{ "0000 0000 0000 00001 000 00000 1100111", XR_RETURNS },
	{ ".... .... .... ..... 000 00000 1100111", XR_JUMPS_INDIRECTLY },
	{ ".... .... .... ..... 000 ..... 1100111", XR_CALLS_INDIRECTLY },
	{ "0000 0000 0000 00000 000 00000 1110011", XR_CALLS_KERNEL },
	{ "0000 0000 0001 00000 000 00000 1110011", XR_TRAPS },
	{ NULL, XR_FALLS_THROUGH },
};

static const struct xr_transfer_encoding compressed_transfers[] = {
	{ "1000 00001 00000 10", XR_RETURNS },
	{ "1001 00000 00000 10", XR_TRAPS },
	{ "0000 00000 00000 00", XR_TRAPS },
	{ "1000 ..... 00000 10", XR_JUMPS_INDIRECTLY },
	{ "1001 ..... 00000 10", XR_CALLS_INDIRECTLY },
	{ NULL, XR_FALLS_THROUGH },
};

static struct xr_instruction decode_full(uint32_t word, uint32_t previous)
{
	const uint32_t nop = 0x00000013;
	uint32_t major = xr_field(word, 6, 0), sign = xr_field(word, 31, 31);
	enum xr_transfer direct = xr_field(word, 11, 7) ? XR_CALLS : XR_JUMPS;
	struct xr_instruction instruction = { .length = 4,
					      .inert = word == nop,
					      .transfer = xr_transfer_in(transfers, word),
					      .is_conditional = major == BRANCH };

	if (major == SYSTEM)
		instruction.refusal = "a system instruction or CSR access";
	else if (major == MISC_MEM)
		instruction.refusal = "a fence";
	else if (major == BRANCH)
		xr_set_branch(&instruction, XR_JUMPS,
			      sign << 11 | xr_field(word, 7, 7) << 10 | xr_field(word, 30, 25) << 4 |
				      xr_field(word, 11, 8),
			      12, 2, 0);
	else if (major == JAL)
		xr_set_branch(&instruction, direct,
			      sign << 19 | xr_field(word, 19, 12) << 11 | xr_field(word, 20, 20) << 10 |
				      xr_field(word, 30, 21),
			      20, 2, 0);
	else if (major == JALR && xr_field(previous, 11, 0) == (xr_field(word, 19, 15) << 7 | AUIPC))
		xr_set_branch(&instruction, direct, (previous & ~0xfffU) + (uint32_t)xr_sign_extend(word >> 20, 12), 32,
			      1, -4);
	return instruction;
}

/* `places` says where each bit of the number is in the instruction, from the highest. */
static uint32_t gather(uint32_t half, const uint8_t *places, size_t count)
{
	uint32_t number = 0;

	for (size_t i = 0; i < count; i++)
		number = number << 1 | (half >> places[i] & 1);
	return number;
}

static void find_compressed_transfer(struct xr_instruction *instruction, uint32_t half, bool is_call)
{
	static const uint8_t jump_bits[] = { 12, 8, 10, 9, 6, 7, 2, 11, 5, 4, 3 };
	static const uint8_t branch_bits[] = { 12, 6, 5, 2, 11, 10, 4, 3 };

	instruction->is_conditional = xr_matches(half << 16, "11.. .... .... ..01"); /* c.beqz, c.bnez */
	if (is_call || xr_matches(half << 16, "101. .... .... ..01"))		     /* c.jal, c.j */
		xr_set_branch(instruction, is_call ? XR_CALLS : XR_JUMPS, gather(half, jump_bits, sizeof(jump_bits)),
			      sizeof(jump_bits), 2, 0);
	else if (instruction->is_conditional)
		xr_set_branch(instruction, XR_JUMPS, gather(half, branch_bits, sizeof(branch_bits)),
			      sizeof(branch_bits), 2, 0);
	else
		instruction->transfer = xr_transfer_in(compressed_transfers, half << 16);
}

static struct xr_instruction decode_compressed(uint32_t half, bool is_64_bit, const struct xr_function_code *code)
{
	const uint32_t nop = 0x0001, ebreak = 0x9002;
	struct xr_instruction instruction = { .length = 2, .inert = half == nop };
	bool is_jal_or_addiw = xr_matches(half << 16, "001. .... .... ..01");
	bool is_indirect = xr_matches(half << 16, "100. .... .000 0010"); /* c.jr, c.jalr */

	find_compressed_transfer(&instruction, half, is_jal_or_addiw && !is_64_bit);
	if (half == ebreak) {
		instruction.refusal = "a breakpoint";
	} else if (is_jal_or_addiw && !is_64_bit) {
		instruction.refusal = "a compressed call";
	} else if (is_jal_or_addiw || is_indirect || instruction.transfer == XR_JUMPS) {
		if (code->user)
			instruction.caution = "kernels before 6.6 refuse this compressed instruction";
		else if (code->older & XR_REFUSES_COMPRESSED_JUMPS)
			instruction.refusal = is_jal_or_addiw ? "c.addiw, which this kernel takes for a compressed call"
							      : "a compressed jump or branch";
	}
	return instruction;
}

static struct xr_instruction decode(const struct xr_function_code *code, size_t offset, bool is_64_bit)
{
	struct xr_reader reader = { .bytes = code->bytes, .position = offset };
	uint32_t low = (uint32_t)xr_read_uint(&reader, 2);
	struct xr_instruction instruction = xr_field(low, 1, 0) == 3
						    ? decode_full((uint32_t)xr_read_uint(&reader, 2) << 16 | low,
								  xr_code_word(code->bytes, offset - 4, false))
						    : decode_compressed(low, is_64_bit, code);

	xr_judge_atomic_sequence(&instruction, &reserved, code, offset, false);
	return reader.overrun ? (struct xr_instruction){ 0 } : instruction;
}

struct xr_instruction xr_riscv32_decode(const struct xr_function_code *code, size_t offset)
{
	return decode(code, offset, false);
}

struct xr_instruction xr_riscv64_decode(const struct xr_function_code *code, size_t offset)
{
	return decode(code, offset, true);
}
