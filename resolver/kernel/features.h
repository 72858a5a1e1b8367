/* What this build of the kernel has, read from its own image: backports make versions unreliable. */
#pragma once

#include "target/target.h"

enum xr_feature {
	XR_FEATURE_SHARED_EVENTS, /* several probes under one event name */
	XR_FEATURE_HEX_TYPES,	  /* x8 to x64 */
	XR_FEATURE_COMM,
	XR_FEATURE_ARG_N,
	XR_FEATURE_ARRAYS,
	XR_FEATURE_USER_ACCESS, /* ustring and +u */
	XR_FEATURE_IMMEDIATES,
	XR_FEATURE_ENTRY_ARGS_AT_RETURN,
	XR_FEATURE_SEMAPHORES,
	XR_FEATURE_KALLSYMS_ALL,
	XR_FEATURE_KPROBE_EVENTS,
	XR_FEATURE_UPROBE_EVENTS,
	XR_FEATURE_FPROBE_EVENTS,
	XR_FEATURE_SHARED_TRACEPOINTS, /* several t: probes on one tracepoint */
	XR_FEATURE_MAXACTIVE,
	XR_FEATURE_RETURN_SUFFIX,  /* %return */
	XR_FEATURE_UNNAMED_EVENTS, /* p:GROUP/ */
	XR_FEATURE_SYMSTR,
	XR_FEATURE_CHAR,
	XR_FEATURE_DENTRY_TYPES, /* %pd and %pD */
	XR_FEATURE_BTF_ARGS,
	XR_FEATURE_UNIQUE_NAMES, /* a name that occurs twice is refused */
	XR_FEATURE_NOTRACE_RULE, /* a function with no ftrace site is refused */
	XR_FEATURE_KPROBES_ON_FTRACE,
	XR_FEATURE_KASLR,
	XR_FEATURE_COUNT,
};

enum xr_answer {
	XR_NO,
	XR_YES,
	XR_CANNOT_TELL, /* always so for a user binary, whose kernel is not given */
};

enum xr_answer xr_kernel_has(struct xr_target *target, enum xr_feature feature);
/* For a change that leaves no trace in the image: whether the release is this one or later. */
enum xr_answer xr_kernel_since(struct xr_target *target, unsigned major, unsigned minor);
/* XR_KERNEL_VERSION of the release, or 0. */
unsigned xr_kernel_version(const struct xr_target *target);
/* Whether the feature is so old that a kernel of which nothing is known may be taken to have it. */
bool xr_feature_is_assumed(const struct xr_target *target, enum xr_feature feature);
/* "Linux 6.5 and CONFIG_FPROBE_EVENTS", for messages. */
const char *xr_feature_requirement(struct xr_arena *arena, enum xr_feature feature);

/* The vmlinux among the target's objects, or NULL. */
static inline struct xr_object *xr_vmlinux(const struct xr_target *target)
{
	return target->main && target->main->kind == XR_OBJECT_KERNEL ? target->main : NULL;
}
