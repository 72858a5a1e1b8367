/* Where probes must go so that each pass over a line gives one hit, or why no place will do. */
#pragma once

#include "posts/study.h"

struct xr_tally xr_tally_line(struct xr_function_body *body, const struct xr_line_study *line, enum xr_freedom freedom);

/* line_marks.c and line_code.c: for a line in a function with marks, and in one without. */
void xr_follow_line_marks(struct xr_study *study, const struct xr_line_study *line);
void xr_follow_line_code(struct xr_study *study, const struct xr_line_study *line);
