/* A `__percpu` pointer is an offset into each CPU's area. gcc does not record that, so the members are listed. */
#pragma once

#include "target/target.h"

/* Whether the lists were drawn from this kernel's series, and the object is of the kernel's own tree. */
bool xr_are_per_cpu_pointers_listed(const struct xr_target *target, const struct xr_object *object);
/* `structure` is "" for a global. */
bool xr_is_per_cpu_member(const struct xr_target *target, const char *structure, const char *member);
/* The same of a parameter or local; "" stands for the result. `function` may be NULL. */
bool xr_is_per_cpu_variable(const struct xr_target *target, const char *function, const char *variable);
