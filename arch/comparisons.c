#include "arch/comparisons.h"

#include <elf.h>

enum xr_comparison xr_comparison_of(const struct xr_abi *abi, const struct xr_function_code *code)
{
	if (abi->machine != EM_AARCH64)
		return XR_NO_COMPARISON;
	const uint64_t word = xr_uint_at(code->bytes, 0, 4, false);
	const bool adds = (word & 0x3f800000) == 0x31000000 || (word & 0x3f000000) == 0x2b000000;
	const bool masks = (word & 0x7f800000) == 0x72000000 || (word & 0x7f000000) == 0x6a000000;
	const bool compares_floats = (word & 0xff20fc07) == 0x1e202000;

	if ((word & 0x3fe00410) == 0x3a400000 || (word & 0xff200c00) == 0x1e200400)
		return XR_FURTHER_COMPARISON;
	return adds || masks || compares_floats ? XR_FIRST_COMPARISON : XR_NO_COMPARISON;
}
