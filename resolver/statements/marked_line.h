/*
 * gcc marks where each pass over a line begins, but its optimiser does not keep the marks true. One at the end of a
 * block gets the address of the next label, like statements share one, and one in an emptied block is lost. Each
 * shows as a path on which statements follow each other as the source cannot make them.
 */
#pragma once

#include "posts/study.h"
#include "statements/layout.h"

struct xr_marked_line {
	struct xr_study *study;
	struct xr_layout layout;
	const struct xr_text_line *line;
	bool is_needed;	 /* each pass stores or calls, so a way past the line is no pass */
	bool is_absent;	 /* the body has no mark of it */
	bool is_hoisted; /* its code is known to run on some way without it, so that any way past it is suspect */
};

/* extra_hits.c */
bool xr_has_mark(const xr_text_lines *marks, uint64_t line);
/* Whether one of the marks ahead of `line`, which is among them, may follow `previous`. */
bool xr_fits_earlier_mark(const xr_text_lines *marks, const struct xr_text_line *line,
			  const struct xr_text_line *previous);
/* Each posts the mark, or the true ways to it. The first also doubts one that the scheduler lifted. */
void xr_post_line_mark(struct xr_marked_line *search, const struct xr_post *post);
void xr_post_at_join(struct xr_marked_line *search, const struct xr_step *step, const struct xr_scope *copy);
bool xr_is_above_earlier_test(const struct xr_marked_line *search, const struct xr_step *step);
bool xr_is_above_pending_test(struct xr_marked_line *search, const struct xr_step *step);
bool xr_is_posted_on_both_ways(struct xr_marked_line *search);

/* missed_passes.c */
void xr_post_other_marks(struct xr_marked_line *search, const struct xr_line_study *line);
/* Where a path shows that it has gone round the line; or NULL. */
const struct xr_step *xr_find_skip(struct xr_marked_line *search);
/* Doubts a line that a way from the statement before it goes round, if that cannot be a `goto`. */
void xr_weigh_ways_round(struct xr_marked_line *search);
/* Whether the line does work on a path that has none of the posts, as where a loop became memset. */
bool xr_works_on_detour(struct xr_marked_line *search, const struct xr_line_study *line);
