#include "arch/operations/writing.h"

/* As an operand, 31 is the stack pointer only for addresses and sums with a constant. */
static unsigned operand(uint32_t word, unsigned low)
{
	return xr_field(word, low + 4, low) == 31 ? XR_NO_REGISTER : xr_field(word, low + 4, low);
}

static void decode_pair(uint32_t word, struct xr_operations *out)
{
	bool is_vector = xr_field(word, 26, 26);
	unsigned base = xr_field(word, 9, 5), top = xr_field(word, 31, 30), size = 4U << (is_vector ? top : top / 2);
	unsigned first = is_vector ? XR_UNTRACKED : operand(word, 0), mode = xr_field(word, 24, 23);
	int64_t step = xr_signed_field(word, 21, 15) * size, offset = mode == 1 ? 0 : step;

	if (!xr_field(word, 22, 22)) {
		xr_stores(out, first, xr_plus(base, offset), 2 * size)->is_multiple = true;
	} else if (!is_vector) {
		xr_spoils(out, operand(word, 10));
		xr_loads(out, first, xr_plus(base, offset), size, top == 1);
	}
	if (mode & 1)
		xr_assigns(out, base, xr_plus(base, step));
}

static void decode_single(uint32_t word, struct xr_operations *out)
{
	bool is_vector = xr_field(word, 26, 26), is_scaled = xr_field(word, 24, 24);
	unsigned base = xr_field(word, 9, 5), operation = xr_field(word, 23, 22), mode = xr_field(word, 11, 10);
	unsigned scale = is_vector && operation & 2 ? 4 : xr_field(word, 31, 30);
	unsigned reg = is_vector ? XR_UNTRACKED : operand(word, 0);
	int64_t step = xr_signed_field(word, 20, 12);
	struct xr_sum address = xr_plus(base, is_scaled ? xr_field(word, 21, 10) << scale : mode == 1 ? 0 : step);

	if (!is_scaled && xr_field(word, 21, 21)) {
		if (mode != 2) { /* atomics */
			xr_spoils(out, reg);
			xr_stores(out, XR_UNTRACKED, xr_plus(base, 0), 1U << scale);
			return;
		}
		address = xr_indexed(base, operand(word, 16), xr_field(word, 12, 12) * scale);
	}
	if (!operation || (is_vector && operation == 2))
		xr_stores(out, reg, address, 1U << scale);
	else if (!is_vector && (scale != 3 || operation == 1)) /* not prfm */
		xr_loads(out, reg, address, 1U << scale, operation > 1);
	if (!is_scaled && mode & 1)
		xr_assigns(out, base, xr_plus(base, step));
}

static void decode_with_constant(uint32_t word, uint64_t address, struct xr_operations *out)
{
	unsigned target = operand(word, 0), source = operand(word, 5);
	unsigned rotation = xr_field(word, 21, 16), top = xr_field(word, 15, 10);
	int64_t distance = xr_signed_field(word, 23, 5) * 4 + xr_field(word, 30, 29);
	int64_t number = (int64_t)xr_field(word, 21, 10) << 12 * xr_field(word, 22, 22);

	xr_spoils(out, target);
	if (xr_matches(word, "0..1 0000")) /* adr */
		xr_assigns(out, target, xr_relative(address, distance));
	else if (xr_matches(word, "1..1 0000")) /* adrp */
		xr_assigns(out, target, xr_relative(address & ~UINT64_C(0xfff), distance * 4096));
	else if (xr_matches(word, ".111 0001 0") && target == XR_NO_REGISTER) /* cmp */
		xr_compares(out, source, xr_number(number));
	else if (xr_matches(word, "...1 0001 0")) /* add, sub */
		xr_assigns(out, xr_field(word, 29, 29) ? target : xr_field(word, 4, 0),
			   xr_plus(xr_field(word, 9, 5), xr_field(word, 30, 30) ? -number : number));
	else if (xr_matches(word, ".101 0010 100")) /* movz */
		xr_assigns(out, target, xr_number(xr_field(word, 20, 5)));
	else if (xr_matches(word, ".001 0010 0.00 0000 000")) /* and with a few low bits */
		xr_compares(out, target, xr_number((2 << top) - 1));
	else if (xr_matches(word, "..01 0011 0") && (rotation ? top < rotation : top >= 7)) /* lsl, uxtb, sxtw */
		xr_assigns(out, target, xr_shifted(source, -rotation & (word >> 31 ? 63 : 31)))->is_signed =
			!xr_field(word, 30, 30);
}

void xr_arm64_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, length, false);
	unsigned target = operand(word, 0), first = operand(word, 5), second = operand(word, 16);

	if (xr_matches(word, "...1 00"))
		decode_with_constant(word, code->address + offset, out);
	else if (xr_matches(word, "..10 1.0"))
		decode_pair(word, out);
	else if (xr_matches(word, "..11 1.0"))
		decode_single(word, out);
	else if (xr_matches(word, "..00 1000 .0")) /* stxr, stlr */
		xr_stores(out, target, xr_plus(xr_field(word, 9, 5), 0), 1U << xr_field(word, 31, 30));
	else if (xr_matches(word, ".000 1011 000")) /* add */
		xr_assigns(out, target, xr_indexed(first, second, xr_field(word, 15, 10)));
	else if (xr_matches(word, ".000 1011 001")) /* add, extending */
		xr_assigns(out, target, xr_indexed(xr_field(word, 9, 5), second, xr_field(word, 12, 10)))->is_signed =
			xr_field(word, 15, 15);
	else if (xr_matches(word, ".010 1010 000. .... 0000 0011 111")) /* mov */
		xr_assigns(out, target, xr_plus(second, 0));
	else if (xr_matches(word, "1101 0110 00.1 1111 0000 00")) /* br, blr */
		xr_assigns(out, XR_JUMP_TARGET, xr_plus(first, 0));
	else if (xr_matches(word, "..1. 1010 010")) /* ccmp */
		return;
	else if (xr_matches(word, ".... 101") || xr_matches(word, ".... 100") || xr_matches(word, "1101 0101 001") ||
		 xr_matches(word, ".001 1110 ..1. .110 0000 00")) /* arithmetic, other loads, mrs, fmov */
		xr_spoils(out, target);
}
