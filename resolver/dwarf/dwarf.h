/* An object's DWARF: opening it, and finding the entries for an address or a name. */
#pragma once

#include "target/target.h"

#include <elfutils/libdw.h>

struct xr_dwarf;

/* Finds the debug file, relocates and opens it, once. `*out` is NULL if the object has no DWARF. */
enum xr_code xr_dwarf_of(struct xr_target *target, struct xr_object *object, struct xr_dwarf **out,
			 struct xr_error *err);
/*
 * Says that work moves on to this object, so that others may give their memory back. Call it only where no Dwarf_Die
 * or type of a module is held; scopes, places and names stay valid.
 */
void xr_dwarf_turn_to(struct xr_target *target, const struct xr_object *object);
/* The same for one module, at once: for a thread that has it to itself. */
void xr_dwarf_put_down(struct xr_dwarf *dwarf);
Dwarf *xr_dwarf_handle(const struct xr_dwarf *dwarf);
/* The object's address less the DWARF's: not 0 only for a prelinked library. Functions here take the object's. */
uint64_t xr_dwarf_bias(const struct xr_dwarf *dwarf);
/* The names of the .dwo files that it needs and lacks, and so has no entries from. */
xr_strings xr_dwarf_lacking_files(const struct xr_dwarf *dwarf);
/* Inflated and relocated, until the next xr_dwarf_turn_to; empty if there is none. Not for .debug_info. */
struct xr_bytes xr_dwarf_section(const struct xr_dwarf *dwarf, const char *name);

typedef XR_VEC(Dwarf_Die) xr_dies;

/*
 * The concrete scopes around `address`, innermost first: blocks, inlined copies, the function and its unit.
 * Empty if no function covers it.
 */
xr_dies xr_dwarf_scopes_at(struct xr_arena *arena, struct xr_dwarf *dwarf, uint64_t address);
/* The same from `die` outwards, itself included. */
xr_dies xr_dwarf_scopes_of(struct xr_arena *arena, struct xr_dwarf *dwarf, const Dwarf_Die *die);
