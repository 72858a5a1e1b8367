/* The studies of where calls begin. Those of lines need some of them too. */
#pragma once

#include "body/effects.h"

#include "posts/study.h"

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
/* One of its signs, which needs no mark of the entry. */
bool xr_repeats_outermost_test(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether a post is in a loop of the caller's that has no mark of the inlined function's entry. */
bool xr_is_entered_above_loop(struct xr_function_body *body, const struct xr_scope *copy, const xr_posts *posts);
/* unmarked_recursion.c: whether code without marks looks like that, in a way that may spoil the count of this line. 1
 * stands for the entry. */
bool xr_looks_recursive(struct xr_function_body *body, const struct xr_scope *copy, uint32_t line);
/* clang puts the branch of a loop on its keyword, and that of an `if` on its condition. The copy's code is XR_OWN. */
bool xr_is_line_of_if(const struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects,
		      uint32_t line);
/* callee_recursion.c: whether the copy seems to call itself by way of the inlined call that it ends with. */
bool xr_recurs_through_callee(struct xr_function_body *body, const struct xr_scope *copy);
