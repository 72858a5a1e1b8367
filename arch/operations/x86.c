#include "arch/operations/writing.h"
#include "arch/x86_full.h"

struct decoded {
	struct xr_x86_instruction full;
	unsigned word_size;
	uint64_t end; /* its address */
	int64_t displacement, immediate;
};

static unsigned number_of(const struct decoded *decoded, ZydisRegister reg)
{
	/* x86-64 numbers the first eight registers in another order than it encodes them. */
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	unsigned id = (uint8_t)ZydisRegisterGetId(whole);

	if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
		return reg ? XR_UNTRACKED : XR_NO_REGISTER;
	return decoded->word_size == 8 && id < XR_COUNT(numbers) ? numbers[id] : id;
}

static struct xr_sum address_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	bool is_per_thread = operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
	struct xr_sum sum = { (uint8_t)number_of(decoded, operand->mem.base),
			      (uint8_t)number_of(decoded, operand->mem.index),
			      (int8_t)(operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0), false,
			      decoded->displacement };

	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		sum = xr_relative(decoded->end, decoded->displacement);
	if (is_per_thread && sum.index == XR_NO_REGISTER)
		sum.index = XR_UNTRACKED;
	return sum;
}

/* One in memory is loaded first. */
static struct xr_sum value_of(const struct decoded *decoded, const ZydisDecodedOperand *operand,
			      struct xr_operations *out)
{
	ZydisMnemonic mnemonic = decoded->full.instruction.mnemonic;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return xr_plus(number_of(decoded, operand->reg.value), 0);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return xr_number(decoded->immediate);
	xr_loads(out, XR_TEMPORARY, address_of(decoded, operand), operand->size / 8,
		 mnemonic == ZYDIS_MNEMONIC_MOVSXD || mnemonic == ZYDIS_MNEMONIC_MOVSX);
	return xr_plus(XR_TEMPORARY, 0);
}

static void decode_store(const struct decoded *decoded, struct xr_operations *out)
{
	const ZydisDecodedInstruction *instruction = &decoded->full.instruction;
	const ZydisDecodedOperand *target = decoded->full.operands, *source = target + 1;
	bool is_copy = instruction->mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_REGISTER;
	bool repeats = instruction->attributes & ZYDIS_ATTRIB_HAS_REP;
	struct xr_operation *store = xr_stores(out, is_copy ? number_of(decoded, source->reg.value) : XR_UNTRACKED,
					       address_of(decoded, target), repeats ? 0 : target->size / 8);

	store->is_multiple = repeats;
	store->form = (uint16_t)instruction->mnemonic;
}

static void decode_arithmetic(const struct decoded *decoded, struct xr_operations *out)
{
	const ZydisDecodedOperand *first = decoded->full.operands, *second = first + 1;
	unsigned reg = number_of(decoded, first->reg.value);
	struct xr_sum sum;

	switch (decoded->full.instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
		xr_assigns(out, reg, value_of(decoded, second, out));
		break;
	case ZYDIS_MNEMONIC_CDQE:
		xr_assigns(out, reg, xr_shifted(reg, 0))->is_signed = true;
		break;
	case ZYDIS_MNEMONIC_LEA:
		xr_assigns(out, reg, address_of(decoded, second));
		break;
	case ZYDIS_MNEMONIC_ADD:
		sum = value_of(decoded, second, out);
		sum.index = (uint8_t)reg;
		xr_assigns(out, reg, sum);
		break;
	case ZYDIS_MNEMONIC_SUB:
		if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			xr_assigns(out, reg, xr_plus(reg, -decoded->immediate));
		break;
	case ZYDIS_MNEMONIC_XOR:
		if (second->type == ZYDIS_OPERAND_TYPE_REGISTER && second->reg.value == first->reg.value &&
		    first->size >= 32)
			xr_assigns(out, reg, xr_number(0));
		break;
	case ZYDIS_MNEMONIC_SHL:
		if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			xr_assigns(out, reg, xr_shifted(reg, decoded->immediate ? decoded->immediate & 63 : 1));
		break;
	default:
		break;
	}
}

static uint8_t pushed_by(const struct decoded *decoded)
{
	const ZydisDecodedOperand *operand = decoded->full.operands;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return (uint8_t)number_of(decoded, operand->reg.value);
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? XR_TEMPORARY : XR_UNTRACKED;
}

/* Most instructions can read memory, as a part of other work. */
static void add_other_load(const struct decoded *decoded, struct xr_operations *out)
{
	const ZydisDecodedInstruction *instruction = &decoded->full.instruction;

	XR_EACH (operation, out)
		if (operation->kind == XR_LOADS)
			return;
	for (size_t i = 0; i < instruction->operand_count_visible && instruction->mnemonic != ZYDIS_MNEMONIC_NOP; i++)
		if (decoded->full.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    decoded->full.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
			value_of(decoded, &decoded->full.operands[i], out);
			return;
		}
}

static void decode(const struct xr_function_code *code, size_t offset, size_t length, unsigned word_size,
		   struct xr_operations *out)
{
	static const uint8_t call_to_next[] = { 0xe8, 0, 0, 0, 0 };
	struct decoded decoded = { .word_size = word_size, .end = code->address + offset + length };
	const ZydisDecodedInstruction *instruction = &decoded.full.instruction;
	const ZydisDecodedOperand *first = decoded.full.operands;

	if (!xr_x86_decode_full(xr_slice_from(code->bytes, offset), word_size, &decoded.full) ||
	    !instruction->operand_count)
		return;
	unsigned bits = instruction->raw.imm->size;

	decoded.displacement = xr_x86_displacement(code->bytes, offset, &decoded.full);
	if (bits)
		decoded.immediate = xr_sign_extend(
			xr_uint_at(code->bytes, offset + instruction->raw.imm->offset, bits / 8, false), bits);
	for (const ZydisDecodedOperand *operand = first; operand < first + instruction->operand_count; operand++)
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && instruction->mnemonic != ZYDIS_MNEMONIC_CALL)
			xr_spoils(out, number_of(&decoded, operand->reg.value));
	if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP ||
	    (instruction->mnemonic == ZYDIS_MNEMONIC_CALL && first->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
		xr_assigns(out, XR_JUMP_TARGET, value_of(&decoded, first, out));
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		unsigned stack = number_of(&decoded, ZYDIS_REGISTER_RSP);

		xr_assigns(out, stack, xr_plus(stack, -(int64_t)word_size));
		out->pushes = true;
		out->pushed = pushed_by(&decoded);
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_CMP) {
		if (first[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			xr_compares(out, value_of(&decoded, first, out).base, xr_number(decoded.immediate));
	} else if (first->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		if (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    (instruction->operand_count_visible || instruction->meta.category == ZYDIS_CATEGORY_STRINGOP))
			decode_store(&decoded, out);
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_POP && offset >= sizeof(call_to_next) &&
		   !memcmp(code->bytes.data + offset - sizeof(call_to_next), call_to_next, sizeof(call_to_next))) {
		xr_assigns(out, number_of(&decoded, first->reg.value), xr_relative(code->address + offset, 0));
	} else if (first->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		decode_arithmetic(&decoded, out);
	}
	add_other_load(&decoded, out);
}

void xr_x86_64_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	decode(code, offset, length, 8, out);
}

void xr_i386_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	decode(code, offset, length, 4, out);
}
