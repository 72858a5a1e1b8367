/* The framing that lzop puts around blocks of LZO1X. Kernels use it as it is. */
#pragma once

#include "input/stream.h"

#define XR_LZOP_MAGIC "\x89LZO\0\r\n\x1a\n"

/* Starts as zeros. */
struct xr_lzop {
	bool in_file;
	uint32_t flags;
	uint8_t *block;
	size_t capacity;
};

/* The next block, valid until the next call; empty at the end. */
enum xr_code xr_lzop_next_block(struct xr_lzop *lzop, struct xr_stream *source, struct xr_bytes *block,
				struct xr_error *err);
