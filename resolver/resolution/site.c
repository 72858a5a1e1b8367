#include "resolution/site.h"

void xr_resolution_fail(struct xr_run *run, struct xr_resolution *resolution, enum xr_failure failure,
			const char *format, ...)
{
	va_list args;

	if (resolution->failure != XR_RESOLVED)
		return;
	resolution->failure = failure;
	va_start(args, format);
	resolution->why = xr_vformat(run->arena, format, args);
	va_end(args);
}

void xr_resolution_lacks_function(struct xr_run *run, struct xr_resolution *resolution, const char *name,
				  const char *scope, size_t shown)
{
	xr_strings near = resolution->suggestions;

	if (resolution->failure != XR_RESOLVED)
		return;
	near.count = XR_MIN(near.count, shown);
	resolution->absence = xr_format(run->arena, "no function '%s' in %s", name, scope);
	xr_resolution_fail(run, resolution, XR_MISSING, "%s%s%s", resolution->absence,
			   near.count ? "; near names: " : "", xr_join(run->arena, &near, near.count));
}

void xr_resolution_note(struct xr_run *run, struct xr_resolution *resolution, enum xr_level level, const char *format,
			...)
{
	va_list args;

	va_start(args, format);
	XR_PUSH(run->arena, &resolution->notes, (struct xr_message){ level, xr_vformat(run->arena, format, args) });
	va_end(args);
}

void xr_resolution_add_gap(struct xr_run *run, struct xr_resolution *resolution, struct xr_gap gap)
{
	XR_EACH (known, &resolution->gaps)
		if (known->status == gap.status) {
			xr_resolution_note(run, resolution, XR_DETAIL, "%s", gap.text);
			return;
		}
	XR_PUSH(run->arena, &resolution->gaps, gap);
}

void xr_resolution_gap(struct xr_run *run, struct xr_resolution *resolution, enum xr_check_status status,
		       const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text = xr_vformat(run->arena, format, args);

	va_end(args);
	if (xr_point_is_glob(&resolution->spec->point))
		xr_resolution_note(run, resolution, XR_NOTE, "%s", text);
	else
		xr_resolution_add_gap(run, resolution, (struct xr_gap){ status, text });
}

const struct xr_gap *xr_new_gap(struct xr_run *run, enum xr_check_status status, const char *text)
{
	return xr_memdup(run->arena, &(struct xr_gap){ status, text }, sizeof(struct xr_gap));
}

const char *xr_recorded_name(struct xr_arena *arena, const struct xr_site *site, const struct xr_arg *arg)
{
	return arg->name ? arg->name : xr_format(arena, "arg%td", arg - site->args.items + 1);
}
