#include "arch/operations/writing.h"

static void decode_arithmetic(uint32_t word, struct xr_sum sum, uint64_t address, struct xr_operations *out)
{
	unsigned target = xr_unless_zero(xr_field(word, 29, 25));
	bool has_constant = sum.index == XR_NO_REGISTER;

	switch (xr_field(word, 24, 19)) {
	case 0x00: /* add */
		xr_assigns(out, target, sum);
		break;
	case 0x02: /* or, as a move, or to fill the bits that sethi left clear */
		xr_assigns(out, target, has_constant || sum.base == XR_NO_REGISTER ? sum : xr_plus(XR_UNTRACKED, 0));
		break;
	case 0x14: /* subcc */
		if (has_constant)
			xr_compares(out, sum.base, xr_number(sum.offset));
		xr_assigns(out, target, xr_plus(XR_UNTRACKED, 0));
		break;
	case 0x25: /* sll */
		xr_assigns(out, target, xr_shifted(has_constant ? sum.base : XR_UNTRACKED, sum.offset & 63));
		break;
	case 0x26: /* srl and sra, which by 0 only extend */
	case 0x27:
		xr_assigns(out, target, xr_shifted(has_constant && !sum.offset ? sum.base : XR_UNTRACKED, 0))
			->is_signed = xr_field(word, 19, 19);
		break;
	case 0x28: /* rd */
		xr_assigns(out, target, sum.base == 5 ? xr_relative(address, 0) : xr_plus(XR_UNTRACKED, 0));
		break;
	case 0x38: /* jmpl */
		xr_assigns(out, XR_JUMP_TARGET, sum);
		break;
	case 0x3c: /* save and restore, which turn the window */
	case 0x3d:
		out->spoiled = 0xffffff00;
		break;
	default:
		if (!xr_field(word, 24, 24) || !xr_field(word, 23, 23))
			xr_spoils(out, target);
	}
}

void xr_sparc_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	static const uint8_t sizes[16] = { 4, 1, 2, 8, 4, 1, 2, 8, 4, 1, 2, 8, 0, 1, 8, 4 };
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, length, true), access = xr_field(word, 22, 19);
	unsigned reg = xr_unless_zero(xr_field(word, 29, 25)), base = xr_unless_zero(xr_field(word, 18, 14));
	struct xr_sum sum = xr_field(word, 13, 13) ? xr_plus(base, xr_signed_field(word, 12, 0))
						   : xr_indexed(base, xr_unless_zero(xr_field(word, 4, 0)), 0);

	if (xr_matches(word, "00 ..... 100")) /* sethi */
		xr_assigns(out, reg, xr_number((int64_t)xr_field(word, 21, 0) << 10));
	else if (xr_matches(word, "10"))
		decode_arithmetic(word, sum, code->address + offset, out);
	else if (xr_matches(word, "11 ..... 0. .1"))
		xr_stores(out, reg, sum, sizes[access]);
	else if (xr_matches(word, "11 ..... 100100") || xr_matches(word, "11 ..... 100111")) /* stf, stdf */
		xr_stores(out, XR_UNTRACKED, sum, sizes[access]);
	else if (xr_matches(word, "11 ..... 0"))
		xr_loads(out, reg, sum, sizes[access], access & 8);
}
