/* What the needs of a BPF object ask of each target, in the forms of tracer/need.h. */
#pragma once

#include "bpf/object.h"
#include "tracer/need.h"

typedef XR_VEC(uint32_t) xr_bpf_points;

/* A need's `details`. */
struct xr_bpf_subject {
	const struct xr_bpf_object *object;
	uint32_t program;
	xr_bpf_points points; /* the accesses to one member or type, or one extern; none for a hook */
};

/* guards.c: a flaw counts unless the program's tests keep it from running. */
enum xr_code xr_bpf_judge_points(const struct xr_need *need, const struct xr_need_trial *trial,
				 struct xr_need_verdict *out);
/* reads.c */
enum xr_code xr_bpf_find_reads(struct xr_need *need, const struct xr_need_trial *trial, struct xr_need_verdict *out);

extern const char xr_bpf_too_intricate[];
