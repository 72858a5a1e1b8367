/* Instructions that write memory. An optimiser moves them least, so they show where a statement really runs. */
#pragma once

#include "arch/abi.h"

struct xr_store {
	uint32_t operation;   /* equal for instructions that differ only in their operands */
	uint64_t destination; /* equal for those that spell their address alike */
	bool is_multiple;     /* it stores a pair of registers, or a block */
};

/* For the instruction of `length` bytes that `code` begins with. A write to the stack frame does not count. */
bool xr_decode_store(const struct xr_abi *abi, const struct xr_function_code *code, size_t length,
		     struct xr_store *out);
