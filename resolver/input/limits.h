/* Bounds on what an input may make us do, all well above real kernels. docs/limits.md lists them. */
#pragma once

#include <stdint.h>

#define XR_MIB ((uint64_t)1 << 20)

/* One file in memory: unpacked, taken from a package, or read from a pipe. */
#define XR_MAX_UNPACKED_SIZE (4096 * XR_MIB)
/* Unpacking may yield the allowance, plus the ratio times what it has read. Debug packages reach about 10. */
#define XR_EXPANSION_ALLOWANCE (64 * XR_MIB)
#define XR_MAX_EXPANSION_RATIO 100
/* The window that an xz, lzma or zstd header may ask for. */
#define XR_MAX_DECODER_MEMORY (512 * XR_MIB)

enum {
	XR_MAX_NESTING = 4, /* of compression, of image wrappers, and of packages */
	XR_MAX_FOLDER_DEPTH = 64,
	XR_MAX_ELF_OVERLAP = 16,  /* an ELF file's sections, segments or names together, against its size */
	XR_MAX_FIT_KERNELS = 64,  /* copies of the one kernel, for different boards */
	XR_MAX_ENTRIES = 2000000, /* in one folder tree or package */
};
