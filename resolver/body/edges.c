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

/* An ftrace site or the making of a frame, behind any landing pad. */
static bool is_prologue(struct xr_function_body *body, const struct xr_step *step)
{
	const unsigned stack_pointer = body->object->arch.abi->stack_pointer;

	while (step->instruction.inert && xr_step_beside(body, step, XR_FORWARDS))
		step++;
	if (xr_step_calls(step)) {
		const struct xr_symbol *callee = step->import ? NULL : xr_object_symbol_at(body->object, step->target);

		return (callee || step->import) && xr_equal(callee ? callee->name : step->import, "__fentry__");
	}
	XR_EACH (operation, xr_operations_of(&body->values, step))
		if (operation->kind == XR_ASSIGNS && operation->reg == stack_pointer)
			return true;
	return false;
}

/* A compiler puts no loop round a prologue, so a jump to one is a tail call. */
static void cut_calls_of_itself(struct xr_function_body *body)
{
	struct xr_step *entry = body->flow.entry;

	if (!entry->previous.count || !body->scope || !body->scope->declared.line || !is_prologue(body, entry))
		return;
	while (entry->previous.count) {
		(*entry->previous.items)->leaves = true;
		xr_cut_edge(*entry->previous.items, entry);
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
	cut_calls_of_itself(body);
	bool knows_tables = xr_link_cases(body);

	cut_padding(body);
	body->may_lack_cases = body->flow.has_indirect_jump && has_orphan(body);
	body->lacks_cases = !knows_tables && body->may_lack_cases;
	/* Only gcc fills a slot from behind its branch, and only it gives a function a column. */
	if (body->object->arch.abi->has_delay_slots && body->scope && body->scope->declared.column)
		xr_lead_branches_to_originals(body);
	return XR_OK;
}
