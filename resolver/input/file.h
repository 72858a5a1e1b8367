/* Files as bytes: mapped or read whole, decompressed, and recognised by content. */
#pragma once

#include "base/text.h"

struct xr_file {
	const char *name;      /* for messages: the path, or PACKAGE(MEMBER) */
	const char *path;      /* where it lies on disk; NULL for standard input and package members */
	struct xr_bytes bytes; /* private and writable underneath, because libelf patches headers in place */
};

/* Reads `path` ("-" is standard input) through any compression. The bytes live as long as the arena. */
enum xr_code xr_file_load(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err);
/* The same, but as it is on disk. */
enum xr_code xr_file_map(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err);
