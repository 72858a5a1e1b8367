/* How DWARF encodes the value of an attribute. */
#pragma once

#include "raw_dwarf/file.h"

enum {
	XR_VARIABLE_SIZE = -1
};

struct xr_value {
	uint64_t number; /* for a string or block that is stored in place, its position */
	uint16_t form;
};

int8_t xr_form_size(const struct xr_unit *unit, uint64_t form);
/* False if it is cut short, or the form is unknown. */
bool xr_read_value(struct xr_reader *reader, const struct xr_unit *unit, unsigned form, struct xr_value *out);

/* As xr_read_uleb, xr_read_sleb and xr_read_uint, for the loops that run millions of times. */
static inline uint64_t xr_take_uleb(struct xr_reader *reader)
{
	if (reader->position < reader->bytes.size && reader->bytes.data[reader->position] < 0x80)
		return reader->bytes.data[reader->position++];
	return xr_read_uleb(reader);
}

static inline int64_t xr_take_sleb(struct xr_reader *reader)
{
	if (reader->position < reader->bytes.size && reader->bytes.data[reader->position] < 0x80)
		return xr_sign_extend(reader->bytes.data[reader->position++], 7);
	return xr_read_sleb(reader);
}

/* Constant widths let the compiler make single loads of the commonest sizes. */
static inline uint64_t xr_take_fixed(struct xr_reader *reader, size_t size)
{
	const uint8_t *at = xr_read_bytes(reader, size).data;

	if (!at || size > 8)
		return 0;
	if (size == 1)
		return at[0];
	if (size != 4)
		return xr_load_uint(at, size, reader->big_endian);
	if (reader->big_endian)
		return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
	return (uint32_t)at[3] << 24 | (uint32_t)at[2] << 16 | (uint32_t)at[1] << 8 | at[0];
}
