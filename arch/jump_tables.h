/* Where a `switch` keeps its cases, on x86-64 and arm64. */
#pragma once

#include "arch/abi.h"

/* A case lies at `origin`, plus its entry shifted left. */
struct xr_jump_table {
	uint64_t address, origin;
	uint8_t entry_size, shift;
	bool is_signed;
	size_t count; /* 0 if the code does not say */
};

/* `offsets` are those of an indirect jump in `code`, and then of the instructions above it, going up. */
bool xr_decode_jump_table(const struct xr_abi *abi, const struct xr_function_code *code, const size_t *offsets,
			  size_t count, struct xr_jump_table *out);
