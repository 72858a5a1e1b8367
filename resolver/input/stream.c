#include "input/stream.h"

#include "input/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Memory too is handed out in chunks, so that `produced` tells how much a decompressor has really read. */
enum {
	CHUNK_SIZE = 128 * 1024
};

struct memory_stream {
	struct xr_stream stream;
	struct xr_bytes bytes;
};

static enum xr_code fill_from_memory(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	*chunk = xr_slice_from(((struct memory_stream *)stream)->bytes, stream->produced);
	chunk->size = XR_MIN(chunk->size, CHUNK_SIZE);
	(void)err;
	return XR_OK;
}

struct xr_stream *xr_stream_of_bytes(struct xr_arena *arena, const char *name, struct xr_bytes bytes)
{
	struct memory_stream *memory = XR_NEW(arena, struct memory_stream, 1);

	*memory = (struct memory_stream){ { .arena = arena, .name = name, .fill = fill_from_memory }, bytes };
	return &memory->stream;
}

struct descriptor_stream {
	struct xr_stream stream;
	int descriptor;
	uint8_t chunk[CHUNK_SIZE];
};

static enum xr_code fill_from_descriptor(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct descriptor_stream *input = (struct descriptor_stream *)stream;
	ssize_t size;

	do
		size = read(input->descriptor, input->chunk, sizeof(input->chunk));
	while (size < 0 && errno == EINTR);
	if (size < 0)
		return xr_fail(err, XR_E_IO, stream->name, "cannot read: %s", strerror(errno));
	*chunk = (struct xr_bytes){ input->chunk, (size_t)size };
	return XR_OK;
}

struct xr_stream *xr_stream_of_descriptor(struct xr_arena *arena, const char *name, int descriptor)
{
	struct descriptor_stream *input = XR_NEW(arena, struct descriptor_stream, 1);

	input->stream = (struct xr_stream){ .arena = arena, .name = name, .fill = fill_from_descriptor };
	input->descriptor = descriptor;
	return &input->stream;
}

enum xr_code xr_fail_expansion(const char *name, struct xr_error *err)
{
	return xr_fail(err, XR_E_LIMIT, name,
		       "it unpacks to over %d times its size, which no kernel does; if it is sound, unpack it first",
		       XR_MAX_EXPANSION_RATIO);
}

/* Measured against the outermost bytes, so that nesting does not multiply the ratio. */
static enum xr_code check_expansion(const struct xr_stream *stream, struct xr_error *err)
{
	const struct xr_stream *outermost = stream;

	while (outermost->source)
		outermost = outermost->source;
	if (stream->produced <= XR_EXPANSION_ALLOWANCE + XR_MAX_EXPANSION_RATIO * outermost->produced)
		return XR_OK;
	return xr_fail_expansion(stream->name, err);
}

static enum xr_code next_chunk(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	*chunk = stream->held_back;
	stream->held_back = (struct xr_bytes){ 0 };
	if (chunk->size || stream->ended)
		return XR_OK;
	XR_TRY(stream->fill(stream, chunk, err));
	stream->produced += chunk->size;
	stream->ended = !chunk->size;
	return check_expansion(stream, err);
}

enum xr_code xr_stream_peek(struct xr_stream *stream, size_t size, struct xr_error *err)
{
	struct xr_bytes *pending = &stream->pending;

	if (!pending->size)
		XR_TRY(next_chunk(stream, pending, err));
	if (pending->size >= size || !pending->size)
		return XR_OK;
	if (size > stream->joined_capacity) {
		stream->joined_capacity = XR_MAX(size, 2 * stream->joined_capacity);
		stream->joined = xr_alloc(stream->arena, stream->joined_capacity, 1);
	}
	pending->data = memmove(stream->joined, pending->data, pending->size);
	while (pending->size < size) {
		struct xr_bytes chunk;

		XR_TRY(next_chunk(stream, &chunk, err));
		if (!chunk.size)
			break;
		size_t taken = XR_MIN(chunk.size, size - pending->size);

		memcpy(stream->joined + pending->size, chunk.data, taken);
		pending->size += taken;
		stream->held_back = xr_slice_from(chunk, taken);
	}
	return XR_OK;
}

