/* Chooses where a kprobe lands, and asks whether the kernel takes it there. */
#pragma once

#include "resolution/site.h"
#include "spec/purpose.h"

enum xr_code xr_settle_kernel_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site);
