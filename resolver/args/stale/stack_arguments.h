/* Arguments that travel on the stack. A slot is an offset from the stack pointer at the callee's entry. */
#pragma once

#include "body/body.h"

typedef XR_VEC(struct xr_held) xr_loaded_values;

/* Adds what the function loads from the slot. False if it may read that in another way, other than by a tail call. */
bool xr_find_loads_of_slot(struct xr_arena *arena, struct xr_function_body *body, int64_t slot, xr_loaded_values *out);
/* What the caller puts there on its one way to the call. False if that is not seen. */
bool xr_find_stack_argument(struct xr_function_body *body, const struct xr_step *call, int64_t slot,
			    struct xr_held *out);
/* False if the step is no push. */
bool xr_find_pushed_value(struct xr_function_body *body, const struct xr_step *step, struct xr_held *out);
/*
 * Where a call at the later step would find the word that was pushed. It is below 0 once that word is popped. False if
 * the stack pointer is lost on the way.
 */
bool xr_find_slot_of_push(struct xr_function_body *body, const struct xr_step *push, const struct xr_step *later,
			  int64_t *out);
