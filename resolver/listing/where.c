#include "listing/append.h"
#include "listing/json.h"
#include "listing/listing.h"

#include <inttypes.h>

void xr_write_frame(const struct xr_source_frame *frame, struct xr_text *out)
{
	xr_text_add_escaped(out, frame->function ? frame->function : "??");
	if (frame->file) {
		xr_text_add(out, " at ");
		xr_text_add_escaped(out, frame->file);
		xr_text_add(out, ":");
		xr_text_add_number(out, frame->line, 10);
	}
	if (frame->is_inlined)
		xr_text_add(out, " (inlined)");
}

static void write_heading(const struct xr_whereabouts *found, struct xr_text *out)
{
	if (found->module) {
		xr_text_add_escaped(out, found->module);
		xr_text_add(out, ":");
	}
	xr_text_add_escaped(out, found->symbol);
	xr_text_add(out, "+");
	xr_text_add_number(out, found->offset, 10);
	if (found->has_address) {
		xr_text_add(out, " at 0x");
		xr_text_add_number(out, found->address, 16);
	}
}

void xr_write_where_text(const struct xr_where_result *where, struct xr_text *out)
{
	const size_t usual_answer = 256;

	XR_RESERVE(out->arena, &out->chars, where->places.count * usual_answer + 1);
	XR_EACH (found, &where->places) {
		if (found->problem)
			continue;
		write_heading(found, out);
		XR_EACH (frame, &found->frames) {
			xr_text_add(out, "\n  ");
			xr_write_frame(frame, out);
		}
		xr_text_add(out, "\n");
	}
}

static void fill_place(struct xr_arena *arena, const void *item, json_t *object)
{
	const struct xr_whereabouts *place = item;

	xr_json_set_place(arena, object, place);
	if (place->problem) {
		xr_json_set(object, "detail", xr_json_text(arena, place->why));
		xr_json_set_texts(arena, object, "suggestions", &place->suggestions);
	} else {
		/* A string, as many readers of JSON keep only 53 bits. */
		xr_json_set(object, "address",
			    place->has_address ? json_sprintf("0x%" PRIx64, place->address) : json_null());
	}
}

void xr_write_where_json(const struct xr_where_result *where, const struct xr_messages *messages, struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-where", where->failed, messages, out);

	XR_JSON_LIST(&listing, "places", &where->places, fill_place);
}
