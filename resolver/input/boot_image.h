/* The wrappers that boot loaders and self-extracting kernels put around a kernel. */
#pragma once

#include "input/file.h"

enum {
	XR_MAX_BANNER = 1024
};

struct xr_boot_image {
	struct xr_bytes kernel; /* an ELF file or a copy of memory, writable underneath */
	const char *format;	/* the wrappers, outermost first: "bzImage, xz" */
	const char *arch;	/* as a wrapper spells it, or NULL */
};

/* Whether a header marks it as an image. A kernel with no header shows only in its banner. */
bool xr_has_boot_header(struct xr_bytes bytes);
/* "Linux version 6.1.0 (...) ...", without its newline; NULL if `bytes` hold none. */
const char *xr_find_banner(struct xr_arena *arena, struct xr_bytes bytes);
bool xr_has_banner(struct xr_bytes bytes);
/* The release in a banner. NULL stays NULL. */
const char *xr_banner_release(struct xr_arena *arena, const char *banner);

enum xr_code xr_boot_image_unwrap(struct xr_arena *arena, const struct xr_file *file, struct xr_boot_image *out,
				  struct xr_error *err);
