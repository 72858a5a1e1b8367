/* A filter has only numbers, and a kernel may give an enum's numbers to other enumerators. */
#pragma once

#include "resolution/site.h"

struct xr_tested_enumerator {
	const char *field, *number; /* as the filter has them */
	const char *name;
};

typedef XR_VEC(struct xr_tested_enumerator) xr_tested_enumerators;

/* Those that the filter of the site's definition tests for, in the run's arena. */
enum xr_code xr_find_tested_enumerators(struct xr_run *run, const struct xr_site *site, xr_tested_enumerators *out);