void xr_stream_consume(struct xr_stream *stream, size_t size)
{
	stream->pending = xr_slice_from(stream->pending, size);
}

/* `out` may be NULL. */
static enum xr_code take(struct xr_stream *stream, uint8_t *out, uint64_t size, struct xr_error *err)
{
	while (size) {
		XR_TRY(xr_stream_peek(stream, 1, err));
		size_t step = (size_t)XR_MIN(size, stream->pending.size);

		if (!step)
			return xr_fail(err, XR_E_FORMAT, stream->name, "the file is truncated");
		if (out)
			out = mempcpy(out, stream->pending.data, step);
		xr_stream_consume(stream, step);
		size -= step;
	}
	return XR_OK;
}

enum xr_code xr_stream_skip(struct xr_stream *stream, uint64_t size, struct xr_error *err)
{
	return take(stream, NULL, size, err);
}

enum xr_code xr_stream_read(struct xr_stream *stream, uint8_t *out, size_t size, struct xr_error *err)
{
	return take(stream, out, size, err);
}

enum xr_code xr_stream_drain(struct xr_stream *stream, struct xr_error *err)
{
	do {
		xr_stream_consume(stream, stream->pending.size);
		XR_TRY(xr_stream_peek(stream, 1, err));
	} while (stream->pending.size);
	return XR_OK;
}

void xr_buffer_release(struct xr_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct xr_buffer){ 0 };
}

static void free_buffer(void *buffer)
{
	xr_buffer_release(buffer);
}

struct xr_buffer *xr_buffer_new(struct xr_arena *arena)
{
	struct xr_buffer *buffer = XR_NEW(arena, struct xr_buffer, 1);

	xr_arena_defer(arena, free_buffer, buffer);
	return buffer;
}

static bool resize(struct xr_buffer *buffer, uint64_t capacity)
{
	uint8_t *data = capacity <= SIZE_MAX / 2 ? realloc(buffer->data, (size_t)capacity) : NULL;

	if (!data)
		return false;
	buffer->data = data;
	buffer->capacity = (size_t)capacity;
	return true;
}

enum xr_code xr_stream_append_to(struct xr_stream *stream, struct xr_buffer *buffer, struct xr_error *err)
{
	for (;;) {
		XR_TRY(xr_stream_peek(stream, 1, err));
		struct xr_bytes chunk = stream->pending;
		uint64_t size = (uint64_t)buffer->size + chunk.size;

		if (!chunk.size)
			return XR_OK;
		if (size > XR_MAX_UNPACKED_SIZE)
			return xr_fail(
				err, XR_E_LIMIT, stream->name,
				"it is over the limit of %u MiB for a file held in memory; unpack it to disk first",
				(unsigned)(XR_MAX_UNPACKED_SIZE / XR_MIB));
		if (size > buffer->capacity && !resize(buffer, size + size / 4))
			return xr_fail(err, XR_E_MEMORY, stream->name, "out of memory after reading %u MiB of it",
				       (unsigned)(size / XR_MIB));
		memcpy(buffer->data + buffer->size, chunk.data, chunk.size);
		buffer->size += chunk.size;
		xr_stream_consume(stream, chunk.size);
	}
}

enum xr_code xr_stream_read_all(struct xr_arena *arena, struct xr_stream *stream, struct xr_bytes *out,
				struct xr_error *err)
{
	struct xr_buffer *buffer = xr_buffer_new(arena);

	XR_TRY(xr_stream_append_to(stream, buffer, err));
	if (buffer->size)
		resize(buffer, buffer->size);
	*out = (struct xr_bytes){ buffer->data, buffer->size };
	return XR_OK;
}
