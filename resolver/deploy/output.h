/* The main job's output: choose a format, judge what it can carry, and write that. */
#pragma once

#include "deploy/format.h"

/* That of run->opts, if it exists and suits the other options. It needs no target. */
enum xr_code xr_find_format(struct xr_run *run, const struct xr_output_format **out);
/* The same, if it suits the target too. */
enum xr_code xr_choose_format(struct xr_run *run, const struct xr_output_format **out);
/* Fails each outcome that the format cannot carry, and says why. */
struct xr_cargo xr_load_cargo(struct xr_run *run, const struct xr_output_format *format, xr_outcomes *outcomes);
