/* YAML as a tree. libyaml's own loader sets no limits, and takes quadratic time over anchors. */
#pragma once

#include "base/map.h"
#include "input/file.h"

struct xr_yaml {
	enum xr_yaml_kind {
		XR_YAML_NULL,
		XR_YAML_SCALAR,
		XR_YAML_SEQUENCE,
		XR_YAML_MAPPING,
	} kind;
	unsigned line;
	const char *text;		      /* "" unless it is a scalar */
	XR_VEC(const struct xr_yaml *) items; /* of a sequence */
	xr_strings keys;		      /* of a mapping, with those that `<<` merges in */
	struct xr_map values;
	size_t weight; /* its nodes and characters, with every alias written out */
};

/* A sequence of the file's documents. A walk through the whole of it is bounded, whatever the aliases. */
enum xr_code xr_yaml_read(struct xr_arena *arena, const struct xr_file *file, struct xr_yaml *out,
			  struct xr_error *err);
/* A null node if there is none. */
const struct xr_yaml *xr_yaml_get(const struct xr_yaml *mapping, const char *key);
/* As YAML 1.1 and Kubernetes spell it. */
bool xr_yaml_flag(const struct xr_yaml *node, bool otherwise);
