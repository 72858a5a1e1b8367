#include "arch/operations/writing.h"

enum {
	STACK_POINTER = 2,
	FIRST_SHORT_REGISTER = 8,
};

static void access(struct xr_operations *out, bool stores, unsigned reg, struct xr_sum address, unsigned size)
{
	if (stores)
		xr_stores(out, reg, address, size);
	else
		xr_loads(out, reg, address, size, true);
}

static int64_t stack_step(uint32_t half)
{
	return xr_sign_extend(xr_field(half, 12, 12) << 9 | xr_field(half, 4, 3) << 7 | xr_field(half, 5, 5) << 6 |
				      xr_field(half, 2, 2) << 5 | xr_field(half, 6, 6) << 4,
			      10);
}

/* The forms that move a doubleword are a 32-bit processor's for floats, which no compiler uses for pointers. */
static void decode_compressed(uint32_t half, struct xr_operations *out)
{
	unsigned reg = xr_unless_zero(xr_field(half, 11, 7)), second = xr_unless_zero(xr_field(half, 6, 2));
	unsigned base = FIRST_SHORT_REGISTER + xr_field(half, 9, 7),
		 other = FIRST_SHORT_REGISTER + xr_field(half, 4, 2);
	unsigned top = xr_field(half, 12, 12), middle = xr_field(half, 12, 10) << 3;
	int64_t number = xr_sign_extend(top << 5 | xr_field(half, 6, 2), 6);
	bool stores = xr_field(half, 15, 15);

	switch (half & 0xe003) {
	case 0x0000: /* c.addi4spn */
		xr_assigns(out, other,
			   xr_plus(STACK_POINTER, xr_field(half, 10, 7) << 6 | xr_field(half, 12, 11) << 4 |
							  xr_field(half, 5, 5) << 3 | xr_field(half, 6, 6) << 2));
		break;
	case 0x4000: /* c.lw, c.sw */
	case 0xc000:
		access(out, stores, other,
		       xr_plus(base, middle | xr_field(half, 6, 6) << 2 | xr_field(half, 5, 5) << 6), 4);
		break;
	case 0x6000: /* c.ld, c.sd */
	case 0xe000:
		access(out, stores, other, xr_plus(base, middle | xr_field(half, 6, 5) << 6), 8);
		break;
	case 0xa000: /* c.fsd */
		access(out, true, XR_UNTRACKED, xr_plus(base, middle | xr_field(half, 6, 5) << 6), 8);
		break;
	case 0x0001: /* c.addi, c.addiw; the second is a 32-bit processor's call, after which little is kept */
	case 0x2001:
		xr_assigns(out, reg, xr_plus(reg, number));
		break;
	case 0x4001: /* c.li */
		xr_assigns(out, reg, xr_number(number));
		break;
	case 0x6001: /* c.lui, c.addi16sp */
		xr_assigns(out, reg, reg == STACK_POINTER ? xr_plus(reg, stack_step(half)) : xr_number(number * 4096));
		break;
	case 0x8001:
		if (xr_field(half, 11, 10)) /* all but c.srli */
			xr_spoils(out, base);
		else
			xr_assigns(out, base, xr_shifted(base, (unsigned)-(number & 63)));
		break;
	case 0x0002: /* c.slli */
		xr_assigns(out, reg, xr_shifted(reg, number & 63));
		break;
	case 0x4002: /* c.lwsp */
		access(out, false, reg,
		       xr_plus(STACK_POINTER, top << 5 | xr_field(half, 6, 4) << 2 | xr_field(half, 3, 2) << 6), 4);
		break;
	case 0x6002: /* c.ldsp */
		access(out, false, reg,
		       xr_plus(STACK_POINTER, top << 5 | xr_field(half, 6, 5) << 3 | xr_field(half, 4, 2) << 6), 8);
		break;
	case 0x8002: /* c.jr, c.mv, c.add */
		if (second == XR_NO_REGISTER)
			xr_assigns(out, XR_JUMP_TARGET, xr_plus(reg, 0));
		else
			xr_assigns(out, reg, xr_indexed(second, top ? reg : XR_NO_REGISTER, 0));
		break;
	case 0xc002: /* c.swsp */
		access(out, true, second,
		       xr_plus(STACK_POINTER, xr_field(half, 12, 9) << 2 | xr_field(half, 8, 7) << 6), 4);
		break;
	case 0xa002: /* c.fsdsp, c.sdsp */
	case 0xe002:
		access(out, true, half & 0x4000 ? second : XR_UNTRACKED,
		       xr_plus(STACK_POINTER, middle | xr_field(half, 9, 7) << 6), 8);
		break;
	default:
		break;
	}
}

