#include "probe/stages.h"

enum xr_code xr_resolve_args(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_EACH (text, &resolution->spec->args) {
		struct xr_arg arg = { .source = *text, .fetch = *text };
		const char *equals = strchr(*text, '=');

		if (equals) {
			arg.name = xr_strndup(run->arena, *text, (size_t)(equals - *text));
			arg.fetch = equals + 1;
		}
		if (xr_is_name_char(arg.fetch[0])) {
			xr_resolution_fail(run, resolution, XR_INVALID, "'%s' is not a raw fetch argument", *text);
			return XR_OK;
		}
		const char *colon = strchr(arg.fetch, ':');

		if (colon) {
			arg.type = colon + 1;
			arg.fetch = xr_strndup(run->arena, arg.fetch, (size_t)(colon - arg.fetch));
		}
		XR_EACH (site, &resolution->sites)
			XR_PUSH(run->arena, &site->args, arg);
	}
	return XR_OK;
}
