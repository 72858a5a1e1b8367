#include "input/lzop.h"

#include "input/lzo1x.h"

#include <zlib.h>

enum {
	MAX_HEADER_SIZE = 512,
	MAX_BLOCK_HEADER_SIZE = 24,
	MAX_BLOCK_SIZE = 64 << 20, /* lzop's own limit; it writes 256 KiB */
	VERSION_WITH_MORE_FIELDS = 0x0940,
	LAST_LZO1X_METHOD = 3,
};

enum flag {
	ADLER_OF_DATA = 0x1,
	ADLER_OF_PACKED = 0x2,
	EXTRA_FIELD = 0x40,
	CRC_OF_DATA = 0x100,
	CRC_OF_PACKED = 0x200,
	FILTER = 0x800,
};

static enum xr_code fail_truncated(const struct xr_stream *source, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, source->name, "the file is truncated: its lzo data ends early");
}

static enum xr_code fail_damaged(const struct xr_stream *source, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, source->name, "its lzo data is damaged");
}

/* Leaves `in_file` unset if no further file follows. */
static enum xr_code start_file(struct xr_lzop *lzop, struct xr_stream *source, struct xr_error *err)
{
	XR_TRY(xr_stream_peek(source, MAX_HEADER_SIZE, err));
	struct xr_reader header = { source->pending, .big_endian = true, .position = sizeof(XR_LZOP_MAGIC) - 1 };

	if (!xr_bytes_start_with(source->pending, XR_LZOP_MAGIC, (size_t)header.position))
		return XR_OK;
	bool has_more_fields = xr_read_uint(&header, 2) >= VERSION_WITH_MORE_FIELDS;

	xr_read_bytes(&header, has_more_fields ? 4 : 2); /* other versions */
	uint64_t method = xr_read_uint(&header, 1);

	xr_read_bytes(&header, has_more_fields); /* the level */
	lzop->flags = (uint32_t)xr_read_uint(&header, 4);
	xr_read_bytes(&header, has_more_fields ? 12 : 8);     /* the mode and the time */
	xr_read_bytes(&header, xr_read_uint(&header, 1) + 4); /* the name and a checksum */
	if (header.overrun)
		return fail_truncated(source, err);
	if (!method || method > LAST_LZO1X_METHOD || lzop->flags & (FILTER | EXTRA_FIELD))
		return xr_fail(err, XR_E_FORMAT, source->name,
			       "its lzo data is damaged, or needs a method or filter that no kernel has");
	xr_stream_consume(source, (size_t)header.position);
	lzop->in_file = true;
	return XR_OK;
}

static bool unpack(struct xr_lzop *lzop, struct xr_bytes packed, size_t size)
{
	if (packed.size < size)
		return xr_lzo1x_unpack(packed, lzop->block, size);
	memcpy(lzop->block, packed.data, size); /* stored, since it would not shrink */
	return true;
}

/* Leaves `block` empty at the mark that ends a file. */
static enum xr_code read_block(struct xr_lzop *lzop, struct xr_stream *source, struct xr_bytes *block,
			       struct xr_error *err)
{
	XR_TRY(xr_stream_peek(source, MAX_BLOCK_HEADER_SIZE, err));
	struct xr_reader header = { source->pending, .big_endian = true };
	size_t size = (size_t)xr_read_uint(&header, 4);

	if (!size && !header.overrun) {
		xr_stream_consume(source, 4);
		lzop->in_file = false;
		return XR_OK;
	}
	size_t packed_size = (size_t)xr_read_uint(&header, 4);
	uint64_t adler = xr_read_uint(&header, lzop->flags & ADLER_OF_DATA ? 4 : 0);
	uint64_t crc = xr_read_uint(&header, lzop->flags & CRC_OF_DATA ? 4 : 0);

	if (packed_size < size)
		xr_read_bytes(&header, (lzop->flags & ADLER_OF_PACKED ? 4 : 0) + (lzop->flags & CRC_OF_PACKED ? 4 : 0));
	if (header.overrun)
		return fail_truncated(source, err);
	if (size > MAX_BLOCK_SIZE || !packed_size || packed_size > size)
		return fail_damaged(source, err);
	xr_stream_consume(source, (size_t)header.position);
	XR_TRY(xr_stream_peek(source, packed_size, err));
	if (source->pending.size < packed_size)
		return fail_truncated(source, err);
	if (size > lzop->capacity) {
		lzop->capacity = XR_MAX(size, 2 * lzop->capacity);
		lzop->block = xr_alloc(source->arena, lzop->capacity, 1);
	}
	if (!unpack(lzop, xr_slice(source->pending, 0, packed_size), size) ||
	    (lzop->flags & ADLER_OF_DATA && adler != adler32(1, lzop->block, (uInt)size)) ||
	    (lzop->flags & CRC_OF_DATA && crc != crc32(0, lzop->block, (uInt)size)))
		return fail_damaged(source, err);
	xr_stream_consume(source, packed_size);
	*block = (struct xr_bytes){ lzop->block, size };
	return XR_OK;
}

enum xr_code xr_lzop_next_block(struct xr_lzop *lzop, struct xr_stream *source, struct xr_bytes *block,
				struct xr_error *err)
{
	for (*block = (struct xr_bytes){ 0 }; !block->size;) {
		if (!lzop->in_file)
			XR_TRY(start_file(lzop, source, err));
		if (!lzop->in_file)
			break;
		XR_TRY(read_block(lzop, source, block, err));
	}
	return XR_OK;
}
