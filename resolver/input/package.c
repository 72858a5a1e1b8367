/*
 * libarchive reads the tar or cpio. The payload is found and decompressed here, because libarchive decodes xz on
 * one thread and cannot return to a member.
 */
#include "input/package.h"

#include "input/decompress.h"
#include "input/libarchive.h"
#include "input/limits.h"
#include "input/rpm.h"

#include <zstd.h>

enum {
	CHUNK_SIZE = 128 * 1024,
	AR_HEADER_SIZE = 60,
	TAR_MAGIC_OFFSET = 257,
	COPY_LEVEL = 1,
	SLAB_SIZE = 32 << 20,
	/* Packing the copies adds a tenth to the time. Under the sanitizer all are, so that small tests do it too. */
	MOST_KEPT_PLAIN = XR_IS_SANITIZED ? 0 : 768 << 20,
};

static bool is_deb(struct xr_bytes bytes)
{
	return xr_bytes_start_with(bytes, "!<arch>\ndebian-binary", 21);
}

bool xr_is_package(struct xr_bytes header)
{
	return is_deb(header) || xr_is_rpm(header) || xr_bytes_start_with(header, "07070", 5) ||
	       xr_bytes_start_with(xr_slice_from(header, TAR_MAGIC_OFFSET), "ustar", 5);
}

static struct xr_bytes deb_part(struct xr_bytes bytes, const char *name)
{
	struct xr_reader reader = { .bytes = bytes, .position = 8 };

	for (struct xr_bytes header; (header = xr_read_bytes(&reader, AR_HEADER_SIZE)).data;) {
		uint64_t size = 0;

		for (size_t i = 48; i < 58 && xr_is_digit((char)header.data[i]); i++)
			size = size * 10 + header.data[i] - '0';
		if (xr_bytes_start_with(header, name, strlen(name)))
			return xr_read_bytes(&reader, size);
		reader.position += size + size % 2;
	}
	return (struct xr_bytes){ 0 };
}

struct archive_reader {
	struct xr_libarchive library;
	struct archive *archive;
	struct xr_stream *payload;
	uint64_t start;	      /* where in the payload it began */
	struct xr_error *err; /* what made the payload fail, which libarchive cannot carry */
	enum xr_code failure;
	uint8_t chunk[CHUNK_SIZE];
};

static enum xr_code advance_payload(void *context, struct xr_error *err)
{
	return xr_stream_peek(((struct archive_reader *)context)->payload, 1, err);
}

static la_ssize_t supply_payload(struct archive *archive, void *context, const void **chunk)
{
	struct archive_reader *reader = context;

	(void)archive;
	/* Running out of memory must not unwind through libarchive. */
	reader->failure = xr_guard(advance_payload, reader, reader->err);
	if (reader->failure != XR_OK)
		return -1;
	struct xr_bytes pending = reader->payload->pending;

	xr_stream_consume(reader->payload, pending.size);
	*chunk = pending.data;
	return (la_ssize_t)pending.size;
}

static enum xr_code fail_archive(const struct archive_reader *reader, struct xr_error *err)
{
	const char *cause = reader->library.error_string(reader->archive);

	if (reader->failure != XR_OK) {
		*err = *reader->err;
		return reader->failure;
	}
	return xr_fail(err, XR_E_FORMAT, reader->payload->name, "the package is truncated or damaged: %s",
		       cause ? cause : "it cannot be read");
}

static void release_archive(void *resource)
{
	const struct archive_reader *reader = resource;

	reader->library.read_free(reader->archive);
}

static enum xr_code open_archive(struct xr_stream *payload, struct archive_reader **out, struct xr_error *err)
{
	struct archive_reader *reader = *out = XR_NEW(payload->arena, struct archive_reader, 1);
	const struct xr_libarchive *library = &reader->library;

	XR_TRY(xr_libarchive_load(payload->arena, payload->name, &reader->library, err));
	reader->payload = payload;
	reader->err = XR_NEW(payload->arena, struct xr_error, 1);
	reader->archive = library->read_new();
	if (!reader->archive)
		xr_out_of_memory();
	xr_arena_defer(payload->arena, release_archive, reader);
	library->read_support_format_tar(reader->archive);
	library->read_support_format_cpio(reader->archive);
	if (library->read_open(reader->archive, reader, NULL, supply_payload, NULL) != ARCHIVE_OK)
		return fail_archive(reader, err);
	return XR_OK;
}

