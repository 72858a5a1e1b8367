/*
 * libarchive brings a dozen other libraries, which would slow every start, so it is loaded when a package is met.
 * A static build defines XR_STATIC and links it instead.
 */
#pragma once

#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>

#define XR_LIBARCHIVE_FUNCTIONS(X)                                                                                     \
	X(read_new)                                                                                                    \
	X(read_support_format_tar)                                                                                     \
	X(read_support_format_cpio)                                                                                    \
	X(read_open)                                                                                                   \
	X(read_next_header)                                                                                            \
	X(read_header_position)                                                                                        \
	X(filter_bytes)                                                                                                \
	X(read_data)                                                                                                   \
	X(read_free)                                                                                                   \
	X(error_string)                                                                                                \
	X(entry_pathname)                                                                                              \
	X(entry_filetype)                                                                                              \
	X(entry_size)

struct xr_libarchive {
#define XR_DECLARE(name) __typeof__(archive_##name) *(name);
	XR_LIBARCHIVE_FUNCTIONS(XR_DECLARE)
#undef XR_DECLARE
};

/* The functions work as long as `arena` lives. `file` is the package, for the message. */
enum xr_code xr_libarchive_load(struct xr_arena *arena, const char *file, struct xr_libarchive *out,
				struct xr_error *err);
