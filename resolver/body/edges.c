#include "body/edges.h"

static void take_out(xr_step_list *steps, const struct xr_step *unwanted)
{
	size_t kept = 0;

	XR_EACH (step, steps)
		if (*step != unwanted)
			steps->items[kept++] = *step;
	steps->count = kept;
}

void xr_cut_edge(struct xr_step *from, struct xr_step *to)
{
	take_out(&from->next, to);
	take_out(&to->previous, from);
}

void xr_add_edge(struct xr_function_body *body, struct xr_step *from, struct xr_step *to)
{
	body->effort += to->previous.count;
	XR_EACH (previous, &to->previous)
		if (*previous == from)
			return;
	XR_PUSH(body->arena, &from->next, to);
	XR_PUSH(body->arena, &to->previous, from);
}

/* Some assemblers pad with an instruction that copies a register to itself. */
static bool does_nothing(struct xr_function_body *body, const struct xr_step *step)
{
	if (step->instruction.inert)
		return true;
	const struct xr_operations *all = xr_operations_of(&body->values, step);
	const struct xr_operation *first = all->items;

	return all->count == 1 && first->kind == XR_ASSIGNS && first->sum.base == first->reg &&
	       first->sum.index == XR_NO_REGISTER && !first->sum.offset;
}

static void cut_padding(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (step->next.count == 1 && step != body->flow.entry && !step->previous.count &&
		    does_nothing(body, step)) {
			xr_cut_edge(step, *step->next.items);
			step->instruction.inert = true;
		}
}

static bool has_orphan(const struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (xr_is_orphan(body, step))
			return true;
	return false;
}

/* A case may begin with what looks like padding, so that goes last. */
enum xr_code xr_mend_edges(struct xr_function_body *body, struct xr_error *err)
{
	XR_TRY(xr_link_hidden_jumps(body, err));
	xr_cut_dead_ends(body);
	bool knows_tables = xr_link_cases(body);

	cut_padding(body);
	body->lacks_cases = !knows_tables && has_orphan(body);
	return XR_OK;
}
