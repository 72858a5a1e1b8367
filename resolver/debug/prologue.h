#pragma once

#include "debug/dwarf.h"

/* If the function that is entered at `entry` was not optimised: where its prologue has stored the parameters. */
bool xr_unoptimised_body(struct xr_dwarf *dwarf, uint64_t entry, uint64_t *out);
