/* Some kernels lose track of a function's return, and may crash, if both a kprobe and an fprobe wait for it. */
#pragma once

#include "kernel/verdict.h"
#include "tracefs/definition.h"

bool xr_return_hooks_clash(struct xr_target *target);
/* What a return probe of `kind` is filed under. */
const char *xr_return_hook_key(struct xr_arena *arena, const char *function, enum xr_event_kind kind);
/* The same for the other kind. */
const char *xr_rival_hook_key(struct xr_arena *arena, const char *function, enum xr_event_kind kind);
/* `other` names the spec or line that has the rival. */
struct xr_verdict xr_refuse_return_hook(struct xr_arena *arena, const char *function, const char *other);
