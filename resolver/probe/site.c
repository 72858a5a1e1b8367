#include "probe/site.h"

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

void xr_resolution_note(struct xr_run *run, struct xr_resolution *resolution, enum xr_level level, const char *format,
			...)
{
	va_list args;

	va_start(args, format);
	XR_PUSH(run->arena, &resolution->notes, (struct xr_message){ level, xr_vformat(run->arena, format, args) });
	va_end(args);
}
