/* Finding scopes by name and by address. Results are remembered, and live as long as the object. */
#pragma once

#include "dwarf/scope.h"

/* Announces a name or glob, so that the next search finds it too. The object's DWARF need not be open. */
void xr_dwarf_expect_function(struct xr_object *object, const char *pattern);
/*
 * Every function and inlined copy whose name matches, in the order of the DWARF. A plain name may be a linkage
 * name too. A copy that begins outside the function that holds it has no code, and is left out.
 */
enum xr_code xr_dwarf_find_functions(struct xr_dwarf *dwarf, const char *pattern, xr_scopes *out, struct xr_error *err);
/* The innermost scope that covers `address`, or NULL. */
enum xr_code xr_dwarf_scope_at(struct xr_dwarf *dwarf, uint64_t address, const struct xr_scope **out,
			       struct xr_error *err);
/* functions.c: NULL if the DIE is no scope with code, or the DWARF is damaged. */
const struct xr_scope *xr_scope_of_die(struct xr_dwarf *dwarf, struct xr_die_place place);
/* The function and all the scopes in it, outer ones first. None if the DWARF is damaged. */
xr_scopes xr_dwarf_scopes_within(struct xr_dwarf *dwarf, const struct xr_scope *function);

typedef XR_VEC(uint32_t) xr_line_numbers;

/* The lines of the labels in the function's source. */
xr_line_numbers xr_dwarf_labels(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_scope *function);
/* The same DIE, for libdw. False if there is none, as when the unit is NULL. */
bool xr_dwarf_die(struct xr_dwarf *dwarf, struct xr_die_place place, Dwarf_Die *out);
