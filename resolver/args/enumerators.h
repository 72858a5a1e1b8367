/* A filter has only numbers, and a kernel may give an enum's numbers to other enumerators. */
#pragma once

#include "resolution/site.h"

struct xr_enum_test {
	const char *test; /* "state == 1", which stands for != too; "state < 3"; "flags & 4" */
	/* The enumerator that is compared with; for any other test those that pass it and the rest, as "A B, not C". */
	const char *sense;
};

typedef XR_VEC(struct xr_enum_test) xr_enum_tests;

/* Those of the filter of the site's definition, in the run's arena. */
enum xr_code xr_find_enum_tests(struct xr_run *run, const struct xr_site *site, xr_enum_tests *out);
/* Whether these are the senses of a test that every enumerator which both have passes in both, or fails in both. */
bool xr_senses_agree(const char *first, const char *second);
