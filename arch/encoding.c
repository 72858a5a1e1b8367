#include "arch/encoding.h"

static bool register_is_allowed(char kind, uint32_t number)
{
	enum {
		SP = 13,
		PC = 15
	};

	return (number != SP || kind == 'p') && (number != PC || kind == 's');
}

bool xr_matches(uint32_t word, const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		switch (*at) {
		case ' ':
			break;
		case '0':
		case '1':
			if (word >> 31 != (uint32_t)(*at - '0'))
				return false;
			word <<= 1;
			break;
		case '.':
			word <<= 1;
			break;
		default:
			if (!register_is_allowed(*at, word >> 28))
				return false;
			word <<= 4;
			at += 3;
		}
	}
	return true;
}

const char *xr_refusal_in(const struct xr_encoding *table, uint32_t word)
{
	while (table->pattern && !xr_matches(word, table->pattern))
		table++;
	return table->refusal;
}

enum xr_transfer xr_transfer_in(const struct xr_transfer_encoding *table, uint32_t word)
{
	while (table->pattern && !xr_matches(word, table->pattern))
		table++;
	return table->transfer;
}

bool xr_follows_linked_load(const struct xr_atomic_sequence *sequence, struct xr_bytes code, size_t offset,
			    bool big_endian)
{
	for (size_t back = sequence->step; back <= sequence->longest && back <= offset; back += sequence->step) {
		uint32_t word = xr_code_word(code, offset - back, big_endian);

		if (xr_matches(word, sequence->store))
			return false;
		if (xr_matches(word, sequence->load))
			return true;
	}
	return false;
}

void xr_judge_atomic_sequence(struct xr_instruction *instruction, const struct xr_atomic_sequence *sequence,
			      const struct xr_function_code *code, size_t offset, bool big_endian)
{
	if (instruction->refusal || !(xr_matches(xr_code_word(code->bytes, offset, big_endian), sequence->load) ||
				      xr_follows_linked_load(sequence, code->bytes, offset, big_endian)))
		return;
	/* A load without a store is only a read that cannot tear. */
	for (size_t ahead = 0; ahead <= sequence->longest; ahead += sequence->step) {
		if (!xr_matches(xr_code_word(code->bytes, offset + ahead, big_endian), sequence->store))
			continue;
		if (code->user)
			instruction->refusal = "one inside an atomic sequence";
		else
			instruction->harm =
				"it lies inside an atomic sequence, which never succeeds while it is probed";
		return;
	}
}
