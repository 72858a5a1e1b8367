#include "listing/listing.h"

void xr_write_funcs_text(const struct xr_funcs_result *funcs, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (name, &funcs->names)
		xr_text_format(out, "%s\n", xr_escaped(scratch, *name));
}
