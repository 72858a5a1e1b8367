/* The statement that makes a call, or begins one. */
#pragma once

#include "posts/study.h"

/* Posts the mark of a recursion's first statement at a label, or the true ways to it. */
void xr_post_statement(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy,
		       struct xr_coordinates place);
/* Whether the caller's marks show a way past the statement that makes this inlined call. */
bool xr_skips_call(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether the post of an inlined call lies ahead of the branch of an earlier statement of the caller's. */
bool xr_is_entered_above_test(struct xr_function_body *body, const struct xr_post *post);
/* Whether a way leads from the test above a call that is a statement to the one below, with nothing of the call. */
bool xr_goes_round_call(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether each way to the label `step` comes from the calling statement, or from the `if` or loop just above it. */
bool xr_all_ways_lead_to_call(struct xr_function_body *body, const struct xr_step *step, const struct xr_scope *copy);
/* Whether the statement that makes the call begins an arm of a test, and another arm leads to it too. */
bool xr_is_called_from_other_arm(struct xr_function_body *body, const struct xr_scope *copy);
