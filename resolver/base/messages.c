#include "base/messages.h"

void xr_say(struct xr_messages *messages, enum xr_level level, const char *format, ...)
{
	XR_SCRATCH(scratch);
	va_list args;

	va_start(args, format);
	const char *text = xr_vformat(scratch, format, args);
	va_end(args);
	if (xr_set_add(messages->arena, &messages->said, text))
		XR_PUSH(messages->arena, &messages->list,
			(struct xr_message){ level, xr_escaped(messages->arena, text) });
}

void xr_say_all(struct xr_messages *messages, const struct xr_messages *more)
{
	XR_EACH (message, &more->list)
		xr_say(messages, message->level, "%s", message->text);
}
