/*
 * liblzma's threads decode only whole streams. So they are fed a made-up one, of the blocks that are wanted and an
 * index of those.
 */
#include "input/xz_blocks.h"

#include "base/search.h"
#include "input/decompress.h"
#include "input/limits.h"

#include <lzma.h>

/* The made-up stream. */
struct feed {
	struct xr_stream stream;
	const struct xr_xz *xz;
	bool *is_forgone; /* for each block */
	size_t next;
	lzma_index *fed;
	bool has_header, has_footer;
};

struct unpacked {
	struct xr_stream stream;
	struct feed feed;
	struct xr_stream *decoder;
	uint64_t position;
};

/* ---- The index ---- */

static void end_index(void *index)
{
	lzma_index_end(index, NULL);
}

static lzma_index *read_index(struct xr_bytes bytes)
{
	size_t footer_at = bytes.size - LZMA_STREAM_HEADER_SIZE;
	struct xr_bytes footer = xr_slice(bytes, footer_at, LZMA_STREAM_HEADER_SIZE);
	uint64_t memory = XR_MAX_DECODER_MEMORY;
	lzma_stream_flags first, last;
	lzma_index *index;

	if (!footer.data || lzma_stream_header_decode(&first, bytes.data) != LZMA_OK ||
	    lzma_stream_footer_decode(&last, footer.data) != LZMA_OK ||
	    lzma_stream_flags_compare(&first, &last) != LZMA_OK || last.backward_size > footer_at)
		return NULL;
	size_t position = footer_at - (size_t)last.backward_size;

	return lzma_index_buffer_decode(&index, &memory, NULL, bytes.data, &position, footer_at) == LZMA_OK ? index
													    : NULL;
}

const struct xr_xz *xr_xz_index(struct xr_arena *arena, const char *name, struct xr_bytes bytes)
{
	XR_SCRATCH(scratch);
	lzma_index *index = read_index(bytes);
	lzma_index_iter at;

	if (!index)
		return NULL;
	xr_arena_defer(scratch, end_index, index);
	if (lzma_index_file_size(index) != bytes.size || lzma_index_block_count(index) < 2)
		return NULL;
	struct xr_xz xz = { .name = name, .bytes = bytes, .size = lzma_index_uncompressed_size(index) };

	for (lzma_index_iter_init(&at, index); !lzma_index_iter_next(&at, LZMA_INDEX_ITER_BLOCK);) {
		uint64_t start = at.block.uncompressed_file_offset;

		XR_PUSH(arena, &xz.blocks,
			{ { start, start + at.block.uncompressed_size },
			  xr_slice(bytes, at.block.compressed_file_offset, at.block.total_size),
			  at.block.unpadded_size });
	}
	return xr_memdup(arena, &xz, sizeof(xz));
}

/* The number of the block that holds this offset, or else their count. */
static size_t block_at(const struct xr_xz *xz, uint64_t offset)
{
	return XR_LOWER_BOUND(&xz->blocks, range.end, XR_MIN(offset, xz->size) + 1);
}

/* ---- Feeding the decoder ---- */

static struct xr_bytes index_and_footer(const struct feed *feed)
{
	size_t index_size = (size_t)lzma_index_size(feed->fed), size = 0;
	uint8_t *bytes = xr_alloc(feed->stream.arena, index_size + LZMA_STREAM_HEADER_SIZE, 1);
	lzma_stream_flags flags;

	if (lzma_stream_header_decode(&flags, feed->xz->bytes.data) != LZMA_OK ||
	    lzma_index_buffer_encode(feed->fed, bytes, &size, index_size) != LZMA_OK)
		return (struct xr_bytes){ 0 };
	flags.backward_size = size;
	return lzma_stream_footer_encode(&flags, bytes + size) == LZMA_OK
		       ? (struct xr_bytes){ bytes, size + LZMA_STREAM_HEADER_SIZE }
		       : (struct xr_bytes){ 0 };
}

