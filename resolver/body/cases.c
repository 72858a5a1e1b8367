/* The edges from a `switch` to its cases. */
#include "base/search.h"
#include "body/edges.h"
#include "flow/jump_tables.h"

/* An interpreter's handlers each jump to all the others. Past this many, the rest lead there by way of the first. */
enum {
	MOST_SHARERS = 64
};

struct dispatch {
	struct xr_step *jump;
	struct xr_jump_table table;
	bool is_read;
	uint64_t limit; /* with which it was linked, or 0 */
};

typedef XR_VEC(struct dispatch) dispatches;

static bool only_returns(struct xr_function_body *body, const struct xr_step *jump)
{
	unsigned link = body->object->arch.abi->addressing.link_register;
	uint64_t source = link ? xr_value_before(&body->values, jump, NULL, link).unknown.source : 0;

	return source && source == xr_value_after(&body->values, jump, XR_JUMP_TARGET).unknown.source;
}

/* A jump through a thunk is a tail call: the mitigations that bring thunks forbid jump tables. */
static dispatches find_dispatches(struct xr_function_body *body)
{
	dispatches found = { 0 };

	XR_EACH (step, &body->flow.steps) {
		if (step->instruction.transfer != XR_JUMPS_INDIRECTLY || xr_body_is_exhausted(body))
			continue;
		if (only_returns(body, step))
			step->instruction.transfer = XR_RETURNS;
		else if (!step->target && !step->import)
			XR_PUSH(body->arena, &found, { .jump = step });
	}
	return found;
}

/* On PowerPC, gcc puts a table among the code, and nothing marks it as data. */
static void blank_table(struct xr_function_body *body, const struct xr_jump_table *table, const xr_step_list *cases)
{
	const struct xr_flow *flow = &body->flow;
	const uint64_t start = table->entries.table;
	uint64_t end = start + table->entries.size * XR_MAX(table->count, cases->count);

	XR_EACH (one, cases)
		end = (*one)->address >= start ? XR_MIN(end, (*one)->address) : end;
	for (size_t i = XR_LOWER_BOUND(&flow->steps, address, start);
	     i < flow->steps.count && flow->steps.items[i].address < end; i++) {
		struct xr_step *step = &flow->steps.items[i];

		while (step->next.count)
			xr_cut_edge(step, *step->next.items);
		step->instruction = (struct xr_instruction){ .length = step->instruction.length, .inert = true };
	}
}

static void link_table(struct xr_function_body *body, const dispatches *all, struct dispatch *dispatch)
{
	const struct dispatch *first = NULL;
	uint64_t limit = UINT64_MAX;
	size_t sharers = 0;

	body->effort += all->count;
	XR_EACH (other, all) {
		if (other->is_read && other->table.entries.table > dispatch->table.entries.table)
			limit = XR_MIN(limit, other->table.entries.table);
		if (other < dispatch && other->limit && other->table.entries.table == dispatch->table.entries.table &&
		    dispatch->table.entries.size) {
			first = first ? first : other;
			sharers++;
		}
	}
	if (limit == dispatch->limit)
		return;
	struct xr_step *fork = dispatch->jump + (xr_fork_of(dispatch->jump) - dispatch->jump);

	/* A table that was read later may show that this one is shorter. */
	while (fork->next.count > dispatch->jump->instruction.is_conditional)
		xr_cut_edge(fork, fork->next.items[fork->next.count - 1]);
	dispatch->limit = limit;
	if (sharers > MOST_SHARERS) {
		xr_add_edge(body, fork, first->jump);
		return;
	}
	const xr_step_list cases = xr_cases_of(&body->values, &dispatch->table, limit);

	blank_table(body, &dispatch->table, &cases);
	XR_EACH (one, &cases)
		(*one)->cases = 0;
	XR_EACH (one, &cases) {
		(*one)->cases += (*one)->cases < UINT16_MAX;
		xr_add_edge(body, fork, *one);
	}
}

static bool gives_up_frame(struct xr_function_body *body, const struct xr_step *jump)
{
	const unsigned stack_pointer = body->object->arch.abi->stack_pointer;

	for (const struct xr_step *step = xr_fork_of(jump); step;
	     step = step > jump ? jump : xr_step_beside(body, step, XR_BACKWARDS)) {
		const struct xr_operations *all = xr_operations_of(&body->values, step);

		if (step == body->flow.entry)
			break;
		XR_EACH (operation, all)
			if (operation->reg == stack_pointer && operation->kind == XR_ASSIGNS)
				return operation->sum.offset >= 0;
		if (all->spoiled >> stack_pointer & 1)
			return true;
	}
	return false;
}

static bool read_more_tables(struct xr_function_body *body, const dispatches *all)
{
	bool has_news = false;

	XR_EACH (one, all)
		if (!one->is_read && !xr_body_is_exhausted(body))
			has_news |= one->is_read = xr_find_jump_table(&body->values, one->jump, &one->table);
	return has_news;
}

/* The address of an inner switch's table may be set up ahead of the outer one, so that must be linked first. */
bool xr_link_cases(struct xr_function_body *body)
{
	const dispatches all = body->flow.has_indirect_jump ? find_dispatches(body) : (dispatches){ 0 };

	while (read_more_tables(body, &all))
		XR_EACH (one, &all)
			if (one->is_read && !xr_body_is_exhausted(body))
				link_table(body, &all, one);
	XR_EACH (one, &all)
		if (!one->is_read && !gives_up_frame(body, one->jump))
			return false;
	return true;
}
