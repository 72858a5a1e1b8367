/* Reading a JSON report of `check` back, as a baseline. check_json.c writes it. */
#pragma once

#include "check/snapshot.h"
#include "input/file.h"

#define XR_CHECK_FORMAT "xresolve-check"
/* Readers skip keys that they do not know, so this rises only when an old reader would be misled. */
#define XR_CHECK_FORMAT_VERSION 1

struct xr_saved_target {
	const char *label;
	struct xr_snapshot snapshot; /* empty if the target was unreadable */
};

typedef XR_VEC(struct xr_saved_target) xr_saved_targets;

bool xr_looks_like_json(struct xr_bytes bytes);
enum xr_code xr_read_saved_report(struct xr_arena *arena, const struct xr_file *file, xr_saved_targets *out,
				  struct xr_error *err);
