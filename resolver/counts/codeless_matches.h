/* A pattern means every statement that it matches, and the optimiser may have left one without code of its own. */
#pragma once

#include "copies/code_lines.h"
#include "copies/source_text.h"

/* Doubts the sites of each function that has such a statement. `lines` are all that have code. */
enum xr_code xr_doubt_codeless_matches(struct xr_sources *sources, struct xr_resolution *resolution,
				       const xr_code_lines *lines);
