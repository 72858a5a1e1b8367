/* The functions, inlined copies and blocks of a unit that have code. */
#pragma once

#include "dwarf/dwarf.h"
#include "raw_dwarf/ranges.h"

/* `file` counts in the line table of `unit`, which is NULL if the DWARF names no file. */
struct xr_coordinates {
	const struct xr_unit *unit;
	uint32_t file, line, column;
};

struct xr_die_place {
	const struct xr_unit *unit;
	uint64_t offset;
};

enum xr_scope_kind {
	XR_SCOPE_FUNCTION,
	XR_SCOPE_INLINED,
	XR_SCOPE_BLOCK,
};

struct xr_scope {
	enum xr_scope_kind kind;
	struct xr_die_place die;
	const struct xr_scope *parent; /* NULL for a function, even a nested one */
	uint64_t entry;		       /* the object's addresses, as are the ranges */
	xr_ranges ranges;
	bool has_marked_entry; /* it is DW_AT_entry_pc, and not just where its code starts */

	/* Not for a block. */
	const char *name, *linkage_name; /* or NULL */
	struct xr_die_place definition;	 /* what all copies made from one definition have in common */
	struct xr_coordinates declared, called;
};

typedef XR_VEC(const struct xr_scope *) xr_scopes;

static inline bool xr_same_die(struct xr_die_place a, struct xr_die_place b)
{
	return a.unit == b.unit && a.offset == b.offset;
}

static inline struct xr_die_place xr_scope_die(const struct xr_scope *scope)
{
	return scope ? scope->die : (struct xr_die_place){ 0 };
}

/* A search by name makes scopes of its own, so one DIE may have several. Either may be NULL. */
static inline bool xr_same_scope(const struct xr_scope *a, const struct xr_scope *b)
{
	return xr_same_die(xr_scope_die(a), xr_scope_die(b));
}

/* Takes the functions and inlined copies whose name, or else linkage name, passes. Threads share it. */
struct xr_scope_filter {
	bool (*wants)(const void *context, const char *name, const char *linkage_name);
	const void *context;
};

/* Appends the unit's scopes, outer ones first; all of them if `filter` is NULL. Discarded code is left out. */
enum xr_code xr_read_scopes(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
			    const struct xr_scope_filter *filter, xr_scopes *out, struct xr_error *err);
/* The same for the function whose DIE is at this offset, with any functions that are nested in it. */
enum xr_code xr_read_function_scopes(struct xr_arena *arena, const struct xr_dwarf *dwarf,
				     const struct xr_unit_view *view, uint64_t function, xr_scopes *out,
				     struct xr_error *err);

/* The out-of-line function that holds it. */
const struct xr_scope *xr_scope_outermost(const struct xr_scope *scope);
/* The nearest function or inlined copy, starting with `scope` itself. NULL stays NULL. */
const struct xr_scope *xr_scope_function(const struct xr_scope *scope);
/* Whether it is the rest of a function that gcc split and then inlined again, and so no call of its own. */
bool xr_scope_continues_call(const struct xr_scope *scope);
/* Whether it is the rest of its caller, which gcc had folded with the rest of this function and so names after it. */
bool xr_scope_is_borrowed_rest(const struct xr_scope *scope);
