/* The last check of a site is of the very text that the kernel will get: its definition, and its filter. */
#pragma once

#include "probe/resolve.h"

/* Worsens site->verdict if need be. */
enum xr_code xr_judge_site_text(struct xr_run *run, const struct xr_entry *entry,
				const struct xr_resolution *resolution, struct xr_site *site);
