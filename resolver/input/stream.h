/* Bytes that arrive a chunk at a time: from memory, a pipe, a decompressor or a package. */
#pragma once

#include "base/text.h"

struct xr_stream {
	struct xr_arena *arena;
	const char *name;
	/* The next chunk, valid until the next call; empty at the end. */
	enum xr_code (*fill)(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err);
	struct xr_stream *source; /* what it is unpacked from, or NULL */
	uint64_t produced;
	struct xr_bytes pending;   /* looked at, but not yet consumed */
	struct xr_bytes held_back; /* the rest of a chunk whose start was copied to `pending` */
	uint8_t *joined;	   /* where xr_stream_peek puts chunks together */
	size_t joined_capacity;
	bool ended;
};

struct xr_stream *xr_stream_of_bytes(struct xr_arena *arena, const char *name, struct xr_bytes bytes);
/* The caller closes `descriptor`. */
struct xr_stream *xr_stream_of_descriptor(struct xr_arena *arena, const char *name, int descriptor);

/* Makes stream->pending hold at least `size` bytes, or all that are left. */
enum xr_code xr_stream_peek(struct xr_stream *stream, size_t size, struct xr_error *err);
/* `size` is at most stream->pending.size. */
void xr_stream_consume(struct xr_stream *stream, size_t size);
enum xr_code xr_stream_skip(struct xr_stream *stream, uint64_t size, struct xr_error *err);
enum xr_code xr_stream_read(struct xr_stream *stream, uint8_t *out, size_t size, struct xr_error *err);
enum xr_code xr_stream_drain(struct xr_stream *stream, struct xr_error *err);

/* The refusal of a decompression bomb. Every stream makes it by itself. */
enum xr_code xr_fail_expansion(const char *name, struct xr_error *err);

/* A block that grows without leaving its old copies in the arena. Setting `size` to 0 reuses it. */
struct xr_buffer {
	uint8_t *data;
	size_t size, capacity;
};

struct xr_buffer *xr_buffer_new(struct xr_arena *arena);
/* Gives its memory back before the arena goes. */
void xr_buffer_release(struct xr_buffer *buffer);
/* Appends the rest of the stream, up to XR_MAX_UNPACKED_SIZE. */
enum xr_code xr_stream_append_to(struct xr_stream *stream, struct xr_buffer *buffer, struct xr_error *err);
/* The rest of the stream, as writable memory that lives as long as `arena`. */
enum xr_code xr_stream_read_all(struct xr_arena *arena, struct xr_stream *stream, struct xr_bytes *out,
				struct xr_error *err);
