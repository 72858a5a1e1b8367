/* Any number of an ELF file's headers and symbols may point at the same bytes, and each reader would go over them
 * again. */
#pragma once

#include "object/elf.h"

/* XR_E_LIMIT unless the sections, the segments and the names each add up to no more than a few times the file. */
enum xr_code xr_elf_check_overlap(const struct xr_elf *elf, struct xr_error *err);
