#include "arch/store_targets.h"

#include "arch/x86_full.h"

#include <elf.h>

static unsigned field(uint64_t word, unsigned low, unsigned bits)
{
	return (unsigned)(word >> low) & ((1U << bits) - 1);
}

static int64_t signed_field(uint64_t word, unsigned low, unsigned bits)
{
	return xr_sign_extend(field(word, low, bits), bits);
}

/* A size of 0 stands for no store. */
static struct xr_store_target at(unsigned base, int64_t offset, unsigned size)
{
	return (struct xr_store_target){ .base = base, .offset = offset, .size = size };
}

static const struct xr_store_target NO_STORE;

static struct xr_store_target decode_arm64(uint64_t word)
{
	unsigned base = field(word, 5, 5), top = field(word, 30, 2), is_vector = field(word, 26, 1);

	if ((word & 0x3bc00000) == 0x29000000) { /* stp */
		unsigned size = 4U << (is_vector ? top : top / 2);

		return at(base, signed_field(word, 15, 7) * size, 2 * size);
	}
	if (word & 0x400000 || (word & 0x800000 && !is_vector))
		return NO_STORE;
	unsigned size = word & 0x800000 ? 16 : 1U << top;

	if ((word & 0x3b000000) == 0x39000000)
		return at(base, (int64_t)field(word, 10, 12) * size, size);
	return (word & 0x3b200c00) == 0x38000000 ? at(base, signed_field(word, 12, 9), size) : NO_STORE;
}

static struct xr_store_target decode_arm(uint64_t word)
{
	int64_t sign = word & 0x800000 ? 1 : -1;

	if ((word & 0xff300000) == 0xe5000000) /* str, strb */
		return at(field(word, 16, 4), sign * field(word, 0, 12), word & 0x400000 ? 1 : 4);
	if ((word & 0xff7000b0) == 0xe14000b0) /* strh, strd */
		return at(field(word, 16, 4), sign * (field(word, 8, 4) << 4 | field(word, 0, 4)), word & 0x40 ? 8 : 2);
	return NO_STORE;
}

static struct xr_store_target decode_powerpc(uint64_t word)
{
	static const uint8_t sizes[64] = { [36] = 4, [38] = 1, [44] = 2, [62] = 8 };
	unsigned size = sizes[field(word, 26, 6)];

	return size == 8 && field(word, 0, 2) ? NO_STORE : at(field(word, 16, 5), signed_field(word, 0, 16), size);
}

static struct xr_store_target decode_s390(uint64_t word, size_t length)
{
	static const uint8_t indexed[256] = { [0x40] = 2, [0x42] = 1, [0x50] = 4 };
	static const uint8_t long_indexed[256] = { [0x24] = 8, [0x50] = 4, [0x70] = 2, [0x72] = 1 };
	static const uint8_t long_immediate[256] = { [0x52] = 1, [0x54] = 1, [0x56] = 1, [0x6a] = 4, [0x7a] = 8 };
	static const uint8_t halfword_immediate[256] = { [0x44] = 2, [0x48] = 8, [0x4c] = 4 };

	word <<= 8 * (6 - length);
	unsigned operation = field(word, 40, 8), base = field(word, 28, 4), offset = field(word, 16, 12);
	int64_t long_offset = signed_field(word, 8, 8) * 4096 + offset;
	bool has_index = field(word, 32, 4);

	switch (operation) {
	case 0x92: /* mvi, ni, oi */
	case 0x94:
	case 0x96:
		return at(base, offset, 1);
	case 0xd2: /* mvc, xc */
	case 0xd7:
		return at(base, offset, field(word, 32, 8) + 1);
	case 0xe3:
		return has_index ? NO_STORE : at(base, long_offset, long_indexed[field(word, 0, 8)]);
	case 0xe5:
		return at(base, offset, halfword_immediate[field(word, 32, 8)]);
	case 0xeb:
		return at(base, long_offset, long_immediate[field(word, 0, 8)]);
	default:
		return has_index ? NO_STORE : at(base, offset, indexed[operation]);
	}
}

static struct xr_store_target decode_mips(uint64_t word)
{
	static const uint8_t sizes[64] = { [0x28] = 1, [0x29] = 2, [0x2b] = 4, [0x3f] = 8 };

