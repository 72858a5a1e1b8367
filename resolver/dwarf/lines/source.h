/* From DWARF to the source: file names, and the line of an address. Strings live as long as the object. */
#pragma once

#include "dwarf/scope.h"

struct xr_source_line {
	const char *path; /* NULL if the DWARF does not say */
	unsigned line;
};

enum xr_code xr_dwarf_source_of(struct xr_dwarf *dwarf, struct xr_coordinates place, struct xr_source_line *out,
				struct xr_error *err);
/* The line that the instruction at `address` belongs to. */
enum xr_code xr_dwarf_line_at(struct xr_dwarf *dwarf, uint64_t address, struct xr_source_line *out,
			      struct xr_error *err);

/* A row of a line table, and the code up to the next row. Of several rows at one address, only the last has code. */
struct xr_source_row {
	struct xr_range code; /* first, so that it is found as one */
	struct xr_coordinates place;
	uint32_t order; /* in its table */
	bool is_statement, ends_prologue;
};

typedef XR_VEC(struct xr_source_row) xr_source_rows;

/* Appends, by address, those rows of the unit that covers `address` which begin in `code`. */
enum xr_code xr_dwarf_rows_in(struct xr_arena *arena, struct xr_dwarf *dwarf, uint64_t address, struct xr_range code,
			      xr_source_rows *out, struct xr_error *err);

/* The file that was compiled to make the unit, or NULL. */
const char *xr_dwarf_unit_path(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_unit *unit);
bool xr_dwarf_unit_is_c(struct xr_dwarf *dwarf, const struct xr_unit *unit);
bool xr_dwarf_unit_is_go(struct xr_dwarf *dwarf, const struct xr_unit *unit);
bool xr_dwarf_unit_is_rust(struct xr_dwarf *dwarf, const struct xr_unit *unit);
/* None if the unit is damaged. */
xr_ranges xr_dwarf_code_of_unit(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_unit *unit);
bool xr_dwarf_unit_is_by_gcc(struct xr_dwarf *dwarf, const struct xr_unit *unit);

/* A kernel's path from the top of its source tree, so that it reads the same wherever that was built. */
const char *xr_dwarf_short_path(struct xr_dwarf *dwarf, const char *path);
/*
 * Whether a user's `wanted` (see xr_wanted_path) means this path: it is the path's last components, or a longer path
 * to the same file of a kernel's tree. Threads may call it once xr_dwarf_find_source_root has run.
 */
bool xr_dwarf_path_matches(struct xr_dwarf *dwarf, const char *path, const char *wanted);
void xr_dwarf_find_source_root(struct xr_dwarf *dwarf);
/* A path as typed, without `.` and `..`. */
const char *xr_wanted_path(struct xr_arena *arena, const char *typed);
