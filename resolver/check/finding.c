#include "check/finding.h"

const char *xr_finding_text(struct xr_arena *arena, const struct xr_finding *finding)
{
	struct xr_text text = { .arena = arena };

	xr_text_add(&text, finding->detail);
	XR_EACH (change, &finding->changes)
		xr_text_format(&text, "; %s: was %s, now %s", change->what, change->old, change->new);
	return xr_text_string(&text);
}

void xr_excuse(struct xr_arena *arena, struct xr_finding *finding, const char *excuse)
{
	finding->fails = false;
	finding->is_excused = true;
	finding->detail = xr_format(arena, "%s: %s", excuse, finding->detail);
}
