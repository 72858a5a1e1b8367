#include "input/lzo1x.h"

enum {
	LONG_RUN = 4,	      /* literals; an instruction below 16 depends on how many came just before it */
	FAR_DISTANCE = 16384, /* by itself, it marks the end */
};

struct unpacking {
	struct xr_reader input;
	uint8_t *output;
	size_t size, written;
};

struct match {
	uint64_t length, distance;
	unsigned literals; /* that follow it */
	bool is_end;
};

/* A field of zero is continued in further bytes. */
static uint64_t read_length(struct xr_reader *input, unsigned instruction, unsigned mask)
{
	uint64_t length = mask, next;

	if (instruction & mask)
		return instruction & mask;
	while (!(next = xr_read_uint(input, 1)) && !input->overrun)
		length += 255;
	return length + next;
}

static struct match read_match(struct xr_reader *input, unsigned instruction, uint64_t last_literals)
{
	if (instruction < 16) {
		uint64_t distance = (xr_read_uint(input, 1) << 2) + (instruction >> 2) + 1;
		bool is_longer = last_literals >= LONG_RUN;

		return (struct match){ 2U + is_longer, distance + (is_longer ? 2048 : 0), instruction & 3, false };
	}
	if (instruction >= 64) {
		uint64_t distance = (xr_read_uint(input, 1) << 3) + (instruction >> 2 & 7) + 1;

		return (struct match){ (instruction >> 5) + 1, distance, instruction & 3, false };
	}
	bool is_far = instruction < 32;
	uint64_t length = 2 + read_length(input, instruction, is_far ? 7 : 31);
	unsigned operand = (unsigned)xr_read_uint(input, 2);
	uint64_t distance = (operand >> 2) + (is_far ? FAR_DISTANCE + ((instruction & 8) << 11) : 1);

	return (struct match){ length, distance, operand & 3, is_far && distance == FAR_DISTANCE };
}

static bool copy_literals(struct unpacking *state, uint64_t count)
{
	struct xr_bytes literals = xr_read_bytes(&state->input, count);

	if (state->input.overrun || count > state->size - state->written)
		return false;
	memcpy(state->output + state->written, literals.data, literals.size);
	state->written += literals.size;
	return true;
}

/* Byte by byte, since a match may repeat what it has just written. */
static bool copy_match(struct unpacking *state, struct match match)
{
	if (match.distance > state->written || match.length > state->size - state->written)
		return false;
	uint8_t *to = state->output + state->written;
	const uint8_t *from = to - match.distance;

	for (size_t i = 0; i < match.length; i++)
		to[i] = from[i];
	state->written += (size_t)match.length;
	return true;
}

bool xr_lzo1x_unpack(struct xr_bytes packed, uint8_t *output, size_t size)
{
	struct unpacking state = { .input = { .bytes = packed }, .output = output, .size = size };
	uint64_t literals = xr_uint_at(packed, 0, 1, false) > 17 ? xr_read_uint(&state.input, 1) - 17 : 0;

	while (copy_literals(&state, literals)) {
		unsigned instruction = (unsigned)xr_read_uint(&state.input, 1);

		if (instruction < 16 && !literals) {
			literals = 3 + read_length(&state.input, instruction, 15);
			continue;
		}
		struct match match = read_match(&state.input, instruction, literals);

		if (match.is_end)
			return !state.input.overrun && state.input.position == packed.size && state.written == size;
		if (!copy_match(&state, match))
			return false;
		literals = match.literals;
	}
	return false;
}
