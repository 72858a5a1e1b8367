#include "arch/operations/writing.h"

enum shape {
	UNKNOWN, /* it writes its first register */
	READS,
	ADDRESS,
	LOADS,
	LOADS_SIGNED,
	ADDS_LOADED,
	USES_LOADED, /* in some other way, to write its first register */
	STORES,
	CHANGES_MEMORY, /* from no general register */
	COPIES,
	ADDS,
	ADDS_THIRD, /* has a target of its own */
	SHIFTS,
	COMPARES,
	JUMPS,
};

struct form {
	uint16_t opcode;
	uint8_t shape, size;
};

/* clang-format off */
/* Two registers. Opcodes from 0x20 to 0x3f, and 0xb3, are for floating point. */
static const struct form on_registers[] = {
	{ 0x07, JUMPS, 0 }, { 0x0a, READS, 0 }, { 0x12, COPIES, 0 }, { 0x15, READS, 0 }, { 0x18, COPIES, 0 },
	{ 0x19, READS, 0 }, { 0x1a, ADDS, 0 },
	{ 0xb902, COPIES, 0 }, { 0xb904, COPIES, 0 }, { 0xb908, ADDS, 0 }, { 0xb914, COPIES, 0 }, { 0xb916, COPIES, 0 },
	{ 0xb918, ADDS, 0 }, { 0xb920, READS, 0 }, { 0xb921, READS, 0 }, { 0xb930, READS, 0 }, { 0xb931, READS, 0 },
	{ 0xb984, COPIES, 0 }, { 0xb985, COPIES, 0 }, { 0xb994, COPIES, 0 }, { 0xb995, COPIES, 0 },
	{ 0xb9e8, ADDS_THIRD, 0 }, { 0xb9f8, ADDS_THIRD, 0 },
	{ 0 },
};

/* A register and a constant. The opcode ends with the four bits that follow the register. */
static const struct form on_constants[] = {
	{ 0xa70, READS, 0 }, { 0xa71, READS, 0 }, { 0xa72, READS, 0 }, { 0xa73, READS, 0 }, { 0xa74, READS, 0 },
	{ 0xa78, COPIES, 0 }, { 0xa79, COPIES, 0 }, { 0xa7a, ADDS, 0 }, { 0xa7b, ADDS, 0 },
	{ 0xa7e, COMPARES, 0 }, { 0xa7f, COMPARES, 0 },
	{ 0xc00, ADDRESS, 0 }, { 0xc01, COPIES, 0 }, { 0xc04, READS, 0 }, { 0xc28, ADDS, 0 }, { 0xc29, ADDS, 0 },
	{ 0xc2c, COMPARES, 0 }, { 0xc2d, COMPARES, 0 }, { 0xc2e, COMPARES, 0 }, { 0xc2f, COMPARES, 0 },
	{ 0xc47, STORES, 2 }, { 0xc48, LOADS, 8 }, { 0xc4b, STORES, 8 }, { 0xc4c, LOADS_SIGNED, 4 },
	{ 0xc4d, LOADS, 4 }, { 0xc4e, LOADS, 4 }, { 0xc4f, STORES, 4 },
	{ 0 },
};

