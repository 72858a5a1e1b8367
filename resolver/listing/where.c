#include "listing/listing.h"

#include <inttypes.h>

void xr_write_frame(struct xr_arena *arena, const struct xr_source_frame *frame, struct xr_text *out)
{
	xr_text_add(out, xr_escaped(arena, frame->function ? frame->function : "??"));
	if (frame->file)
		xr_text_format(out, " at %s:%u", xr_escaped(arena, frame->file), frame->line);
	if (frame->is_inlined)
		xr_text_add(out, " (inlined)");
}

void xr_write_where_text(const struct xr_where_result *where, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (found, &where->found) {
		if (found->module)
			xr_text_format(out, "%s:", xr_escaped(scratch, found->module));
		xr_text_format(out, "%s+%" PRIu64, xr_escaped(scratch, found->symbol), found->offset);
		if (found->has_address)
			xr_text_format(out, " at 0x%" PRIx64, found->address);
		xr_text_add(out, "\n");
		XR_EACH (frame, &found->frames) {
			xr_text_add(out, "  ");
			xr_write_frame(scratch, frame, out);
			xr_text_add(out, "\n");
		}
	}
}
