/* Go's runtime moves stacks, and starts a function again once it has made room for the frame. */
#pragma once

#include "flow/flow.h"

bool xr_is_go_code(const struct xr_object *object, uint64_t address);
/* Go's compiler makes no tail calls through pointers, though its assembly does. `function` may be NULL. */
bool xr_is_compiled_go(const struct xr_object *object, const struct xr_symbol *function);
/* Whether it passes arguments and results in registers, and not on the stack. */
bool xr_go_uses_registers(const struct xr_object *object, const struct xr_symbol *function);
/* The first instruction past the function's check of its stack that takes a uprobe. False if it has no such check. */
bool xr_go_checked_entry(struct xr_object *object, const struct xr_symbol *function, uint64_t *out);