/* A register and an address. */
static const struct form on_memory[] = {
	{ 0x40, STORES, 2 }, { 0x41, ADDRESS, 0 }, { 0x42, STORES, 1 }, { 0x44, READS, 0 }, { 0x47, JUMPS, 0 },
	{ 0x49, READS, 0 }, { 0x50, STORES, 4 }, { 0x55, READS, 0 }, { 0x58, LOADS, 4 }, { 0x59, READS, 0 },
	{ 0x60, CHANGES_MEMORY, 8 }, { 0x70, CHANGES_MEMORY, 4 }, { 0xe70e, CHANGES_MEMORY, 16 },
	{ 0xed66, CHANGES_MEMORY, 4 }, { 0xed67, CHANGES_MEMORY, 8 },
	{ 0x89, SHIFTS, 0 }, { 0x91, READS, 0 }, { 0x92, CHANGES_MEMORY, 1 }, { 0x94, CHANGES_MEMORY, 1 },
	{ 0x95, READS, 0 }, { 0x96, CHANGES_MEMORY, 1 }, { 0x97, CHANGES_MEMORY, 1 },
	{ 0xe302, LOADS, 8 }, { 0xe304, LOADS, 8 }, { 0xe308, ADDS_LOADED, 8 }, { 0xe314, LOADS_SIGNED, 4 },
	{ 0xe316, LOADS, 4 }, { 0xe318, ADDS_LOADED, 4 }, { 0xe320, READS, 0 }, { 0xe321, READS, 0 },
	{ 0xe324, STORES, 8 }, { 0xe336, READS, 0 }, { 0xe347, JUMPS, 8 }, { 0xe350, STORES, 4 }, { 0xe355, READS, 0 },
	{ 0xe358, LOADS, 4 }, { 0xe359, READS, 0 }, { 0xe370, STORES, 2 }, { 0xe371, ADDRESS, 0 }, { 0xe372, STORES, 1 },
	{ 0xe390, LOADS, 1 }, { 0xe391, LOADS, 2 }, { 0xe394, LOADS, 1 }, { 0xe395, LOADS, 2 },
	{ 0xe544, CHANGES_MEMORY, 2 }, { 0xe548, CHANGES_MEMORY, 8 }, { 0xe54c, CHANGES_MEMORY, 4 },
	{ 0xeb0d, SHIFTS, 0 }, { 0xeb24, READS, 0 }, { 0xeb51, READS, 0 }, { 0xeb52, CHANGES_MEMORY, 1 },
	{ 0xeb54, CHANGES_MEMORY, 1 }, { 0xeb55, READS, 0 }, { 0xeb56, CHANGES_MEMORY, 1 },
	{ 0xeb6a, CHANGES_MEMORY, 4 }, { 0xeb6e, CHANGES_MEMORY, 4 }, { 0xeb7a, CHANGES_MEMORY, 8 },
	{ 0xeb7e, CHANGES_MEMORY, 8 }, { 0xebdf, SHIFTS, 0 },
	{ 0x48, USES_LOADED, 2 }, { 0x4a, USES_LOADED, 2 }, { 0x4b, USES_LOADED, 2 }, { 0x4c, USES_LOADED, 2 },
	{ 0x54, USES_LOADED, 4 }, { 0x56, USES_LOADED, 4 }, { 0x57, USES_LOADED, 4 }, { 0x5a, USES_LOADED, 4 },
	{ 0x5b, USES_LOADED, 4 }, { 0x5e, USES_LOADED, 4 }, { 0x5f, USES_LOADED, 4 }, { 0x71, USES_LOADED, 4 },
	{ 0xe309, USES_LOADED, 8 }, { 0xe30a, USES_LOADED, 8 }, { 0xe30b, USES_LOADED, 8 }, { 0xe30c, USES_LOADED, 8 },
	{ 0xe315, USES_LOADED, 2 }, { 0xe319, USES_LOADED, 4 }, { 0xe376, USES_LOADED, 1 }, { 0xe377, USES_LOADED, 1 },
	{ 0xe380, USES_LOADED, 8 }, { 0xe381, USES_LOADED, 8 }, { 0xe382, USES_LOADED, 8 },
	{ 0 },
};
/* clang-format on */

static struct form form_in(const struct form *forms, unsigned opcode)
{
	while (forms->opcode && forms->opcode != opcode)
		forms++;
	return *forms;
}

static void add_form(struct xr_operations *out, struct form form, unsigned reg, struct xr_sum operand)
{
	if (form.shape == UNKNOWN) {
		xr_spoils(out, reg);
	} else if (form.shape == ADDRESS || form.shape == COPIES) {
		xr_assigns(out, reg, operand);
	} else if (form.shape == LOADS || form.shape == LOADS_SIGNED) {
		xr_loads(out, reg, operand, form.size, form.shape == LOADS_SIGNED);
	} else if (form.shape == STORES || form.shape == CHANGES_MEMORY) {
		xr_stores(out, form.shape == STORES ? reg : XR_UNTRACKED, operand, form.size)->form =
			form.shape == STORES ? 0 : form.opcode;
	} else if (form.shape == ADDS) {
		operand.index = (uint8_t)reg;
		xr_assigns(out, reg, operand);
	} else if (form.shape == COMPARES) {
		xr_compares(out, reg, operand);
	} else if (form.shape == ADDS_LOADED) {
		xr_loads(out, XR_TEMPORARY, operand, form.size, true);
		xr_assigns(out, reg, xr_indexed(reg, XR_TEMPORARY, 0));
	} else if (form.shape == USES_LOADED) {
		xr_loads(out, XR_TEMPORARY, operand, form.size, false);
		xr_spoils(out, reg);
	} else if (form.shape == JUMPS) {
		xr_operate(out, form.size ? XR_LOADS : XR_ASSIGNS, XR_JUMP_TARGET, operand, form.size);
	}
}

/* `registers` has one in each of its last two nibbles. */
static void decode_on_registers(unsigned opcode, uint32_t registers, struct xr_operations *out)
{
	struct form form = form_in(on_registers, opcode);
	unsigned first = xr_field(registers, 7, 4), second = xr_field(registers, 3, 0);

	if (form.shape == ADDS_THIRD)
		xr_assigns(out, first, xr_indexed(second, xr_field(registers, 15, 12), 0));
	else if (opcode == 0xb914 || opcode == 0xb918) /* lgfr, agfr */
		xr_assigns(out, first, xr_indexed(form.shape == ADDS ? first : XR_NO_REGISTER, second, 0))->is_signed =
			true;
	else
		add_form(out, form, first, xr_plus(second, 0));
}

