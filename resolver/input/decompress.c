#include "input/decompress.h"

#include "base/parallel.h"
#include "input/limits.h"
#include "input/lzop.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	HEADER_SIZE = 32, /* enough to recognise every format */
	CHUNK_SIZE = 128 * 1024,
	LZ4_LEGACY_BLOCK_SIZE = 8 << 20,
};

#define XZ_MAGIC "\xfd\x37zXZ"
#define LZ4_LEGACY_MAGIC "\x02\x21\x4c\x18"

enum progress {
	GOING,
	FINISHED,
	DAMAGED,
	UNSUPPORTED,
	TOO_LARGE,
	NO_MEMORY,
};

/* What one step reads from and writes to; the step reports how much of each it used. */
struct transfer {
	struct xr_bytes input;
	uint8_t *output;
	size_t room, read, written;
};

struct decoder {
	struct xr_stream stream;
	const struct codec *codec;
	size_t jobs;
	bool in_frame;
	uint8_t *chunk;
	z_stream zlib;
	bz_stream bzip2;
	struct xr_lzop lzop;
	lzma_stream lzma;
	ZSTD_DCtx *zstd;
	LZ4F_dctx *lz4;
};

struct codec {
	const char *name;
	const char *magic;
	size_t magic_size;
	bool (*confirm)(struct xr_bytes header); /* for a magic number too short to trust */
	bool (*start)(struct decoder *decoder);	 /* before each frame; false if memory ran out */
	enum progress (*step)(struct decoder *decoder, struct transfer *transfer);
	enum xr_code (*fill)(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err);
};

static bool start_gzip(struct decoder *decoder)
{
	inflateEnd(&decoder->zlib);
	return inflateInit2(&decoder->zlib, 16 + MAX_WBITS) == Z_OK;
}

static enum progress step_gzip(struct decoder *decoder, struct transfer *transfer)
{
	z_stream *zlib = &decoder->zlib;

	zlib->next_in = transfer->input.data;
	zlib->avail_in = (uInt)transfer->input.size;
	zlib->next_out = transfer->output;
	zlib->avail_out = (uInt)transfer->room;
	int status = inflate(zlib, Z_NO_FLUSH);

	transfer->read = transfer->input.size - zlib->avail_in;
	transfer->written = transfer->room - zlib->avail_out;
	if (status == Z_OK || status == Z_BUF_ERROR)
		return GOING;
	if (status == Z_STREAM_END)
		return FINISHED;
	return status == Z_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static bool start_xz(struct decoder *decoder)
{
#if LZMA_VERSION >= 50040002 /* 5.4 brought the threaded decoder */
	lzma_mt options = {
		.threads = (uint32_t)xr_worker_count(decoder->jobs),
		.memlimit_threading = XR_MAX_DECODER_MEMORY,
		.memlimit_stop = XR_MAX_DECODER_MEMORY,
	};

	if (options.threads > 1)
		return lzma_stream_decoder_mt(&decoder->lzma, &options) == LZMA_OK;
#endif
	return lzma_stream_decoder(&decoder->lzma, XR_MAX_DECODER_MEMORY, 0) == LZMA_OK;
}

static bool start_lzma(struct decoder *decoder)
{
	return lzma_alone_decoder(&decoder->lzma, XR_MAX_DECODER_MEMORY) == LZMA_OK;
}

/* After the properties: a window of 2^n bytes, a size that is sane or unknown, and the coder's leading zero. */
static bool confirm_lzma(struct xr_bytes header)
{
	struct xr_reader reader = { .bytes = header, .position = 1 };
	uint64_t window = xr_read_uint(&reader, 4), size = xr_read_uint(&reader, 8);

	return !xr_read_uint(&reader, 1) && !reader.overrun && window && !(window & (window - 1)) &&
	       (size == UINT64_MAX || (size && size >> 40 == 0));
}

static enum progress step_lzma(struct decoder *decoder, struct transfer *transfer)
{
	lzma_stream *lzma = &decoder->lzma;

	lzma->next_in = transfer->input.data;
	lzma->avail_in = transfer->input.size;
	lzma->next_out = transfer->output;
	lzma->avail_out = transfer->room;
	lzma_ret status = lzma_code(lzma, transfer->input.size ? LZMA_RUN : LZMA_FINISH);

