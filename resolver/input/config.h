/* A kernel's .config. */
#pragma once

#include "base/map.h"
#include "base/text.h"

bool xr_is_config(struct xr_bytes bytes);
/* The folder in arch/ that the heading of a generated one names, or NULL. Fragments have no heading. */
const char *xr_config_arch(struct xr_arena *arena, struct xr_bytes config);
/* Values by name, without CONFIG_ and without quotes. Settings that are not set are left out. */
struct xr_map *xr_config_settings(struct xr_arena *arena, struct xr_bytes config);
/* The copy that CONFIG_IKCONFIG leaves in `bytes`; empty if there is none. */
struct xr_bytes xr_embedded_config(struct xr_arena *arena, struct xr_bytes bytes);
