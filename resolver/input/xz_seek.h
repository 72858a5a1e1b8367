/* xz written by several threads, as in distribution packages, has an index of blocks that unpack on their own. */
#pragma once

#include "input/stream.h"

/*
 * A stream from the start of the block that holds the unpacked `offset`, and in `*start` where that block begins.
 * NULL if `bytes` are not one xz stream with an index that helps.
 */
struct xr_stream *xr_xz_seek(struct xr_arena *arena, const char *name, struct xr_bytes bytes, uint64_t offset,
			     uint64_t *start);
