/* Arm and Thumb code, in which the program counter is a register like the others. */
#include "arch/operations/writing.h"

enum {
	SP = 13,
	PC = 15,
};

struct decoding {
	struct xr_operations *out;
	uint64_t pc; /* as the instruction reads it */
};

static unsigned written(unsigned reg)
{
	return reg == PC ? XR_JUMP_TARGET : reg;
}

static struct xr_sum seen(const struct decoding *at, struct xr_sum sum)
{
	if (sum.index == PC && !sum.shift)
		sum = xr_indexed(PC, sum.base, 0);
	if (sum.base == PC)
		return (struct xr_sum){ XR_NO_REGISTER, sum.index, sum.shift, true, (int64_t)at->pc + sum.offset };
	return sum;
}

/* Thumb code rounds it down for a constant's address. */
static struct xr_sum literal(const struct decoding *at, unsigned base, int64_t offset)
{
	return base == PC ? xr_relative(at->pc & ~UINT64_C(3), offset) : xr_plus(base, offset);
}

static void assign(const struct decoding *at, unsigned reg, struct xr_sum sum)
{
	xr_assigns(at->out, written(reg), seen(at, sum));
}

static void access(const struct decoding *at, bool loads, unsigned reg, struct xr_sum address, unsigned size)
{
	if (loads)
		xr_loads(at->out, written(reg), seen(at, address), size, false);
	else
		xr_stores(at->out, reg, seen(at, address), size);
}

/* The base may move by the offset, before the access or after it. */
static void step_and_access(const struct decoding *at, bool loads, unsigned reg, struct xr_sum moved, unsigned size,
			    bool is_before, bool keeps_base)
{
	access(at, loads, reg, is_before ? moved : xr_plus(moved.base, 0), size);
	if (!keeps_base)
		assign(at, moved.base, moved);
}

/* ldm and stm, which have the same fields in both kinds of code. */
static void decode_multiple(const struct decoding *at, uint32_t word)
{
	unsigned base = xr_field(word, 19, 16), size = 4 * (unsigned)__builtin_popcount(word & 0xffff);
	bool goes_up = xr_field(word, 23, 23), is_before = xr_field(word, 24, 24);
	int64_t lowest = (goes_up ? 0 : -(int64_t)size) + (goes_up == is_before ? 4 : 0);

	if (xr_field(word, 20, 20))
		at->out->spoiled |= word & 0x7fff;
	else
		xr_stores(at->out, XR_UNTRACKED, xr_plus(base, lowest), size)->is_multiple = true;
	if (xr_field(word, 21, 21))
		xr_assigns(at->out, base, xr_plus(base, goes_up ? size : -(int64_t)size));
}

/* vstr and vstm, likewise. */
static void store_floats(const struct decoding *at, uint32_t word)
{
	int64_t span = 4L * xr_field(word, 7, 0);
	bool is_single = xr_field(word, 24, 24) && !xr_field(word, 21, 21), goes_up = xr_field(word, 23, 23);
	unsigned base = xr_field(word, 19, 16);

	xr_stores(at->out, XR_UNTRACKED, xr_plus(base, goes_up ? span * is_single : -span),
		  is_single ? 4U << xr_field(word, 8, 8) : (unsigned)span);
	at->out->spoiled = xr_field(word, 21, 21) << base;
}

/* vst1 of one to four whole registers, likewise. */
static void store_vectors(const struct decoding *at, uint32_t word)
{
	static const uint8_t counts[16] = { [2] = 4, [6] = 3, [7] = 1, [10] = 2 };
	unsigned base = xr_field(word, 19, 16);

	xr_stores(at->out, XR_UNTRACKED, xr_plus(base, 0), 8U * counts[xr_field(word, 11, 8)]);
	at->out->spoiled = (unsigned)(xr_field(word, 3, 0) != PC) << base;
}

static uint32_t rotate(uint32_t value, unsigned bits)
{
	return bits ? value >> bits | value << (32 - bits) : value;
}

enum arithmetic {
	OTHER,
	MOVES,
	ADDS,
	SUBTRACTS,
	MASKS,
	COMPARES,
};

/* `second` is a constant, or a shifted register. */
static void calculate(const struct decoding *at, enum arithmetic kind, unsigned target, unsigned first,
		      struct xr_sum second)
{
	bool is_constant = second.index == XR_NO_REGISTER;

	if (kind != COMPARES)
		xr_spoils(at->out, written(target));
	if (kind == SUBTRACTS && is_constant)
		assign(at, target, literal(at, first, -second.offset));
	else if (kind == ADDS)
		assign(at, target,
		       is_constant ? literal(at, first, second.offset)
				   : xr_indexed(first, second.index, (uint8_t)second.shift));
	else if (kind == MOVES)
		assign(at, target, second);
	else if ((kind == COMPARES || kind == MASKS) && is_constant)
		xr_compares(at->out, kind == MASKS ? target : first, second);
}

