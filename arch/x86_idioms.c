#include "arch/tables.h"
#include "arch/x86_full.h"

static bool writes(const struct xr_x86_instruction *decoded, ZydisRegister wanted)
{
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    ZydisRegisterGetLargestEnclosing(decoded->instruction.machine_mode, operand->reg.value) == wanted)
			return true;
	}
	return false;
}

static bool is_in_table(const struct xr_function_code *code, size_t offset, const struct xr_x86_instruction *decoded,
			const ZydisDecodedOperand *operand, uint64_t *table)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base || !operand->mem.index)
		return false;
	*table = (uint32_t)xr_x86_displacement(code->bytes, offset, decoded);
	return *table != 0;
}

/* A position-independent table holds distances, so the last thing done to the target is a sum. */
static bool is_switch(const struct xr_function_code *code, const struct xr_instruction_trail *trail, unsigned word_size,
		      uint64_t *table)
{
	struct xr_x86_instruction jump, earlier;

	if (!xr_x86_decode_full(xr_slice_from(code->bytes, trail->offsets[0]), word_size, &jump))
		return false;
	if (jump.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return is_in_table(code, trail->offsets[0], &jump, &jump.operands[0], table);
	for (size_t i = 1;
	     i < trail->count && xr_x86_decode_full(xr_slice_from(code->bytes, trail->offsets[i]), word_size, &earlier);
	     i++) {
		const ZydisDecodedOperand *source = &earlier.operands[1];

		if (!writes(&earlier, jump.operands[0].reg.value))
			continue;
		if (earlier.instruction.mnemonic == ZYDIS_MNEMONIC_MOV)
			return is_in_table(code, trail->offsets[i], &earlier, source, table);
		if (earlier.instruction.mnemonic == ZYDIS_MNEMONIC_LEA)
			return source->mem.base && source->mem.index;
		return earlier.instruction.mnemonic == ZYDIS_MNEMONIC_ADD &&
		       source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
	}
	return false;
}

static bool reads_return_address(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame,
				 unsigned word_size)
{
	bool is_wide = word_size == 8;
	ZydisRegister stack = is_wide ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_ESP;
	ZydisRegister base = is_wide ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_EBP;
	struct xr_x86_instruction decoded;

	if (!xr_x86_decode_full(xr_slice_from(code->bytes, offset), word_size, &decoded))
		return false;
	int64_t displacement = xr_x86_displacement(code->bytes, offset, &decoded);
	bool by_stack = frame.reg == (is_wide ? xr_abi_x86_64 : xr_abi_i386).stack_pointer;

	if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_POP)
		return frame.known && by_stack && frame.offset == word_size;
	for (size_t i = 0; i < decoded.instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded.operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
			continue;
		if (frame.known
			    ? operand->mem.base == (by_stack ? stack : base) && displacement + word_size == frame.offset
			    : (operand->mem.base == stack && displacement >= 0) ||
				      (operand->mem.base == base && displacement == word_size))
			return true;
	}
	return false;
}

static bool is_switch_64(const struct xr_function_code *code, const struct xr_instruction_trail *jump, uint64_t *table)
{
	return is_switch(code, jump, 8, table);
}

static bool is_switch_32(const struct xr_function_code *code, const struct xr_instruction_trail *jump, uint64_t *table)
{
	return is_switch(code, jump, 4, table);
}

static bool reads_return_address_64(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	return reads_return_address(code, offset, frame, 8);
}

static bool reads_return_address_32(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame)
{
	return reads_return_address(code, offset, frame, 4);
}

const struct xr_idioms xr_x86_64_idioms = { is_switch_64, reads_return_address_64, .returns_as_entered = true };
const struct xr_idioms xr_i386_idioms = { is_switch_32, reads_return_address_32, .returns_as_entered = true };
