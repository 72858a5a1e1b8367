#include "listing/json.h"
#include "listing/listing.h"

const char *xr_field_type_text(struct xr_arena *arena, const struct xr_record_field *field)
{
	const char *bound = xr_field_bound(field);

	if (!bound || !field->length)
		return field->type;
	return xr_format(arena, "%.*s[%u]", (int)(bound - field->type), field->type, field->length);
}

/* The kernel moves the bound behind the name. */
static void write_field(struct xr_arena *scratch, const struct xr_record_field *field, struct xr_text *out)
{
	const char *type = xr_field_type_text(scratch, field), *bound = xr_field_bound(field);
	size_t split = bound ? (size_t)(bound - field->type) : strlen(type);

	xr_text_format(out, "\tfield:%.*s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", (int)split, type, field->name,
		       type + split, field->offset, field->size, field->is_signed);
}

void xr_write_events_text(const struct xr_events_result *events, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (event, &events->events) {
		xr_text_format(out, "%s\n", xr_escaped(scratch, event->name));
		XR_EACH (field, &event->fields)
			write_field(scratch, field, out);
	}
}

static void fill_event(struct xr_arena *arena, const void *item, json_t *object)
{
	const struct xr_listed_event *event = item;

	xr_json_set(object, "group", xr_json_text(arena, event->group));
	xr_json_set(object, "event", xr_json_text(arena, event->event));
	xr_json_set(object, "module", xr_json_text(arena, event->module));
	if (!event->fields.count)
		return;
	xr_json_set(object, "all_fields", json_boolean(event->has_all_fields));
	json_t *fields = xr_json_set(object, "fields", json_array());

	XR_EACH (field, &event->fields) {
		json_t *added = xr_json_append(fields, json_object());

		xr_json_set(added, "name", xr_json_text(arena, field->name));
		xr_json_set(added, "type", xr_json_text(arena, xr_field_type_text(arena, field)));
		xr_json_set(added, "offset", json_integer(field->offset));
		xr_json_set(added, "size", json_integer(field->size));
		xr_json_set(added, "signed", json_boolean(field->is_signed));
	}
}

void xr_write_events_json(const struct xr_events_result *events, const struct xr_messages *messages,
			  struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-events", events->failed, messages, out);

	XR_JSON_LIST(&listing, "events", &events->events, fill_event);
}
