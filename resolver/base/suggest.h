/* The names nearest to one that was not found: typing slips, and renames that keep most words. */
#pragma once

#include "base/arena.h"

enum {
	XR_MAX_SUGGESTIONS = 8
};

/* Start with `struct xr_suggester near = { .wanted = name };`. Offered names must outlive it. */
struct xr_suggester {
	const char *wanted;
	struct {
		const char *name;
		unsigned distance;
	} best[XR_MAX_SUGGESTIONS];
	size_t count;
};

void xr_suggest_offer(struct xr_suggester *near, const char *name);
/* Nearest first; empty if nothing was close. */
xr_strings xr_suggestions(struct xr_arena *arena, const struct xr_suggester *near);
