/* The addresses of a DIE, as the DWARF has them. */
#pragma once

#include "base/range.h"
#include "raw_dwarf/die.h"

/* Appends them in the order listed, empty ones too. False for damaged DWARF. */
bool xr_die_ranges(struct xr_arena *arena, const struct xr_unit_view *view, const struct xr_die *die, xr_ranges *out);
/* DW_AT_entry_pc, else the start of the first range: a .cold part may lie lower. False if it has neither. */
bool xr_die_entry(const struct xr_unit_view *view, const struct xr_die *die, const xr_ranges *ranges, uint64_t *out);
/* What the unit's lists count from. */
uint64_t xr_unit_base_address(const struct xr_unit_view *view);
/* For all the unit's DIEs together. They may share a list, but not so often that a small file fills the memory. */
uint64_t xr_most_ranges(const struct xr_unit *unit);
