/* What a command has to tell people beside its result. Only the command line prints them. */
#pragma once

#include "base/map.h"
#include "base/text.h"

struct xr_message {
	enum xr_level level;
	const char *text; /* escaped for a terminal */
};

struct xr_messages {
	struct xr_arena *arena;
	XR_VEC(struct xr_message) list;
	struct xr_map said;
};

/* A message that was already said is dropped. */
XR_PRINTF(3, 4) void xr_say(struct xr_messages *messages, enum xr_level level, const char *format, ...);
void xr_say_all(struct xr_messages *messages, const struct xr_messages *more);
