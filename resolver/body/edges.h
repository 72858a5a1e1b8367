/* A function's flow has edges that nothing takes, and lacks those that only tables show. */
#pragma once

#include "body/body.h"

/* edges.c: runs the passes below, and cuts the edges that lead out of padding. */
enum xr_code xr_mend_edges(struct xr_function_body *body, struct xr_error *err);
void xr_add_edge(struct xr_function_body *body, struct xr_step *from, struct xr_step *to);
void xr_cut_edge(struct xr_step *from, struct xr_step *to);

/* endings.c: whether it is a call of a short function that has no way out. */
bool xr_never_returns(struct xr_function_body *body, const struct xr_step *call);
/* Cuts the edges from such calls to labels, and sets `comes_back` for the calls that are known to. */
void xr_cut_dead_ends(struct xr_function_body *body);

/* patches.c: those of a kernel's static keys, alternatives and faults. */
enum xr_code xr_link_hidden_jumps(struct xr_function_body *body, struct xr_error *err);

/* cases.c: false if a jump is left that has no known table, and need not be a tail call. */
bool xr_link_cases(struct xr_function_body *body);

/* slots.c: a branch whose slot copies the instruction ahead of its target leads to that one, which gets `copied_for`.
 */
void xr_lead_branches_to_originals(struct xr_function_body *body);
/* slots.c: a store in a slot has its branch's row. Its `home` is the instruction that made the value. */
void xr_find_homes_of_slots(struct xr_function_body *body);
