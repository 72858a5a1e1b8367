#include "listing/json.h"

#include "listing/append.h"

struct xr_json_listing xr_json_listing_new(struct xr_arena *arena, const char *format, bool failed,
					   const struct xr_messages *messages, struct xr_text *out)
{
	static const char *const levels[] = { [XR_NOTE] = "note", [XR_WARNING] = "warning", [XR_ERROR] = "error" };
	json_t *head = xr_json_document(arena, format, 1);

	xr_json_set(head, "failed", json_boolean(failed));
	json_t *array = xr_json_set(head, "messages", json_array());

	XR_EACH (message, &messages->list)
		if (message->level != XR_DETAIL)
			xr_json_append(array,
				       json_pack("{ss ss}", "level", levels[message->level], "text", message->text));
	return (struct xr_json_listing){ out, head };
}

static void write_without_ending(struct xr_text *out, const json_t *value, const char *ending)
{
	xr_json_write_line(out, value);
	out->chars.count -= strlen(ending);
}

void xr_json_listing_write(const struct xr_json_listing *listing, const char *key, const void *items, size_t count,
			   size_t item_size, xr_json_filler *fill)
{
	write_without_ending(listing->out, listing->head, "}\n");
	xr_text_format(listing->out, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++) {
		XR_SCRATCH(scratch);
		json_t *object = json_object();

		xr_json_keep(scratch, object);
		fill(scratch, (const char *)items + i * item_size, object);
		xr_text_add(listing->out, i ? ",\n" : "\n");
		write_without_ending(listing->out, object, "\n");
	}
	xr_text_add(listing->out, "\n]}\n");
}

void xr_json_set_place(struct xr_arena *arena, json_t *object, const struct xr_whereabouts *place)
{
	xr_json_set(object, "text", xr_json_text(arena, place->text));
	xr_json_set(object, "reliable", json_boolean(!place->is_unreliable));
	if (place->problem) {
		xr_json_set(object, "problem", json_string(xr_place_problem_word(place->problem)));
		return;
	}
	xr_json_set(object, "module", xr_json_text(arena, place->module));
	xr_json_set(object, "symbol", xr_json_text(arena, place->symbol));
	xr_json_set(object, "offset", json_integer((json_int_t)place->offset));
	xr_json_set(object, "return", json_boolean(place->is_return));
	json_t *frames = xr_json_set(object, "frames", json_array());

	XR_EACH (frame, &place->frames) {
		json_t *added = xr_json_append(frames, json_object());

		xr_json_set(added, "function", xr_json_text(arena, frame->function));
		xr_json_set(added, "file", xr_json_text(arena, frame->file));
		xr_json_set(added, "line", frame->file && frame->line ? json_integer(frame->line) : json_null());
		xr_json_set(added, "inlined", json_boolean(frame->is_inlined));
	}
}

json_t *xr_json_line(struct xr_arena *arena, const char *line)
{
	struct xr_text text = { .arena = arena };

	if (!line)
		return json_null();
	xr_text_add_keeping_tabs(arena, &text, (struct xr_bytes){ (const uint8_t *)line, strlen(line) });
	return json_string(xr_text_string(&text));
}
