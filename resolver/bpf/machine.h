/* What a walk knows of the registers and the stack, and how each instruction changes that. */
#pragma once

#include "bpf/walk.h"

enum {
	XR_BPF_REGISTERS = 16, /* as many as an instruction can name */
	XR_BPF_FRAME_POINTER = 10,
	XR_BPF_PARAMETERS = 5, /* r1 to r5 */
	XR_BPF_STACK_SIZE = 512,
	XR_BPF_SLOTS = XR_BPF_STACK_SIZE / 8,
};

enum xr_bpf_value_kind {
	XR_BPF_UNKNOWN,
	XR_BPF_NUMBER,	    /* from `point`, if that is not 0 */
	XR_BPF_AT_MEMBER,   /* the address of the member that `point` names */
	XR_BPF_MEMBER,	    /* its value */
	XR_BPF_ARGUMENT,    /* the one at position `number` */
	XR_BPF_IN_CONTEXT,  /* this and the rest point `number` bytes into something */
	XR_BPF_IN_STACK,    /* from its lowest byte */
	XR_BPF_IN_VARIABLE, /* the one that `point` names */
};

/* It has no padding, so that values can be compared and hashed as bytes. */
struct xr_bpf_value {
	uint8_t kind;
	uint8_t part;	    /* in a slot, which bytes of it were stored */
	uint16_t arguments; /* a bit for each that it may be */
	uint32_t point;	    /* plus 1 */
	uint64_t number;
};

struct xr_bpf_state {
	struct xr_bpf_value registers[XR_BPF_REGISTERS], slots[XR_BPF_SLOTS];
	/* The lowest slot whose address was taken. Compilers spill registers below those, where nothing else writes. */
	uint64_t exposed;
};

struct xr_bpf_machine {
	struct xr_arena *arena; /* the trail's */
	struct xr_bpf_fit *fit;
	const struct xr_bpf_walk_terms *terms;
	struct xr_bpf_trail *trail;
	struct xr_map noted; /* so that the trail holds nothing twice */
	uint32_t first_loads[XR_BPF_MAX_ARGUMENTS];
};

/* Any instruction but a jump, a call or an exit. */
void xr_bpf_execute(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at);
/* What a call does to its caller, whose r0 becomes `result`. */
void xr_bpf_finish_call(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at,
			struct xr_bpf_value result);
/* An instruction's second operand. */
struct xr_bpf_value xr_bpf_operand(const struct xr_bpf_machine *machine, const struct xr_bpf_state *state, uint32_t at);
void xr_bpf_use(struct xr_bpf_machine *machine, struct xr_bpf_value value);
/* Makes `*into` cover `value` too; true if that changed it. */
bool xr_bpf_join(struct xr_bpf_value *into, struct xr_bpf_value value);
