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
/* The release in .../lib/modules/RELEASE/... or in a name such as vmlinuz-RELEASE or RELEASE.btf; NULL if there is
 * none. */
const char *xr_release_in_path(struct xr_arena *arena, const char *path);
/* "5.10" for a13-5.10-2022-04-arm64.btf; NULL if no word of the name is such a number. */
const char *xr_series_in_name(struct xr_arena *arena, const char *name);
