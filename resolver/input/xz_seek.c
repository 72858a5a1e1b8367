#include "input/xz_seek.h"

#include "input/limits.h"

#include <lzma.h>
#include <stdlib.h>

enum {
	CHUNK_SIZE = 128 * 1024
};

struct blocks {
	struct xr_stream stream;
	struct xr_stream packed; /* only counts what was read, for the limit on expansion */
	struct xr_bytes bytes;
	lzma_index *index;
	lzma_index_iter at;
	lzma_check check;
	lzma_block block; /* the decoder keeps a pointer to it */
	lzma_stream lzma;
	bool finished;
	uint8_t chunk[CHUNK_SIZE];
};

static void release(void *resource)
{
	struct blocks *blocks = resource;

	lzma_end(&blocks->lzma);
	lzma_index_end(blocks->index, NULL);
}

static bool read_index(struct blocks *blocks)
{
	size_t footer_at = blocks->bytes.size - LZMA_STREAM_HEADER_SIZE;
	struct xr_bytes footer = xr_slice(blocks->bytes, footer_at, LZMA_STREAM_HEADER_SIZE);
	uint64_t memory = XR_MAX_DECODER_MEMORY;
	lzma_stream_flags flags;

	if (!footer.data || lzma_stream_footer_decode(&flags, footer.data) != LZMA_OK ||
	    flags.backward_size > footer_at)
		return false;
	size_t position = footer_at - (size_t)flags.backward_size;

	blocks->check = flags.check;
	return lzma_index_buffer_decode(&blocks->index, &memory, NULL, blocks->bytes.data, &position, footer_at) ==
		       LZMA_OK &&
	       lzma_index_file_size(blocks->index) == blocks->bytes.size;
}

static bool start_block(struct blocks *blocks)
{
	struct xr_bytes bytes =
		xr_slice(blocks->bytes, blocks->at.block.compressed_file_offset, blocks->at.block.total_size);
	lzma_filter filters[LZMA_FILTERS_MAX + 1];

	if (!bytes.size)
		return false;
	blocks->block = (lzma_block){ .header_size = lzma_block_header_size_decode(bytes.data[0]),
				      .check = blocks->check,
				      .filters = filters };
	bool started = blocks->block.header_size <= bytes.size &&
		       lzma_block_header_decode(&blocks->block, NULL, bytes.data) == LZMA_OK;

	if (started) {
		started = lzma_block_decoder(&blocks->lzma, &blocks->block) == LZMA_OK;
		for (lzma_filter *filter = filters; filter->id != LZMA_VLI_UNKNOWN; filter++)
			free(filter->options);
	}
	blocks->block.filters = NULL;
	bytes = xr_slice_from(bytes, blocks->block.header_size);
	blocks->lzma.next_in = bytes.data;
	blocks->lzma.avail_in = bytes.size;
	blocks->packed.produced += bytes.size;
	return started;
}

static enum xr_code fill(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct blocks *blocks = (struct blocks *)stream;

	*chunk = (struct xr_bytes){ blocks->chunk, 0 };
	while (!chunk->size && !blocks->finished) {
		blocks->lzma.next_out = blocks->chunk;
		blocks->lzma.avail_out = CHUNK_SIZE;
		lzma_ret status = lzma_code(&blocks->lzma, LZMA_FINISH);

		chunk->size = CHUNK_SIZE - blocks->lzma.avail_out;
		if (status == LZMA_STREAM_END) {
			blocks->finished = lzma_index_iter_next(&blocks->at, LZMA_INDEX_ITER_BLOCK);
			status = blocks->finished || start_block(blocks) ? LZMA_OK : LZMA_DATA_ERROR;
		}
		if (status != LZMA_OK)
			return xr_fail(err, XR_E_FORMAT, stream->name, "its xz data is damaged");
	}
	return XR_OK;
}

struct xr_stream *xr_xz_seek(struct xr_arena *arena, const char *name, struct xr_bytes bytes, uint64_t offset,
			     uint64_t *start)
{
	struct blocks *blocks = XR_NEW(arena, struct blocks, 1);

	blocks->stream = (struct xr_stream){ .arena = arena, .name = name, .fill = fill, .source = &blocks->packed };
	blocks->bytes = bytes;
	xr_arena_defer(arena, release, blocks);
	if (!read_index(blocks))
		return NULL;
	lzma_index_iter_init(&blocks->at, blocks->index);
	if (lzma_index_iter_locate(&blocks->at, offset) || !blocks->at.block.uncompressed_file_offset ||
	    !start_block(blocks))
		return NULL;
	*start = blocks->at.block.uncompressed_file_offset;
	blocks->packed.produced += blocks->at.block.compressed_file_offset;
	return &blocks->stream;
}
