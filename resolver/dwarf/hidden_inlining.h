/* clang's -gno-inline-line-tables leaves inlined calls out of the DWARF, and the option is not recorded. */
#pragma once

#include "dwarf/scope.h"

enum xr_inlining {
	XR_INLINING_SHOWN,  /* some call is described in full, or inlining was off */
	XR_INLINING_UNSEEN, /* neither, but the binary may be too small to have anything to inline */
	XR_INLINING_HIDDEN,
};

enum xr_inlining xr_dwarf_inlining(struct xr_dwarf *dwarf, struct xr_die_place scope);
