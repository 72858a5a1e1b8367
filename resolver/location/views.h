/*
 * Statements that need no instruction share an address. gcc numbers the line table's rows there as views, and says from
 * which view and up to which each entry of a location list holds.
 */
#pragma once

#include "base/range.h"
#include "dwarf/lines/source.h"

/* Where the probe of a line stands among the rows at its address. */
struct xr_view {
	bool is_known;
	bool is_followed;      /* by another statement at that address */
	uint64_t rowless_from; /* no row begins between here and the address */
	uint64_t first, last;  /* they differ where one macro makes several statements or functions */
};

struct xr_view xr_view_of_line(struct xr_dwarf *dwarf, uint64_t address, struct xr_die_place copy,
			       struct xr_source_line line);

/* The views of a variable's location list, a pair for each entry. False if it has none. */
bool xr_open_views(const Dwarf_Die *variable, struct xr_reader *out);
/* Takes the next pair, and says whether the entry holds at any of the `wanted` views. */
bool xr_entry_holds_at(struct xr_reader *views, struct xr_range span, uint64_t address, struct xr_range wanted);
