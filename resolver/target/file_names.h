/*
 * Content decides what a file is, but a root file system is too large to read, so in a tree the names that
 * builds and distributions use decide which files are looked at.
 */
#pragma once

#include "base/text.h"

bool xr_named_like_module(const char *name);
bool xr_named_like_package(const char *name);
/* vmlinux, System.map, .config, a boot image and so on. */
bool xr_named_like_kernel_file(const char *name);
/* The release in .../lib/modules/RELEASE/... or in a name such as vmlinuz-RELEASE; NULL if there is none. */
const char *xr_release_in_path(struct xr_arena *arena, const char *path);
