#include "arch/operations/writing.h"

enum {
	EXTENDED = 31,
	FIRST_ACCESS = 32, /* of the opcodes that load and store; an odd one updates its base */
	LAST_ACCESS = 55,
	LOADS_DOUBLEWORD = 58,
	STORES_DOUBLEWORD = 62,
};

struct access {
	uint8_t size;
	bool stores, is_float;
};

/* By half the distance from FIRST_ACCESS. The indexed forms number them alike. */
static const struct access accesses[] = {
	{ 4, false, false }, { 1, false, false }, { 4, true, false }, { 1, true, false },
	{ 2, false, false }, { 2, false, false }, { 2, true, false }, { 0, false, true },
	{ 4, false, true },  { 8, false, true },  { 4, true, true },  { 8, true, true },
};

static void add_access(struct xr_operations *out, uint32_t word, struct access access, struct xr_sum address,
		       bool is_signed, bool updates)
{
	unsigned reg = access.is_float ? XR_UNTRACKED : xr_field(word, 25, 21);

	if (access.stores)
		xr_stores(out, reg, address, access.size);
	else
		xr_loads(out, reg, address, access.size, is_signed);
	if (updates && access.size)
		xr_assigns(out, address.base, address);
}

static bool decode_access(uint32_t word, struct xr_operations *out)
{
	unsigned opcode = xr_field(word, 31, 26), base = xr_unless_zero(xr_field(word, 20, 16));
	unsigned row = xr_field(word, 10, 6), column = xr_field(word, 5, 1), variant = xr_field(word, 1, 0);
	struct xr_sum indexed = xr_indexed(base, xr_field(word, 15, 11), 0);

	if (opcode >= FIRST_ACCESS && opcode <= LAST_ACCESS)
		add_access(out, word, accesses[(opcode - FIRST_ACCESS) / 2],
			   xr_plus(base, xr_signed_field(word, 15, 0)), false, opcode & 1);
	else if (opcode == LOADS_DOUBLEWORD || opcode == STORES_DOUBLEWORD) /* or lwa */
		add_access(out, word, (struct access){ variant == 2 ? 4 : 8, opcode == STORES_DOUBLEWORD, false },
			   xr_plus(base, xr_signed_field(word, 15, 2) * 4), variant == 2, variant == 1);
	else if (opcode == EXTENDED && column == 23 && row / 2 < XR_COUNT(accesses))
		add_access(out, word, accesses[row / 2], indexed, false, row & 1);
	else if (opcode == EXTENDED && column == 21 &&
		 (row / 2 == 0 || row / 2 == 2 || row / 2 == 5)) /* ldx, stdx, lwax */
		add_access(out, word, (struct access){ row / 2 == 5 ? 4 : 8, row / 2 == 2, false }, indexed, true,
			   row & 1);
	else if (xr_matches(word, "011111 ..... ..... ..... 111.001100") || /* stxvd2x, stxvw4x, stxvx, stvx */
		 xr_matches(word, "011111 ..... ..... ..... 0110001100") ||
		 xr_matches(word, "011111 ..... ..... ..... 0011100111"))
		xr_stores(out, XR_UNTRACKED, indexed, 16);
	else if (xr_matches(word, "111101 ..... ..... ............. 101")) /* stxv */
		xr_stores(out, XR_UNTRACKED, xr_plus(base, xr_signed_field(word, 15, 4) * 16), 16);
	return out->count > 0;
}

/* A rotation whose mask keeps a byte or more, and clears what came round, is a shift. */
static void decode_rotation(uint32_t word, struct xr_operations *out)
{
	unsigned shift = xr_field(word, 15, 11), edge = xr_field(word, 5, 5) << 5 | xr_field(word, 10, 6);
	bool is_shift;

	if (xr_matches(word, "010101")) { /* rlwinm */
		is_shift = xr_field(word, 5, 1) == 31 - shift && xr_field(word, 10, 6) + shift <= 24;
	} else {
		unsigned kind = xr_field(word, 4, 2); /* rldicl, rldicr, rldic */

		shift |= xr_field(word, 1, 1) << 5;
		is_shift = kind == 1 ? edge == 63 - shift : (kind == 2 || (!kind && !shift)) && edge + shift <= 56;
	}
	if (is_shift)
		xr_assigns(out, xr_field(word, 20, 16), xr_shifted(xr_field(word, 25, 21), shift));
}

void xr_powerpc_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	uint32_t word = xr_code_word(code->bytes, offset + length - 4, code->big_endian);
	unsigned first = xr_field(word, 25, 21), second = xr_field(word, 20, 16), third = xr_field(word, 15, 11);
	int64_t number = xr_signed_field(word, 15, 0);

	out->spoiled = xr_powerpc_written_registers(word);
	if (length > 4 || decode_access(word, out))
		return;
	if (xr_matches(word, "00111.")) /* addi, addis */
		xr_assigns(out, first, xr_plus(xr_unless_zero(second), number * (xr_field(word, 26, 26) ? 65536 : 1)));
	else if (xr_matches(word, "00101.")) /* cmpli, cmpi */
		xr_compares(out, second, xr_number(number));
	else if (xr_matches(word, "010101") || xr_matches(word, "011110"))
		decode_rotation(word, out);
	else if (xr_matches(word, "011111 ..... ..... ..... 0100001010")) /* add */
		xr_assigns(out, first, xr_indexed(second, third, 0));
	else if ((xr_matches(word, "011111 ..... ..... ..... 0110111100") && first == third) || /* mr, ori */
		 (xr_matches(word, "011000") && !number))
		xr_assigns(out, second, xr_plus(first, 0));
	else if (xr_matches(word, "011111 ..... ..... ..... 1111011010")) /* extsw */
		xr_assigns(out, second, xr_shifted(first, 0))->is_signed = true;
	else if (xr_matches(word, "011111 ..... 01001 00000 0111010011")) /* mtctr */
		xr_assigns(out, XR_COUNT_REGISTER, xr_plus(first, 0));
	else if (xr_matches(word, "011111 ..... 01000 00000 0101010011")) /* mflr */
		xr_assigns(out, first, xr_plus(XR_LINK_REGISTER, 0));
	else if (xr_matches(word, "010011 ..... ..... ..... 1000010000")) /* bctr, bctrl */
		xr_assigns(out, XR_JUMP_TARGET, xr_plus(XR_COUNT_REGISTER, 0));
	else if (xr_matches(word, "0100.0") && word & 1) /* bl, bcl */
		xr_assigns(out, XR_LINK_REGISTER, xr_relative(code->address + offset, 4));
}
