#include "location/location.h"

xr_location xr_location_of_piece(struct xr_arena *arena, struct xr_value_piece piece)
{
	return (xr_location){ .items = xr_memdup(arena, &piece, sizeof(piece)), .count = 1, .capacity = 1 };
}

xr_location xr_location_missing(struct xr_arena *arena, const char *why)
{
	return xr_location_of_piece(
		arena, (struct xr_value_piece){ .kind = XR_PIECE_MISSING, .bits = UINT64_MAX, .why = why });
}

/* It has no end, since a flexible array runs past the size of its struct. */
xr_location xr_location_in_memory(struct xr_arena *arena, struct xr_word address, bool user)
{
	return xr_location_of_piece(
		arena,
		(struct xr_value_piece){ .kind = XR_PIECE_MEMORY, .bits = UINT64_MAX, .word = address, .user = user });
}

xr_location xr_location_of_value(struct xr_arena *arena, struct xr_word value, uint64_t size)
{
	return xr_location_of_piece(arena,
				    (struct xr_value_piece){ .kind = XR_PIECE_VALUE, .bits = size * 8, .word = value });
}

const char *xr_location_why_missing(const xr_location *location)
{
	XR_EACH (piece, location)
		if (piece->kind != XR_PIECE_MISSING)
			return NULL;
	return location->items[0].why;
}

bool xr_word_add(struct xr_word *word, int64_t addend)
{
	if (!word->read_count && (word->base == XR_WORD_CONSTANT || word->base == XR_WORD_ADDRESS))
		word->number += (uint64_t)addend;
	else
		word->addend = (int64_t)((uint64_t)word->addend + (uint64_t)addend);
	return !word->width || !addend;
}

bool xr_word_read(struct xr_word *word, bool user)
{
	if (word->width || word->read_count == XR_MAX_READS)
		return false;
	word->reads[word->read_count++] = (struct xr_read){ word->addend, user };
	word->addend = 0;
	return true;
}

static uint64_t low_bits(uint64_t value, uint64_t width)
{
	return width < 64 ? value & ((UINT64_C(1) << width) - 1) : value;
}

bool xr_word_take_bits(struct xr_word *word, struct xr_arch arch, uint64_t shift, uint64_t width)
{
	unsigned word_bits = arch.abi->word_size * 8U;
	uint64_t have = word->width ? word->width : word_bits;

	if (xr_word_is_constant(word)) {
		word->number = low_bits(shift < 64 ? word->number >> shift : 0, width);
		return true;
	}
	if (!shift && width >= have)
		return true;
	if (word->addend || !width || shift >= have)
		return false;
	word->shift = (uint8_t)(word->shift + shift);
	word->width = (uint8_t)XR_MIN(width, have - shift);
	return true;
}

static struct xr_slice missing(const char *why)
{
	return (struct xr_slice){ .piece = { .kind = XR_PIECE_MISSING, .why = why } };
}

static struct xr_slice slice_value(struct xr_value_piece piece, struct xr_arch arch, uint64_t offset, uint64_t bits)
{
	uint64_t room = xr_word_is_constant(&piece.word) ? 64 : arch.abi->word_size * 8U;

	if (piece.bits > room)
		return missing("is wider than the one word that the debug information gives for it");
	if (!xr_word_take_bits(&piece.word, arch, arch.big_endian ? piece.bits - offset - bits : offset, bits))
		return missing("would have to be computed here, and probes cannot do arithmetic");
	piece.bits = bits;
	return (struct xr_slice){ .piece = piece };
}

static struct xr_slice slice_bytes(struct xr_bytes bytes, struct xr_arch arch, uint64_t offset, uint64_t bits)
{
	struct xr_bytes part = xr_slice(bytes, offset / 8, (offset % 8 + bits + 7) / 8);
	struct xr_value_piece value = { .kind = XR_PIECE_VALUE, .bits = part.size * 8 };

	if (!part.size || part.size > 8)
		return missing("is a constant here, which has no place in memory");
	value.word.number = xr_load_uint(part.data, part.size, arch.big_endian);
	return slice_value(value, arch, offset % 8, bits);
}

static bool same_chain(const struct xr_word *a, const struct xr_word *b)
{
	if (a->base != b->base || a->number != b->number || a->read_count != b->read_count)
		return false;
	for (size_t i = 0; i < a->read_count; i++)
		if (a->reads[i].offset != b->reads[i].offset)
			return false;
	return true;
}

/* Compilers describe the two halves of a wide integer apart, even when one follows the other. */
static bool continues(const struct xr_value_piece *first, const struct xr_value_piece *next)
{
	struct xr_word end = first->word;

	return first->kind == XR_PIECE_MEMORY && next->kind == XR_PIECE_MEMORY && first->bits % 8 == 0 &&
	       xr_word_add(&end, (int64_t)(first->bits / 8)) && same_chain(&end, &next->word) &&
	       end.addend == next->word.addend;
}

struct xr_slice xr_location_slice(const xr_location *location, struct xr_arch arch, uint64_t bit_offset, uint64_t bits)
{
	const struct xr_value_piece *next = location->items;
	const struct xr_value_piece *end = location->items + location->count;

	for (; next < end && bit_offset >= next->bits; next++)
		bit_offset -= next->bits;
	if (next == end)
		return missing("is optimised out here");
	struct xr_value_piece piece = *next++;

	for (; next < end && continues(&piece, next); next++)
		piece.bits += next->bits;
	if (piece.kind == XR_PIECE_MISSING)
		return missing(piece.why);
	if (bits > piece.bits - bit_offset)
		return missing("lies in several places here");

	switch (piece.kind) {
	case XR_PIECE_VALUE:
		return bits ? slice_value(piece, arch, bit_offset, bits) : missing("is not in memory here");
	case XR_PIECE_BYTES:
		return slice_bytes(piece.bytes, arch, bit_offset, bits);
	case XR_PIECE_MEMORY:
		if (piece.word.width)
			return missing("lies at an address that would have to be computed");
		xr_word_add(&piece.word, (int64_t)(bit_offset / 8));
		break;
	default:
		break;
	}
	piece.bits = bits;
	return (struct xr_slice){ piece, (unsigned)(bit_offset % 8) };
}
