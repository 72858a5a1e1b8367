#include "input/rpm.h"

#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
	LEAD_SIZE = 96,
	INDEX_ROW_SIZE = 16,
	NUMBERED_ENTRY_SIZE = 16, /* the magic, 8 hex digits and padding */
	NAMED_ENTRY_SIZE = 110,	  /* before the name */
	LONGEST_PATH = 4096,

	TAG_FILE_SIZES = 1028,
	TAG_FILE_MODES = 1030,
	TAG_FILE_FLAGS = 1037,
	TAG_FILE_DEVICES = 1095,
	TAG_FILE_INODES = 1096,
	TAG_FOLDER_NUMBERS = 1116,
	TAG_BASE_NAMES = 1117,
	TAG_FOLDER_NAMES = 1118,
	TAG_LONG_FILE_SIZES = 5008,
	FLAG_GHOST = 1 << 6, /* listed, but not in the payload */
};

static const char numbered_magic[] = "07070X";

bool xr_is_rpm(struct xr_bytes bytes)
{
	return xr_bytes_start_with(bytes, "\xed\xab\xee\xdb", 4);
}

/* ---- Headers ---- */

static struct xr_bytes read_header(struct xr_reader *reader)
{
	uint64_t rows = xr_uint_at(reader->bytes, reader->position + 8, 4, true);
	uint64_t data_size = xr_uint_at(reader->bytes, reader->position + 12, 4, true);

	return xr_read_bytes(reader, INDEX_ROW_SIZE * (1 + rows) + data_size);
}

struct xr_rpm xr_rpm_parts(struct xr_bytes bytes)
{
	struct xr_reader reader = { .bytes = bytes, .position = LEAD_SIZE };

	read_header(&reader); /* the signature, which is padded */
	reader.position += -reader.position % 8;
	struct xr_bytes header = read_header(&reader);

	return reader.overrun ? (struct xr_rpm){ 0 } : (struct xr_rpm){ header, xr_slice_from(bytes, reader.position) };
}

/* The values of a tag, and all that follows them. Empty if there is no such tag. */
static struct xr_reader values_of(struct xr_bytes header, uint32_t tag, uint64_t *count)
{
	uint64_t data = INDEX_ROW_SIZE * (1 + xr_uint_at(header, 8, 4, true));

	for (uint64_t row = INDEX_ROW_SIZE; row < data; row += INDEX_ROW_SIZE) {
		if (xr_uint_at(header, row, 4, true) != tag)
			continue;
		if (count)
			*count = xr_uint_at(header, row + 12, 4, true);
		return (struct xr_reader){ .bytes = xr_slice_from(header, data + xr_uint_at(header, row + 8, 4, true)),
					   .big_endian = true };
	}
	return (struct xr_reader){ 0 };
}

static xr_strings strings_of(struct xr_arena *arena, struct xr_bytes header, uint32_t tag)
{
	uint64_t count = 0;
	struct xr_reader reader = values_of(header, tag, &count);
	xr_strings strings = { 0 };

	while (strings.count < count && xr_reader_has_more(&reader))
		XR_PUSH(arena, &strings, xr_read_string(&reader));
	return strings;
}

/* ---- The files ---- */

struct file {
	const char *folder, *name;
	uint64_t size; /* in the payload */
	uint32_t mode;
};

struct naming {
	struct xr_stream stream;
	struct file *files;
	size_t count;
	uint64_t left; /* of the contents that are passing through */
	char entry[NAMED_ENTRY_SIZE + LONGEST_PATH + 4];
};

