#pragma once

#include "dwarf/dwarf.h"
#include "raw_dwarf/libdw_die.h"

/* The row that the compiler marked as the end of the prologue, or else the first one past the entry. */
bool xr_prologue_end(struct xr_dwarf *dwarf, Dwarf_Die *function, uint64_t entry, uint64_t *out);

/* If the function that is entered at `entry` was not optimised: where its prologue has stored the parameters. */
bool xr_unoptimised_body(struct xr_dwarf *dwarf, uint64_t entry, uint64_t *out);
/* Whether the function at `entry` is shown to be unoptimised, by its parameters or by the options that gcc recorded. */
bool xr_is_unoptimised(struct xr_dwarf *dwarf, uint64_t entry);
