#pragma once

#include "sites/site.h"

/* Chooses where a uprobe lands: past the global entry and, for variables, an unoptimised prologue. */
enum xr_code xr_settle_user_site(struct xr_run *run, const struct xr_spec *spec, struct xr_site *site);
