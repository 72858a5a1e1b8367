#include "base/bytes.h"

#include <string.h>

static uint64_t read_leb(struct xr_reader *reader, unsigned *bits)
{
	uint64_t value = 0, byte;

	*bits = 0;
	do {
		byte = xr_read_uint(reader, 1);
		if (*bits < 64) {
			value |= (byte & 0x7f) << *bits;
			*bits += 7;
		}
	} while (byte & 0x80);
	return value;
}

uint64_t xr_read_uleb(struct xr_reader *reader)
{
	unsigned bits;

	return read_leb(reader, &bits);
}

int64_t xr_read_sleb(struct xr_reader *reader)
{
	unsigned bits;
	uint64_t value = read_leb(reader, &bits);

	return xr_sign_extend(value, bits < 64 ? bits : 64);
}

const char *xr_read_string(struct xr_reader *reader)
{
	const char *string = xr_string_at(reader->bytes, reader->position);

	if (!string) {
		reader->overrun = true;
		return "";
	}
	reader->position += strlen(string) + 1;
	return string;
}

bool xr_bytes_equal(struct xr_bytes a, struct xr_bytes b)
{
	return a.size == b.size && xr_bytes_start_with(a, b.data, b.size);
}

bool xr_bytes_start_with(struct xr_bytes bytes, const void *prefix, size_t size)
{
	return !size || (bytes.size >= size && memcmp(bytes.data, prefix, size) == 0);
}

struct xr_bytes xr_bytes_find(struct xr_bytes bytes, const void *needle, size_t size)
{
	const uint8_t *found = bytes.data ? memmem(bytes.data, bytes.size, needle, size) : NULL;

	return found ? xr_slice_from(bytes, (uint64_t)(found - bytes.data)) : (struct xr_bytes){ 0 };
}
