/* Data among Arm and Thumb instructions, told from the instructions that read it. */
#include "arch/encoding.h"

struct search {
	const struct xr_function_code *code;
	bool *is_data; /* for each byte */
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

/* The table of a tbb or tbh ends where the nearest of its cases begins. */
static void mark_distances(const struct search *search, size_t start, size_t width)
{
	const struct xr_function_code *code = search->code;
	uint64_t end = code->bytes.size;

	for (size_t at = start; at < end; at += width) {
		uint64_t target = start + 2 * xr_uint_at(code->bytes, at, width, code->big_endian);

		if (target > at)
			end = XR_MIN(end, target);
		mark(search, at, width);
	}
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
	else if (xr_matches(word, ".... 0111 1001 1111 1111 0001 0000")) /* ldr pc, [pc, rN, lsl #2] */
		mark_addresses(search, pc);
	else if (xr_matches(word, ".... 0111 1001 .... 1111 0001 0000")) /* the same through a register */
		mark_addresses(search, offset + 4);
	return 4;
}

static size_t follow_thumb(const struct search *search, size_t offset)
{
	const uint32_t first_wide = 0xe800;
	const struct xr_function_code *code = search->code;
	uint32_t first = (uint32_t)xr_uint_at(code->bytes, offset, 2, false);
	uint32_t word = first << 16 | (uint32_t)xr_uint_at(code->bytes, offset + 2, 2, false);
	size_t pc = offset + 4 - (size_t)((code->address + offset) & 2);
	bool adds = xr_field(word, 23, 23);

	if (xr_matches(word, "0100 1")) /* ldr */
		mark_literal(search, pc, true, 4 * xr_field(first, 7, 0), 4);
	else if (xr_matches(word, "1111 1000 .101 1111")) /* ldr.w */
		mark_literal(search, pc, adds, xr_field(word, 11, 0), 4);
	else if (xr_matches(word, "1110 1001 .101 1111")) /* ldrd */
		mark_literal(search, pc, adds, 4 * xr_field(word, 7, 0), 8);
	else if (xr_matches(word, "1110 1101 ..01 1111 .... 101")) /* vldr */
		mark_literal(search, pc, adds, 4 * xr_field(word, 7, 0), 4U << xr_field(word, 8, 8));
	else if (xr_matches(word, "1110 1000 1101 1111 1111 0000 000")) /* tbb, tbh */
		mark_distances(search, offset + 4, 1U << xr_field(word, 4, 4));
	else if (xr_matches(word, "1111 1000 0101 .... 1111 0000 0010")) /* ldr.w pc, [rN, rM, lsl #2] */
		mark_addresses(search, offset + 4 + (size_t)((code->address + offset) & 2));
	return first < first_wide ? 2 : 4;
}

/* An adr makes the address of what the next instruction loads, where that is two words wide. */
static void follow_address(const struct search *search, size_t offset)
{
	const struct xr_function_code *code = search->code;
	uint32_t word = xr_code_word(code->bytes, offset, false);

	if (code->thumb && xr_matches(word << 16, "1010 0"))
		mark(search, offset + 4 - ((code->address + offset) & 2) + 4 * xr_field(word, 7, 0), 8);
}

void xr_arm_find_data(const struct xr_function_code *code, bool *is_data)
{
	struct search search = { code, is_data };

	for (size_t offset = 0; offset < code->bytes.size;) {
		if (is_data[offset]) {
			offset += code->thumb ? 2 : 4;
			continue;
		}
		follow_address(&search, offset);
		offset += code->thumb ? follow_thumb(&search, offset) : follow_arm(&search, offset);
	}
}
