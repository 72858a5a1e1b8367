/* Writes a user binary's address as a uprobe's place. */
#pragma once

#include "resolution/site.h"

/* Sets site->place to PATH:OFFSET, with the semaphore, or refuses the site. */
enum xr_code xr_place_user_site(struct xr_run *run, struct xr_site *site);
/* The default group of a user binary's site. */
const char *xr_user_group(struct xr_run *run, const struct xr_site *site);
