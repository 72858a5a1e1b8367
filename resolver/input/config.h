/* A kernel's .config. */
#pragma once

#include "base/map.h"
#include "base/text.h"

bool xr_is_config(struct xr_bytes bytes);
/* The folder in arch/ that the heading of a generated one names, or NULL. Fragments have no heading. */
const char *xr_config_arch(struct xr_arena *arena, struct xr_bytes config);
/* The release that the heading names, or NULL. */
const char *xr_config_release(struct xr_arena *arena, struct xr_bytes config);
/* The settings that are set, in order, without CONFIG_. */
xr_strings xr_config_names(struct xr_arena *arena, struct xr_bytes config);
/* Values by name, without CONFIG_ and without quotes. Settings that are not set are left out. */
struct xr_map *xr_config_settings(struct xr_arena *arena, struct xr_bytes config);
/* The copy that CONFIG_IKCONFIG leaves in `bytes`; empty if there is none. */
struct xr_bytes xr_embedded_config(struct xr_arena *arena, struct xr_bytes bytes);

struct xr_release {
	unsigned major, minor, sublevel; /* 0 where the text has none */
};

/* From the start of "6.1.0-50-amd64". */
struct xr_release xr_parse_release(const char *text);
