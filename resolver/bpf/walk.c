/* Constant propagation over the branches that can be taken. A subprogram is walked once for each set of arguments. */
#include "bpf/arithmetic.h"
#include "bpf/machine.h"
#include "kernel/features.h"

enum {
	EXIT = 0x95,
	JUMP_TO_REGISTER = 0x0d,
	OVERRIDE_RETURN = 58, /* a helper */
	MAX_CALL_DEPTH = 32,
	COST_OF_A_STEP = 8,
	COST_OF_A_JOIN = 128,
	COST_OF_A_STATE = 1024, /* which bounds the memory too */
};

struct walker {
	struct xr_bpf_machine machine;
	struct xr_arena *scratch;
	struct xr_map results; /* by struct call */
	unsigned depth;
};

struct call {
	uint64_t function;
	struct xr_bpf_value arguments[XR_BPF_PARAMETERS];
};

struct block {
	struct xr_bpf_state *state; /* on the way in; NULL until it is reached */
	bool is_pending;
};

/* One function, being walked. */
struct frame {
	struct walker *walker;
	struct xr_arena *arena;
	const struct xr_bpf_function *function;
	struct block *blocks; /* for each instruction */
	uint32_t next;	      /* no block before this instruction is pending */
	bool returns;
	struct xr_bpf_value result;
};

static struct xr_bpf_value walk_function(struct walker *walker, const struct call *call);

static bool spend(struct walker *walker, size_t cost)
{
	struct xr_bpf_fit *fit = walker->machine.fit;

	fit->budget -= XR_MIN(fit->budget, cost);
	walker->machine.trail->gave_up |= !fit->budget;
	return !walker->machine.trail->gave_up;
}

static bool join_states(struct xr_bpf_state *into, const struct xr_bpf_state *state)
{
	bool changed = state->exposed < into->exposed;

	into->exposed = XR_MIN(into->exposed, state->exposed);
	for (size_t i = 0; i < XR_BPF_REGISTERS; i++)
		changed |= xr_bpf_join(&into->registers[i], state->registers[i]);
	for (size_t i = 0; i < XR_BPF_SLOTS; i++)
		changed |= xr_bpf_join(&into->slots[i], state->slots[i]);
	return changed;
}

static void flow_to(struct frame *frame, uint32_t at, const struct xr_bpf_state *state)
{
	struct block *block = &frame->blocks[at - frame->function->start];

	spend(frame->walker, block->state ? COST_OF_A_JOIN : COST_OF_A_STATE);
	if (!block->state)
		block->state = xr_memdup(frame->arena, state, sizeof(*state));
	else if (!join_states(block->state, state))
		return;
	block->is_pending = true;
	frame->next = XR_MIN(frame->next, at);
}

/* Whether the next instruction can follow. */
static bool jump(struct frame *frame, const struct xr_bpf_state *state, uint32_t at, uint32_t target)
{
	struct xr_bpf_machine *machine = &frame->walker->machine;
	const struct xr_bpf_instruction *instruction = &machine->fit->object->code.items[at];
	struct xr_bpf_value a = state->registers[instruction->destination], b = xr_bpf_operand(machine, state, at);
	bool is_taken = true, is_settled = instruction->code >> 4 == 0;

	if (!is_settled) {
		xr_bpf_use(machine, a);
		xr_bpf_use(machine, b);
		is_settled = a.kind == XR_BPF_NUMBER && b.kind == XR_BPF_NUMBER &&
			     xr_bpf_compare(instruction, a.number, b.number, &is_taken);
	}
	if (is_taken || !is_settled)
		flow_to(frame, target, state);
	return !is_taken || !is_settled;
}

static struct xr_bpf_value call_function(struct walker *walker, const struct xr_bpf_state *state, uint32_t function)
{
	/* The kernel verifies a global function on its own, so no number passes in or out. */
	bool is_global = walker->machine.fit->object->functions.items[function].is_global;
	struct call call = { .function = function };

	for (size_t i = 0; i < XR_BPF_PARAMETERS; i++) {
		struct xr_bpf_value value = state->registers[i + 1];

		if (value.kind == XR_BPF_IN_STACK && value.number < XR_BPF_STACK_SIZE)
			xr_bpf_use(&walker->machine, state->slots[value.number / 8]);
		if (value.kind != XR_BPF_IN_STACK && (!is_global || value.kind != XR_BPF_NUMBER))
			call.arguments[i] = value;
	}
	struct xr_bpf_value result = walk_function(walker, &call);

	return result.kind == XR_BPF_IN_STACK || is_global ? (struct xr_bpf_value){ 0 } : result;
}

static void call(struct walker *walker, struct xr_bpf_state *state, uint32_t at)
{
	struct xr_bpf_machine *machine = &walker->machine;
	const struct xr_bpf_instruction *instruction = &machine->fit->object->code.items[at];
	struct xr_bpf_value result = { 0 };

	spend(walker, COST_OF_A_JOIN);
	if (instruction->link == XR_BPF_TO_FUNCTION)
		result = call_function(walker, state, instruction->linked);
	else if (instruction->link == XR_BPF_TO_VARIABLE)
		machine->trail->reached[xr_bpf_variable_point(machine->fit->object, instruction->linked)] = true;
	else if (instruction->immediate == OVERRIDE_RETURN)
		machine->trail->overrides = true;
	xr_bpf_finish_call(machine, state, at, result);
}

