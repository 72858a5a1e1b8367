/* From the code of lines to sites that give one hit for each pass, or that say why not. */
#pragma once

#include "copies/code_lines.h"

/* `lines` are in the order of xr_find_code_lines, and `others` is all that it found. */
enum xr_code xr_add_line_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_code_lines *lines,
			       const xr_code_lines *others);