/* lmg, whose registers wrap round. */
static void load_multiple(struct xr_operations *out, unsigned first, unsigned last, struct xr_sum address)
{
	enum {
		LINK = 14
	};

	for (unsigned i = 0; i <= ((last - first) & 15); i++)
		xr_spoils(out, (first + i) & 15);
	if (first <= LINK && last >= LINK)
		xr_loads(out, LINK, xr_plus(address.base, address.offset + 8L * (LINK - first)), 8, false);
}

/* `word` holds the first four bytes, and `tail` the other two, if there are six. */
static void decode_on_memory(uint32_t word, uint32_t tail, struct xr_operations *out)
{
	unsigned first = word >> 24, reg = xr_field(word, 23, 20), third = xr_field(word, 19, 16);
	bool is_long = first == 0xe3 || first == 0xeb || first == 0xed;
	struct form form = form_in(on_memory, first == 0xe7 || is_long ? first << 8 | (tail & 0xff)
					      : first == 0xe5	       ? word >> 16
								       : first);
	struct xr_sum address = xr_plus(xr_unless_zero(xr_field(word, 15, 12)),
					xr_field(word, 11, 0) + (is_long ? xr_signed_field(tail, 15, 8) * 4096 : 0));

	if (first < 0x80 || first == 0xe3 || first == 0xe7 || first == 0xed)
		address.index = (uint8_t)xr_unless_zero(third);
	if (form.shape == SHIFTS)
		xr_assigns(out, reg,
			   xr_shifted(address.base != XR_NO_REGISTER ? XR_UNTRACKED
				      : is_long			     ? third
								     : reg,
				      address.offset & 63));
	else if (first == 0xeb && (tail & 0xff) == 0x04)
		load_multiple(out, reg, third, address);
	else if (form.opcode || first >> 5 == 2 || first >> 5 == 4 || first == 0xe3 || first == 0xeb)
		add_form(out, form, reg, address);
}

/* The group that has two registers and up to three constants. */
static void decode_with_third(uint32_t word, uint32_t tail, struct xr_operations *out)
{
	unsigned opcode = tail & 0xff, first = xr_field(word, 23, 20), second = xr_field(word, 19, 16);
	unsigned shift = xr_field(tail, 13, 8);

	if ((opcode & 0xfc) == 0x7c) /* cij, clij and the like */
		xr_compares(out, first, xr_number(tail >> 8));
	else if ((opcode & 0xfe) == 0xd8) /* ahik, aghik */
		xr_assigns(out, first, xr_plus(second, xr_signed_field(word, 15, 0)));
	else if ((opcode == 0x55 || opcode == 0x59) && xr_field(word, 7, 0) == (0x80 | (63 - shift)) &&
		 xr_field(word, 13, 8) + shift <= 56) /* risbg that shifts a byte or more */
		xr_assigns(out, first, xr_shifted(second, shift));
	else if (opcode < 0x60 || (opcode & 0xfe) == 0xda)
		xr_spoils(out, first);
}

void xr_s390_operations(const struct xr_function_code *code, size_t offset, size_t length, struct xr_operations *out)
{
	uint64_t whole = xr_uint_at(code->bytes, offset, length, true) << 8 * (6 - length);
	uint32_t word = (uint32_t)(whole >> 16), tail = whole & 0xffff, first = word >> 24;
	int64_t number = length == 4 ? xr_signed_field(word, 15, 0) : (int32_t)whole;

	if (first < 0x20) {
		decode_on_registers(first, word >> 16, out);
	} else if (first == 0xb9) {
		decode_on_registers(word >> 16, word, out);
	} else if (first == 0xa5 || first == 0xa7 || first == 0xc0 || first == 0xc2 || first == 0xc4) {
		struct form form = form_in(on_constants, first << 4 | xr_field(word, 19, 16));

		add_form(out, form, xr_field(word, 23, 20),
			 form.size || form.shape == ADDRESS ? xr_relative(code->address + offset, 2 * number)
							    : xr_number(number));
	} else if (first == 0xec) {
		decode_with_third(word, tail, out);
	} else if (first == 0xa8) { /* mvcle, with a pair of registers for each block */
		out->spoiled = 3U << xr_field(word, 23, 20) | 3U << xr_field(word, 19, 16);
		xr_stores(out, XR_UNTRACKED, xr_plus(xr_field(word, 23, 20), 0), 0)->is_multiple = true;
	} else if (first == 0xd2 || first == 0xd7) { /* mvc, xc */
		struct xr_operation *store = xr_stores(
			out, XR_UNTRACKED, xr_plus(xr_unless_zero(xr_field(word, 15, 12)), xr_field(word, 11, 0)),
			xr_field(word, 23, 16) + 1);

		store->is_multiple = true;
		store->form = (uint16_t)first;
	} else if ((first >= 0x40 && first < 0xa0) || (first >> 4 == 0xe && first & 1)) {
		decode_on_memory(word, tail, out);
	}
}
