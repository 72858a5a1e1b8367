/* Smaller copies of a module. Section numbers stay as they are. */
#pragma once

#include "object/elf.h"

/* Without the contents of its DWARF sections. */
struct xr_bytes xr_strip_dwarf(struct xr_arena *arena, const struct xr_elf *elf);
/* With the same DWARF, but most of its relocations applied and left out. They are over half of the file. */
struct xr_bytes xr_condense_dwarf(struct xr_arena *arena, const struct xr_elf *elf);
