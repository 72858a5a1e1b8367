/* Data among Arm and Thumb instructions, told from the instructions that read it. */
#include "arch/encoding.h"

struct search {
	const struct xr_function_code *code;
	bool *is_data;	    /* for each byte */
	uint16_t cases[16]; /* for each register, one more than what it was last compared with; else 0 */
};

static void mark(const struct search *search, uint64_t offset, size_t size)
{
	for (uint64_t at = offset; at - offset < size && at < search->code->bytes.size; at++)
		search->is_data[at] = true;
}

static void mark_literal(const struct search *search, uint64_t pc, bool adds, uint32_t distance, size_t size)
{
	mark(search, adds ? pc + distance : pc - distance, size);
}

/* A switch's table of addresses, all of which lie within the function. */
static void mark_addresses(const struct search *search, size_t offset)
{
	const struct xr_function_code *code = search->code;

	for (; xr_code_word(code->bytes, offset, code->big_endian) - (uint32_t)code->address < code->bytes.size;
	     offset += 4)
		mark(search, offset, 4);
}

/* The table of a tbb or tbh is as long as the test of its index allows, and ends before its nearest case. */
static void mark_distances(const struct search *search, size_t start, size_t width, uint32_t index)
{
	const struct xr_function_code *code = search->code;
	uint64_t cases = search->cases[index];
	uint64_t end = cases ? XR_MIN(code->bytes.size, start + (cases * width + 1) / 2 * 2) : code->bytes.size;

	for (size_t at = start; at < end; at += width) {
		uint64_t target = start + 2 * xr_uint_at(code->bytes, at, width, code->big_endian);

		if (target > at)
			end = XR_MIN(end, target);
		mark(search, at, width);
	}
}

static uint32_t thumb_word(const struct xr_function_code *code, size_t offset)
{
	uint32_t halves = xr_code_word(code->bytes, offset, false);

	return halves ? halves << 16 | halves >> 16 : (uint32_t)xr_uint_at(code->bytes, offset, 2, false) << 16;
}

/* An adr may also make the address of code. That of a 64-bit constant goes to an ldrd soon after. */
static bool feeds_ldrd(const struct xr_function_code *code, size_t offset, uint32_t base)
{
	enum {
		FURTHEST = 96
	};

	for (size_t at = offset; at < offset + FURTHEST; at += code->thumb ? 2 : 4) {
		uint32_t word = code->thumb ? thumb_word(code, at) : xr_code_word(code->bytes, at, false);

		if (xr_field(word, 19, 16) == base &&
		    xr_matches(word, code->thumb ? "1110 1001 1101 .... .... .... 0000 0000"
						 : ".... 0001 1100 .... .... 0000 1101 0000"))
			return true;
	}
	return false;
}

static uint32_t rotated_immediate(uint32_t word)
{
	uint32_t value = xr_field(word, 7, 0), rotation = 2 * xr_field(word, 11, 8);

	return rotation ? value >> rotation | value << (32 - rotation) : value;
}

static size_t follow_arm(const struct search *search, size_t offset)
{
	uint32_t word = xr_code_word(search->code->bytes, offset, false);
	bool adds = xr_field(word, 23, 23);
	size_t pc = offset + 8;

	if (xr_matches(word, "1111")) /* preloads */
		return 4;
	if (xr_matches(word, ".... 0101 ..01 1111")) /* ldr */
		mark_literal(search, pc, adds, xr_field(word, 11, 0), 4);
	else if (xr_matches(word, ".... 0001 .100 1111 .... .... 1101")) /* ldrd */
		mark_literal(search, pc, adds, xr_field(word, 11, 8) << 4 | xr_field(word, 3, 0), 8);
	else if (xr_matches(word, ".... 1101 ..01 1111 .... 101")) /* vldr */
		mark_literal(search, pc, adds, 4 * xr_field(word, 7, 0), 4U << xr_field(word, 8, 8));
	else if ((xr_matches(word, ".... 0010 1000 1111") || xr_matches(word, ".... 0010 0100 1111")) && /* adr */
		 feeds_ldrd(search->code, offset, xr_field(word, 15, 12)))
		mark_literal(search, pc, adds, rotated_immediate(word), 8);
	else if (xr_matches(word, ".... 0111 1001 1111 1111 0001 0000")) /* ldr pc, [pc, rN, lsl #2] */
		mark_addresses(search, pc);
	else if (xr_matches(word, ".... 0111 1001 .... 1111 0001 0000")) /* the same through a register */
		mark_addresses(search, offset + 4);
	return 4;
}

static size_t follow_thumb(struct search *search, size_t offset)
{
	const uint32_t first_wide = 0xe800;
	const struct xr_function_code *code = search->code;
	uint32_t word = thumb_word(code, offset), first = word >> 16;
	size_t pc = offset + 4 - (size_t)((code->address + offset) & 2);
	bool adds = xr_field(word, 23, 23);

	if (xr_matches(word, "0010 1")) /* cmp */
		search->cases[xr_field(first, 10, 8)] = (uint16_t)(xr_field(first, 7, 0) + 1);
	else if (xr_matches(word, "1111 0.01 1011 .... 0... 1111")) /* cmp.w */
		search->cases[xr_field(first, 3, 0)] = word & 0x04007000 ? 0 : (uint16_t)(xr_field(word, 7, 0) + 1);
	else if (xr_matches(word, "0100 1")) /* ldr */
		mark_literal(search, pc, true, 4 * xr_field(first, 7, 0), 4);
	else if (xr_matches(word, "1111 1000 .101 1111")) /* ldr.w */
		mark_literal(search, pc, adds, xr_field(word, 11, 0), 4);
	else if (xr_matches(word, "1110 1001 .101 1111")) /* ldrd */
		mark_literal(search, pc, adds, 4 * xr_field(word, 7, 0), 8);
	else if (xr_matches(word, "1110 1101 ..01 1111 .... 101")) /* vldr */
		mark_literal(search, pc, adds, 4 * xr_field(word, 7, 0), 4U << xr_field(word, 8, 8));
	else if (xr_matches(word, "1010 0") && feeds_ldrd(code, offset, xr_field(first, 10, 8))) /* adr */
		mark_literal(search, pc, true, 4 * xr_field(first, 7, 0), 8);
	else if (xr_matches(word, "1111 0.10 .0.0 1111 0") &&
		 feeds_ldrd(code, offset, xr_field(word, 11, 8))) /* adr.w */
		mark_literal(search, pc, !adds,
			     xr_field(word, 26, 26) << 11 | xr_field(word, 14, 12) << 8 | xr_field(word, 7, 0), 8);
	else if (xr_matches(word, "1110 1000 1101 1111 1111 0000 000")) /* tbb, tbh */
		mark_distances(search, offset + 4, 1U << xr_field(word, 4, 4), xr_field(word, 3, 0));
	else if (xr_matches(word, "1111 1000 0101 .... 1111 0000 0010")) /* ldr.w pc, [rN, rM, lsl #2] */
		mark_addresses(search, offset + 4 + (size_t)((code->address + offset) & 2));
	return first < first_wide ? 2 : 4;
}

void xr_arm_find_data(const struct xr_function_code *code, bool *is_data)
{
	struct search search = { .code = code, .is_data = is_data };

	for (size_t offset = 0; offset < code->bytes.size;) {
		if (is_data[offset]) {
			offset += code->thumb ? 2 : 4;
			continue;
		}
		offset += code->thumb ? follow_thumb(&search, offset) : follow_arm(&search, offset);
	}
}
