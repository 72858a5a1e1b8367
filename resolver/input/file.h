/* Files as bytes: mapped or read whole, decompressed, and recognised by content. */
#pragma once

#include "base/text.h"

struct xr_file {
	const char *name;		  /* for messages: the path, or PACKAGE(MEMBER) */
	const char *path;		  /* where it lies on disk; NULL for standard input and package members */
	struct xr_bytes bytes;		  /* private and writable underneath, because libelf patches headers in place */
	const struct xr_mapping *mapping; /* or NULL */
	struct xr_packed_part *packed_part; /* bytes that read as zeros until they are unpacked, or NULL */
};

/* Reads `path` ("-" is standard input) through any compression. The bytes live as long as the arena. */
enum xr_code xr_file_load(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err);
/* The same, but as it is on disk. */
enum xr_code xr_file_map(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err);
/* As xr_file_load, from a caller's memory. `name` may be NULL. */
enum xr_code xr_file_copy(struct xr_arena *arena, struct xr_bytes bytes, const char *name, struct xr_file *out,
			  struct xr_error *err);
/* Copies a few of the file's bytes. Reading them in place would map all the pages around them, which costs far more. */
void xr_file_peek(const struct xr_file *file, struct xr_bytes part, uint8_t *out);

/*
 * A part of the file, mapped again: it costs memory only where it is written to, and only until it is discarded.
 * NULL if these bytes are not on disk as they are.
 */
uint8_t *xr_draft_of(struct xr_arena *arena, const struct xr_file *file, struct xr_bytes part);
/* For a part of a draft whose every page is about to be written to. */
void xr_draft_prepare(struct xr_bytes part);
/* The whole draft reads as the file again, at the same addresses. */
void xr_draft_discard(struct xr_bytes draft);
