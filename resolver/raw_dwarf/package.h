/* A .dwp file: the .dwo files of a program in one, with an index of which bytes are whose. */
#pragma once

#include "raw_dwarf/die.h"

struct xr_dwp;

enum xr_code xr_dwp_open(struct xr_arena *arena, const struct xr_elf *elf, struct xr_dwp **out, struct xr_error *err);
/* As a file of its own, in which it is the only unit. `*out` is NULL if no unit has this id. */
enum xr_code xr_dwp_unit(struct xr_arena *arena, const struct xr_dwp *package, uint64_t id, struct xr_unit **out,
			 struct xr_error *err);
/* libdw's view of such a unit, or NULL if it cannot be given one. */
Dwarf *xr_packaged_unit_begin(struct xr_arena *arena, const struct xr_unit_view *view);
