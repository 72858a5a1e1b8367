#include "listing/json.h"
#include "listing/listing.h"

void xr_write_funcs_text(const struct xr_funcs_result *funcs, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (name, &funcs->names)
		xr_text_format(out, "%s\n", xr_escaped(scratch, *name));
}

static void fill_function(struct xr_arena *arena, const void *name, json_t *object)
{
	xr_json_set(object, "name", xr_json_text(arena, *(const char *const *)name));
}

void xr_write_funcs_json(const struct xr_funcs_result *funcs, const struct xr_messages *messages, struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-funcs", funcs->failed, messages, out);

	xr_json_set(listing.head, "left_out", json_integer((json_int_t)funcs->refused));
	XR_JSON_LIST(&listing, "functions", &funcs->names, fill_function);
}
