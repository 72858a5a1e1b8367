/* One object on one kernel: what libbpf would patch into its instructions. */
#pragma once

#include "bpf/object.h"
#include "bpf/types.h"
#include "tracer/need.h"

/* When an outcome's flaw stops the object. */
enum xr_bpf_effect {
	XR_BPF_IF_REACHED, /* libbpf leaves an invalid instruction, and the kernel drops the code that cannot run */
	XR_BPF_AT_ONCE,
	/* libbpf and the kernel accept these, and the program gets a wrong value. */
	XR_BPF_IF_COPIED,   /* with another size than the member's */
	XR_BPF_IF_FOLLOWED, /* as a pointer to what the object declares */
};

/* Of a CO-RE relocation or an extern. */
struct xr_bpf_outcome {
	struct xr_need_verdict verdict;
	enum xr_bpf_effect effect;
	bool has_value;
	uint64_t value;
	uint64_t size;	/* of the member, for XR_BPF_IF_COPIED */
	uint64_t start; /* of the access's first member */
};

struct xr_bpf_fit {
	const struct xr_bpf_object *object;
	const struct xr_need_trial *trial; /* of the present call */
	struct xr_btf *kernel;		   /* NULL if these files lack its BTF */
	/* Those of the accesses, and then those of the variables. An index in it is called a point. */
	struct xr_bpf_outcome *outcomes;
	size_t budget;	      /* of work; once it is 0, no answer can be trusted */
	struct xr_map trails; /* guards.c keeps its walks here */
};

static inline uint32_t xr_bpf_variable_point(const struct xr_bpf_object *object, uint32_t variable)
{
	return (uint32_t)object->accesses.count + variable;
}

/* A type, function or variable of the kernel or of a module. */
struct xr_bpf_candidate {
	const struct xr_object *owner;
	const struct xr_btf *btf;
	uint32_t id;
};

typedef XR_VEC(struct xr_bpf_candidate) xr_bpf_candidates;

/* ---- fit.c ---- */

/* Made once for each object and target. */
enum xr_code xr_bpf_fit_of(const struct xr_bpf_object *object, const struct xr_need_trial *trial,
			   struct xr_bpf_fit **out);
/* Those of vmlinux, or if it has none, those of the modules. */
enum xr_code xr_bpf_find_candidates(struct xr_bpf_fit *fit, enum xr_btf_kind kind, const char *name,
				    xr_bpf_candidates *out);
XR_PRINTF(4, 5)
void xr_bpf_flaw(const struct xr_bpf_fit *fit, struct xr_bpf_outcome *outcome, enum xr_need_answer answer,
		 const char *format, ...);
/* For whatever is looked up in BTF, when these files have none. */
void xr_bpf_lacks_btf(const struct xr_bpf_fit *fit, struct xr_bpf_outcome *outcome);
const char *xr_bpf_type_text(const struct xr_bpf_fit *fit, const struct xr_btf *btf, uint32_t id);

/* ---- relocate.c and externs.c fill in the outcomes ---- */

enum xr_code xr_bpf_fit_accesses(struct xr_bpf_fit *fit);
enum xr_code xr_bpf_fit_externs(struct xr_bpf_fit *fit);
/* misreads.c: flaws an access that fits `member` by libbpf's rules, but would give a wrong value. */
void xr_bpf_find_misread(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_member member,
			 struct xr_bpf_outcome *out);
/* Whether a system call's entry takes the saved registers for its one argument. */
bool xr_bpf_has_syscall_wrappers(const struct xr_target *target);
