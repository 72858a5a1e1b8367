#pragma once

#include "object/elf.h"

/* A copy of a module without the contents of its DWARF sections. Section numbers stay as they are. */
struct xr_bytes xr_strip_dwarf(struct xr_arena *arena, const struct xr_elf *elf);
