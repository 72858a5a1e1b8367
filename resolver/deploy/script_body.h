#pragma once

#include "base/text.h"

/* Follows the target's own part, which sets $events_file and defines definitions, check_kernel and check_binaries. */
void xr_write_script_body(struct xr_text *out);
