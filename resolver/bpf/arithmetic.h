/* What BPF's operations give for known numbers. */
#pragma once

#include "bpf/object.h"

enum xr_bpf_class { /* the low three bits of a code */
	XR_BPF_LOAD_IMMEDIATE,
	XR_BPF_LOAD,
	XR_BPF_STORE_IMMEDIATE,
	XR_BPF_STORE,
	XR_BPF_COMPUTE32,
	XR_BPF_JUMP,
	XR_BPF_JUMP32,
	XR_BPF_COMPUTE,
};

enum xr_bpf_operation { /* the high four */
	XR_BPF_ADD,
	XR_BPF_SUBTRACT,
	XR_BPF_MULTIPLY,
	XR_BPF_DIVIDE,
	XR_BPF_OR,
	XR_BPF_AND,
	XR_BPF_SHIFT_LEFT,
	XR_BPF_SHIFT_RIGHT,
	XR_BPF_NEGATE,
	XR_BPF_REMAINDER,
	XR_BPF_XOR,
	XR_BPF_MOVE,
	XR_BPF_SHIFT_SIGNED,
};

static inline enum xr_bpf_class xr_bpf_class_of(const struct xr_bpf_instruction *instruction)
{
	return instruction->code & 7;
}

/* Whether the second operand is a register. */
static inline bool xr_bpf_has_source(const struct xr_bpf_instruction *instruction)
{
	return instruction->code & 8;
}

/* Each is false if the operation is not one that is followed. */
bool xr_bpf_compute(const struct xr_bpf_instruction *instruction, uint64_t a, uint64_t b, uint64_t *out);
bool xr_bpf_compare(const struct xr_bpf_instruction *instruction, uint64_t a, uint64_t b, bool *is_taken);
