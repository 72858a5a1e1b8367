/* Parts of a function's frame that the DWARF gives to a variable, though the code keeps that in a register. */
#include "body/effects.h"
#include "body/moved_stores.h"

enum {
	WRITES = XR_STOP,
	READS = XR_CHOSEN,
	TAKES_ADDRESS = XR_ROOTS, /* of anything that may hold the slot */
	WRITES_ELSEWHERE = XR_EXITS,
};

/* A store through a pointer, or an operation on the frame. */
struct access {
	const struct xr_step *step;
	const struct xr_operation *operation;
	bool is_on_stack;
	int64_t offset;
};

struct xr_accesses {
	XR_VEC(struct access) all;
};

/* From the stack pointer at the entry, so below 0 within the frame. False if the value does not count from there. */
static bool find_offset(struct xr_function_body *body, struct xr_held value, int64_t *out)
{
	const struct xr_held top =
		xr_value_before(&body->values, body->flow.entry, NULL, body->object->arch.abi->stack_pointer);

	*out = xr_sign_extend(xr_value_offset(value), 32);
	return value.unknown.source == top.unknown.source && !value.shift;
}

static const struct xr_accesses *accesses_of(struct xr_function_body *body)
{
	if (body->accesses)
		return body->accesses;
	body->accesses = XR_NEW(body->arena, struct xr_accesses, 1);
	XR_EACH (step, &body->flow.steps)
		XR_EACH (operation, xr_operations_of(&body->values, step)) {
			struct access access = { step, operation, .is_on_stack = false };

			if (operation->kind == XR_COMPARES || xr_body_is_exhausted(body))
				continue;
			const struct xr_held address = xr_value_of_sum(&body->values, step, operation);

			access.is_on_stack = find_offset(body, address, &access.offset);
			if (access.is_on_stack || (operation->kind == XR_STORES && address.unknown.source))
				XR_PUSH(body->arena, &body->accesses->all, access);
		}
	return body->accesses;
}

/* The decoders give a push as no more than its change to the stack pointer. */
static bool is_push(const struct xr_function_body *body, const struct xr_operation *change)
{
	return change->sum.offset == -(int64_t)body->object->arch.abi->word_size;
}

static unsigned use_by(const struct xr_function_body *body, const struct access *access, int64_t start,
		       struct xr_fetched slot)
{
	const struct xr_operation *operation = access->operation;
	const int64_t offset = access->offset;

	if (offset >= start + slot.size || (slot.is_whole && operation->kind == XR_ASSIGNS && offset < start))
		return 0;
	if (operation->kind == XR_ASSIGNS && operation->reg != body->object->arch.abi->stack_pointer)
		return TAKES_ADDRESS;
	if (operation->kind == XR_ASSIGNS)
		return offset == start && is_push(body, operation) ? WRITES : 0;
	if (operation->size && offset + operation->size <= start)
		return 0;
	return operation->kind == XR_STORES ? WRITES : READS;
}

/* Fills the four sets above. False if the slot is not in the frame: what lies above that is the caller's. */
static bool find_uses(struct xr_function_body *body, struct xr_moment moment, struct xr_fetched slot)
{
	struct xr_held address = xr_value_before(&body->values, moment.step, NULL, slot.base);
	int64_t start;

	address.constant += slot.offset;
	if (!find_offset(body, address, &start) || start >= 0 || xr_body_is_unoptimised(body))
		return false;
	const struct xr_accesses *accesses = accesses_of(body);

	xr_empty(body, WRITES | READS | TAKES_ADDRESS | WRITES_ELSEWHERE);
	XR_EACH (access, &accesses->all)
		xr_put_in(body, access->step,
			  access->is_on_stack ? use_by(body, access, start, slot) : WRITES_ELSEWHERE);
	return !xr_body_is_exhausted(body);
}

static bool has_left_its_slot(struct xr_function_body *body, struct xr_moment moment, struct xr_fetched slot)
{
	bool is_shared = false, was_loaded = false;

	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread(body, XR_FROM, XR_FORWARDS, WRITES, XR_AHEAD);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, WRITES | TAKES_ADDRESS, XR_BEHIND);
	XR_EACH (step, &body->flow.steps) {
		if (xr_is_in(body, step, XR_AHEAD | XR_FROM) && xr_is_in(body, step, READS | TAKES_ADDRESS))
			return false;
		is_shared |= xr_is_in(body, step, TAKES_ADDRESS);
		was_loaded |= xr_is_in(body, step, XR_BEHIND) && xr_is_in(body, step, READS) &&
			      !xr_is_in(body, step, WRITES) && xr_place_of_step(body, step).line != moment.line;
	}
	return is_shared && (was_loaded || slot.is_whole);
}

/* Adds to WRITES. */
static bool is_unwritten_since(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *start)
{
	/* Once its address is taken, any call may write it, and any store through a pointer. */
	xr_spread(body, TAKES_ADDRESS, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD) && (xr_step_calls(step) || xr_is_in(body, step, WRITES_ELSEWHERE)))
			xr_put_in(body, step, WRITES);
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, WRITES, XR_BEHIND);
	return start == moment.step || (xr_is_in(body, start, XR_BEHIND) && !xr_is_in(body, start, WRITES));
}

enum xr_slot_state xr_state_of_slot(struct xr_function_body *body, struct xr_moment moment, struct xr_fetched slot,
				    bool is_fresh)
{
	if (!find_uses(body, moment, slot))
		return XR_SLOT_IN_USE;
	const struct xr_step *entry =
		is_fresh && moment.copy->parent ? xr_flow_step_at(&body->flow, moment.copy->entry) : NULL;
	const bool has_left = has_left_its_slot(body, moment, slot);

	/* A local's first store may lie just ahead of the entry. */
	if (is_unwritten_since(body, moment, entry ? xr_start_of_block(body, entry) : body->flow.entry))
		return XR_SLOT_UNWRITTEN;
	return has_left ? XR_SLOT_LEFT : XR_SLOT_IN_USE;
}