/* Whether the next instruction can follow. */
static bool step(struct frame *frame, struct xr_bpf_state *state, uint32_t at)
{
	struct walker *walker = frame->walker;
	const struct xr_bpf_object *object = walker->machine.fit->object;
	const struct xr_bpf_instruction *instruction = &object->code.items[at];
	int64_t target;

	if (instruction->access && walker->machine.fit->outcomes[instruction->access - 1].effect <= XR_BPF_AT_ONCE)
		walker->machine.trail->reached[instruction->access - 1] = true;
	if (instruction->code == EXIT) {
		if (!frame->returns)
			frame->result = state->registers[0];
		frame->returns = true;
		xr_bpf_join(&frame->result, state->registers[0]);
		return false;
	}
	if (instruction->code == XR_BPF_CALL) {
		call(walker, state, at);
		return true;
	}
	if (instruction->code == JUMP_TO_REGISTER) {
		walker->machine.trail->gave_up = true;
		return false;
	}
	if (xr_bpf_jump_target(object, at, &target))
		return jump(frame, state, at, (uint32_t)target);
	if (instruction->link == XR_BPF_TO_FUNCTION) /* a callback */
		walk_function(walker, &(struct call){ .function = instruction->linked });
	xr_bpf_execute(&walker->machine, state, at);
	return true;
}

static void run_block(struct frame *frame, uint32_t at)
{
	const struct xr_bpf_instruction *code = frame->walker->machine.fit->object->code.items;
	struct xr_bpf_state state = *frame->blocks[at - frame->function->start].state;

	while (spend(frame->walker, COST_OF_A_STEP) && step(frame, &state, at)) {
		at += code[at].code == XR_BPF_LOAD_WIDE ? 2 : 1;
		if (at >= frame->function->end)
			return;
		if (code[at].is_jumped_to) {
			flow_to(frame, at, &state);
			return;
		}
	}
}

static struct xr_bpf_value run_function(struct walker *walker, const struct call *call)
{
	XR_SCRATCH(scratch);
	const struct xr_bpf_function *function = &walker->machine.fit->object->functions.items[call->function];
	struct frame frame = { .walker = walker,
			       .arena = scratch,
			       .function = function,
			       .blocks = XR_NEW(scratch, struct block, function->end - function->start),
			       .next = function->start };
	struct xr_bpf_state entry = { .exposed = XR_BPF_SLOTS };

	memcpy(&entry.registers[1], call->arguments, sizeof(call->arguments));
	entry.registers[XR_BPF_FRAME_POINTER] =
		(struct xr_bpf_value){ .kind = XR_BPF_IN_STACK, .number = XR_BPF_STACK_SIZE };
	flow_to(&frame, function->start, &entry);
	while (frame.next < function->end && spend(walker, 1)) {
		uint32_t at = frame.next++;
		struct block *block = &frame.blocks[at - function->start];

		if (block->is_pending) {
			block->is_pending = false;
			run_block(&frame, at);
		}
	}
	return frame.result;
}

static struct xr_bpf_value walk_function(struct walker *walker, const struct call *call)
{
	void **slot = xr_map_slot(walker->scratch, &walker->results, call, sizeof(*call));

	if (*slot)
		return *(struct xr_bpf_value *)*slot;
	struct xr_bpf_value *result = *slot = XR_NEW(walker->scratch, struct xr_bpf_value, 1);

	if (++walker->depth > MAX_CALL_DEPTH)
		walker->machine.trail->gave_up = true;
	if (spend(walker, COST_OF_A_STATE))
		*result = run_function(walker, call);
	walker->depth--;
	return *result;
}

/* Older kernels verify each global function that is linked into the program, even if no live code calls it. */
static void walk_global_functions(struct walker *walker, uint32_t program)
{
	const struct xr_bpf_object *object = walker->machine.fit->object;
	XR_VEC(uint32_t) linked = { 0 };
	struct xr_map seen = { 0 };

	XR_PUSH(walker->scratch, &linked, program);
	for (size_t i = 0; i < linked.count; i++) {
		const struct xr_bpf_function *function = &object->functions.items[linked.items[i]];

		if (i && function->is_global)
			walk_function(walker, &(struct call){ .function = linked.items[i] });
		for (uint32_t at = function->start; at < function->end && spend(walker, 1); at++) {
			const uint32_t *callee = &object->code.items[at].linked;

			if (object->code.items[at].link != XR_BPF_TO_FUNCTION ||
			    xr_map_find(&seen, callee, sizeof(*callee)))
				continue;
			*xr_map_slot(walker->scratch, &seen, callee, sizeof(*callee)) = walker;
			XR_PUSH(walker->scratch, &linked, *callee);
		}
	}
}

struct xr_bpf_trail *xr_bpf_walk(struct xr_arena *arena, struct xr_bpf_fit *fit, uint32_t program,
				 const struct xr_bpf_walk_terms *terms)
{
	XR_SCRATCH(scratch);
	struct xr_bpf_trail *trail = XR_NEW(arena, struct xr_bpf_trail, 1);
	struct walker walker = { .machine = { .arena = arena, .fit = fit, .terms = terms, .trail = trail },
				 .scratch = scratch };
	size_t points = fit->object->accesses.count + fit->object->variables.count;

	if (!spend(&walker, points + 1))
		return trail;
	trail->reached = XR_NEW(arena, bool, points);
	walk_function(&walker, &(struct call){ .function = program, .arguments = { { .kind = XR_BPF_IN_CONTEXT } } });
	if (!xr_kernel_follows(fit->trial->target, XR_FEATURE_LAZY_GLOBAL_FUNCTIONS))
		walk_global_functions(&walker, program);
	return trail;
}