/* `*entry` is NULL at the end. */
static enum xr_code next_entry(struct archive_reader *reader, struct archive_entry **entry, struct xr_error *err)
{
	int status = reader->library.read_next_header(reader->archive, entry);

	if (status == ARCHIVE_EOF)
		*entry = NULL;
	else if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return fail_archive(reader, err);
	return XR_OK;
}

struct member_stream {
	struct xr_stream stream;
	struct archive_reader *reader;
};

static enum xr_code fill_from_member(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct archive_reader *reader = ((struct member_stream *)stream)->reader;
	la_ssize_t size = reader->library.read_data(reader->archive, reader->chunk, sizeof(reader->chunk));

	if (size < 0)
		return fail_archive(reader, err);
	*chunk = (struct xr_bytes){ reader->chunk, (size_t)size };
	return XR_OK;
}

static struct xr_stream *member_contents(struct xr_arena *arena, struct archive_reader *reader, const char *name)
{
	struct member_stream *contents = XR_NEW(arena, struct member_stream, 1);

	contents->stream =
		(struct xr_stream){ .arena = arena, .name = name, .fill = fill_from_member, .source = reader->payload };
	contents->reader = reader;
	return &contents->stream;
}

const char *xr_member_name(struct xr_arena *arena, const struct xr_member *member)
{
	return xr_format(arena, "%s(%s)", member->package->name, member->path);
}

static enum xr_code visit_entry(struct archive_reader *reader, const struct xr_package *package,
				struct archive_entry *entry, xr_member_visitor *visit, void *context,
				struct xr_error *err)
{
	const struct xr_libarchive *library = &reader->library;
	const char *path = library->entry_pathname(entry);

	if (!path || library->entry_filetype(entry) != AE_IFREG || library->entry_size(entry) <= 0)
		return XR_OK;
	XR_SCRATCH(scratch);
	path += xr_starts_with(path, "./");
	struct xr_member member = { .package = package,
				    .path = xr_format(scratch, "/%s", path + strspn(path, "/")),
				    .offset = reader->start + (uint64_t)library->read_header_position(reader->archive),
				    .body.start = reader->start + (uint64_t)library->filter_bytes(reader->archive, 0) };

	member.body.end = member.body.start + (uint64_t)library->entry_size(entry);
	return visit(context, &member, member_contents(scratch, reader, xr_member_name(scratch, &member)), err);
}

static enum xr_code open_payload(struct xr_arena *arena, const struct xr_package *package, uint64_t offset,
				 struct xr_stream **out, struct xr_error *err)
{
	if (package->xz)
		return xr_xz_open(arena, package->xz, offset, package->jobs, out, err);
	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(arena, package->name, package->payload), package->jobs, out,
				    err));
	if (package->rpm_header.size)
		XR_TRY(xr_rpm_name_entries(package->rpm_header, out, err));
	return xr_stream_skip(*out, offset, err);
}

/* A .deb or .rpm that was compressed as a whole has to be unpacked before its payload can be found. */
static enum xr_code find_payload(struct xr_arena *arena, struct xr_package *package, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(scratch, package->name, package->payload), 1, &stream, err));
	if (stream->source && (is_deb(stream->pending) || xr_is_rpm(stream->pending)))
		XR_TRY(xr_stream_read_all(arena, stream, &package->payload, err));
	if (is_deb(package->payload)) {
		package->deb_control = deb_part(package->payload, "control.tar");
		package->payload = deb_part(package->payload, "data.tar");
	} else if (xr_is_rpm(package->payload)) {
		struct xr_rpm rpm = xr_rpm_parts(package->payload);

		package->rpm_header = rpm.header;
		package->payload = rpm.payload;
	}
	if (!package->payload.size)
		return xr_fail(err, XR_E_FORMAT, package->name, "the package is truncated: its files are missing");
	return XR_OK;
}

enum xr_code xr_package_begin(struct xr_arena *arena, const struct xr_file *file, size_t jobs,
			      const struct xr_package **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_package *package = XR_NEW(arena, struct xr_package, 1);
	struct xr_stream *payload;

	*package = (struct xr_package){ .name = file->name, .payload = file->bytes, .jobs = 1 };
	XR_TRY(find_payload(arena, package, err));
	XR_TRY(open_payload(scratch, package, 0, &payload, err));
	if (payload->source && !payload->source->source)
		package->xz = xr_xz_index(arena, package->name, package->payload);
	package->jobs = jobs;
	*out = package;
	return XR_OK;
}

