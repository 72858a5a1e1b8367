/* Raw target bytes pass through here: bounds are checked, and the host's byte order does not matter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct xr_bytes {
	const uint8_t *data; /* NULL when there are none */
	size_t size;
};

/* Empty, with NULL data, unless the whole range lies inside. */
static inline struct xr_bytes xr_slice(struct xr_bytes bytes, uint64_t offset, uint64_t size)
{
	if (!bytes.data || offset > bytes.size || size > bytes.size - offset)
		return (struct xr_bytes){ 0 };
	return (struct xr_bytes){ bytes.data + offset, (size_t)size };
}

static inline struct xr_bytes xr_slice_from(struct xr_bytes bytes, uint64_t offset)
{
	return xr_slice(bytes, offset, bytes.size - offset);
}

/* The first `most` bytes, or all if there are fewer. */
static inline struct xr_bytes xr_slice_head(struct xr_bytes bytes, uint64_t most)
{
	return most < bytes.size ? xr_slice(bytes, 0, most) : bytes;
}

/* For a range whose bounds the caller has checked. `width` is 1 to 8. */
static inline uint64_t xr_load_uint(const uint8_t *data, size_t width, bool big_endian)
{
	bool swapped = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t value = 0;
	uint32_t half;

	/* Compilers do not turn the loop into one load. */
	if (width == sizeof(value)) {
		memcpy(&value, data, sizeof(value));
		return swapped ? __builtin_bswap64(value) : value;
	}
	if (width == sizeof(half)) {
		memcpy(&half, data, sizeof(half));
		return swapped ? __builtin_bswap32(half) : half;
	}
	for (size_t i = 0; i < width; i++)
		value = value << 8 | data[big_endian ? i : width - 1 - i];
	return value;
}

/* 0 unless it lies inside. */
static inline uint64_t xr_uint_at(struct xr_bytes bytes, uint64_t offset, size_t width, bool big_endian)
{
	struct xr_bytes field = xr_slice(bytes, offset, width);

	return field.data ? xr_load_uint(field.data, width, big_endian) : 0;
}

static inline void xr_store_uint(uint8_t *data, size_t width, bool big_endian, uint64_t value)
{
	for (size_t i = 0; i < width; i++, value >>= 8)
		data[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

/* `bits` is 1 to 64. */
static inline int64_t xr_sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* A read past the end yields 0 or "" and sets `overrun` for good, so one check serves a whole record. */
struct xr_reader {
	struct xr_bytes bytes;
	bool big_endian;
	bool overrun;
	uint64_t position;
};

static inline struct xr_bytes xr_read_bytes(struct xr_reader *reader, uint64_t size)
{
	struct xr_bytes taken = xr_slice(reader->bytes, reader->position, size);

	if (taken.data)
		reader->position += size;
	else
		reader->overrun = true;
	return taken;
}

static inline uint64_t xr_read_uint(struct xr_reader *reader, size_t width)
{
	struct xr_bytes taken = xr_read_bytes(reader, width);

	return taken.data ? xr_load_uint(taken.data, width, reader->big_endian) : 0;
}

static inline bool xr_reader_has_more(const struct xr_reader *reader)
{
	return !reader->overrun && reader->position < reader->bytes.size;
}

uint64_t xr_read_uleb(struct xr_reader *reader);
int64_t xr_read_sleb(struct xr_reader *reader);
const char *xr_read_string(struct xr_reader *reader);

/* The string at `offset`, or NULL if it does not end inside. */
static inline const char *xr_string_at(struct xr_bytes bytes, uint64_t offset)
{
	struct xr_bytes rest = xr_slice_from(bytes, offset);

	/* A sound string table ends in NUL, which spares a search for each of its strings. */
	if (!rest.size || (rest.data[rest.size - 1] && !memchr(rest.data, 0, rest.size)))
		return NULL;
	return (const char *)rest.data;
}

bool xr_bytes_equal(struct xr_bytes a, struct xr_bytes b);
bool xr_bytes_start_with(struct xr_bytes bytes, const void *prefix, size_t size);
/* From the first `needle` to the end of `bytes`; empty if there is none. */
struct xr_bytes xr_bytes_find(struct xr_bytes bytes, const void *needle, size_t size);
