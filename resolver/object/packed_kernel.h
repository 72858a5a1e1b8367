/* A vmlinux in a package. Half of Debian's is relocations that were applied when it was linked, and is not unpacked. */
#pragma once

#include "input/package.h"

/* What was left in the package for later. */
struct xr_packed_part {
	const struct xr_package *package;
	struct xr_range range; /* in the payload */
	uint8_t *home;
};

/* Sets file->bytes from a member that begins as an ELF file. `defers_dwarf` may set file->packed_part too. */
enum xr_code xr_read_packed_kernel(struct xr_arena *arena, const struct xr_member *member, struct xr_stream *contents,
				   bool defers_dwarf, struct xr_file *file, struct xr_error *err);
/* Puts it in its place, once. */
enum xr_code xr_unpack_part(struct xr_packed_part *part, struct xr_error *err);
