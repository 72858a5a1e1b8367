/* A uprobe follows a pointer by reading a word of the kernel's size, though the program's pointers be narrower. */
#pragma once

#include "target/target.h"

/* Whether the target is a 32-bit program that a 64-bit kernel may run. */
bool xr_kernel_may_be_wider(const struct xr_target *target);
/* Why a 64-bit kernel would misread this fetch, unless the target is known to have none; or NULL. */
const char *xr_why_word_size_matters(struct xr_arena *arena, const struct xr_target *target, const char *fetch,
				     const char *type);
