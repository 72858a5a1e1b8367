/* Where an earlier branch decides a test, clang jumps straight to the outcome, and leaves nothing of the test there. */
#pragma once

#include "posts/lost_loops.h"

/* Whether a way that avoids `post` comes to a statement which only the line's test should lead to. */
bool xr_is_decided_earlier(struct xr_function_body *body, const struct xr_line_in_copy *subject,
			   const struct xr_step *post);
