/* .deb, .ddeb, .rpm, tar and cpio, read as a stream. Nothing is written to disk. */
#pragma once

#include "input/file.h"
#include "input/xz_blocks.h"

struct xr_package {
	const char *name;
	struct xr_bytes payload; /* the tar or cpio, maybe compressed */
	struct xr_bytes rpm_header, deb_control;
	const struct xr_xz *xz; /* NULL unless a member's offset is one in the payload's blocks */
	size_t jobs;
};

/* A regular file in a package, and the way back to it. */
struct xr_member {
	const struct xr_package *package;
	const char *path;     /* from the root, with a leading slash */
	uint64_t offset;      /* of its header in the unpacked payload */
	struct xr_range body; /* of its contents there */
	struct xr_bytes copy; /* see xr_member_keep_copy */
	bool copy_is_packed;
};

/* Where a package's copies are kept. All zeros but the arena is an empty one. */
struct xr_member_store {
	struct xr_arena *arena;
	uint8_t *spare;
	size_t spare_size;
	uint64_t size;
};

enum {
	XR_PACKAGE_HEADER_SIZE = 512
};

/* `header` is the start of a file, after any compression. */
bool xr_is_package(struct xr_bytes header);
/* `file` is as it is on disk, and must last as long as `arena`. */
enum xr_code xr_package_begin(struct xr_arena *arena, const struct xr_file *file, size_t jobs,
			      const struct xr_package **out, struct xr_error *err);

/* `member` and `contents` last for the call alone. What it leaves unread is skipped. */
typedef enum xr_code xr_member_visitor(void *context, const struct xr_member *member, struct xr_stream *contents,
				       struct xr_error *err);
/* From the header at `offset` to the end, or until the visitor sets `*is_done`. `is_done` may be NULL. */
enum xr_code xr_package_walk(const struct xr_package *package, uint64_t offset, xr_member_visitor *visit, void *context,
			     const bool *is_done, struct xr_error *err);
/* For a visitor: how many of the payload's bytes, as it is packed, have been read. */
uint64_t xr_package_progress(const struct xr_stream *contents);
/* For a visitor, in a package with `xz`: lets this part of the member read as zeros. */
void xr_member_forgo(const struct xr_member *member, struct xr_stream *contents, struct xr_range part);

/* PACKAGE(MEMBER) */
const char *xr_member_name(struct xr_arena *arena, const struct xr_member *member);
/* For one of many that will be read again. */
void xr_member_keep_copy(struct xr_member_store *store, struct xr_member *member, struct xr_bytes contents);
/* Reads a member again, through any compression of its own. */
enum xr_code xr_member_load(struct xr_arena *arena, const struct xr_member *member, struct xr_file *out,
			    struct xr_error *err);

/* ---- package_seek.c: a .deb with `xz` lists its files, so some can be had without unpacking the rest ---- */

/* The paths of its members that are not empty, in their order. None if it does not list them. */
enum xr_code xr_package_listing(struct xr_arena *arena, const struct xr_package *package, xr_strings *out,
				struct xr_error *err);
/* Visits each member listing->items[N] for which wanted[N] is set; and, if the listing proves wrong, all that it lacks.
 */
enum xr_code xr_package_visit(const struct xr_package *package, const xr_strings *listing, const bool *wanted,
			      xr_member_visitor *visit, void *context, struct xr_error *err);
