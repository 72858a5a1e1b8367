/* One row of a report of `check`. */
#pragma once

#include "resolution/status.h"

/* One thing, in the baseline and in the target. */
struct xr_change {
	const char *what, *old, *new;
};

struct xr_finding {
	enum xr_check_status status;
	bool fails;
	bool is_excused; /* it would fail, but is optional, has an alternative or is not new */
	unsigned line;	 /* if it is about another than its spec's; else 0 */
	const char *detail;
	XR_VEC(struct xr_change) changes;
};

typedef XR_VEC(struct xr_finding) xr_findings;

void xr_excuse(struct xr_arena *arena, struct xr_finding *finding, const char *excuse);
/* The detail and the changes, on one line. */
const char *xr_finding_text(struct xr_arena *arena, const struct xr_finding *finding);