	transfer->read = transfer->input.size - lzma->avail_in;
	transfer->written = transfer->room - lzma->avail_out;
	switch (status) {
	case LZMA_OK:
	case LZMA_BUF_ERROR:
		return GOING;
	case LZMA_STREAM_END:
		return FINISHED;
	case LZMA_OPTIONS_ERROR:
		return UNSUPPORTED;
	case LZMA_MEMLIMIT_ERROR:
		return TOO_LARGE;
	case LZMA_MEM_ERROR:
		return NO_MEMORY;
	default:
		return DAMAGED;
	}
}

/* Any of sixteen magic numbers starts a frame of somebody's own data, such as pzstd's sizes or a seek table. */
static bool is_skippable_frame(struct xr_bytes header)
{
	return (xr_uint_at(header, 0, 4, false) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool start_zstd(struct decoder *decoder)
{
	if (!decoder->zstd)
		decoder->zstd = ZSTD_createDCtx();
	return decoder->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax,
								     __builtin_ctzll(XR_MAX_DECODER_MEMORY)));
}

static enum progress step_zstd(struct decoder *decoder, struct transfer *transfer)
{
	ZSTD_inBuffer input = { transfer->input.data, transfer->input.size, 0 };
	ZSTD_outBuffer output = { transfer->output, transfer->room, 0 };
	size_t wanted = ZSTD_decompressStream(decoder->zstd, &output, &input);

	transfer->read = input.pos;
	transfer->written = output.pos;
	switch (ZSTD_getErrorCode(wanted)) {
	case ZSTD_error_no_error:
		return wanted ? GOING : FINISHED;
	case ZSTD_error_frameParameter_windowTooLarge:
		return TOO_LARGE;
	case ZSTD_error_memory_allocation:
		return NO_MEMORY;
	default:
		return DAMAGED;
	}
}

static bool start_lz4(struct decoder *decoder)
{
	return decoder->lz4 || !LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
}

static enum progress step_lz4(struct decoder *decoder, struct transfer *transfer)
{
	transfer->read = transfer->input.size;
	transfer->written = transfer->room;
	size_t wanted =
		LZ4F_decompress(decoder->lz4, transfer->output, &transfer->written,
				transfer->read ? transfer->input.data : (const uint8_t *)"", &transfer->read, NULL);

	if (LZ4F_isError(wanted))
		return DAMAGED;
	return wanted ? GOING : FINISHED;
}

static bool confirm_bzip2(struct xr_bytes header)
{
	return xr_bytes_start_with(xr_slice_from(header, 4), "1AY&SY", 6);
}

static bool start_bzip2(struct decoder *decoder)
{
	BZ2_bzDecompressEnd(&decoder->bzip2);
	return BZ2_bzDecompressInit(&decoder->bzip2, 0, false) == BZ_OK;
}

static enum progress step_bzip2(struct decoder *decoder, struct transfer *transfer)
{
	bz_stream *bzip2 = &decoder->bzip2;

	bzip2->next_in = (char *)transfer->input.data;
	bzip2->avail_in = (unsigned)transfer->input.size;
	bzip2->next_out = (char *)transfer->output;
	bzip2->avail_out = (unsigned)transfer->room;
	int status = BZ2_bzDecompress(bzip2);

	transfer->read = transfer->input.size - bzip2->avail_in;
	transfer->written = transfer->room - bzip2->avail_out;
	if (status == BZ_OK)
		return GOING;
	if (status == BZ_STREAM_END)
		return FINISHED;
	return status == BZ_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static enum xr_code fail_truncated(const struct decoder *decoder, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, decoder->stream.name, "the file is truncated: its %s data ends early",
		       decoder->codec->name);
}

static enum xr_code fail_decoding(const struct decoder *decoder, enum progress progress, struct xr_error *err)
{
	const char *file = decoder->stream.name, *codec = decoder->codec->name;

