/* Under a large code model, and on MIPS, a plain call goes through a register that holds the callee's address. */
#pragma once

#include "flow/values.h"

/* Makes such calls and tail calls in a user function direct ones. */
void xr_resolve_far_calls(struct xr_arena *arena, struct xr_object *object, struct xr_flow *flow);

/* xr_flow_of, and then that. */
struct xr_flow xr_flow_with_callees(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *function);
/* Whether the call takes its target straight from the GOT, as that of a library's function does without a PLT. */
bool xr_calls_through_offset_table(struct xr_values *values, const struct xr_step *call);