	return at(field(word, 21, 5), signed_field(word, 0, 16), sizes[field(word, 26, 6)]);
}

static struct xr_store_target decode_riscv(uint64_t word, size_t length)
{
	enum {
		STACK_POINTER = 2,
		FIRST_SHORT_REGISTER = 8
	};
	unsigned base = FIRST_SHORT_REGISTER + field(word, 7, 3), middle = field(word, 10, 3) << 3;

	if (length == 4)
		return (word & 0x407f) == 0x23
			       ? at(field(word, 15, 5), signed_field(word, 25, 7) * 32 + field(word, 7, 5),
				    1U << field(word, 12, 2))
			       : NO_STORE;
	switch (word & 0xe003) {
	case 0xc000: /* c.sw */
		return at(base, middle | field(word, 6, 1) << 2 | field(word, 5, 1) << 6, 4);
	case 0xe000: /* c.sd */
		return at(base, middle | field(word, 5, 2) << 6, 8);
	case 0xc002: /* c.swsp */
		return at(STACK_POINTER, field(word, 9, 4) << 2 | field(word, 7, 2) << 6, 4);
	case 0xe002: /* c.sdsp */
		return at(STACK_POINTER, middle | field(word, 7, 3) << 6, 8);
	default:
		return NO_STORE;
	}
}

static struct xr_store_target decode_loongarch(uint64_t word)
{
	if ((word & 0xfd000000) == 0x25000000) /* stptr */
		return at(field(word, 5, 5), signed_field(word, 10, 14) * 4, word & 0x2000000 ? 8 : 4);
	return word >> 24 == 0x29 ? at(field(word, 5, 5), signed_field(word, 10, 12), 1U << field(word, 22, 2))
				  : NO_STORE;
}

static struct xr_store_target decode_x86(unsigned word_size, const struct xr_function_code *code)
{
	/* x86-64 numbers the first eight registers in another order than it encodes them. */
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	struct xr_x86_instruction full;
	const ZydisDecodedInstruction *decoded = &full.instruction;
	const ZydisDecodedOperand *target = full.operands;

	if (!xr_x86_decode_full(code->bytes, word_size, &full) || !decoded->operand_count_visible ||
	    target->type != ZYDIS_OPERAND_TYPE_MEMORY || !(target->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
	    target->mem.index || target->mem.segment == ZYDIS_REGISTER_FS || target->mem.segment == ZYDIS_REGISTER_GS)
		return NO_STORE;
	unsigned size = target->size / 8;
	int64_t offset = xr_x86_displacement(code->bytes, 0, &full);

	if (target->mem.base == ZYDIS_REGISTER_RIP)
		return (struct xr_store_target){ true, 0, (int64_t)(code->address + decoded->length + (uint64_t)offset),
						 size };
	if (!target->mem.base)
		return (struct xr_store_target){ true, 0, word_size == 4 ? (uint32_t)offset : offset, size };
	unsigned id = (uint8_t)ZydisRegisterGetId(target->mem.base);

	return at(word_size == 8 && id < XR_COUNT(numbers) ? numbers[id] : id, offset, size);
}

static struct xr_store_target decode(const struct xr_abi *abi, const struct xr_function_code *code, size_t length)
{
	if (abi->machine == EM_X86_64 || abi->machine == EM_386)
		return decode_x86(abi->word_size, code);
	uint64_t little = xr_uint_at(code->bytes, 0, length, false);
	uint64_t word = xr_uint_at(code->bytes, 0, length, code->big_endian);

	switch (abi->machine) {
	case EM_AARCH64:
		return decode_arm64(little);
	case EM_ARM:
		return code->thumb ? NO_STORE : decode_arm(word);
	case EM_PPC:
	case EM_PPC64:
		return length == 4 ? decode_powerpc(word) : NO_STORE;
	case EM_S390:
		return decode_s390(word, length);
	case EM_MIPS:
		return decode_mips(word);
	case EM_RISCV:
		return decode_riscv(little, length);
	case EM_LOONGARCH:
		return decode_loongarch(little);
	default:
		return NO_STORE;
	}
}

bool xr_decode_store_target(const struct xr_abi *abi, const struct xr_function_code *code, size_t length,
			    struct xr_store_target *out)
{
	*out = decode(abi, code, length);
	return out->size != 0;
}