static void decode_arithmetic(uint32_t word, struct xr_operations *out)
{
	unsigned target = xr_unless_zero(xr_field(word, 11, 7)), first = xr_unless_zero(xr_field(word, 19, 15));
	unsigned second = xr_unless_zero(xr_field(word, 24, 20)), shift = xr_field(word, 25, 20);

	if (xr_matches(word, "....... ..... ..... 000 ..... 001.011")) /* addi */
		xr_assigns(out, target, xr_plus(first, xr_signed_field(word, 31, 20)));
	else if (xr_matches(word, "0000111 11111 ..... 111 ..... 0010011")) /* andi, which only cuts */
		xr_assigns(out, target, xr_plus(first, 0));
	else if (xr_matches(word, "0000.0. ..... ..... 001 ..... 001.011")) /* slli */
		xr_assigns(out, target, xr_shifted(first, shift));
	else if (xr_matches(word, "000000. ..... ..... 101 ..... 0010011")) /* srli */
		xr_assigns(out, target, xr_shifted(first, -shift));
	else if (xr_matches(word, "0000.00 ..... ..... 000 ..... 011.011")) /* add */
		xr_assigns(out, target, xr_indexed(first, second, 0));
	else if (xr_matches(word, "0010000 ..... ..... ..0 ..... 011.011")) /* sh1add to sh3add */
		xr_assigns(out, target, xr_indexed(second, first, xr_field(word, 14, 13)));
	else
		xr_spoils(out, target);
}

void xr_riscv_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, XR_MIN(length, sizeof(word)), false);
	unsigned target = xr_unless_zero(xr_field(word, 11, 7)), first = xr_unless_zero(xr_field(word, 19, 15));
	unsigned second = xr_unless_zero(xr_field(word, 24, 20)), size = 1U << xr_field(word, 13, 12);
	int64_t number = xr_signed_field(word, 31, 20), upper = xr_signed_field(word, 31, 12) * 4096;

	if (length == 2) {
		decode_compressed(word, out);
		return;
	}
	switch (word & 0x7f) {
	case 0x03:
		xr_loads(out, target, xr_plus(first, number), size, !xr_field(word, 14, 14));
		break;
	case 0x23:
	case 0x27:
		xr_stores(out, word & 4 ? XR_UNTRACKED : second, xr_plus(first, (number & ~31) | xr_field(word, 11, 7)),
			  size);
		break;
	case 0x17: /* auipc */
		xr_assigns(out, target, xr_relative(code->address + offset, upper));
		break;
	case 0x37: /* lui */
		xr_assigns(out, target, xr_number(upper));
		break;
	case 0x63: /* branches */
		xr_compares(out, first, xr_plus(second, 0));
		xr_compares(out, second, xr_plus(first, 0));
		break;
	case 0x67: /* jalr */
		xr_assigns(out, XR_JUMP_TARGET, xr_plus(first, number));
		break;
	default:
		/* Of the operations on floats, only comparisons and conversions from them write a general register. */
		if ((word & 0x7f) == 0x53 ? xr_matches(word, "1010") || xr_matches(word, "11.0")
					  : (word & 0x17) == 0x13 || (word & 0x7f) == 0x2f)
			decode_arithmetic(word, out);
	}
}
