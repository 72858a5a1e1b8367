/* What the analyses behind tally.h share. Nothing outside this folder includes it. */
#pragma once

#include "calls/tally.h"

struct xr_study {
	struct xr_function_body *body;
	enum xr_freedom freedom;
	struct xr_tally tally;
	uint64_t subject;    /* the address of what is being studied */
	struct xr_map taken; /* the addresses of the posts */
};

/* tally.c: adds a post on the step, or beside it if it has one already. */
void xr_add_post(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy);
/* The same, for steps that stand for a straight run of code. */
void xr_add_posts(struct xr_study *study, const xr_steps *steps, const struct xr_scope *copy);
/* Fills XR_CHOSEN with the posts. */
void xr_choose_posts(struct xr_study *study);
/* Keeps the first. */
void xr_add_doubt(struct xr_study *study, enum xr_doubt doubt);
/* Whether posts may go to the better places that were found, if any were. If not, that is a doubt. */
bool xr_may_move(struct xr_study *study, bool has_places, enum xr_doubt doubt);

/* delay_slots.c: moves or doubts the posts that a branch skips for its slot. `line` is 0 for calls. */
void xr_step_past_copied_instructions(struct xr_study *study, uint32_t line);

/* cuts.c: these find instructions of which one runs for each passage, or none if there are no such. */
/* For the passages into `head` that do not come from XR_LOOP. */
xr_steps xr_cut_before(struct xr_function_body *body, const struct xr_step *head);
/* For the passages through XR_LOOP, which only `head` may enter. */
xr_steps xr_cut_after(struct xr_function_body *body, const struct xr_step *head);
/* For the calls of a function that begins with XR_LOOP. */
xr_steps xr_cut_at_returns(struct xr_function_body *body);

/* marks.c: gcc marks each place where an inlined call begins. Returns the copies that it has not marked. */
xr_scopes xr_follow_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests);
/* stray_marks.c: whether an inlined call of the function is marked twice, or ahead of a branch that decides on it. */
bool xr_has_stray_entry(struct xr_function_body *body, const struct xr_scope *function);
/* side_doors.c: whether a path comes into an inlined call of the function without passing its mark. */
bool xr_has_side_door(struct xr_function_body *body, const struct xr_scope *function);
/* anchors.c: for copies without marks. Several are taken as one, since they share code. */
void xr_follow_effects(struct xr_study *study, const xr_scopes *copies, bool needs_anchor);

/* recursion.c: if gcc's marks show that the function's calls of itself became jumps, is true, and posts all its calls
 * if it may. */
bool xr_follow_marked_recursion(struct xr_study *study, const struct xr_scope *copy);
/* Whether a post is in a loop of the caller's that has no mark of the inlined function's entry. */
bool xr_is_entered_above_loop(struct xr_function_body *body, const struct xr_scope *copy, const xr_posts *posts);
/* unmarked_recursion.c: whether code without marks looks like that, in a way that may spoil the count of this line. 1
 * stands for the entry. */
bool xr_looks_recursive(struct xr_function_body *body, const struct xr_scope *copy, uint32_t line);

/* line_marks.c and line_code.c: for a line in a function with marks, and in one without. */
void xr_follow_line_marks(struct xr_study *study, const struct xr_line_study *line);
void xr_follow_line_code(struct xr_study *study, const struct xr_line_study *line);
/* Posts the mark of a recursion's first statement at a label, or the true ways to it. */
void xr_post_statement(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy,
		       struct xr_coordinates place);
/* Whether the caller's marks show a way past the statement that makes this inlined call. */
bool xr_skips_call(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether the post of an inlined call lies ahead of the branch of an earlier statement of the caller's. */
bool xr_is_entered_above_test(struct xr_function_body *body, const struct xr_post *post);
