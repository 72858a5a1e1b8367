#include "arch/comparisons.h"

#include <elf.h>

/* cmp, cmn, tst and teq. */
static bool compares_in_thumb(uint32_t first, uint32_t second)
{
	const bool is_wide = (first & 0xfa00) == 0xf000 ? !(second & 0x8000) : (first & 0xfe00) == 0xea00;

	return (first & 0xf800) == 0x2800 || (first & 0xff00) == 0x4500 ||
	       ((first & 0xff00) == 0x4200 && (first & 0xc0) != 0x40) ||
	       (is_wide && first & 0x10 && (second & 0x0f00) == 0x0f00);
}

enum xr_comparison xr_comparison_of(const struct xr_abi *abi, const struct xr_function_code *code)
{
	if (abi->machine == EM_ARM) {
		const uint32_t both = (uint32_t)xr_uint_at(code->bytes, 0, 4, false);
		const bool compares = code->thumb ? compares_in_thumb(both & 0xffff, both >> 16)
						  : (both & 0x0d90f000) == 0x01100000 && (both & 0x02000090) != 0x90;

		return compares ? XR_FIRST_COMPARISON : XR_NO_COMPARISON;
	}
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
