/* A tally in the making, and what the studies of calls and lines do to it. */
#pragma once

#include "posts/tally.h"

struct xr_study {
	struct xr_function_body *body;
	enum xr_freedom freedom;
	struct xr_tally tally;
	uint64_t subject;    /* the address of what is being studied */
	struct xr_map taken; /* the addresses of the posts */
};

/* Adds a post on the step, or beside it if it has one already. */
void xr_add_post(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy);
/* The same, for steps that stand for a straight run of code. */
void xr_add_posts(struct xr_study *study, const xr_steps *steps, const struct xr_scope *copy);
/* Fills XR_CHOSEN with the posts. */
void xr_choose_posts(struct xr_study *study);
/* Keeps the first. */
void xr_add_doubt(struct xr_study *study, enum xr_doubt doubt);
/* Whether posts may go to the better places that were found, if any were. If not, that is a doubt. */
bool xr_may_move(struct xr_study *study, bool has_places, enum xr_doubt doubt);
/* Adds what holds for every kind of post. `line` is 0 for calls. */
struct xr_tally xr_finish_study(struct xr_study *study, uint32_t line);

/* delay_slots.c: moves or doubts the posts that a branch skips for its slot. `line` is 0 for calls. */
void xr_step_past_copied_instructions(struct xr_study *study, uint32_t line);

/* predicates.c: the same for the posts on or among instructions that have a condition. */
void xr_step_off_conditions(struct xr_study *study, uint32_t line);

/* cuts.c: these find instructions of which one runs for each passage, or none if there are no such. */
/* For the passages into `head` that do not come from XR_LOOP. */
xr_steps xr_cut_before(struct xr_function_body *body, const struct xr_step *head);
/* For the passages through XR_LOOP, which only `head` may enter. */
xr_steps xr_cut_after(struct xr_function_body *body, const struct xr_step *head);
/* For the calls of a function that begins with XR_LOOP. */
xr_steps xr_cut_at_returns(struct xr_function_body *body);
