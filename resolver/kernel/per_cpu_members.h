/* A `__percpu` pointer is an offset into each CPU's area. gcc does not record that, so the members are listed. */
#pragma once

#include <stdbool.h>

bool xr_is_per_cpu_member(const char *structure, const char *member);
