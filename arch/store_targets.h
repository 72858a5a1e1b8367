/* Which bytes a store writes, where its operands alone say so. */
#pragma once

#include "arch/abi.h"

struct xr_store_target {
	bool is_absolute; /* `offset` is an address */
	unsigned base;	  /* or else it counts from this register, by its DWARF number */
	int64_t offset;
	unsigned size;
};

/* For the instruction of `length` bytes that `code` begins with. False for the rarer forms too. */
bool xr_decode_store_target(const struct xr_abi *abi, const struct xr_function_code *code, size_t length,
			    struct xr_store_target *out);
