/* Machine code for the tests that decode it. */
#pragma once

#include "unit.h"

#include "arch/abi.h"

#include <stdlib.h>

static inline struct xr_arch arch_named(const char *name)
{
	struct xr_arch arch;

	assert_true(xr_arch_from_name(name, (struct xr_arch_hints){ 0 }, &arch));
	return arch;
}

static inline struct xr_bytes from_hex(struct xr_arena *arena, const char *hex)
{
	size_t size = strlen(hex) / 2;
	uint8_t *data = xr_alloc(arena, size, 1);

	for (size_t i = 0; i < size; i++)
		data[i] = (uint8_t)strtoul(xr_strndup(arena, hex + 2 * i, 2), NULL, 16);
	return (struct xr_bytes){ data, size };
}
