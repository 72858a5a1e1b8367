#include "calls/edges.h"

#include "arch/jump_tables.h"
#include "calls/effects.h"

enum {
	MOST_CASES = 4096,
	LONGEST_TRAIL = 4096,	/* instructions above a jump that are searched for its table's address */
	LONGEST_DEAD_END = 1024 /* bytes of a function that is searched for a return */
};

bool xr_never_returns(struct xr_function_body *body, const struct xr_step *call)
{
	const struct xr_symbol *callee =
		call->instruction.transfer == XR_CALLS && !call->instruction.is_conditional && !call->import
			? xr_object_symbol_at(body->object, call->target)
			: NULL;

	if (!callee || call->target - callee->address > callee->local_entry || !callee->size ||
	    callee->size > LONGEST_DEAD_END || xr_body_is_exhausted(body))
		return false;
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, body->object, callee);

	body->effort += LONGEST_DEAD_END;
	XR_EACH (step, &flow.steps)
		if (step->leaves || step->instruction.transfer == XR_RETURNS)
			return false;
	if (!flow.entry || flow.has_undecoded || flow.has_indirect_jump)
		return false;
	/* Assembly code may run on into the next function. */
	const struct xr_step *last = &flow.steps.items[flow.steps.count - 1];

	while (last > flow.steps.items && last->instruction.inert)
		last--;
	return last->instruction.transfer != 0;
}

void xr_cut_false_edges(struct xr_function_body *body)
{
	const struct xr_flow *flow = &body->flow;

	XR_EACH (step, &flow->steps) {
		if (step->next.count != 1)
			continue;
		struct xr_step *next = step->next.items[0];
		bool is_padding = step != flow->entry && !step->previous.count && step->instruction.inert;
		size_t kept = 0;

		if (!is_padding &&
		    !((xr_step_is_join(next) || next->instruction.inert) && xr_never_returns(body, step)))
			continue;
		XR_EACH (previous, &next->previous)
			if (*previous != step)
				next->previous.items[kept++] = *previous;
		next->previous.count = kept;
		step->next.count = 0;
	}
}

struct dispatch {
	struct xr_step *fork;
	const struct xr_scope *function;
	struct xr_coordinates place;
	struct xr_jump_table table; /* its entries have no size unless it is known */
};

typedef XR_VEC(struct dispatch) dispatches;

static struct xr_jump_table table_of(struct xr_function_body *body, const struct xr_step *jump)
{
	XR_SCRATCH(scratch);
	size_t *offsets = XR_NEW(scratch, size_t, LONGEST_TRAIL), count = 1;
	const struct xr_step *first = jump;
	struct xr_jump_table table;

	for (; count < LONGEST_TRAIL && first > body->flow.steps.items &&
	       first[-1].address + first[-1].instruction.length == first->address;
	     count++)
		first--;
	for (size_t i = 0; i < count; i++)
		offsets[i] = (size_t)((jump - i)->address - first->address);
	const struct xr_function_code code = xr_code_of_step(body, first);

	body->effort += LONGEST_TRAIL;
	return xr_decode_jump_table(body->object->arch.abi, &code, offsets, count, &table)
		       ? table
		       : (struct xr_jump_table){ 0 };
}

/* A jump through a thunk is a tail call: the mitigations that bring thunks forbid jump tables. */
static dispatches find_dispatches(struct xr_function_body *body)
{
	dispatches found = { 0 };

	XR_EACH (step, &body->flow.steps)
		if (step->instruction.transfer == XR_JUMPS_INDIRECTLY && !step->target && !step->import &&
		    !xr_body_is_exhausted(body))
			XR_PUSH(body->arena, &found,
				(struct dispatch){ step + (xr_fork_of(step) - step), xr_copy_at(body, step),
						   xr_place_of_step(body, step), table_of(body, step) });
	return found;
}

/* The first instruction may have only the line of the code above it. */
static const struct xr_step *first_with_line(const struct xr_function_body *body, const struct xr_step *start)
{
	const struct xr_step *step = start;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && step; i++, step = step->next.count == 1 ? *step->next.items : NULL)
		if (xr_rows_at(body, step->address).count && xr_place_of_step(body, step).line)
			return step;
	return start;
}

/* The last one above the case, in the innermost function that has any. */
static const struct dispatch *dispatch_of(struct xr_function_body *body, const dispatches *all,
					  const struct xr_step *start)
{
	const struct xr_step *step = first_with_line(body, start);
	struct xr_coordinates place = xr_place_of_step(body, step);

	for (const struct xr_scope *function = xr_copy_at(body, step); function;
	     place = function->called, function = xr_scope_function(function->parent)) {
		const struct dispatch *best = NULL;

		body->effort += all->count;
		XR_EACH (one, all)
			if (one->function == function && one->place.line <= place.line &&
			    (!best || one->place.line > best->place.line))
				best = one;
		if (best)
			return best;
	}
	return all->count == 1 ? all->items : NULL;
}

static void link_case(struct xr_function_body *body, const struct dispatch *dispatch, struct xr_step *step)
{
	if (step->previous.count && step->previous.items[step->previous.count - 1] == dispatch->fork)
		return;
	XR_PUSH(body->arena, &dispatch->fork->next, step);
	XR_PUSH(body->arena, &step->previous, dispatch->fork);
}

/* A table with no bound ends at the next one, or with an entry that is no instruction of the function. */
static void follow_table(struct xr_function_body *body, const dispatches *all, const struct dispatch *dispatch)
{
	const struct xr_jump_table *table = &dispatch->table;
	const struct xr_bytes bytes = xr_object_bytes(body->object, table->address);
	size_t count = XR_MIN(table->count ? table->count : MOST_CASES, bytes.size / table->entry_size);

	XR_EACH (other, all)
		if (other->table.address > table->address)
			count = (size_t)XR_MIN(count, (other->table.address - table->address) / table->entry_size);
	body->effort += all->count + count;
	for (size_t i = 0; i < count; i++) {
		uint64_t entry =
			xr_uint_at(bytes, i * table->entry_size, table->entry_size, body->object->arch.big_endian);
		uint64_t distance = table->is_signed ? (uint64_t)xr_sign_extend(entry, 8 * table->entry_size) : entry;
		uint64_t address = table->origin + (distance << table->shift);
		struct xr_step *step = xr_flow_step_at(&body->flow, address);

		if (step)
			link_case(body, dispatch, step);
		else if (!table->count)
			return;
	}
}

void xr_link_cases(struct xr_function_body *body)
{
	if (!body->flow.has_indirect_jump)
		return;
	const dispatches all = find_dispatches(body);

	/* A module's tables are not relocated. */
	XR_EACH (dispatch, &all)
		if (dispatch->table.entry_size && body->object->kind != XR_OBJECT_MODULE && !xr_body_is_exhausted(body))
			follow_table(body, &all, dispatch);
	XR_EACH (step, &body->flow.steps) {
		if (!all.count || step->is_reached || step->previous.count || step->instruction.inert ||
		    xr_body_is_exhausted(body))
			continue;
		const struct dispatch *dispatch = dispatch_of(body, &all, step);

		if (dispatch)
			link_case(body, dispatch, step);
	}
}