static bool list_files(struct naming *naming, struct xr_bytes header)
{
	XR_SCRATCH(scratch);
	xr_strings names = strings_of(scratch, header, TAG_BASE_NAMES);
	xr_strings folders = strings_of(scratch, header, TAG_FOLDER_NAMES);
	struct xr_reader long_sizes = values_of(header, TAG_LONG_FILE_SIZES, NULL);
	struct xr_reader sizes = long_sizes.bytes.size ? long_sizes : values_of(header, TAG_FILE_SIZES, NULL);
	struct xr_reader modes = values_of(header, TAG_FILE_MODES, NULL);
	struct xr_reader flags = values_of(header, TAG_FILE_FLAGS, NULL);
	struct xr_reader devices = values_of(header, TAG_FILE_DEVICES, NULL);
	struct xr_reader inodes = values_of(header, TAG_FILE_INODES, NULL);
	struct xr_reader folder_numbers = values_of(header, TAG_FOLDER_NUMBERS, NULL);
	struct xr_map links = { 0 };

	naming->files = XR_NEW(naming->stream.arena, struct file, names.count);
	XR_EACH (name, &names) {
		struct file *file = &naming->files[naming->count++];
		uint64_t folder = xr_read_uint(&folder_numbers, 4);
		uint64_t identity = xr_read_uint(&devices, 4) << 32 | xr_read_uint(&inodes, 4);
		bool is_ghost = xr_read_uint(&flags, 4) & FLAG_GHOST;

		if (folder >= folders.count)
			return false;
		*file = (struct file){ folders.items[folder], *name,
				       xr_read_uint(&sizes, long_sizes.bytes.size ? 8 : 4),
				       (uint32_t)xr_read_uint(&modes, 2) };
		if (!S_ISREG(file->mode) && !S_ISLNK(file->mode))
			file->size = 0;
		if (!S_ISREG(file->mode) || is_ghost || !(uint32_t)identity)
			continue;
		/* Of hard links, the last has the contents. */
		void **earlier = xr_map_slot(scratch, &links, &identity, sizeof(identity));

		if (*earlier)
			((struct file *)*earlier)->size = 0;
		*earlier = file;
	}
	return !folder_numbers.overrun && !sizes.overrun && !modes.overrun;
}

static enum xr_code fail_damaged(const struct xr_stream *stream, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, stream->name, "the package is damaged: its files do not match its header");
}

/* ---- The payload ---- */

static enum xr_code name_entry(struct naming *naming, struct xr_bytes *chunk, struct xr_error *err)
{
	struct xr_stream *source = naming->stream.source;
	char digits[9] = { 0 };
	uint64_t number;

	memcpy(digits, source->pending.data + strlen(numbered_magic), 8);
	xr_stream_consume(source, NUMBERED_ENTRY_SIZE);
	if (!xr_parse_uint(digits, 16, &number) || number >= naming->count)
		return fail_damaged(source, err);
	const struct file *file = &naming->files[number];
	size_t path_size = strnlen(file->folder, LONGEST_PATH) + strnlen(file->name, LONGEST_PATH) + 1;

	if (path_size > LONGEST_PATH)
		return fail_damaged(source, err);
	if (file->size > UINT32_MAX)
		return xr_fail(err, XR_E_LIMIT, source->name, "%s%s is over 4 GiB; unpack the package first",
			       file->folder, file->name);
	memset(naming->entry, 0, sizeof(naming->entry));
	snprintf(naming->entry, sizeof(naming->entry),
		 "070701%08" PRIx64 "%08" PRIx32 "%016d%08d%08d%08" PRIx64 "%032d%08zx%08d%s%s", number + 1, file->mode,
		 0, 1, 0, file->size, 0, path_size, 0, file->folder, file->name);
	*chunk = (struct xr_bytes){ (const uint8_t *)naming->entry, (NAMED_ENTRY_SIZE + path_size + 3) / 4 * 4 };
	naming->left = (file->size + 3) / 4 * 4;
	return XR_OK;
}

static enum xr_code fill(struct xr_stream *stream, struct xr_bytes *chunk, struct xr_error *err)
{
	struct naming *naming = (struct naming *)stream;
	struct xr_stream *source = stream->source;

	XR_TRY(xr_stream_peek(source, naming->left ? 1 : NUMBERED_ENTRY_SIZE, err));
	if (!naming->left && source->pending.size >= NUMBERED_ENTRY_SIZE &&
	    xr_bytes_start_with(source->pending, numbered_magic, strlen(numbered_magic)))
		return name_entry(naming, chunk, err);
	if (!naming->left) /* the trailer, which is a usual entry */
		naming->left = UINT64_MAX;
	*chunk = xr_slice_head(source->pending, naming->left);
	naming->left -= chunk->size;
	xr_stream_consume(source, chunk->size);
	return XR_OK;
}

enum xr_code xr_rpm_name_entries(struct xr_bytes header, struct xr_stream **payload, struct xr_error *err)
{
	struct xr_stream *source = *payload;

	XR_TRY(xr_stream_peek(source, strlen(numbered_magic), err));
	if (!xr_bytes_start_with(source->pending, numbered_magic, strlen(numbered_magic)))
		return XR_OK;
	struct naming *naming = XR_NEW(source->arena, struct naming, 1);

	naming->stream =
		(struct xr_stream){ .arena = source->arena, .name = source->name, .fill = fill, .source = source };
	*payload = &naming->stream;
	return list_files(naming, header) ? XR_OK : fail_damaged(source, err);
}
