#include "object/btf_file.h"

enum {
	LAYOUT_ROW_SIZE = 4,
	HEADER_WITH_LAYOUT = 32,
};

/* What follows a record: so many bytes, and so many for each item. A row of the layout begins with the same two. */
static const uint8_t trailing_bytes[XR_BTF_KIND_COUNT][2] = {
	[XR_BTF_INT] = { 4, 0 },      [XR_BTF_ARRAY] = { 12, 0 },   [XR_BTF_STRUCT] = { 0, 12 },
	[XR_BTF_UNION] = { 0, 12 },   [XR_BTF_ENUM] = { 0, 8 },	    [XR_BTF_PROTOTYPE] = { 0, 8 },
	[XR_BTF_VARIABLE] = { 4, 0 }, [XR_BTF_SECTION] = { 0, 12 }, [XR_BTF_DECLARATION_TAG] = { 4, 0 },
	[XR_BTF_ENUM64] = { 0, 12 },
};

bool xr_is_btf(struct xr_bytes bytes)
{
	return xr_bytes_start_with(bytes, "\x9f\xeb\x01", 3) || xr_bytes_start_with(bytes, "\xeb\x9f\x01", 3);
}

static struct xr_btf_file parts_of(struct xr_bytes bytes)
{
	struct xr_btf_file file = { .big_endian = xr_bytes_start_with(bytes, "\xeb", 1) };
	struct xr_reader header = { .bytes = bytes, .big_endian = file.big_endian, .position = 4 };
	uint64_t header_size = xr_read_uint(&header, 4);
	struct xr_bytes body = xr_slice_from(bytes, header_size);
	uint64_t offset = xr_read_uint(&header, 4);

	file.types = xr_slice(body, offset, xr_read_uint(&header, 4));
	offset = xr_read_uint(&header, 4);
	file.strings = xr_slice(body, offset, xr_read_uint(&header, 4));
	if (header_size >= HEADER_WITH_LAYOUT) {
		offset = xr_read_uint(&header, 4);
		file.layout = xr_slice(body, offset, xr_read_uint(&header, 4));
	}
	return header.overrun ? (struct xr_btf_file){ 0 } : file;
}

enum xr_code xr_btf_file_open(struct xr_bytes bytes, const char *name, struct xr_btf_file *out, struct xr_error *err)
{
	*out = parts_of(bytes);
	if (!xr_is_btf(bytes) || !out->types.data || !out->strings.data ||
	    (out->strings.size && out->strings.data[out->strings.size - 1]))
		return xr_fail(err, XR_E_FORMAT, name, "its BTF is damaged or cut short");
	return XR_OK;
}

/* The empty name comes first, and only in the base. */
bool xr_is_split_btf(struct xr_bytes bytes)
{
	struct xr_bytes strings = parts_of(bytes).strings;

	return strings.data && (!strings.size || strings.data[0]);
}

void xr_btf_inherit_layout(struct xr_btf_file *split, const struct xr_btf_file *base)
{
	if (base->layout.size > split->layout.size)
		split->layout = base->layout;
}

bool xr_btf_row_at(const struct xr_btf_file *file, size_t offset, struct xr_btf_row *out)
{
	struct xr_reader reader = { .bytes = file->types, .big_endian = file->big_endian, .position = offset };
	uint32_t name = (uint32_t)xr_read_uint(&reader, 4), info = (uint32_t)xr_read_uint(&reader, 4);

	*out = (struct xr_btf_row){
		.kind = info >> 24 & 0x7f, .name = name, .item_count = info & 0xffffff, .flag = info >> 31
	};
	const uint8_t *sizes =
		out->kind < XR_BTF_KIND_COUNT
			? trailing_bytes[out->kind]
			: xr_slice(file->layout, (uint64_t)out->kind * LAYOUT_ROW_SIZE, LAYOUT_ROW_SIZE).data;

	if (out->kind == XR_BTF_INVALID || !sizes)
		return false;
	out->size_or_type = (uint32_t)xr_read_uint(&reader, 4);
	out->items = xr_read_bytes(&reader, sizes[0] + (uint64_t)sizes[1] * out->item_count);
	out->end = (size_t)reader.position;
	return !reader.overrun;
}

enum xr_code xr_fail_btf_row(const struct xr_btf_row *row, size_t number, const char *name, struct xr_error *err)
{
	if (row->kind >= XR_BTF_KIND_COUNT)
		return xr_fail(err, XR_E_FORMAT, name, "its BTF has a type of unknown kind %u", row->kind);
	return xr_fail(err, XR_E_FORMAT, name, "its BTF is damaged at type %zu", number);
}

static bool starts_string(struct xr_bytes strings, size_t offset)
{
	return offset < strings.size && (!offset || !strings.data[offset - 1]);
}

/* Its names are offsets that count through the base's strings, so with another base they point into the middle. */
bool xr_btf_continues(const struct xr_btf_file *split, const struct xr_btf_file *base)
{
	struct xr_btf_row row;

	for (size_t offset = 0; offset < split->types.size; offset = row.end) {
		if (!xr_btf_row_at(split, offset, &row))
			return row.kind >= XR_BTF_KIND_COUNT; /* its size is in the base, and all is sound so far */
		if (row.name < base->strings.size ? !starts_string(base->strings, row.name)
						  : !starts_string(split->strings, row.name - base->strings.size))
			return false;
	}
	return split->big_endian == base->big_endian;
}

enum xr_code xr_btf_outline_of(struct xr_arena *arena, const struct xr_btf_file *whole_or_split,
			       const struct xr_btf_file *base, const char *name, struct xr_btf_outline *out,
			       struct xr_error *err)
{
	struct xr_btf_file copy = *whole_or_split, *file = &copy;
	size_t first_string = base ? base->strings.size : 0;
	struct xr_btf_row row;

	*out = (struct xr_btf_outline){ 0 };
	if (base)
		xr_btf_inherit_layout(file, base);
	for (size_t offset = 0, number = 1; offset < file->types.size; offset = row.end, number++) {
		if (!xr_btf_row_at(file, offset, &row))
			return xr_fail_btf_row(&row, number, name, err);
		if (row.name < first_string || row.name - first_string >= file->strings.size)
			continue;
		const char *text = (const char *)file->strings.data + (row.name - first_string);

		if (row.kind == XR_BTF_FUNCTION && *text)
			XR_PUSH(arena, &out->functions, text);
		else if (row.kind == XR_BTF_INT && (row.size_or_type == 4 || row.size_or_type == 8) &&
			 (xr_equal(text, "long int") || xr_equal(text, "long")))
			out->word_size = (uint8_t)row.size_or_type;
	}
	return XR_OK;
}
