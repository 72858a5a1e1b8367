/* A `__percpu` pointer is an offset into each CPU's area. gcc does not record that, so the members are listed. */
#pragma once

#include "target/target.h"

/* `structure` is "" for a global. */
bool xr_is_per_cpu_member(const struct xr_target *target, const char *structure, const char *member);
