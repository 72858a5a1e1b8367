#include "listing/listing.h"

/* The kernel moves an array's bound behind the name, but not the brackets of a __data_loc. */
static void write_field(struct xr_arena *scratch, const struct xr_record_field *field, struct xr_text *out)
{
	const char *bound = strstr(field->type, "_loc ") ? NULL : strchr(field->type, '[');
	int type_length = (int)(bound ? (size_t)(bound - field->type) : strlen(field->type));

	if (bound && field->length)
		bound = xr_format(scratch, "[%u]", field->length);
	xr_text_format(out, "\tfield:%.*s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", type_length, field->type,
		       field->name, bound ? bound : "", field->offset, field->size, field->is_signed);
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
