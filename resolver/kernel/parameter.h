/* A fault that any kprobe can set off, and the parameter of the kernel's command line that removes it. */
#pragma once

#include "kernel/verdict.h"

struct xr_parameter {
	const char *name;
	const char *value; /* NULL for a bare word */
	bool is_early;	   /* it is read before a bootconfig is */
};

/* What this kernel's kprobes need, or NULL. */
const struct xr_parameter *xr_needed_parameter(struct xr_target *target);
/* The same, unless its command line is known to hold that. */
const struct xr_parameter *xr_missing_parameter(struct xr_target *target);
/* As it is written on the command line. */
const char *xr_parameter_text(struct xr_arena *arena, const struct xr_parameter *parameter);
/* For every kprobe alike: unsafe if a parameter is missing, and target->delivery does not see to it. */
struct xr_verdict xr_judge_parameters(struct xr_arena *arena, struct xr_target *target);
