#include "base/json.h"

static void release(void *document)
{
	json_decref(document);
}

void xr_json_keep(struct xr_arena *arena, json_t *value)
{
	xr_arena_defer(arena, release, value);
}

json_t *xr_json_document(struct xr_arena *arena, const char *format, int version)
{
	json_t *document = json_pack("{ss si}", "format", format, "version", version);

	if (!document)
		xr_out_of_memory();
	xr_json_keep(arena, document);
	return document;
}

static int append_to(const char *chars, size_t length, void *text)
{
	xr_text_append(text, chars, length);
	return 0;
}

/* json_dumps would drop part of a key, and report success, if its buffer could not grow. */
static void write_with(struct xr_text *out, const json_t *document, size_t flags)
{
	if (json_dump_callback(document, append_to, out, flags))
		xr_out_of_memory();
	xr_text_add(out, "\n");
}

void xr_json_write(struct xr_text *out, const json_t *document)
{
	write_with(out, document, JSON_INDENT(1));
}

void xr_json_write_line(struct xr_text *out, const json_t *document)
{
	write_with(out, document, JSON_COMPACT);
}

json_t *xr_json_set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		xr_out_of_memory();
	return value;
}

json_t *xr_json_append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		xr_out_of_memory();
	return value;
}

json_t *xr_json_text(struct xr_arena *arena, const char *string)
{
	return string ? json_string(xr_escaped(arena, string)) : json_null();
}

void xr_json_set_texts(struct xr_arena *arena, json_t *object, const char *key, const xr_strings *strings)
{
	json_t *array = xr_json_set(object, key, json_array());

	XR_EACH (string, strings)
		xr_json_append(array, xr_json_text(arena, *string));
}
