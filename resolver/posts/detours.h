/* Whether probes on a line, or on other code with no effect to anchor them, give one hit for each pass over it. */
#pragma once

#include "body/body.h"

/* Fills XR_LOOP with what can run, between the entry and an exit, though none of `posts` does. */
void xr_find_detours(struct xr_function_body *body, const xr_steps *posts);
void xr_find_detours_round_chosen(struct xr_function_body *body);
/*
 * gcc marks a loop's test twice if it jumps there from above: on the jump, and on the test. This says whether
 * `step` is such a jump to a member of XR_CHOSEN, so that probes on both would count one pass twice.
 */
bool xr_only_leads_to_chosen(const struct xr_function_body *body, const struct xr_step *step);
/*
 * gcc may lose the mark of the statement that follows a loop, on the way out of that loop, and keep it only where
 * the loop is skipped. These are such ways out, for a line of the function's outermost block.
 */
xr_steps xr_unmarked_loop_exits(struct xr_function_body *body, struct xr_source_line line, const xr_steps *posts);
/* Whether one more probe, on `step`, would count only passes that `posts` miss. */
bool xr_is_apart_from(struct xr_function_body *body, const struct xr_step *step, const xr_steps *posts);
/*
 * gcc gives code that it merged the line of one statement. This says whether a way comes to `step`, on that line of an
 * inlined function whose code is XR_OWN, without the tests above it or anything else of the function's.
 */
bool xr_is_shared_ending(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_step *step,
			 uint32_t line);
/*
 * clang may begin an inlined call with the padding that aligns its caller's loop, which only the first pass runs. This
 * gives the loop's head for such a step, and else the step, which may be NULL. It may change any set.
 */
const struct xr_step *xr_past_padding(struct xr_function_body *body, const struct xr_step *step);