enum xr_code xr_package_walk(const struct xr_package *package, uint64_t offset, xr_member_visitor *visit, void *context,
			     const bool *is_done, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct archive_reader *reader;
	struct xr_stream *payload;

	XR_TRY(open_payload(scratch, package, offset, &payload, err));
	XR_TRY(open_archive(payload, &reader, err));
	reader->start = offset;
	for (size_t count = 0; count < XR_MAX_ENTRIES; count++) {
		struct archive_entry *entry = NULL;

		if (!is_done || !*is_done)
			XR_TRY(next_entry(reader, &entry, err));
		else if (package->xz)
			return xr_xz_finish(payload, err);
		/* The checksum of compressed data comes at its very end. */
		if (!entry)
			return xr_stream_drain(payload, err);
		XR_TRY(visit_entry(reader, package, entry, visit, context, err));
	}
	return xr_fail(err, XR_E_LIMIT, package->name, "it holds over %d files", XR_MAX_ENTRIES);
}

uint64_t xr_package_progress(const struct xr_stream *contents)
{
	while (contents->source)
		contents = contents->source;
	return contents->produced;
}

void xr_member_forgo(const struct xr_member *member, struct xr_stream *contents, struct xr_range part)
{
	xr_xz_forgo(contents->source,
		    (struct xr_range){ member->body.start + part.start, member->body.start + part.end });
}

static struct xr_bytes put_in_store(struct xr_member_store *store, const void *bytes, size_t size)
{
	size_t room = size + -size % _Alignof(max_align_t);

	store->size += size;
	if (room > store->spare_size) {
		store->spare_size = XR_MAX(room, (size_t)XR_MIN(store->size, SLAB_SIZE));
		store->spare = xr_alloc(store->arena, store->spare_size, 1);
	}
	const struct xr_bytes kept = { memcpy(store->spare, bytes, size), size };

	store->spare += room;
	store->spare_size -= room;
	return kept;
}

void xr_member_keep_copy(struct xr_member_store *store, struct xr_member *member, struct xr_bytes contents)
{
	member->copy_is_packed = store->size + contents.size > MOST_KEPT_PLAIN;
	if (!member->copy_is_packed) {
		member->copy = put_in_store(store, contents.data, contents.size);
		return;
	}
	XR_SCRATCH(scratch);
	size_t room = ZSTD_compressBound(contents.size);

	xr_arena_be_frugal(scratch);
	void *packed = xr_alloc(scratch, room, 1);
	size_t size = ZSTD_compress(packed, room, contents.data, contents.size, COPY_LEVEL);

	if (ZSTD_isError(size))
		xr_out_of_memory();
	member->copy = put_in_store(store, packed, size);
}

static struct xr_bytes unpack_copy(struct xr_arena *arena, struct xr_bytes copy)
{
	size_t size = (size_t)ZSTD_getFrameContentSize(copy.data, copy.size);
	uint8_t *contents = xr_alloc(arena, size, 1);

	if (ZSTD_decompress(contents, size, copy.data, copy.size) != size)
		xr_out_of_memory();
	return (struct xr_bytes){ contents, size };
}

enum xr_code xr_member_load(struct xr_arena *arena, const struct xr_member *member, struct xr_file *out,
			    struct xr_error *err)
{
	*out = (struct xr_file){ .name = xr_member_name(arena, member) };
	if (member->copy.size) {
		out->bytes = member->copy_is_packed ? unpack_copy(arena, member->copy) : member->copy;
		return XR_OK;
	}
	XR_SCRATCH(scratch);
	const struct xr_package *package = member->package;
	struct xr_package one_thread = *package;
	struct xr_stream *stream;
	struct archive_reader *reader;
	struct archive_entry *entry;

	one_thread.jobs = package->xz ? 1 : package->jobs; /* more would read ahead in vain */
	XR_TRY(open_payload(scratch, &one_thread, member->offset, &stream, err));
	XR_TRY(open_archive(stream, &reader, err));
	XR_TRY(next_entry(reader, &entry, err));
	const char *path = entry ? reader->library.entry_pathname(entry) : NULL;

	if (!path || !xr_ends_with(path, member->path + 1))
		return xr_fail(err, XR_E_FORMAT, out->name, "it cannot be found again; unpack the package first");
	XR_TRY(xr_stream_decompress(member_contents(scratch, reader, out->name), 1, &stream, err));
	return xr_stream_read_all(arena, stream, &out->bytes, err);
}
