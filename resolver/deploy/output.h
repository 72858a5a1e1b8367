/* The main job's output, in each of its formats. */
#pragma once

#include "probe/resolve.h"

/* Refuses an unknown format, before any work is done. NULL means text. */
enum xr_code xr_check_definition_format(const char *format, struct xr_error *err);
/* In run->opts->format. An outcome that the format cannot carry is said, and marked as failed. */
enum xr_code xr_report_definitions(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out);
