/* The lists of functions by which a kernel permits or denies BPF something. Each entry has a symbol of its own. */
#pragma once

#include "base/map.h"
#include "kernel/features.h"

enum xr_bpf_list {
	XR_BPF_KFUNCS,
	XR_BPF_MODIFIABLE, /* fmod_ret takes these, besides security_ functions and the next list */
	XR_BPF_INJECTABLE, /* ALLOW_ERROR_INJECTION */
	XR_BPF_NEVER_SLEEPING,
	XR_BPF_SLEEPING_HOOKS,
	XR_BPF_DISABLED_HOOKS,
	XR_BPF_LIST_COUNT,
};

/* `memo` keeps an object's lists in `arena`. XR_CANNOT_TELL if the files lack the symbols of its data. */
enum xr_answer xr_bpf_list_has(struct xr_arena *arena, struct xr_map *memo, const struct xr_object *object,
			       enum xr_bpf_list list, const char *function);
