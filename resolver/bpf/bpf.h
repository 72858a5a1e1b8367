/* BPF objects as libbpf loads them, alone or embedded in their loader. */
#pragma once

#include "tracer/need.h"

extern const struct xr_tracer_format xr_bpf_objects;
