/* Parts of a function's frame that some way through it has not written. */
#include "body/effects.h"
#include "body/moved_stores.h"

struct frame {
	struct xr_function_body *body;
	struct xr_held top; /* the stack pointer at the entry */
};

/* From the top, so below 0 within the frame. False if the value does not count from there. */
static bool find_offset(const struct frame *frame, struct xr_held value, int64_t *out)
{
	*out = xr_sign_extend(xr_value_offset(value), 32);
	return value.unknown.source == frame->top.unknown.source && !value.shift;
}

/* Fills XR_STOP with what writes the bytes, and XR_FROM with what takes the address of anything that may hold them. */
static void find_writers(const struct frame *frame, int64_t start, int64_t end)
{
	struct xr_function_body *body = frame->body;
	const unsigned stack_pointer = body->object->arch.abi->stack_pointer;

	xr_empty(body, XR_STOP | XR_FROM | XR_EXITS);
	XR_EACH (step, &body->flow.steps)
		XR_EACH (operation, xr_operations_of(&body->values, step)) {
			const bool stores = operation->kind == XR_STORES;
			int64_t offset;

			if ((!stores && operation->kind != XR_ASSIGNS) || xr_body_is_exhausted(body))
				continue;
			if (!find_offset(frame, xr_value_of_sum(&body->values, step, operation), &offset))
				xr_put_in(body, step, stores ? XR_EXITS : 0);
			else if (!stores && operation->reg != stack_pointer)
				xr_put_in(body, step, offset < end ? XR_FROM : 0);
			else if (!stores) /* as a push does */
				xr_put_in(body, step, offset == start ? XR_STOP : 0);
			else if (offset < end && (!operation->size || offset + operation->size > start))
				xr_put_in(body, step, XR_STOP);
		}
}

bool xr_is_unwritten_on_a_way(struct xr_function_body *body, struct xr_moment moment, struct xr_fetched slot)
{
	const struct xr_step *entry = body->flow.entry;
	const struct frame frame = { body, xr_value_before(&body->values, entry, NULL,
							   body->object->arch.abi->stack_pointer) };
	struct xr_held address = xr_value_before(&body->values, moment.step, NULL, slot.base);
	int64_t start;

	address.constant += slot.offset;
	/* What lies above the frame is the caller's to write. */
	if (!find_offset(&frame, address, &start) || start >= 0)
		return false;
	find_writers(&frame, start, start + slot.size);
	/* Once its address is taken, so may any call, or store through a pointer. */
	xr_spread(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD) && (xr_step_calls(step) || xr_is_in(body, step, XR_EXITS)))
			xr_put_in(body, step, XR_STOP);
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	return xr_is_in(body, entry, XR_BEHIND) && !xr_is_in(body, entry, XR_STOP);
}
