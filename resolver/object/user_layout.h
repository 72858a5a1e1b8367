/* Addresses and file offsets in a user program or library. Uprobes know only the latter. */
#pragma once

#include "object/object.h"

/* The loaded segment whose bytes in the file hold this address, or this file offset; NULL if there is none. */
const struct xr_segment *xr_segment_at_address(const struct xr_elf *elf, uint64_t address);
const struct xr_segment *xr_segment_at_offset(const struct xr_elf *elf, uint64_t offset);
bool xr_file_offset_of(const struct xr_elf *elf, uint64_t address, uint64_t *out);

/* As against a program, which may be position-independent too. */
bool xr_is_shared_library(const struct xr_elf *elf);

/* The binary's addresses less those of a debug file that was made before prelinking moved it. */
uint64_t xr_prelink_bias(const struct xr_elf *binary, const struct xr_elf *debug);

/* Why `@+N` is the last resort. */
#define XR_FILE_OFFSET_CAUTION                                                                                         \
	"kernels before 6.1.178 and 6.12.97 add the offset of @+N twice, and record a wrong value; these files "       \
	"do not show whether the target runs one"

/* Gives a binary that has no section headers, as sstrip leaves it, those of its debug file. */
void xr_borrow_sections(struct xr_arena *arena, struct xr_elf *binary, const struct xr_elf *debug);
