/*
 * Tells which of many names a file's DWARF cannot have, from its strings alone: nothing is relocated or decoded.
 * It may say yes wrongly, but never no.
 */
#pragma once

#include "base/map.h"
#include "object/elf.h"

struct xr_sought {
	const char *text; /* a function's name or glob, or a path */
	bool is_file;
};

typedef XR_VEC(struct xr_sought *) xr_sought_list;

struct xr_screen;

/* Threads may share it. */
struct xr_screen *xr_screen_new(struct xr_arena *arena, const xr_sought_list *sought);
/* Those that the file may have. */
enum xr_code xr_screen_file(struct xr_arena *arena, const struct xr_screen *screen, const struct xr_elf *debug,
			    xr_sought_list *out, struct xr_error *err);
