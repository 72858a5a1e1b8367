/* An x86 instruction with its operands, from Zydis. */
#pragma once

#include "base/bytes.h"

#include <Zydis/Zydis.h>

struct xr_x86_instruction {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The one that `bytes` begin with. */
static inline bool xr_x86_decode_full(struct xr_bytes bytes, unsigned word_size, struct xr_x86_instruction *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, word_size == 8 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 word_size == 8 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return bytes.size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data, bytes.size, &out->instruction, out->operands));
}

/* Of the one decoded at `offset`, or 0. From the bytes, since Zydis 4.0 reads it in the host's byte order. */
static inline int64_t xr_x86_displacement(struct xr_bytes bytes, size_t offset, const struct xr_x86_instruction *full)
{
	unsigned bits = full->instruction.raw.disp.size;

	return bits ? xr_sign_extend(xr_uint_at(bytes, offset + full->instruction.raw.disp.offset, bits / 8, false),
				     bits)
		    : 0;
}
