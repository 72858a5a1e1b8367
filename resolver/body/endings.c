/* Whether a call comes back. The edge from one that does not leads to some other block. */
#include "body/edges.h"

enum {
	LONGEST_CALLEE = 4096 /* bytes of a function that is searched for a return */
};

enum ending {
	UNCLEAR = 1,
	RETURNS,
	NEVER_RETURNS,
};

static enum ending read_ending(struct xr_function_body *body, const struct xr_symbol *callee)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, body->object, callee);
	bool leaves = false;

	body->effort += flow.steps.count;
	XR_EACH (step, &flow.steps) {
		if (step->instruction.transfer == XR_RETURNS)
			return RETURNS;
		leaves |= step->leaves;
	}
	/* Compilers make no tail call of a function that never returns. */
	if (leaves || flow.has_indirect_jump)
		return RETURNS;
	if (!flow.entry || flow.has_undecoded)
		return UNCLEAR;
	/* Assembly code may run on into the next function. */
	const struct xr_step *last = &flow.steps.items[flow.steps.count - 1];

	while (last > flow.steps.items && last->instruction.inert)
		last--;
	return last->instruction.transfer ? NEVER_RETURNS : UNCLEAR;
}

static enum ending ending_of(struct xr_function_body *body, const struct xr_step *call)
{
	struct xr_object *object = body->object;

	/* Compilers hardly ever know that a call through a pointer does not return. */
	if (call->instruction.transfer == XR_CALLS_INDIRECTLY)
		return RETURNS;
	const struct xr_symbol *callee =
		call->instruction.transfer == XR_CALLS && !call->instruction.is_conditional && !call->import
			? xr_object_symbol_at(object, call->target)
			: NULL;

	if (!callee || call->target - callee->address > callee->local_entry || !callee->size ||
	    callee->size > LONGEST_CALLEE || xr_body_is_exhausted(body))
		return UNCLEAR;
	enum ending **known =
		(enum ending **)xr_map_slot(object->arena, &object->endings, &callee->address, sizeof(callee->address));

	if (!*known) {
		const enum ending ending = read_ending(body, callee);

		*known = xr_memdup(object->arena, &ending, sizeof(ending));
	}
	return **known;
}

bool xr_never_returns(struct xr_function_body *body, const struct xr_step *call)
{
	return ending_of(body, call) == NEVER_RETURNS;
}

void xr_cut_dead_ends(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps) {
		struct xr_step *next = step->next.count == 1 ? *step->next.items : NULL;
		enum ending ending =
			next && (xr_step_is_join(next) || next->instruction.inert) ? ending_of(body, step) : UNCLEAR;

		step->comes_back = ending == RETURNS;
		if (ending == NEVER_RETURNS)
			xr_cut_edge(step, next);
	}
}
