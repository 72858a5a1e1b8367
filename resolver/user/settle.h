#pragma once

#include "sites/site.h"

/* xr_settle_site for a user binary: past the global entry and, for variables, an unoptimised prologue. */
enum xr_code xr_settle_user_site(struct xr_run *run, const struct xr_spec *spec, struct xr_site *site);