	if (progress == NO_MEMORY)
		return xr_fail(err, XR_E_MEMORY, file, "out of memory for its %s data", codec);
	if (progress == UNSUPPORTED)
		return xr_fail(err, XR_E_FORMAT, file, "its %s data needs a filter that this machine's liblzma lacks",
			       codec);
	if (progress == TOO_LARGE)
		return xr_fail(err, XR_E_LIMIT, file, "its %s data asks for a window over the limit of %u MiB", codec,
			       (unsigned)(XR_MAX_DECODER_MEMORY / XR_MIB));
	return xr_fail(err, XR_E_FORMAT, file, "its %s data is damaged", codec);
}

static const struct codec *codec_of(struct xr_bytes header);

/* xz allows zeros after each stream. */
static enum xr_code skip_zeros(struct xr_stream *source, struct xr_error *err)
{
	for (size_t zeros = 1; zeros; xr_stream_consume(source, zeros)) {
		XR_TRY(xr_stream_peek(source, 1, err));
		for (zeros = 0; zeros < source->pending.size && !source->pending.data[zeros];)
			zeros++;
	}
	return XR_OK;
}

/* Frames of one format may follow each other, as `cat a.gz b.gz` makes them. */
static enum xr_code start_next_frame(struct decoder *decoder, struct xr_error *err)
{
	if (decoder->codec->start == start_xz)
		XR_TRY(skip_zeros(decoder->stream.source, err));
	XR_TRY(xr_stream_peek(decoder->stream.source, HEADER_SIZE, err));
	const struct codec *next = codec_of(decoder->stream.source->pending);

	if (!next || next->start != decoder->codec->start)
		return XR_OK;
	if (!next->start(decoder))
		return fail_decoding(decoder, NO_MEMORY, err);
	decoder->in_frame = true;
	return XR_OK;
}

static enum xr_code fill_by_steps(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;

	if (!decoder->chunk)
		decoder->chunk = xr_alloc(stream->arena, CHUNK_SIZE, 1);
	*chunk = (struct xr_bytes){ decoder->chunk, 0 };
	while (!chunk->size) {
		if (!decoder->in_frame)
			XR_TRY(start_next_frame(decoder, err));
		if (!decoder->in_frame)
			break;
		XR_TRY(xr_stream_peek(decoder->stream.source, 1, err));
		struct transfer transfer = { decoder->stream.source->pending, decoder->chunk, CHUNK_SIZE, 0, 0 };
		enum progress progress = decoder->codec->step(decoder, &transfer);

		if (progress != GOING && progress != FINISHED)
			return fail_decoding(decoder, progress, err);
		if (progress == GOING && !transfer.input.size && !transfer.written)
			return fail_truncated(decoder, err);
		xr_stream_consume(decoder->stream.source, transfer.read);
		decoder->in_frame = progress == GOING;
		chunk->size = transfer.written;
	}
	return XR_OK;
}

/*
 * The lz4 format that kernels use: blocks of 8 MiB, each after its packed size. Nothing marks the end but a
 * shorter block, the end of the file, or the unpacked size that the kernel's build appends.
 */
static enum xr_code fill_lz4_legacy(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;
	struct xr_stream *source = stream->source;

	if (!decoder->chunk)
		decoder->chunk = xr_alloc(stream->arena, LZ4_LEGACY_BLOCK_SIZE, 1);
	*chunk = (struct xr_bytes){ decoder->chunk, 0 };
	XR_TRY(xr_stream_peek(source, 8, err));
	if (xr_bytes_start_with(source->pending, LZ4_LEGACY_MAGIC, 4)) {
		xr_stream_consume(source, 4);
		decoder->in_frame = true;
	}
	if (!decoder->in_frame || source->pending.size < 4)
		return XR_OK;
	size_t size = (size_t)xr_load_uint(source->pending.data, 4, false);

	if (size == stream->produced)
		return XR_OK;
	if (size > LZ4_COMPRESSBOUND(LZ4_LEGACY_BLOCK_SIZE))
		return fail_decoding(decoder, DAMAGED, err);
	XR_TRY(xr_stream_peek(source, 4 + size, err));
	if (source->pending.size < 4 + size)
		return fail_truncated(decoder, err);
	int written = LZ4_decompress_safe((const char *)source->pending.data + 4, (char *)decoder->chunk, (int)size,
					  LZ4_LEGACY_BLOCK_SIZE);

	if (written < 0)
		return fail_decoding(decoder, DAMAGED, err);
	xr_stream_consume(source, 4 + size);
	decoder->in_frame = written == LZ4_LEGACY_BLOCK_SIZE;
	chunk->size = (size_t)written;
	return XR_OK;
}

static enum xr_code fill_lzo(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	return xr_lzop_next_block(&((struct decoder *)stream)->lzop, stream->source, chunk, err);
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b\x08", 3, NULL, start_gzip, step_gzip, fill_by_steps },
	{ "xz", XZ_MAGIC, sizeof(XZ_MAGIC), NULL, start_xz, step_lzma, fill_by_steps },
	{ "lzma", "\x5d\0", 3, confirm_lzma, start_lzma, step_lzma, fill_by_steps },
	{ "lzma", "\x6d\0", 3, confirm_lzma, start_lzma, step_lzma, fill_by_steps }, /* OpenWrt's settings */
	{ "zstd", "\x28\xb5\x2f\xfd", 4, NULL, start_zstd, step_zstd, fill_by_steps },
	{ "zstd", "", 0, is_skippable_frame, start_zstd, step_zstd, fill_by_steps },
	{ "lz4", "\x04\x22\x4d\x18", 4, NULL, start_lz4, step_lz4, fill_by_steps },
	{ "lz4", LZ4_LEGACY_MAGIC, 4, NULL, NULL, NULL, fill_lz4_legacy },
	{ "bzip2", "BZh", 3, confirm_bzip2, start_bzip2, step_bzip2, fill_by_steps },
	{ "lzo", XR_LZOP_MAGIC, sizeof(XR_LZOP_MAGIC) - 1, NULL, NULL, NULL, fill_lzo },
};

static const struct codec *codec_of(struct xr_bytes header)
{
	for (const struct codec *codec = codecs; codec < codecs + XR_COUNT(codecs); codec++)
		if (xr_bytes_start_with(header, codec->magic, codec->magic_size) &&
		    (!codec->confirm || codec->confirm(header)))
			return codec;
	return NULL;
}

const char *xr_compression_of(struct xr_bytes bytes)
{
	const struct codec *codec = codec_of(bytes);

	return codec ? codec->name : NULL;
}

struct xr_bytes xr_find_compressed(struct xr_bytes bytes)
{
	bool starts_magic[256] = { false };

