#include "arch/jump_tables.h"

#include "arch/x86_full.h"

#include <elf.h>

enum {
	NEAR = 12 /* instructions above the jump, within which it reads the table and checks the bound */
};

/* `jmp *TABLE(,INDEX,8)`, or `lea TABLE(%rip),BASE` and later `movslq (BASE,INDEX,4)`. */
static bool decode_x86_64(const struct xr_function_code *code, const size_t *offsets, size_t count,
			  struct xr_jump_table *out)
{
	ZydisRegister base = ZYDIS_REGISTER_NONE;
	struct xr_x86_instruction full;

	for (size_t i = 0;
	     i < count && (base || i < NEAR) && xr_x86_decode_full(xr_slice_from(code->bytes, offsets[i]), 8, &full);
	     i++) {
		const ZydisDecodedOperand *memory = &full.operands[i > 0];
		ZydisMnemonic mnemonic = full.instruction.mnemonic;

		if (full.instruction.operand_count_visible <= (i > 0) || memory->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (!i) {
			*out = (struct xr_jump_table){ (uint64_t)xr_x86_displacement(code->bytes, *offsets, &full),
						       .entry_size = 8 };
			return !memory->mem.base && memory->mem.scale == 8;
		}
		if (!base && mnemonic == ZYDIS_MNEMONIC_MOVSXD && memory->mem.scale == 4)
			base = memory->mem.base;
		else if (base && mnemonic == ZYDIS_MNEMONIC_LEA && memory->mem.base == ZYDIS_REGISTER_RIP &&
			 full.operands->reg.value == base) {
			uint64_t table = code->address + offsets[i] + full.instruction.length +
					 (uint64_t)xr_x86_displacement(code->bytes, offsets[i], &full);

			*out = (struct xr_jump_table){ table, table, .entry_size = 4, .is_signed = true };
			return true;
		}
	}
	return false;
}

static uint64_t arm64_distance(uint32_t word)
{
	return (uint64_t)xr_sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
}

/* Of `adrp` and `add`, or of `adr`, which the linker may leave in their place. */
static bool find_arm64_address(const struct xr_function_code *code, const size_t *offsets, size_t count, uint32_t reg,
			       uint64_t *out)
{
	bool has_low_bits = false;

	*out = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t word = (uint32_t)xr_uint_at(code->bytes, offsets[i], 4, false);
		uint64_t address = code->address + offsets[i];

		if ((word & 0x1f) != reg)
			continue;
		if ((word & 0x1f000000) == 0x10000000) {
			*out += word >> 31 ? (address & ~UINT64_C(0xfff)) + (arm64_distance(word) << 12)
					   : address + arm64_distance(word);
			return has_low_bits == word >> 31;
		}
		if (!has_low_bits && (word & 0xffc00000) == 0x91000000) {
			*out = word >> 10 & 0xfff;
			reg = word >> 5 & 0x1f;
			has_low_bits = true;
		}
	}
	return false;
}

/* `cmp INDEX,#LAST`, `ldrb` or `ldrh` of an entry, and `add TARGET,ORIGIN,ENTRY,lsl #2`, in which gcc extends a sign.
 */
static bool decode_arm64(const struct xr_function_code *code, const size_t *offsets, size_t count,
			 struct xr_jump_table *out)
{
	uint32_t target = (uint32_t)xr_uint_at(code->bytes, *offsets, 4, false) >> 5 & 0x1f;

	*out = (struct xr_jump_table){ 0 };
	for (size_t i = 1; i < XR_MIN(count, (size_t)2 * NEAR); i++) {
		uint32_t word = (uint32_t)xr_uint_at(code->bytes, offsets[i], 4, false), first = word >> 5 & 0x1f;
		bool is_shifted = (word & 0xffe0fc00) == 0x8b000800, is_extended = (word & 0xffe09c00) == 0x8b208800;

		if (!out->shift && (word & 0x1f) == target && (is_shifted || is_extended)) {
			out->shift = 2;
			out->is_signed = is_extended;
			if (!find_arm64_address(code, offsets + i + 1, count - i - 1, first, &out->origin))
				return false;
		} else if (out->shift && !out->entry_size && (word & 0xbfe00c00) == 0x38600800) {
			out->entry_size = 1 + (word >> 30);
			if (!find_arm64_address(code, offsets + i + 1, count - i - 1, first, &out->address))
				return false;
		} else if (out->entry_size && (word & 0x7fc0001f) == 0x7100001f) {
			out->count = (word >> 10 & 0xfff) + 1;
			return true;
		}
	}
	return false;
}

bool xr_decode_jump_table(const struct xr_abi *abi, const struct xr_function_code *code, const size_t *offsets,
			  size_t count, struct xr_jump_table *out)
{
	if (abi->machine == EM_X86_64)
		return decode_x86_64(code, offsets, count, out);
	return abi->machine == EM_AARCH64 && decode_arm64(code, offsets, count, out);
}
