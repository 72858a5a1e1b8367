#pragma once

#include "base/text.h"

/* Follows $instance, $targets and the functions target_N and part_N. */
void xr_write_script_body(struct xr_text *out);
