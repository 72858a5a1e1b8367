#include "body/edges.h"

#include "base/search.h"
#include "flow/jump_tables.h"
#include "flow/targets.h"
#include "kernel/hidden_jumps.h"

enum {
	LONGEST_SKIP = 4,	/* instructions */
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

static void take_out(xr_step_list *steps, const struct xr_step *unwanted)
{
	size_t kept = 0;

	XR_EACH (step, steps)
		if (*step != unwanted)
			steps->items[kept++] = *step;
	steps->count = kept;
}

static void cut(struct xr_step *from, struct xr_step *to)
{
	take_out(&from->next, to);
	take_out(&to->previous, from);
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

static void cut_dead_ends(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps) {
		struct xr_step *next = step->next.count == 1 ? *step->next.items : NULL;

		if (next && (xr_step_is_join(next) || next->instruction.inert) && xr_never_returns(body, step))
			cut(step, next);
	}
}

static void cut_padding(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (step->next.count == 1 && step != body->flow.entry && !step->previous.count &&
		    does_nothing(body, step)) {
			cut(step, *step->next.items);
			step->instruction.inert = true;
		}
}

static void join(struct xr_function_body *body, struct xr_step *from, struct xr_step *to)
{
	body->effort += to->previous.count;
	XR_EACH (previous, &to->previous)
		if (*previous == from)
			return;
	XR_PUSH(body->arena, &from->next, to);
	XR_PUSH(body->arena, &to->previous, from);
}

/* ---- What the kernel's tables show ---- */

/* The instruction becomes a branch: it goes on, or else to `to`, which may be NULL. */
static void open_both_ways(struct xr_function_body *body, struct xr_step *branch, struct xr_step *to)
{
	struct xr_step *fork = branch + (xr_fork_of(branch) - branch);
	struct xr_step *next = xr_flow_step_at(&body->flow, fork->address + fork->instruction.length);

	branch->instruction.transfer = XR_JUMPS;
	branch->instruction.is_conditional = true;
	branch->instruction.inert = branch->leaves = false;
	branch->target = to ? to->address : branch->target;
	if (next)
		join(body, fork, next);
	if (to)
		join(body, fork, to);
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
		join(body, from, to);
}

static enum xr_code link_hidden_jumps(struct xr_function_body *body, struct xr_error *err)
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

/* ---- Jump tables ---- */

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
			cut(step, *step->next.items);
		step->instruction = (struct xr_instruction){ .length = step->instruction.length, .inert = true };
	}
}

static void link_table(struct xr_function_body *body, const dispatches *all, struct dispatch *dispatch)
{
	uint64_t limit = UINT64_MAX;

	body->effort += all->count;
	XR_EACH (other, all)
		if (other->is_read && other->table.entries.table > dispatch->table.entries.table)
			limit = XR_MIN(limit, other->table.entries.table);
	if (limit == dispatch->limit)
		return;
	struct xr_step *fork = dispatch->jump + (xr_fork_of(dispatch->jump) - dispatch->jump);

	/* A table that was read later may show that this one is shorter. */
	while (fork->next.count > dispatch->jump->instruction.is_conditional)
		cut(fork, fork->next.items[fork->next.count - 1]);
	const xr_step_list cases = xr_cases_of(&body->values, &dispatch->table, limit);

	blank_table(body, &dispatch->table, &cases);
	XR_EACH (one, &cases)
		join(body, fork, *one);
	dispatch->limit = limit;
}

/* The address of an inner switch's table may be set up ahead of the outer one, so that must be linked first. False if a
 * jump is left that may be to a case. */
static bool link_cases(struct xr_function_body *body)
{
	const dispatches all = body->flow.has_indirect_jump ? find_dispatches(body) : (dispatches){ 0 };

	for (bool has_news = true; has_news;) {
		has_news = false;
		XR_EACH (one, &all)
			if (!one->is_read && !xr_body_is_exhausted(body))
				has_news |= one->is_read = xr_find_jump_table(&body->values, one->jump, &one->table);
		XR_EACH (one, &all)
			if (has_news && one->is_read && !xr_body_is_exhausted(body))
				link_table(body, &all, one);
	}
	XR_EACH (one, &all)
		if (!one->is_read)
			return false;
	return true;
}

static bool has_orphan(const struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (step != body->flow.entry && !step->previous.count && !step->instruction.inert &&
		    step->instruction.transfer != XR_TRAPS)
			return true;
	return false;
}

/* A case may begin with what looks like padding, so that goes last. */
enum xr_code xr_mend_edges(struct xr_function_body *body, struct xr_error *err)
{
	XR_TRY(link_hidden_jumps(body, err));
	cut_dead_ends(body);
	bool knows_tables = link_cases(body);

	cut_padding(body);
	body->lacks_cases = !knows_tables && has_orphan(body);
	return XR_OK;
}
