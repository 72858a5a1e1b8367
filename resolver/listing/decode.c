#include "listing/append.h"
#include "listing/json.h"
#include "listing/listing.h"

static const char indent[] = "        ";

static size_t length_without_ending(const struct xr_log_line *line)
{
	size_t length = line->bytes.size;

	length -= length && line->bytes.data[length - 1] == '\n';
	while (length && line->bytes.data[length - 1] == '\r' && (!line->is_piece || length < line->bytes.size))
		length--;
	return length;
}

static void add_harmless(struct xr_arena *arena, const struct xr_log_line *line, struct xr_text *out)
{
	static const char mark[] = "\xef\xbb\xbf";
	struct xr_bytes text = { line->bytes.data, length_without_ending(line) };

	xr_text_add_keeping_tabs(
		arena, out, xr_bytes_start_with(text, mark, strlen(mark)) ? xr_slice_from(text, strlen(mark)) : text);
}

static bool has_news(const struct xr_event_value *value)
{
	return value->meaning || value->stale_by;
}

/* ---- Text ---- */

struct writer {
	struct xr_arena *arena;
	struct xr_text *out;
	const char *ending;
	bool is_line_open;
};

/* Added lines end as the log's own do. */
static void start_added_line(struct writer *writer, bool is_unreliable)
{
	if (writer->is_line_open)
		xr_text_add(writer->out, writer->ending);
	writer->is_line_open = true;
	xr_text_add(writer->out, indent);
	if (is_unreliable)
		xr_text_add(writer->out, "? ");
}

/* As the kernel would have printed it. */
static void write_symbol(struct writer *writer, const struct xr_log_place *place)
{
	const struct xr_spot *spot = &place->spot;

	start_added_line(writer, place->printed.is_unreliable);
	xr_text_add_escaped(writer->out, place->printed.text);
	xr_text_add(writer->out, " is ");
	xr_text_add_escaped(writer->out, spot->symbol->name);
	xr_text_add(writer->out, "+0x");
	xr_text_add_number(writer->out, spot->address - spot->symbol->address, 16);
	if (spot->object->kind == XR_OBJECT_MODULE)
		xr_text_format(writer->out, " [%s]", xr_escaped(writer->arena, spot->object->name));
}

static void write_values(struct writer *writer, const struct xr_event_values *values)
{
	bool is_first = true;

	XR_EACH (value, &values->list) {
		if (!has_news(value))
			continue;
		if (is_first)
			start_added_line(writer, false);
		xr_text_format(writer->out, "%s%s=", is_first ? "" : " ", value->name);
		if (value->stale_by)
			xr_text_format(writer->out, "(stale: see %s)", value->stale_by);
		else
			xr_text_add_escaped(writer->out, value->meaning);
		is_first = false;
	}
}

static void write_line(struct xr_arena *arena, const struct xr_log_line *line, bool is_for_terminal,
		       struct xr_text *out)
{
	bool has_ending = line->bytes.size && line->bytes.data[line->bytes.size - 1] == '\n';
	bool has_return = !is_for_terminal && length_without_ending(line) + has_ending < line->bytes.size;
	struct writer writer = { arena, out, has_return ? "\r\n" : "\n", !has_ending };

	if (is_for_terminal) {
		add_harmless(arena, line, out);
		xr_text_add(out, has_ending ? "\n" : "");
	} else {
		xr_text_append(out, (const char *)line->bytes.data, line->bytes.size);
	}
	size_t copied = out->chars.count;

	XR_EACH (place, &line->places) {
		if (!place->problem && !place->printed.symbol)
			write_symbol(&writer, place);
		XR_EACH (frame, &place->frames) {
			start_added_line(&writer, place->printed.is_unreliable);
			xr_write_frame(frame, out);
		}
	}
	if (line->values)
		write_values(&writer, line->values);
	if (out->chars.count > copied)
		xr_text_add(out, writer.ending);
}

void xr_write_log_text(const xr_log_lines *lines, bool is_for_terminal, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (line, lines)
		write_line(scratch, *line, is_for_terminal, out);
}

/* ---- JSON ---- */

static void add_values(struct xr_arena *arena, const struct xr_event_values *values, json_t *line)
{
	json_t *array = xr_json_set(line, "values", json_array());

	XR_EACH (value, &values->list) {
		json_t *object = xr_json_append(array, json_object());

		xr_json_set(object, "name", xr_json_text(arena, value->name));
		xr_json_set(object, "recorded", xr_json_text(arena, value->recorded));
		xr_json_set(object, "meaning", xr_json_text(arena, value->meaning));
		xr_json_set(object, "stale", json_boolean(value->stale_by));
	}
}

static void write_object(const struct xr_log_line *line, struct xr_text *out)
{
	XR_SCRATCH(arena);
	json_t *object = xr_json_document(arena, "xresolve-decode", 1);
	struct xr_text text = { .arena = arena };

	add_harmless(arena, line, &text);
	xr_json_set(object, "line", json_integer((json_int_t)line->number));
	xr_json_set(object, "text", json_string(xr_text_string(&text)));
	json_t *places = xr_json_set(object, "places", json_array());

	XR_EACH (place, &line->places) {
		struct xr_whereabouts whereabouts = xr_whereabouts_of(place);

		xr_json_set_place(arena, xr_json_append(places, json_object()), &whereabouts);
	}
	if (line->event)
		xr_json_set(object, "event", xr_json_text(arena, line->event));
	if (line->values)
		add_values(arena, line->values, object);
	xr_json_write_line(out, object);
}

void xr_write_log_json(const xr_log_lines *lines, struct xr_text *out)
{
	XR_EACH (line, lines)
		write_object(*line, out);
}
