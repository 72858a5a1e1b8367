/* Whether a word that was not given as an argument names something that a site could record. */
#pragma once

#include "resolution/site.h"

/* "a parameter", "a variable", "a field" or NULL. A local counts only at a line, where it may have a value. */
enum xr_code xr_role_of_name(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
			     const char *name, const char **out);
