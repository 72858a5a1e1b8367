#include "arch/vectors.h"

#include "arch/x86_full.h"

#include <elf.h>

static bool is_x86_vector(unsigned word_size, const struct xr_function_code *code)
{
	struct xr_x86_instruction decoded;
	const ZydisDecodedOperand *operands = decoded.operands;

	if (!xr_x86_decode_full(code->bytes, word_size, &decoded) || decoded.instruction.operand_count_visible < 2 ||
	    operands->size < 128)
		return false;
	if (operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return true;
	const ZydisDecodedOperand *last = &operands[decoded.instruction.operand_count_visible - 1];
	bool is_scalar = last->size < 128;
	bool clears = last->type == ZYDIS_OPERAND_TYPE_REGISTER && last->reg.value == last[-1].reg.value;

	return !is_scalar && !clears && decoded.instruction.meta.category != ZYDIS_CATEGORY_DATAXFER &&
	       decoded.instruction.meta.category != ZYDIS_CATEGORY_LOGICAL_FP;
}

static bool is_arm64_vector(uint64_t word)
{
	bool computes = (word & 0x9f000000) == 0x0e000000, is_sve = (word & 0x1e000000) == 0x04000000;
	bool moves = (word & 0xbfe0fc00) == 0x0ea01c00 && (word >> 5 & 31) == (word >> 16 & 31);
	bool stores = (word & 0xfec00000) == 0x3c800000 || (word & 0xfe400000) == 0xac000000 ||
		      (word & 0xbf400000) == 0x0c000000;

	return (computes && !moves) || is_sve || stores;
}

/* AltiVec's arithmetic, and the stores stvx, stxvx, stxvw4x, stxvd2x and stxv. */
static bool is_powerpc_vector(uint64_t word)
{
	const uint64_t opcode = word >> 26, form = word >> 1 & 0x3ff;

	return opcode == 4 || (opcode == 31 && (form == 231 || form == 396 || form == 908 || form == 972)) ||
	       (opcode == 61 && (word & 7) == 5);
}

/* NEON's arithmetic and stores, outside Thumb. */
static bool is_arm_vector(uint64_t word)
{
	return word >> 25 == 0x79 || (word & 0xff300000) == 0xf4000000;
}

bool xr_is_vector_instruction(const struct xr_abi *abi, const struct xr_function_code *code, size_t length)
{
	switch (abi->machine) {
	case EM_X86_64:
	case EM_386:
		return is_x86_vector(abi->word_size, code);
	case EM_AARCH64:
		return is_arm64_vector(xr_uint_at(code->bytes, 0, length, false));
	case EM_S390:
		return xr_uint_at(code->bytes, 0, 1, true) == 0xe7;
	case EM_PPC:
	case EM_PPC64:
		return is_powerpc_vector(xr_uint_at(code->bytes, 0, 4, code->big_endian));
	case EM_ARM:
		return !code->thumb && is_arm_vector(xr_uint_at(code->bytes, 0, 4, false));
	case EM_RISCV:
		return (xr_uint_at(code->bytes, 0, 1, false) & 0x7f) == 0x57;
	default:
		return false;
	}
}
