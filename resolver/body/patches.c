/* The edges that a kernel's tables show. */
#include "body/edges.h"
#include "flow/targets.h"
#include "kernel/hidden_jumps.h"

enum {
	LONGEST_SKIP = 4 /* instructions */
};

/* The instruction becomes a branch: it goes on, or else to `to`, which may be NULL. */
static void open_both_ways(struct xr_function_body *body, struct xr_step *branch, struct xr_step *to)
{
	struct xr_step *fork = branch + (xr_fork_of(branch) - branch);
	struct xr_step *next = xr_flow_step_at(&body->flow, fork->address + fork->instruction.length);

	branch->instruction.transfer = XR_JUMPS;
	branch->instruction.is_conditional = branch->is_patched = true;
	branch->instruction.inert = branch->leaves = false;
	branch->target = to ? to->address : branch->target;
	if (next)
		xr_add_edge(body, fork, next);
	if (to)
		xr_add_edge(body, fork, to);
}

/* Where the code that replaces some of the function's jumps to, if it begins with a jump; else NULL. */
static struct xr_step *target_of_replacement(struct xr_function_body *body, uint64_t address)
{
	struct xr_object *object = body->object;
	const struct xr_function_code code = { xr_object_bytes(object, address), address, object->arch.big_endian,
					       .thumb = false };
	struct xr_step first = { address, .instruction = object->arch.abi->decode(&code, 0) };

	if (first.instruction.transfer != XR_JUMPS)
		return NULL;
	xr_find_target(object, (struct xr_range){ 0 }, &first);
	return first.import ? NULL : xr_flow_step_at(&body->flow, first.target);
}

static bool lies_just_below(const struct xr_step *step, const struct xr_step *other)
{
	for (size_t i = 0; i < LONGEST_SKIP && step != other && step->next.count && *step->next.items == step + 1; i++)
		step++;
	return step == other;
}

static void link_hidden_jump(struct xr_function_body *body, const struct xr_hidden_jump *jump)
{
	struct xr_step *from = xr_flow_step_at(&body->flow, jump->from);
	struct xr_step *to = jump->kind != XR_BY_ALTERNATIVE ? xr_flow_step_at(&body->flow, jump->to)
			     : jump->to			     ? target_of_replacement(body, jump->to)
							     : NULL;

	if (!from)
		return;
	if (jump->kind != XR_BY_FAULT && (to || from->instruction.transfer == XR_JUMPS))
		open_both_ways(body, from, to);
	/* Most faults only skip the rest of their own assembly code, and no statement begins in that. */
	else if (to && !lies_just_below(from, to))
		xr_add_edge(body, from, to);
}

enum xr_code xr_link_hidden_jumps(struct xr_function_body *body, struct xr_error *err)
{
	XR_EACH (part, &body->flow.parts) {
		xr_hidden_jumps jumps;

		XR_TRY(xr_hidden_jumps_in(body->object, *part, &jumps, err));
		XR_EACH (jump, &jumps)
			if (!xr_body_is_exhausted(body))
				link_hidden_jump(body, jump);
	}
	return XR_OK;
}
