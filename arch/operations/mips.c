#include "arch/operations/writing.h"

static void decode_special(uint32_t word, struct xr_operations *out)
{
	unsigned first = xr_unless_zero(xr_field(word, 25, 21)), second = xr_unless_zero(xr_field(word, 20, 16));
	unsigned target = xr_unless_zero(xr_field(word, 15, 11)), shift = xr_field(word, 10, 6);

	switch (xr_field(word, 5, 0)) {
	case 0x00: /* sll */
	case 0x38: /* dsll */
		xr_assigns(out, target, xr_shifted(second, shift));
		break;
	case 0x3c: /* dsll32 */
		xr_assigns(out, target, xr_shifted(second, shift + 32));
		break;
	case 0x08: /* jr, and release 6's jalr without a link */
	case 0x09:
		xr_assigns(out, XR_JUMP_TARGET, xr_plus(first, 0));
		break;
	case 0x21: /* addu, daddu */
	case 0x2d:
		xr_assigns(out, target, xr_indexed(first, second, 0));
		break;
	case 0x25: /* or, which is a move with zero */
		xr_assigns(out, target, xr_plus(second == XR_NO_REGISTER ? first : XR_UNTRACKED, 0));
		break;
	default:
		if (!xr_matches(word << 26, "110")) /* traps have a code there */
			xr_spoils(out, target);
	}
}

void xr_mips_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	/* By opcode. Those that end in 8 to f store. */
	static const uint8_t sizes[64] = { [0x20] = 1, [0x21] = 2, [0x23] = 4, [0x24] = 1, [0x25] = 2, [0x27] = 4,
					   [0x28] = 1, [0x29] = 2, [0x2b] = 4, [0x37] = 8, [0x3f] = 8 };
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, length, code->big_endian), opcode = word >> 26;
	unsigned source = xr_unless_zero(xr_field(word, 25, 21)), reg = xr_unless_zero(xr_field(word, 20, 16));
	int64_t number = xr_signed_field(word, 15, 0);

	if (!opcode) {
		decode_special(word, out);
	} else if (sizes[opcode] && opcode & 8) {
		xr_stores(out, reg, xr_plus(source, number), sizes[opcode]);
	} else if (sizes[opcode]) {
		xr_loads(out, reg, xr_plus(source, number), sizes[opcode], !(opcode & 4));
	} else if (xr_matches(word, "101.10") || xr_matches(word, "10110")) { /* the parts of an unaligned store */
		xr_stores(out, XR_UNTRACKED, xr_plus(source, number), 1);
	} else if (xr_matches(word, "111.01")) { /* swc1, sdc1 */
		xr_stores(out, XR_UNTRACKED, xr_plus(source, number), opcode & 4 ? 8 : 4);
	} else if (xr_matches(word, "0.1001")) { /* addiu, daddiu */
		xr_assigns(out, reg, xr_plus(source, number));
	} else if (xr_matches(word, "001111")) { /* lui */
		xr_assigns(out, reg, xr_number(number * 65536));
	} else if (xr_matches(word, "001100 ..... ..... ........ 11111111") || /* andi or dext, which only cut */
		   xr_matches(word, "011111 ..... ..... 11111 00000 000011")) {
		xr_assigns(out, reg, xr_plus(source, 0));
	} else if (xr_matches(word, "0.010") && source != XR_NO_REGISTER && reg != XR_NO_REGISTER) { /* beq, bne */
		xr_compares(out, source, xr_plus(reg, 0));
		xr_compares(out, reg, xr_plus(source, 0));
	} else if (xr_matches(word, "001011")) { /* sltiu */
		xr_compares(out, source, xr_number(number - 1));
		xr_assigns(out, reg, xr_plus(XR_UNTRACKED, 0));
	} else if (xr_matches(word, "011100") || xr_matches(word, "011111 ..... ..... ..... ..... 100")) {
		xr_spoils(out, xr_field(word, 15, 11));
	} else if (xr_matches(word, "0.1") || xr_matches(word, "100") || xr_matches(word, "11..00") ||
		   xr_matches(word, "0100.. 000")) {
		xr_spoils(out, reg);
	}
}