/* movw and movt */
static void move_half(const struct decoding *at, unsigned target, uint32_t half, bool is_top)
{
	assign(at, target, is_top ? xr_plus(target, (int64_t)half << 16) : xr_number(half));
}

/* ---- Arm ---- */

static void decode_arm_arithmetic(const struct decoding *at, uint32_t word)
{
	static const enum arithmetic kinds[16] = {
		[0] = MASKS, [2] = SUBTRACTS, [4] = ADDS, [10] = COMPARES, [13] = MOVES
	};
	unsigned operation = xr_field(word, 24, 21), target = xr_field(word, 15, 12);
	struct xr_sum second =
		xr_shifted(xr_field(word, 6, 4) ? XR_UNTRACKED : xr_field(word, 3, 0), xr_field(word, 11, 7));

	if (xr_field(word, 25, 25))
		second = xr_number(rotate(word & 0xff, 2 * xr_field(word, 11, 8)));
	if (operation >> 2 == 2 && kinds[operation] != COMPARES) /* tst, teq, cmn */
		return;
	/* A conditional one may leave the register as it was. */
	bool is_sure = xr_matches(word, "1110") || target == PC || kinds[operation] == COMPARES;

	calculate(at, is_sure ? kinds[operation] : OTHER, target, xr_field(word, 19, 16), second);
}

static void decode_arm_access(const struct decoding *at, uint32_t word, bool is_plain)
{
	unsigned base = xr_field(word, 19, 16), reg = xr_field(word, 15, 12), kind = xr_field(word, 6, 5);
	bool adds = xr_field(word, 23, 23), is_before = xr_field(word, 24, 24), loads = xr_field(word, 20, 20);
	bool is_pair = !is_plain && !loads && kind > 1;
	int64_t offset = is_plain ? xr_field(word, 11, 0) : xr_field(word, 11, 8) << 4 | xr_field(word, 3, 0);
	struct xr_sum moved = xr_plus(base, adds ? offset : -offset);
	unsigned size = is_plain ? (xr_field(word, 22, 22) ? 1 : 4) : is_pair ? 8 : kind == 2 ? 1 : 2;

	if (is_plain ? xr_field(word, 25, 25) : !xr_field(word, 22, 22))
		moved = xr_indexed(base, adds && !(is_plain && kind) ? xr_field(word, 3, 0) : XR_UNTRACKED,
				   is_plain ? xr_field(word, 11, 7) : 0);
	if (is_pair && kind == 2)
		xr_spoils(at->out, reg + 1);
	step_and_access(at, loads || (is_pair && kind == 2), reg, moved, size, is_before,
			is_before && !xr_field(word, 21, 21));
}

void xr_arm_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	if (code->thumb) {
		xr_thumb_operations(code, offset, length, out);
		return;
	}
	const struct decoding at = { out, code->address + offset + 8 };
	uint32_t word = xr_code_word(code->bytes, offset, false);
	unsigned target = xr_field(word, 15, 12);

	if (xr_matches(word, "1111 0100 0.00"))
		store_vectors(&at, word);
	if (xr_matches(word, "1111") || xr_matches(word, ".... 0011 0.10")) /* preloads, hints */
		return;
	if (xr_matches(word, ".... 0001 0010 1111 1111 1111 00.1")) /* bx, blx */
		assign(&at, PC, xr_plus(xr_field(word, 3, 0), 0));
	else if (xr_matches(word, ".... 0011 0.00"))
		move_half(&at, target, xr_field(word, 19, 16) << 12 | xr_field(word, 11, 0), xr_field(word, 22, 22));
	else if (xr_matches(word, ".... 0000 .... .... .... .... 1001")) /* multiplications */
		out->spoiled = 1U << xr_field(word, 19, 16) | xr_field(word, 23, 23) << target;
	else if (xr_matches(word, ".... 0110 1.1. 1111 .... 0000 0111")) /* uxtb and the like */
		assign(&at, target, xr_plus(xr_field(word, 3, 0), 0));
	else if (xr_matches(word, ".... 0001 .... .... .... .... 1001") || /* exclusives, clz, media, mrc */
		 xr_matches(word, ".... 0001 0..0 .... .... .... 0") ||
		 xr_matches(word, ".... 011. .... .... .... .... ...1") ||
		 xr_matches(word, ".... 1110 ...1 .... .... .... ...1"))
		xr_spoils(out, target);
	else if (xr_matches(word, ".... 000. .... .... .... .... 1..1"))
		decode_arm_access(&at, word, false);
	else if (xr_matches(word, ".... 00"))
		decode_arm_arithmetic(&at, word);
	else if (xr_matches(word, ".... 01"))
		decode_arm_access(&at, word, true);
	else if (xr_matches(word, ".... 100"))
		decode_multiple(&at, word);
	else if (xr_matches(word, ".... 110. ...0 .... .... 101") && xr_field(word, 24, 23))
		store_floats(&at, word);
}

