/* clang's -gno-inline-line-tables leaves inlined calls out of the DWARF, and the option is not recorded. */
#pragma once

#include "dwarf/scope.h"

/* Whether the scope's unit is optimised and describes no inlined call in full, with no sign that inlining was off.
 */
bool xr_dwarf_hides_inlining(struct xr_dwarf *dwarf, struct xr_die_place scope);
