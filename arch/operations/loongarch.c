#include "arch/operations/writing.h"

/* The two bits of `kind` say whether it loads a signed number, stores, loads an unsigned one, or is another matter. */
static void access(struct xr_operations *out, uint32_t word, unsigned kind, struct xr_sum address, unsigned size)
{
	unsigned reg = xr_unless_zero(xr_field(word, 4, 0));

	if (kind == 1)
		xr_stores(out, reg, address, size);
	else if (kind != 3)
		xr_loads(out, reg, address, size, !kind);
}

static void decode_arithmetic(uint32_t word, uint64_t address, struct xr_operations *out)
{
	unsigned target = xr_unless_zero(xr_field(word, 4, 0)), first = xr_unless_zero(xr_field(word, 9, 5));
	unsigned second = xr_unless_zero(xr_field(word, 14, 10));
	int64_t upper = xr_signed_field(word, 24, 5);

	if (xr_matches(word, "0000 0000 0001 0000") || /* add, and or with zero */
	    xr_matches(word, "0000 0000 0001 0101 000000"))
		xr_assigns(out, target, xr_indexed(first, second, 0));
	else if (xr_matches(word, "0000 0000 0010 110") || xr_matches(word, "0000 0000 0000 01")) /* alsl */
		xr_assigns(out, target, xr_indexed(second, first, xr_field(word, 16, 15) + 1));
	else if (xr_matches(word, "0000 0000 0100 0001") || xr_matches(word, "0000 0000 0100 0000 1")) /* slli */
		xr_assigns(out, target, xr_shifted(first, xr_field(word, 14 + xr_field(word, 16, 16), 10)));
	else if (xr_matches(word, "0000 0000 11.. .111 000000") || /* bstrpick and andi, which only cut */
		 xr_matches(word, "0000 0011 01 0000 1111 1111"))
		xr_assigns(out, target, xr_plus(first, 0));
	else if (xr_matches(word, "0000 0010 1") ||
		 xr_matches(word, "0000 0011 10 .... .... .... 00000")) /* addi, li */
		xr_assigns(out, target,
			   xr_plus(first,
				   xr_field(word, 24, 24) ? xr_field(word, 21, 10) : xr_signed_field(word, 21, 10)));
	else if (xr_matches(word, "0001 010")) /* lu12i.w */
		xr_assigns(out, target, xr_number(upper * 4096));
	else if (xr_matches(word, "0001 101")) /* pcalau12i */
		xr_assigns(out, target, xr_relative(address & ~UINT64_C(0xfff), upper * 4096));
	else if (xr_matches(word, "0001 1.0")) /* pcaddi, pcaddu12i */
		xr_assigns(out, target, xr_relative(address, upper * (xr_field(word, 26, 26) ? 4096 : 4)));
	else
		xr_spoils(out, target);
}

void xr_loongarch_operations(const struct xr_function_code *code, size_t offset, size_t length,
			     struct xr_operations *out)
{
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, length, false);
	unsigned first = xr_unless_zero(xr_field(word, 4, 0)), base = xr_unless_zero(xr_field(word, 9, 5));

	if (xr_matches(word, "0010 1011 .1") || xr_matches(word, "0010 1100 .1")) { /* fst, vst, xvst */
		xr_stores(out, XR_UNTRACKED, xr_plus(base, xr_signed_field(word, 21, 10)),
			  (xr_field(word, 26, 26) ? 16U : 4U) << xr_field(word, 23, 23));
	} else if (xr_matches(word, "0010 10")) {
		access(out, word, xr_field(word, 25, 24), xr_plus(base, xr_signed_field(word, 21, 10)),
		       1U << xr_field(word, 23, 22));
	} else if (xr_matches(word, "0010 0")) { /* ll, sc, ldptr, stptr */
		access(out, word, xr_field(word, 24, 24), xr_plus(base, xr_signed_field(word, 23, 10) * 4),
		       4U << xr_field(word, 25, 25));
	} else if (xr_matches(word, "0011 1000 00.. ..00 0")) {
		access(out, word, xr_field(word, 21, 20), xr_indexed(base, xr_unless_zero(xr_field(word, 14, 10)), 0),
		       1U << xr_field(word, 19, 18));
	} else if (xr_matches(word, "0100 11")) { /* jirl */
		xr_assigns(out, XR_JUMP_TARGET, xr_plus(base, xr_signed_field(word, 25, 10) * 4));
	} else if (xr_matches(word, "0110")) { /* branches on order */
		xr_compares(out, first, xr_plus(base, 0));
		xr_compares(out, base, xr_plus(first, 0));
	} else if ((xr_matches(word, "000") && !xr_matches(word, "0000 0001") &&
		    !xr_matches(word, "0000 1")) || /* not on floats */
		   xr_matches(word, "0011 1000 0110")) {
		decode_arithmetic(word, code->address + offset, out);
	}
}
