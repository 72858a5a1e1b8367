#include "tracefs/return_hooks.h"

#include "kernel/features.h"

bool xr_return_hooks_clash(struct xr_target *target)
{
	return target->arch.abi->kprobes.return_hooks_clash && !xr_target_is_user(target) &&
	       xr_kernel_has(target, XR_FEATURE_FPROBE_ON_GRAPH) != XR_NO;
}

const char *xr_return_hook_key(struct xr_arena *arena, const char *function, enum xr_event_kind kind)
{
	return xr_format(arena, "return %d %s", kind, function);
}

const char *xr_rival_hook_key(struct xr_arena *arena, const char *function, enum xr_event_kind kind)
{
	return xr_return_hook_key(arena, function, kind == XR_EVENT_KPROBE ? XR_EVENT_FPROBE : XR_EVENT_KPROBE);
}

struct xr_verdict xr_refuse_return_hook(struct xr_arena *arena, const char *function, const char *other)
{
	return xr_verdict_of(arena, XR_UNSAFE, XR_REASON_DUPLICATE,
			     "%s waits for the return of %s too, and this kernel may crash if a kprobe and an fprobe "
			     "both do; make them the same kind",
			     other, function);
}
