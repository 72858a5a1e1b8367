/* .deb, .ddeb, .rpm, tar and cpio, read as a stream. Nothing is written to disk. */
#pragma once

#include "input/file.h"
#include "input/stream.h"

struct xr_package {
	const char *name;
	struct xr_bytes payload; /* the tar or cpio, maybe compressed */
	struct xr_bytes rpm_header;
	bool is_seekable; /* one step unpacks it, so that a member's offset is one in its blocks */
	size_t jobs;
};

/* A regular file in a package, and the way back to it. */
struct xr_member {
	const struct xr_package *package;
	const char *path;     /* from the root, with a leading slash */
	uint64_t offset;      /* of its header in the unpacked payload */
	struct xr_bytes copy; /* see xr_member_keep_copy */
};

enum {
	XR_PACKAGE_HEADER_SIZE = 512
};

/* `header` is the start of a file, after any compression. */
bool xr_is_package(struct xr_bytes header);

/* `member` and `contents` last for the call alone. What it leaves unread is skipped. */
typedef enum xr_code xr_member_visitor(void *context, const struct xr_member *member, struct xr_stream *contents,
				       struct xr_error *err);
/* `file` is as it is on disk, and must last as long as `arena`, which then holds member->package. */
enum xr_code xr_package_walk(struct xr_arena *arena, const struct xr_file *file, size_t jobs, xr_member_visitor *visit,
			     void *context, struct xr_error *err);
/* PACKAGE(MEMBER) */
const char *xr_member_name(struct xr_arena *arena, const struct xr_member *member);
/* For one of many that will be read again: keeps `contents` in a form that is small, and quick to unpack. */
void xr_member_keep_copy(struct xr_arena *arena, struct xr_member *member, struct xr_bytes contents);
/* Reads a member again, through any compression of its own. */
enum xr_code xr_member_load(struct xr_arena *arena, const struct xr_member *member, struct xr_file *out,
			    struct xr_error *err);