	for (size_t i = 0; i < XR_COUNT(codecs); i++)
		starts_magic[(uint8_t)codecs[i].magic[0]] |= codecs[i].magic_size > 0;
	for (size_t i = 0; i < bytes.size; i++)
		if (starts_magic[bytes.data[i]] && codec_of(xr_slice_from(bytes, i)))
			return xr_slice_from(bytes, i);
	return (struct xr_bytes){ 0 };
}

static void release_decoder(void *resource)
{
	struct decoder *decoder = resource;

	inflateEnd(&decoder->zlib);
	BZ2_bzDecompressEnd(&decoder->bzip2);
	lzma_end(&decoder->lzma);
	ZSTD_freeDCtx(decoder->zstd);
	LZ4F_freeDecompressionContext(decoder->lz4);
}

static struct xr_stream *new_decoder(struct xr_stream *source, const struct codec *codec, size_t jobs)
{
	struct decoder *decoder = XR_NEW(source->arena, struct decoder, 1);

	decoder->stream = (struct xr_stream){
		.arena = source->arena, .name = source->name, .fill = codec->fill, .source = source
	};
	decoder->codec = codec;
	decoder->jobs = jobs;
	xr_arena_defer(source->arena, release_decoder, decoder);
	return &decoder->stream;
}

struct xr_stream *xr_stream_decode_xz(struct xr_stream *source, size_t jobs)
{
	return new_decoder(source, codec_of((struct xr_bytes){ (const uint8_t *)XZ_MAGIC, sizeof(XZ_MAGIC) }), jobs);
}

enum xr_code xr_stream_decompress(struct xr_stream *source, size_t jobs, struct xr_stream **out, struct xr_error *err)
{
	for (unsigned layers = 0;; layers++) {
		XR_TRY(xr_stream_peek(source, HEADER_SIZE, err));
		const struct codec *codec = codec_of(source->pending);

		*out = source;
		if (!codec)
			return XR_OK;
		if (layers == XR_MAX_NESTING)
			return xr_fail(err, XR_E_LIMIT, source->name, "it is compressed more than %d times over",
				       XR_MAX_NESTING);
		source = new_decoder(source, codec, jobs);
	}
}

enum xr_code xr_decompress(struct xr_arena *arena, const char *name, struct xr_bytes bytes, size_t jobs,
			   struct xr_bytes *out, struct xr_error *err)
{
	*out = bytes;
	if (!codec_of(bytes))
		return XR_OK;
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(scratch, name, bytes), jobs, &stream, err));
	return xr_stream_read_all(arena, stream, out, err);
}
