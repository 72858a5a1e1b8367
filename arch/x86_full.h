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
