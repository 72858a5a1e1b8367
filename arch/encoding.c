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

bool xr_inside_atomic_sequence(const struct xr_atomic_sequence *sequence, struct xr_bytes code, size_t offset,
			       bool big_endian)
{
	for (size_t back = 1; back <= sequence->longest && back <= offset / 4; back++) {
		uint32_t word = xr_code_word(code, offset - 4 * back, big_endian);

		if (xr_matches(word, sequence->store))
			return false;
		if (xr_matches(word, sequence->load))
			return true;
	}
	return false;
}
