#pragma once

#include "resolution/site.h"
#include "spec/purpose.h"

/* Chooses where a uprobe lands: past the global entry and, for variables, an unoptimised prologue. */
enum xr_code xr_settle_user_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site);
