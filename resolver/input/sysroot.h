/* Paths in a copy of the target's root file system. Absolute symlinks and `..` stay inside it. */
#pragma once

#include "base/text.h"

/* Where the target's `path` lies on this machine, with no symlink left below `sysroot`. NULL if it does not exist. */
const char *xr_sysroot_resolve(struct xr_arena *arena, const char *sysroot, const char *path);
/* The target's absolute path for a path of this machine, symlinks kept. NULL if it lies outside `sysroot`. */
const char *xr_sysroot_target_path(struct xr_arena *arena, const char *sysroot, const char *host_path);
/*
 * The file to open for a path that the user typed: one below `sysroot`, or an absolute one that the target has.
 * Any other path, and every path if `sysroot` is NULL, is returned as it is. NULL for a path below `sysroot` that
 * leads to nothing there, where following its symlinks might find this machine's own file.
 */
const char *xr_sysroot_locate(struct xr_arena *arena, const char *sysroot, const char *typed);
