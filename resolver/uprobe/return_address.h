/*
 * A return probe replaces the return address until the function returns. Whatever unwinds the stack meanwhile, or
 * asks who called, finds the kernel's trampoline instead. So one is harmless only if the files show all that runs.
 */
#pragma once

#include "uprobe/body.h"

/* Why a return probe on the entry may do harm or miscount, as in "it calls through a pointer"; NULL if it cannot. */
const char *xr_entry_return_hazard(struct xr_arena *arena, const struct xr_body *body);
/* Whether another binary may make its functions run in a signal handler on a stack of its own, which is a hazard too.
 */
bool xr_may_share_signal_stack(struct xr_object *object);
/* Whether a return probe on this instruction, with which the function returns or makes a tail call, is harmless. */
bool xr_exit_takes_return_probe(const struct xr_body *body, const struct xr_step *step);
