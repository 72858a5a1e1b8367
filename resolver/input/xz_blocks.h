/* xz written by several threads, as in distribution packages, has an index of blocks that unpack on their own. */
#pragma once

#include "base/range.h"
#include "input/stream.h"

struct xr_xz_block {
	struct xr_range range; /* of what it unpacks to; first, so that it is found as one */
	struct xr_bytes packed;
	uint64_t unpadded_size;
};

struct xr_xz {
	const char *name;
	struct xr_bytes bytes;
	XR_VEC(struct xr_xz_block) blocks;
	uint64_t size; /* unpacked */
};

/* NULL unless `bytes` are one xz stream of several blocks. */
const struct xr_xz *xr_xz_index(struct xr_arena *arena, const char *name, struct xr_bytes bytes);
/* The unpacked bytes from `offset` on. */
enum xr_code xr_xz_open(struct xr_arena *arena, const struct xr_xz *xz, uint64_t offset, size_t jobs,
			struct xr_stream **out, struct xr_error *err);

/* These take a stream that xr_xz_open gave. */

/* Lets these bytes read as zeros, so that the blocks within them need not be unpacked. */
void xr_xz_forgo(struct xr_stream *stream, struct xr_range part);
/* Ends it early. What was read is known to be sound only then, since a block's checksum comes last. */
enum xr_code xr_xz_finish(struct xr_stream *stream, struct xr_error *err);
