/* The arguments of an SDT marker, in the kernel's syntax. */
#pragma once

#include "resolution/site.h"

struct xr_marker_arg {
	const char *name;    /* arg1, arg2, ... */
	const char *fetch;   /* yields the value, so a string is at +0(fetch); NULL if there is a problem */
	const char *type;    /* s32, u64, ... */
	const char *problem; /* why the kernel cannot read it, or NULL */
};

typedef XR_VEC(struct xr_marker_arg) xr_marker_args;

/* For a settled site of kind XR_SITE_MARKER. */
xr_marker_args xr_marker_args_of(struct xr_arena *arena, const struct xr_site *site);
