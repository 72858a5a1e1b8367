/*
 * One function's instructions, and how control passes between them.
 *
 * An edge says that control may pass: the files do not show that a call never returns, and a kernel goes on after
 * the trap of a WARN. A branch with a delay slot leads to the slot, and the slot to where the branch goes.
 */
#pragma once

#include "object/object.h"

typedef XR_VEC(struct xr_step *) xr_step_list;

struct xr_step {
	uint64_t address;
	struct xr_instruction instruction; /* a branch to a thunk has the transfer that the thunk stands for */
	uint64_t target;		   /* of a direct jump or call, relocated; 0 if it is an import */
	const char *import;		   /* the symbol that a module jumps to or calls, and does not define */
	bool leaves;			   /* a direct jump out of the function: a tail call */
	bool finds_itself;		   /* a call of the next instruction, by which code learns its address */
	bool comes_back; /* a call ahead of a label, whose callee is known to return; see body/edges.h */
	bool is_patched; /* a branch that the kernel writes, and so will not probe; see body/edges.h */
	bool is_reached; /* from the entry, by the edges */
	uint16_t cases;	 /* how many entries of a jump table lead here; see body/edges.h */
	/* Only in a body, and only where there are delay slots; see body/edges.h. */
	const struct xr_step *copied_for, *home;
	xr_step_list next, previous;
};

struct xr_flow {
	xr_ranges parts;	      /* the function, then its .cold parts */
	XR_VEC(struct xr_step) steps; /* by address, without embedded data */
	struct xr_step *entry;	      /* NULL if the files lack the code */
	bool thumb;

	/* Any of these means that edges may be missing. */
	bool has_undecoded;	/* bytes that are no instruction, or a jump into the middle of one */
	bool has_indirect_jump; /* a jump table, or a tail call through a pointer */
	bool has_unreached;	/* code other than padding: cases, exception handlers, what static keys jump to */
};

/* The function that starts at this symbol. */
struct xr_flow xr_flow_of(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *function);
/* The same for code that may have no symbol. The first part begins with the entry. */
struct xr_flow xr_flow_in(struct xr_arena *arena, struct xr_object *object, xr_ranges parts, bool thumb);

static inline bool xr_flow_is_complete(const struct xr_flow *flow)
{
	return flow->entry && !flow->has_undecoded && !flow->has_indirect_jump && !flow->has_unreached;
}

static inline bool xr_step_branches(const struct xr_step *step)
{
	return step->instruction.transfer == XR_JUMPS_INDIRECTLY ||
	       (step->instruction.transfer && step->instruction.is_conditional);
}

static inline bool xr_step_calls(const struct xr_step *step)
{
	enum xr_transfer transfer = step->instruction.transfer;

	return (transfer == XR_CALLS && !step->finds_itself) || transfer == XR_CALLS_INDIRECTLY ||
	       transfer == XR_CALLS_KERNEL || step->leaves;
}

static inline bool xr_step_calls_function(const struct xr_step *step, const struct xr_symbol *callee)
{
	return step->target && xr_step_calls(step) && step->target - callee->address <= callee->local_entry;
}

/* Where the ways of a branch part: at its delay slot, if it has one. */
static inline const struct xr_step *xr_fork_of(const struct xr_step *branch)
{
	return branch->instruction.has_delay_slot && branch->next.count == 1 ? *branch->next.items : branch;
}

/* The branch in whose delay slot the step lies; or the step itself. */
static inline const struct xr_step *xr_branch_of_slot(const struct xr_step *step)
{
	const struct xr_step *before = step->previous.count == 1 ? *step->previous.items : NULL;

	return before && before + 1 == step && before->instruction.has_delay_slot ? before : step;
}

/* A jump through a pointer that has no cases is one too. */
static inline bool xr_step_is_tail_call(const struct xr_step *step)
{
	return step->leaves || (step->instruction.transfer == XR_JUMPS_INDIRECTLY && !xr_fork_of(step)->next.count);
}

static inline bool xr_step_is_join(const struct xr_step *step)
{
	return step->previous.count > 1;
}

/* Whether the edge may be false: after a call that never returns, or a BUG(), comes some other block. */
static inline bool xr_may_end_before(const struct xr_step *step, const struct xr_step *next)
{
	return next->previous.count > 1 && !step->comes_back &&
	       (xr_step_calls(step) || step->instruction.transfer == XR_TRAPS);
}

/* The instruction that starts at `address`, or NULL. */
struct xr_step *xr_flow_step_at(const struct xr_flow *flow, uint64_t address);
/* Whether a jump within the function leads to `address`: at the entry, that is a loop. */
bool xr_flow_jumps_to(const struct xr_flow *flow, uint64_t address);
size_t xr_flow_count_calls(const struct xr_flow *flow, const struct xr_symbol *callee);
/* Whether each call passes `address` exactly once: it comes before any branch, and no jump leads back to it. */
bool xr_flow_runs_once(const struct xr_flow *flow, uint64_t address);