/* ---- Thumb: the first halfword is at the top of `word` ---- */

static void decode_narrow_access(const struct decoding *at, uint32_t word)
{
	static const uint8_t indexed_sizes[] = { 4, 2, 1, 1, 4, 2, 1, 2 };
	unsigned reg = xr_field(word, 18, 16), base = xr_field(word, 21, 19), form = xr_field(word, 27, 25);
	unsigned size = xr_matches(word, "0110") ? 4 : xr_matches(word, "0111") ? 1 : 2;
	bool loads = xr_field(word, 27, 27);

	if (xr_matches(word, "0101"))
		access(at, form > 2, reg, xr_indexed(base, xr_field(word, 24, 22), 0), indexed_sizes[form]);
	else if (xr_matches(word, "0100") || xr_matches(word, "1001"))
		access(at, loads, xr_field(word, 26, 24),
		       literal(at, word >> 31 ? SP : PC, 4L * xr_field(word, 23, 16)), 4);
	else
		access(at, loads, reg, xr_plus(base, (int64_t)size * xr_field(word, 26, 22)), size);
}

static void decode_narrow(const struct decoding *at, uint32_t word)
{
	static const enum arithmetic with_byte[] = { MOVES, COMPARES, ADDS, SUBTRACTS };
	unsigned low = xr_field(word, 18, 16), middle = xr_field(word, 21, 19), third = xr_field(word, 24, 22);
	unsigned high = xr_field(word, 26, 24), byte = xr_field(word, 23, 16);
	unsigned any = xr_field(word, 23, 23) << 3 | low, any_source = xr_field(word, 22, 19);

	if (xr_matches(word, "0000 0")) /* lsl */
		assign(at, low, xr_shifted(middle, xr_field(word, 26, 22)));
	else if (xr_matches(word, "0001 1"))
		calculate(at, xr_field(word, 25, 25) ? SUBTRACTS : ADDS, low, middle,
			  xr_field(word, 26, 26) ? xr_number(third) : xr_shifted(third, 0));
	else if (xr_matches(word, "001"))
		calculate(at, with_byte[xr_field(word, 28, 27)], high, high, xr_number(byte));
	else if (xr_matches(word, "0100 0010 00") || xr_matches(word, "0100 0010 1")) /* tst, cmp, cmn */
		return;
	else if (xr_matches(word, "000") || xr_matches(word, "0100 00") || xr_matches(word, "1011 1010"))
		xr_spoils(at->out, low);
	else if (xr_matches(word, "0100 01.0")) /* add, mov */
		calculate(at, xr_field(word, 25, 25) ? MOVES : ADDS, any, any, xr_shifted(any_source, 0));
	else if (xr_matches(word, "0100 0111")) /* bx, blx */
		assign(at, PC, xr_plus(any_source, 0));
	else if (xr_matches(word, "1010")) /* adr, add to sp */
		assign(at, high, literal(at, xr_field(word, 27, 27) ? SP : PC, 4L * byte));
	else if (xr_matches(word, "1011 0010")) /* uxtb and the like */
		assign(at, low, xr_plus(middle, 0));
	else if (xr_matches(word, "1011 0000"))
		assign(at, SP, xr_plus(SP, (byte & 0x80 ? -4L : 4L) * (byte & 0x7f)));
	else if (xr_matches(word, "1011 010")) /* push */
		assign(at, SP, xr_plus(SP, -4L * __builtin_popcount(xr_field(word, 24, 16))));
	else if (xr_matches(word, "1011 110")) /* pop */
		at->out->spoiled = 1U << SP | byte;
	else if (xr_matches(word, "1100")) /* as the wide stmia or ldmia, which keeps a base that it loads */
		decode_multiple(at, 1U << 23 | (~byte >> high & 1) << 21 | xr_field(word, 27, 27) << 20 | high << 16 |
					    byte);
	else if (word >> 27 >= 0x09 && word >> 27 <= 0x13)
		decode_narrow_access(at, word);
}

