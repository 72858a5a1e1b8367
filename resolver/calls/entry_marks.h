/*
 * Where an inlined call begins, gcc writes a row with the place of the function's declaration. The optimiser copies
 * that mark with the code, though the copy's DIE names only one of them.
 */
#pragma once

#include "calls/entries.h"

struct xr_entry_mark {
	const struct xr_step *step;
	const struct xr_source_row *row;
	const struct xr_scope *copy;
};

typedef XR_VEC(struct xr_entry_mark) xr_entry_marks;

/* entry_marks.c: those of `copies`, but none of `rests`. */
xr_entry_marks xr_find_entry_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests);
/* Those of all the function's inlined copies in the body, which it lists. */
xr_entry_marks xr_all_entry_marks(struct xr_function_body *body, const struct xr_scope *function, xr_scopes *copies);
/* Each of these may return NULL. */
const struct xr_source_row *xr_entry_mark_at(const struct xr_function_body *body, uint64_t address,
					     const struct xr_scope *copy);
const struct xr_source_row *xr_statement_beside(const struct xr_function_body *body, const struct xr_source_row *row,
						enum xr_direction side);
/* False for NULL. */
bool xr_row_marks(const struct xr_function_body *body, const struct xr_source_row *row, struct xr_coordinates place);
bool xr_is_callers_statement(const struct xr_function_body *body, const struct xr_scope *copy,
			     const struct xr_source_row *row);
/* A function that the copy inlines may lie below a caller in its file. Its lines then seem to be that caller's. */
bool xr_is_callbacks_row(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_source_row *row);

/* stray_marks.c: how the optimiser parts a mark from its call. The last three need all the marks in XR_CHOSEN. */
bool xr_is_above_branch(const struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_is_above_joined_test(struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_is_above_own_caller(struct xr_function_body *body, const struct xr_entry_mark *mark);
/* These two fill XR_LOOP with the steps that lead to the mark, if they find any. */
bool xr_find_threaded_jumps(struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_find_ways_from_own_mark(struct xr_function_body *body, const struct xr_entry_mark *mark,
				const xr_entry_marks *found);
bool xr_is_reached_past_statement_above(struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_is_shared_with_other_line(struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_is_doubled(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_entry_mark *mark,
		   const xr_scopes *copies);
bool xr_is_merged_call(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_entry_mark *mark);
bool xr_is_merged_into_mark(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_scope *copy);
bool xr_has_lost_effects(struct xr_function_body *body, const struct xr_scope *copy, const xr_scopes *copies);
bool xr_works_behind_test(struct xr_function_body *body, const struct xr_entry_mark *mark);
bool xr_is_above_loop(struct xr_function_body *body, const struct xr_entry_mark *mark);
void xr_doubt_hoisted_calls(struct xr_study *study, const xr_scopes *copies, const xr_entry_marks *found);

/* side_doors.c: posts the ways into the `marked` copies that pass no mark, or doubts them. */
void xr_guard_side_doors(struct xr_study *study, const xr_scopes *copies, const xr_scopes *marked,
			 const xr_entry_marks *found);
