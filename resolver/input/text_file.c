#include "input/text_file.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct xr_lines xr_lines_of(struct xr_bytes bytes)
{
	return (struct xr_lines){ .rest = bytes };
}

static struct xr_bytes take_raw_line(struct xr_lines *lines)
{
	const uint8_t *start = lines->rest.data, *end = start + lines->rest.size;

	if (!lines->newline || lines->newline < start) {
		const uint8_t *found = memchr(start, '\n', lines->rest.size);

		lines->newline = found ? found : end;
	}
	const uint8_t *carriage_return = memchr(start, '\r', (size_t)(lines->newline - start));
	const uint8_t *stop = carriage_return ? carriage_return : lines->newline;
	const uint8_t *next = stop + 1 == lines->newline ? lines->newline : stop;

	lines->rest = xr_slice_from(lines->rest, (uint64_t)(next - start) + 1);
	lines->number++;
	return (struct xr_bytes){ start, (size_t)(stop - start) };
}

bool xr_next_line(struct xr_lines *lines, struct xr_line *out)
{
	while (lines->rest.size) {
		struct xr_bytes raw = take_raw_line(lines);

		/* Files that were joined have a mark at the start of each. */
		if (raw.size && raw.data[0] == (uint8_t)byte_order_mark[0] &&
		    xr_bytes_start_with(raw, byte_order_mark, strlen(byte_order_mark)))
			raw = xr_slice_from(raw, strlen(byte_order_mark));
		const char *text = (const char *)raw.data;
		size_t start = 0, end = raw.size;

		while (start < end && xr_is_space(text[start]))
			start++;
		while (end > start && xr_is_space(text[end - 1]))
			end--;
		if (end > start) {
			*out = (struct xr_line){ text + start, end - start, start, lines->number };
			return true;
		}
	}
	return false;
}

enum xr_code xr_require_text(struct xr_bytes bytes, const char *name, const char *what, struct xr_error *err)
{
	if (xr_bytes_start_with(bytes, "\xff\xfe", 2) || xr_bytes_start_with(bytes, "\xfe\xff", 2))
		return xr_fail(err, XR_E_FORMAT, name,
			       "this is UTF-16 text; save it as UTF-8 (iconv -f UTF-16 -t UTF-8)");
	if (bytes.size && memchr(bytes.data, 0, bytes.size))
		return xr_fail(err, XR_E_FORMAT, name, "this holds NUL bytes, so it is not %s in UTF-8 text", what);
	return XR_OK;
}