static void decode_wide_access(const struct decoding *at, uint32_t word)
{
	unsigned base = xr_field(word, 19, 16), reg = xr_field(word, 15, 12), size = 1U << xr_field(word, 22, 21);
	bool loads = xr_field(word, 20, 20);
	int64_t far = xr_field(word, 11, 0), near = xr_field(word, 7, 0);

	if (reg == PC && size < 4) /* preloads */
		return;
	if (base == PC || xr_field(word, 23, 23))
		access(at, loads, reg, literal(at, base, xr_field(word, 23, 23) ? far : -far), size);
	else if (xr_field(word, 11, 11))
		step_and_access(at, loads, reg, xr_plus(base, xr_field(word, 9, 9) ? near : -near), size,
				xr_field(word, 10, 10), !xr_field(word, 8, 8));
	else
		access(at, loads, reg, xr_indexed(base, xr_field(word, 3, 0), xr_field(word, 5, 4)), size);
}

static uint32_t expand_immediate(uint32_t bits)
{
	static const uint32_t repeats[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	return bits >> 10 ? rotate(0x80 | (bits & 0x7f), bits >> 7) : (bits & 0xff) * repeats[bits >> 8];
}

static void decode_wide_arithmetic(const struct decoding *at, uint32_t word, struct xr_sum second)
{
	static const enum arithmetic kinds[16] = { [0] = MASKS, [8] = ADDS, [13] = SUBTRACTS };
	unsigned operation = xr_field(word, 24, 21), first = xr_field(word, 19, 16), target = xr_field(word, 11, 8);

	if (target != PC)
		calculate(at, operation == 2 && first == PC ? MOVES : kinds[operation], target, first, second);
	else if (kinds[operation] == SUBTRACTS)
		calculate(at, COMPARES, target, first, second);
}

static void decode_wide(const struct decoding *at, uint32_t word)
{
	unsigned first = xr_field(word, 19, 16), target = xr_field(word, 11, 8), second = xr_field(word, 3, 0);
	uint32_t bits = xr_field(word, 26, 26) << 11 | xr_field(word, 14, 12) << 8 | xr_field(word, 7, 0);
	int64_t words = (xr_field(word, 23, 23) ? 4L : -4L) * xr_field(word, 7, 0);

	if (xr_matches(word, "1110 1000 1101 .... 1111 0000 000")) { /* tbb, tbh */
		access(at, true, XR_TEMPORARY, xr_indexed(first, second, xr_field(word, 4, 4)),
		       1 + xr_field(word, 4, 4));
		assign(at, PC, xr_indexed(PC, XR_TEMPORARY, 1));
	} else if (xr_matches(word, "1110 100. .0")) {
		decode_multiple(at, word);
	} else if (xr_matches(word, "1110 1000 .10")) { /* exclusives */
		xr_spoils(at->out, xr_field(word, 20, 20) ? xr_field(word, 15, 12) : target);
	} else if (xr_matches(word, "1110 100")) { /* ldrd, strd */
		at->out->spoiled = xr_field(word, 20, 20) << target;
		step_and_access(at, xr_field(word, 20, 20), xr_field(word, 15, 12), xr_plus(first, words), 8,
				xr_field(word, 24, 24), !xr_field(word, 21, 21));
	} else if (xr_matches(word, "1110 110. ...0 .... .... 101") && xr_field(word, 24, 23)) {
		store_floats(at, word);
	} else if (xr_matches(word, "1111 1001 0.00")) {
		store_vectors(at, word);
	} else if (xr_matches(word, "1110 101")) {
		decode_wide_arithmetic(at, word,
				       xr_shifted(xr_field(word, 5, 4) ? XR_UNTRACKED : second,
						  xr_field(word, 14, 12) << 2 | xr_field(word, 7, 6)));
	} else if (xr_matches(word, "1111 0.0. .... .... 0")) {
		decode_wide_arithmetic(at, word, xr_number(expand_immediate(bits)));
	} else if (xr_matches(word, "1111 0.10 .100 .... 0")) {
		move_half(at, target, first << 12 | bits, xr_field(word, 23, 23));
	} else if (xr_matches(word, "1111 0.10 .0.0 .... 0")) { /* addw, subw */
		calculate(at, xr_field(word, 23, 23) ? SUBTRACTS : ADDS, target, first, xr_number(bits));
	} else if (xr_matches(word, "1111 1000") || xr_matches(word, "1111 1001 ...1")) {
		decode_wide_access(at, word);
	} else if (xr_matches(word, "1111 1010 0... 1111 1111 .... 1000")) { /* uxtb and the like */
		assign(at, target, xr_plus(second, 0));
	} else if (xr_matches(word, "1111 0... .... .... 0") || xr_matches(word, "1111 101")) {
		xr_spoils(at->out, target);
	}
}

void xr_thumb_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	const struct decoding at = { out, code->address + offset + 4 };
	uint32_t word = (uint32_t)xr_uint_at(code->bytes, offset, 2, false) << 16;

	if (length == 2)
		decode_narrow(&at, word);
	else
		decode_wide(&at, word | (uint32_t)xr_uint_at(code->bytes, offset + 2, 2, false));
}
