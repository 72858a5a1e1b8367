/* Tetragon's TracingPolicy and TracingPolicyNamespaced, in YAML or JSON. */
#pragma once

#include "tracer/need.h"

extern const struct xr_tracer_format xr_tetragon_policies;
