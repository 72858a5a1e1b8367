/*
 * Which instructions of a program can run on one kernel, and what it takes from its context. The walk follows the
 * values that are settled when the object loads, as the kernel does to drop dead code. It judges nothing.
 */
#pragma once

#include "bpf/fit.h"

enum {
	XR_BPF_MAX_ARGUMENTS = 16
};

/* A value that the loader may set, or that comes from a kernel's file that was not given. */
struct xr_bpf_switch {
	uint32_t variable;
	uint32_t offset;
	uint64_t value; /* as compiled, or 0 */
};

struct xr_bpf_walk_terms {
	bool leaves_switches_open;
	const struct xr_bpf_switch *flipped; /* or NULL; the others stay as they are */
	/* Where in the context each argument lies. */
	uint64_t arguments[XR_BPF_MAX_ARGUMENTS];
	size_t argument_count;
};

struct xr_bpf_load {
	uint64_t offset, size;
	uint32_t instruction;
	uint32_t access; /* that gave the offset, plus 1; or 0 */
};

/* An argument is taken for a pointer to the access's type. */
struct xr_bpf_cast {
	uint32_t argument, access, instruction;
};

struct xr_bpf_trail {
	bool overrides; /* the result of the function that it probes */
	bool gave_up;	/* so the rest is not whole */
	bool *reached;	/* by point. A variable counts when it is called or read through, and see xr_bpf_effect */
	XR_VEC(struct xr_bpf_switch) switches;
	XR_VEC(struct xr_bpf_load) loads; /* from the context */
	XR_VEC(struct xr_bpf_cast) casts;
	/* For an argument that is used and not just loaded, the instruction that first loads it, plus 1. */
	uint32_t uses[XR_BPF_MAX_ARGUMENTS];
	bool has_fixed_offsets[XR_BPF_MAX_ARGUMENTS]; /* a constant is added to it, or it is read through */
};

struct xr_bpf_trail *xr_bpf_walk(struct xr_arena *arena, struct xr_bpf_fit *fit, uint32_t program,
				 const struct xr_bpf_walk_terms *terms);
