/*
 * The canonical frame address (CFA) from .debug_frame or .eh_frame. libdw is of no use here: it refuses the
 * CIEs of mips, and reads every entry before the one that it needs into a tree.
 */
#pragma once

#include "dwarf/dwarf.h"

/* From `start` up to `end`, the CFA is a register plus an offset. */
struct xr_cfa_row {
	uint64_t start, end;
	bool known; /* false where an expression gives it */
	uint64_t reg;
	int64_t offset;
	uint64_t saved; /* a bit for each of the first 64 registers that has been put in memory by its end */
};

typedef XR_VEC(struct xr_cfa_row) xr_cfa_rows;

/* The rows of the stretch of code that holds `address`; none if there is no CFI for it. */
xr_cfa_rows xr_cfa_rows_at(struct xr_arena *arena, struct xr_object *object, struct xr_dwarf *dwarf, uint64_t address);
/* The same from .eh_frame alone, which needs no debug file. */
xr_cfa_rows xr_eh_rows_at(struct xr_arena *arena, struct xr_object *object, uint64_t address);
