/* A line with its posts, and the effects of the statements round it. */
#pragma once

#include "body/effects.h"
#include "statements/marked_line.h"

struct xr_line_order {
	struct xr_study *study;
	struct xr_function_body *body;
	struct xr_layout *layout;
	const struct xr_text_line *line, *first; /* of the run of statements that leads to it */
	xr_steps posts;
	xr_effects effects;
	const struct xr_text_line **lines; /* of each effect: that of the call, if it is a callee's; or NULL */
};

/* Doubts posts that a path comes to, or goes round, against the order of the statements. */
void xr_check_line_order(struct xr_marked_line *search, const struct xr_scope *function);

bool xr_order_marks(const struct xr_line_order *order, const struct xr_step *step, const struct xr_text_line *line);
/* The same for the line's first statement alone, or else for those further right. */
bool xr_order_marks_part(const struct xr_line_order *order, const struct xr_step *step, const struct xr_text_line *line,
			 bool is_first);
/* The first instruction with marks that runs straight on from `step`; or NULL. */
const struct xr_step *xr_next_marked(const struct xr_line_order *order, const struct xr_step *step);
bool xr_order_has_effect(const struct xr_line_order *order, const struct xr_text_line *line, enum xr_effect_kind kind);
/* Whether each pass over the line stores or calls. */
bool xr_always_works(const struct xr_line_order *order);
bool xr_is_in_case(const struct xr_line_order *order);
/* The test of the line's block has no branch. It always holds, or was dropped since both its ways do the same. */
bool xr_has_lost_test(const struct xr_line_order *order);
/* The test of a `while` or `else if` has its mark further right than the block that it heads. */
const struct xr_text_line *xr_test_of_block(const struct xr_line_order *order, const struct xr_text_line *first);
/* After this, xr_is_open says whether a call can come to a step without passing XR_STOP. */
void xr_spread_from_entries(const struct xr_line_order *order);
bool xr_is_open(const struct xr_line_order *order, const struct xr_step *step);

/* A post that a call can come to without passing XR_STOP; or NULL. */
const struct xr_step *xr_open_post(const struct xr_line_order *order);

/* Returns where a fault shows, or NULL. */
typedef const struct xr_step *xr_order_check(const struct xr_line_order *order);

/* Runs the check, unless the line is in doubt already. */
void xr_doubt_where(const struct xr_line_order *order, xr_order_check *check, enum xr_doubt doubt);

/* ways_in.c */
void xr_doubt_ways_in(const struct xr_line_order *order);
/* Whether a way to the line lacks the statement above it. It has decided that, or belongs to a like statement. */
bool xr_may_be_shared(const struct xr_line_order *order);

/* followers.c: a way from the statement above the line that goes on without it. */
const struct xr_step *xr_find_way_past_follower(const struct xr_line_order *order);
/* One from the test of the loop above. */
const struct xr_step *xr_find_way_out_of_loop(const struct xr_line_order *order);
/* One from a repeat of the test above. */
const struct xr_step *xr_find_repeat_without_line(const struct xr_line_order *order);
/* One from the statement above to what follows the line's block. */
const struct xr_step *xr_find_way_past_block(const struct xr_line_order *order);
/* One from anywhere above to a later statement of the line's block. */
const struct xr_step *xr_find_way_to_follower(const struct xr_line_order *order);

/* stray_posts.c */
void xr_doubt_stray_posts(const struct xr_line_order *order);
/* exits.c */
void xr_doubt_exits(const struct xr_line_order *order);
/* ways_round.c */
void xr_doubt_ways_round(const struct xr_line_order *order);
