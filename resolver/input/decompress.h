/* gzip, bzip2, xz, lzma, zstd, lz4 and lzo, recognised by content, behind the stream interface. */
#pragma once

#include "input/stream.h"

/* The name of the compression that `bytes` start with, or NULL. */
const char *xr_compression_of(struct xr_bytes bytes);
/* From the first place where compressed data seems to start; empty if there is none. */
struct xr_bytes xr_find_compressed(struct xr_bytes bytes);

/*
 * `source` through every layer of compression, or `source` itself. Whatever follows the compressed data is
 * ignored, since boot images append sizes, signatures and device trees. `jobs` threads may decode xz.
 */
enum xr_code xr_stream_decompress(struct xr_stream *source, size_t jobs, struct xr_stream **out, struct xr_error *err);
/* One layer that is known to be xz. */
struct xr_stream *xr_stream_decode_xz(struct xr_stream *source, size_t jobs);
/* As xr_stream_decompress, for bytes in memory. `*out` is `bytes` if they are not compressed. */
enum xr_code xr_decompress(struct xr_arena *arena, const char *name, struct xr_bytes bytes, size_t jobs,
			   struct xr_bytes *out, struct xr_error *err);
