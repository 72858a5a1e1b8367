#pragma once

#include "target/target.h"

/*
 * The absolute path that the user binary has on the target: --target-path, else its path below the sysroot or in its
 * package, else its path here. NULL if it came from standard input or a compressed file.
 */
const char *xr_user_target_path(struct xr_arena *arena, const struct xr_target *target);
