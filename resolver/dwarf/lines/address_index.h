/* For many addresses: the line of each, and the calls that it lies in. A unit is indexed once, and compactly. */
#pragma once

#include "dwarf/scope.h"

/* A function, or a copy of one that was inlined. */
struct xr_code_owner {
	const char *name, *linkage_name;    /* or NULL */
	const struct xr_code_owner *caller; /* NULL unless it is inlined */
	uint32_t call_file, call_line;	    /* in the unit's line table */
};

struct xr_code_position {
	const struct xr_code_owner *owner; /* the innermost; NULL if no function covers the address */
	struct xr_coordinates place;	   /* its unit is NULL if none covers it, and its line 0 if it has none */
};

/* Indexes the units of these addresses on several threads. */
enum xr_code xr_dwarf_expect_addresses(struct xr_dwarf *dwarf, const xr_addresses *addresses, struct xr_error *err);
enum xr_code xr_dwarf_position_at(struct xr_dwarf *dwarf, uint64_t address, struct xr_code_position *out,
				  struct xr_error *err);