static enum xr_code fill_feed(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct feed *feed = (struct feed *)stream;
	const struct xr_xz *xz = feed->xz;

	(void)err;
	while (feed->next < xz->blocks.count && feed->is_forgone[feed->next])
		feed->next++;
	if (!feed->has_header) {
		*chunk = xr_slice(xz->bytes, 0, LZMA_STREAM_HEADER_SIZE);
		feed->has_header = true;
	} else if (feed->next < xz->blocks.count) {
		const struct xr_xz_block *block = &xz->blocks.items[feed->next++];

		if (lzma_index_append(feed->fed, NULL, block->unpadded_size, block->range.end - block->range.start) !=
		    LZMA_OK)
			xr_out_of_memory();
		*chunk = block->packed;
	} else {
		*chunk = feed->has_footer ? (struct xr_bytes){ 0 } : index_and_footer(feed);
		feed->has_footer = true;
	}
	return XR_OK;
}

/* ---- What comes out ---- */

static enum xr_code fail_damaged(const struct xr_stream *stream, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, stream->name, "its xz data is damaged");
}

static enum xr_code fill_unpacked(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	static const uint8_t zeros[16384];
	struct unpacked *unpacked = (struct unpacked *)stream;
	const struct xr_xz *xz = unpacked->feed.xz;
	size_t number = block_at(xz, unpacked->position);

	*chunk = (struct xr_bytes){ 0 };
	if (number == xz->blocks.count)
		return xr_stream_drain(unpacked->decoder, err);
	uint64_t left = xz->blocks.items[number].range.end - unpacked->position;

	if (unpacked->feed.is_forgone[number]) {
		*chunk = xr_slice_head((struct xr_bytes){ zeros, sizeof(zeros) }, left);
	} else {
		XR_TRY(xr_stream_peek(unpacked->decoder, 1, err));
		*chunk = xr_slice_head(unpacked->decoder->pending, left);
		xr_stream_consume(unpacked->decoder, chunk->size);
	}
	unpacked->position += chunk->size;
	return chunk->size ? XR_OK : fail_damaged(stream, err);
}

enum xr_code xr_xz_open(struct xr_arena *arena, const struct xr_xz *xz, uint64_t offset, size_t jobs,
			struct xr_stream **out, struct xr_error *err)
{
	struct unpacked *unpacked = XR_NEW(arena, struct unpacked, 1);
	struct feed *feed = &unpacked->feed;
	size_t first = XR_MIN(block_at(xz, offset), xz->blocks.count - 1);

	*feed = (struct feed){ .stream = { .arena = arena, .name = xz->name, .fill = fill_feed },
			       .xz = xz,
			       .is_forgone = XR_NEW(arena, bool, xz->blocks.count),
			       .next = first,
			       .fed = lzma_index_init(NULL) };
	if (!feed->fed)
		xr_out_of_memory();
	xr_arena_defer(arena, end_index, feed->fed);
	/* What is passed over counts as read, for the limit on expansion. */
	feed->stream.produced = (uint64_t)(xz->blocks.items[first].packed.data - xz->bytes.data);
	unpacked->decoder = xr_stream_decode_xz(&feed->stream, jobs);
	unpacked->position = xz->blocks.items[first].range.start;
	unpacked->stream =
		(struct xr_stream){ .arena = arena, .name = xz->name, .fill = fill_unpacked, .source = &feed->stream };
	*out = &unpacked->stream;
	return xr_stream_skip(*out, offset - unpacked->position, err);
}

void xr_xz_forgo(struct xr_stream *stream, struct xr_range part)
{
	struct feed *feed = &((struct unpacked *)stream)->feed;
	const struct xr_xz *xz = feed->xz;

	/* The decoder's threads may have taken some already. */
	for (size_t i = XR_MAX(feed->next, block_at(xz, part.start));
	     i < xz->blocks.count && xz->blocks.items[i].range.end <= part.end; i++) {
		if (xz->blocks.items[i].range.start < part.start || feed->is_forgone[i])
			continue;
		feed->is_forgone[i] = true;
		feed->stream.produced += xz->blocks.items[i].packed.size;
	}
}

enum xr_code xr_xz_finish(struct xr_stream *stream, struct xr_error *err)
{
	const struct unpacked *unpacked = (struct unpacked *)stream;
	const struct xr_xz *xz = unpacked->feed.xz;
	size_t number = block_at(xz, unpacked->position - 1);

	xr_xz_forgo(stream, (struct xr_range){ unpacked->position, xz->size });
	if (number < xz->blocks.count && !unpacked->feed.is_forgone[number])
		XR_TRY(xr_stream_skip(unpacked->decoder, xz->blocks.items[number].range.end - unpacked->position, err));
	/* The decoder goes on only once it has checked the block. */
	return xr_stream_peek(unpacked->decoder, 1, err);
}
