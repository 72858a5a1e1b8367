/* A line in one copy of its function, where no marks say where its passes begin. */
#pragma once

#include "posts/lost_loops.h"
#include "posts/study.h"

struct xr_unmarked_line {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	uint32_t line;
	bool has_lost_marks;
	struct xr_coordinates *places; /* of each instruction of the copy's: that of the call, if it is a callee's */
	const struct xr_step *post;
	xr_effects effects; /* of the whole copy */
};

/* Fills XR_OWN, `places` and `effects` for the copy. `members` are all the scopes of the body. */
void xr_survey_copy(struct xr_unmarked_line *search, const xr_scopes *members);
/* 0 for padding, and outside the copy. */
uint32_t xr_line_of_step(const struct xr_unmarked_line *search, const struct xr_step *step);
/*
 * A row runs on over whatever the compiler gave no line, so only its first instruction is evidence. At a label, clang
 * would have ended it.
 */
bool xr_begins_row_of_line(const struct xr_unmarked_line *search, const struct xr_step *step);
bool xr_line_has_effect(const struct xr_unmarked_line *search);
/* As a macro has. */
bool xr_has_one_column(const struct xr_unmarked_line *search);
/* The place of the inlined call that holds the step; its line is 0 if the step is the copy's own, or outside it. */
struct xr_coordinates xr_call_holding(const struct xr_unmarked_line *search, const struct xr_step *step);
/* The branch that alone leads to the post; or NULL. */
const struct xr_step *xr_branch_before(const struct xr_unmarked_line *search);

/* moved_code.c: whether the post lies away from where the line begins, or other code of the line's runs without it. */
bool xr_is_moved(const struct xr_unmarked_line *search);

/* looped_code.c */
/* Whether a loop passes over the line without the post. */
bool xr_misses_passes_of_loop(const struct xr_unmarked_line *search);
/* Whether a loop comes to the post more often than it passes over the line. */
bool xr_gains_passes_of_loop(const struct xr_unmarked_line *search);
/* Whether a loop round the line seems to have been unrolled, or replaced. */
bool xr_is_in_lost_loop(const struct xr_unmarked_line *search);
bool xr_may_hide_loop(const struct xr_unmarked_line *search);

/* threading.c: where an earlier branch decides a test, clang jumps straight to the outcome. */
/* Whether a way that avoids the post comes to a statement which only the line's test should lead to. */
bool xr_is_decided_earlier(const struct xr_unmarked_line *search);
/* These need the ways round the post in XR_LOOP. The first says whether one of them is a pass, the second may be. */
bool xr_has_pass_round(const struct xr_unmarked_line *search);
bool xr_is_test_with_way_round(const struct xr_unmarked_line *search);
/* clang joins the test with which a macro begins to that of the `if` above, and leaves it no place of its own. */
bool xr_is_behind_own_test(const struct xr_unmarked_line *search);

/* go_line.c: moves the post to where the line begins, or adds a doubt. */
void xr_follow_go_line(struct xr_study *study, struct xr_unmarked_line *search);
