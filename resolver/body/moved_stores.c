#include "body/moved_stores.h"

#include "body/effects.h"
#include "dwarf/search.h"

xr_known_stores xr_list_stores(struct xr_function_body *body)
{
	xr_known_stores stores = { 0 };

	XR_EACH (step, &body->flow.steps) {
		const struct xr_known_store store = { step, xr_store_of(body, step), NULL };

		if (store.operation && store.operation->size)
			XR_PUSH(body->arena, &stores, store);
	}
	return stores;
}

static bool overlap(uint64_t store, unsigned store_size, uint64_t read, unsigned read_size)
{
	return store - read < read_size || read - store < store_size;
}

/* The code may reach the same bytes through another register, or set the register up for a global. */
static bool names_fetched(struct xr_function_body *body, const struct xr_step *step,
			  const struct xr_operation *operation, struct xr_moment moment, struct xr_fetched read)
{
	const struct xr_sum *sum = &operation->sum;
	bool is_spelt_alike =
		sum->index == XR_NO_REGISTER && overlap((uint64_t)sum->offset, operation->size, read.offset, read.size);

	if (read.base == XR_UNTRACKED)
		return is_spelt_alike && sum->base != body->object->arch.abi->stack_pointer;
	if (is_spelt_alike && sum->base == read.base)
		return true;
	const struct xr_held written = xr_value_of_sum(&body->values, step, operation);
	const struct xr_held base = xr_value_before(&body->values, moment.step, NULL, read.base);

	return written.unknown.source == base.unknown.source && !written.shift && !base.shift &&
	       overlap(xr_value_offset(written), operation->size, xr_value_offset(base) + read.offset, read.size);
}

static bool writes_fetched(struct xr_function_body *body, const struct xr_known_store *store, struct xr_moment moment,
			   struct xr_fetched read)
{
	return names_fetched(body, store->step, store->operation, moment, read);
}

static bool accesses_fetched(struct xr_function_body *body, const struct xr_step *step, enum xr_operation_kind kind,
			     struct xr_moment moment, struct xr_fetched read)
{
	XR_EACH (operation, xr_operations_of(&body->values, step))
		if (operation->kind == kind && names_fetched(body, step, operation, moment, read))
			return true;
	return false;
}

/* Below 0 if the source has the store before the moment, above 0 if after it, and 0 if it does not say. */
static int order_in_source(struct xr_function_body *body, struct xr_moment moment, struct xr_known_store *store)
{
	store->owner = store->owner ? store->owner : xr_copy_at(body, store->step);
	for (const struct xr_scope *copy = moment.copy, *inner = NULL; copy;
	     moment.line = copy->called.line, inner = copy, copy = xr_scope_function(copy->parent)) {
		struct xr_coordinates place = xr_place_of_step(body, store->step);
		const struct xr_scope *owner = store->owner;

		for (; owner && !xr_same_die(owner->die, copy->die); owner = xr_scope_function(owner->parent))
			place = owner->called;
		if (!owner)
			continue;
		/* What saves a parameter on the stack has the line of the opening brace, or none. */
		if (place.column < 2 || !xr_is_own_line(body, copy, place) ||
		    xr_same_place(body, place, copy->declared))
			return 0;
		return place.line == moment.line ? !inner : XR_ORDER(place.line, moment.line);
	}
	return 0;
}

static void stop_at_calls(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (xr_step_calls(step))
			xr_put_in(body, step, XR_STOP);
}

/*
 * Whether the store lies on that side of the moment, with no call between, since that would need it done. Nor may its
 * own statement begin between, as in a loop's next pass. Without marks, that could be behind any branch.
 */
static bool lies_beside(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *store,
			enum xr_direction side)
{
	struct xr_coordinates place = xr_place_of_step(body, store);
	const struct xr_step *last = xr_end_of_block(body, store);
	const bool has_marks = xr_marks_statements_of(body, moment.copy);
	bool is_marked = false, has_begun = false;

	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement && has_marks && xr_same_line(body, row->place, place)
						     ? xr_flow_step_at(&body->flow, row->code.start)
						     : NULL;

		is_marked |= step != NULL;
		if (step && side == XR_FORWARDS && step != moment.step)
			xr_put_in(body, step, XR_STOP);
		has_begun |= step && step <= store && xr_end_of_block(body, step) == last;
	}
	if (side == XR_BACKWARDS)
		return !has_begun;
	if (!is_marked)
		return store >= moment.step && xr_end_of_block(body, moment.step) == last &&
		       !(xr_step_branches(last) && xr_place_of_step(body, last).line == place.line);
	stop_at_calls(body);
	if (xr_is_in(body, store, XR_STOP) || xr_is_in(body, moment.step, XR_STOP))
		return false;
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	return xr_is_in(body, store, XR_FROM | XR_AHEAD);
}

static bool only_computes(struct xr_function_body *body, struct xr_moment moment, struct xr_coordinates line)
{
	if (line.line <= moment.copy->declared.line || line.column < 2 || !xr_is_own_line(body, moment.copy, line) ||
	    xr_body_is_exhausted(body))
		return false;
	body->effort += body->rows.count;
	XR_EACH (step, &body->flow.steps)
		if (xr_same_line(body, xr_place_of_step(body, step), line) &&
		    (xr_step_calls(step) || xr_step_branches(step) || xr_store_of(body, step)))
			return false;
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	XR_EACH (member, &members)
		if (xr_same_line(body, (*member)->called, line))
			return false;
	return true;
}

/*
 * Stores to neighbouring members become one, which has one of their lines, or none. The other lines are left without
 * a store, and one of them may lie on the far side of the moment.
 */
static bool is_merged_across(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *store)
{
	const struct xr_step *first = xr_start_of_block(body, moment.step), *last = xr_end_of_block(body, moment.step);

	/* Without marks, those other lines leave nothing at all. */
	if (!xr_place_of_step(body, store).line || (moment.line && !moment.copy->declared.column))
		return true;
	for (const struct xr_step *step = first; step <= last && moment.line; step++) {
		xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows)
			if (row->is_statement && (row->place.line < moment.line) == (store >= moment.step) &&
			    only_computes(body, moment, row->place))
				return true;
	}
	return false;
}

/* A store may have the line that computed its value, above all the statements of its block. It may be this one's. */
static bool may_be_own_store(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *store)
{
	const struct xr_coordinates place = xr_place_of_step(body, store);
	struct xr_coordinates own = { 0 };

	if (!xr_is_own_line(body, moment.copy, place) || !xr_marks_statements_of(body, moment.copy))
		return false;
	for (const struct xr_step *step = xr_start_of_block(body, store); step <= moment.step; step++) {
		const xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows) {
			if (!row->is_statement || !xr_is_own_line(body, moment.copy, row->place))
				continue;
			if (row->place.line <= place.line)
				return false;
			own = row->place.line == moment.line ? row->place : own;
		}
	}
	return only_computes(body, moment, own);
}

/* Whether a statement begins in [first, last]; if `place` has a line, one on that line. */
static bool has_mark_between(const struct xr_function_body *body, const struct xr_step *first,
			     const struct xr_step *last, struct xr_coordinates place)
{
	for (const struct xr_step *step = first; step <= last; step++) {
		const xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows)
			if (row->is_statement && (!place.line || xr_same_line(body, row->place, place)))
				return true;
	}
	return false;
}

/*
 * Statements that end alike share their last store, which has the line of one. The others come to it without a mark of
 * that line, so it may finish the statement before the moment.
 */
static bool ends_merged_statement(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *store)
{
	const struct xr_step *last = xr_end_of_block(body, moment.step), *label = xr_start_of_block(body, store);
	const struct xr_coordinates place = xr_place_of_step(body, store), any = { 0 };
	const bool is_in_block = store >= moment.step && store <= last;

	if (!(is_in_block || (last->next.count == 1 && *last->next.items == label)) || place.line == moment.line ||
	    has_mark_between(body, moment.step + 1, is_in_block ? store : last, any) ||
	    (!is_in_block && has_mark_between(body, label, store - 1, any)))
		return false;
	return !has_mark_between(body, xr_start_of_block(body, moment.step), last, place) &&
	       xr_marks_statements_of(body, moment.copy);
}

/* Within its own frame, a compiler drops any store that a later one overwrites before it is read. */
static bool is_dead_in_frame(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *store,
			     struct xr_fetched read)
{
	if (read.base != body->object->arch.abi->stack_pointer)
		return false;
	for (const struct xr_step *step = xr_start_of_block(body, store); step <= store; step++)
		if (accesses_fetched(body, step, XR_LOADS, moment, read))
			return false;
	return true;
}

/* The next statement lies further right, so this one is a loop or a test. */
static bool heads_block(const struct xr_function_body *body, struct xr_coordinates line)
{
	struct xr_coordinates next = { .line = UINT32_MAX };

	XR_EACH (row, &body->rows) {
		struct xr_coordinates place = row->place;

		if (!row->is_statement || place.line < line.line || !xr_same_file(body, place, line))
			continue;
		if (place.line == line.line)
			line.column = XR_MIN(line.column, place.column);
		else if (place.line < next.line || (place.line == next.line && place.column < next.column))
			next = place;
	}
	return next.line <= line.line + 2 && next.column > line.column && next.column < line.column + strlen("while");
}

static uint32_t statement_without_store_by(struct xr_function_body *body, struct xr_moment moment,
					   const struct xr_step *last)
{
	for (const struct xr_step *step = last; step; step = xr_step_beside(body, step, XR_BACKWARDS)) {
		xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows)
			if ((row->is_statement || (step != moment.step && row->code.start < row->code.end)) &&
			    row->place.line < moment.line && only_computes(body, moment, row->place) &&
			    !(moment.copy->declared.column && heads_block(body, row->place)))
				return row->place.line;
	}
	return 0;
}

/* A mark of a call, or of the function that it enters. */
static bool is_of_inlined_call(struct xr_function_body *body, struct xr_coordinates place)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	body->effort += members.count;
	XR_EACH (member, &members)
		if ((*member)->kind != XR_SCOPE_BLOCK &&
		    (xr_same_line(body, place, (*member)->declared) ||
		     ((*member)->parent && xr_same_line(body, place, (*member)->called))))
			return true;
	return false;
}

static bool has_effect_between(struct xr_function_body *body, const struct xr_step *first, const struct xr_step *last,
			       struct xr_coordinates line)
{
	for (const struct xr_step *step = first; step <= last; step++, body->effort++)
		if ((step->instruction.transfer || xr_store_outside_frame(body, step)) &&
		    xr_same_line(body, xr_place_of_step(body, step), line))
			return true;
	return false;
}

/* The same for a statement of another function, ahead of the moment in its block: a caller's, or an earlier call's. */
static uint32_t foreign_statement_without_store(struct xr_function_body *body, struct xr_moment moment)
{
	const struct xr_step *first = xr_start_of_block(body, moment.step), *last = xr_end_of_block(body, moment.step);
	const bool is_marked = xr_marks_statements_of(body, body->scope);
	const uint32_t end_line = xr_next_declaration(body, moment.copy);

	for (const struct xr_step *step = first; step <= moment.step && !xr_body_is_exhausted(body); step++) {
		const xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows) {
			const bool is_own = xr_is_own_line(body, moment.copy, row->place) && row->place.line < end_line;

			if (step == moment.step && (!is_marked || (is_own && row->place.line >= moment.line)))
				return 0;
			if (!is_own && row->place.line && row->place.column > 1 && (row->is_statement || !is_marked) &&
			    !has_effect_between(body, first, last, row->place) &&
			    !is_of_inlined_call(body, row->place) && !(is_marked && heads_block(body, row->place)))
				return row->place.line;
		}
	}
	return 0;
}

/* Of two assignments to one place the first may be done in a register, and then its statement has no store. */
uint32_t xr_line_that_may_lack_store(struct xr_function_body *body, struct xr_moment moment,
				     const struct xr_step *store)
{
	const struct xr_step *first = xr_start_of_block(body, moment.step);
	uint32_t line = statement_without_store_by(body, moment, moment.step);

	/* If the store is sure to follow, so it is for the blocks that lead here. */
	if (xr_start_of_block(body, store) == first && store >= moment.step && xr_step_is_join(first))
		XR_EACH (previous, &first->previous)
			if (!line && !xr_step_branches(*previous))
				line = statement_without_store_by(body, moment, *previous);
	if (!line && xr_start_of_block(body, store) == first && store >= moment.step)
		line = foreign_statement_without_store(body, moment);
	return line;
}

/* Fills XR_ROOTS with what may follow the moment before a call does. */
static void find_reach(struct xr_function_body *body, struct xr_moment moment)
{
	xr_empty(body, XR_STOP);
	stop_at_calls(body);
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_ROOTS);
	xr_put_in(body, moment.step, XR_ROOTS);
}

/* A loop that makes no call may keep memory in a register, and store it once on the way out. */
static bool ends_stay_in_register(struct xr_function_body *body, struct xr_moment moment,
				  const struct xr_known_store *store, struct xr_fetched read)
{
	const unsigned reg = store->operation->reg;
	bool changes = false, was_loaded = false;

	xr_empty(body, XR_STOP);
	stop_at_calls(body);
	xr_put_in(body, store->step, XR_STOP);
	if (reg >= XR_UNTRACKED || xr_is_in(body, moment.step, XR_STOP) || !xr_find_loop(body, moment.step, XR_STOP))
		return false;
	XR_EACH (step, &body->flow.steps) {
		const bool loads =
			xr_is_in(body, step, XR_BEHIND) && accesses_fetched(body, step, XR_LOADS, moment, read);

		was_loaded |= loads;
		if (!xr_is_in(body, step, XR_LOOP))
			continue;
		if (loads || accesses_fetched(body, step, XR_STORES, moment, read))
			return false;
		changes |= xr_step_writes(&body->values, step, reg);
	}
	return changes && was_loaded;
}

/* For a store to the fetched bytes that lies in the moment's block, or in XR_ROOTS. */
static bool spoils_memory(struct xr_function_body *body, struct xr_moment moment, struct xr_known_store *store,
			  struct xr_fetched read)
{
	const struct xr_step *step = store->step;
	const bool is_in_block = xr_end_of_block(body, step) == xr_end_of_block(body, moment.step);
	const bool is_done = is_in_block && step < moment.step;
	const int order = order_in_source(body, moment, store);

	if (order < 0 ? xr_is_in(body, step, XR_ROOTS) && lies_beside(body, moment, step, XR_FORWARDS)
		      : order > 0 && is_done && lies_beside(body, moment, step, XR_BACKWARDS))
		return true;
	if (is_in_block && store->operation->size > read.size && is_merged_across(body, moment, step))
		return true;
	if (is_done)
		return may_be_own_store(body, moment, step);
	return (!is_in_block && ends_stay_in_register(body, moment, store, read)) ||
	       ends_merged_statement(body, moment, step) || (is_in_block && is_dead_in_frame(body, moment, step, read));
}

/* A call that the compiler makes for arithmetic, as for a division, moves like any instruction. NULL if there is none.
 */
static const struct xr_step *code_behind_earlier_call(struct xr_function_body *body, struct xr_moment moment)
{
	const struct xr_step *call = xr_end_of_block(body, moment.step), *fork = xr_fork_of(call);
	const uint32_t line = xr_step_calls(call) ? xr_place_of_step_in(body, call, moment.copy).line : 0;

	return line && line < moment.line && fork->next.count == 1 ? *fork->next.items : NULL;
}

/* gcc may leave a statement's marks behind its own call. NULL unless the moment follows such a one. In an inlined
 * copy, that may be the call before. */
static const struct xr_step *later_call_ahead(struct xr_function_body *body, struct xr_moment moment)
{
	const struct xr_step *first = xr_start_of_block(body, moment.step);
	const struct xr_step *call = xr_follows_only_from_above(first) ? xr_branch_of_slot(first - 1) : NULL;

	if (!call || !xr_step_calls(call) || !moment.line || moment.copy->parent)
		return NULL;
	return xr_place_of_step_in(body, call, moment.copy).line >= moment.line ? call : NULL;
}

const struct xr_step *xr_find_moved_store(struct xr_function_body *body, const xr_known_stores *stores,
					  struct xr_moment moment, struct xr_fetched read)
{
	const struct xr_step *last = xr_end_of_block(body, moment.step);
	const struct xr_step *behind = code_behind_earlier_call(body, moment), *call = later_call_ahead(body, moment);

	find_reach(body, moment);
	XR_EACH (store, stores) {
		const struct xr_step *step = store->step;
		bool is_ahead = xr_is_in(body, step, XR_ROOTS), is_in_block = xr_end_of_block(body, step) == last;

		/* A delay slot has its branch's line, though its store may come from any statement before that. */
		if (last->instruction.has_delay_slot && step == last + 1 && moment.line &&
		    writes_fetched(body, store, moment, read))
			return step;
		if (behind && step >= behind && step <= xr_end_of_block(body, behind) &&
		    writes_fetched(body, store, moment, read) && order_in_source(body, moment, store) < 0)
			return step;
		if (call && xr_end_of_block(body, step) == call && writes_fetched(body, store, moment, read) &&
		    xr_place_of_step_in(body, step, moment.copy).line >= moment.line)
			return step;
		if (!(is_ahead || is_in_block) || xr_body_is_exhausted(body))
			continue;
		if (writes_fetched(body, store, moment, read) && spoils_memory(body, moment, store, read))
			return step;
	}
	return NULL;
}

const struct xr_step *xr_find_store_soon_after(struct xr_function_body *body, const xr_known_stores *stores,
					       struct xr_moment moment, struct xr_fetched read)
{
	find_reach(body, moment);
	XR_EACH (store, stores)
		if (xr_is_in(body, store->step, XR_ROOTS) && !xr_body_is_exhausted(body) &&
		    writes_fetched(body, store, moment, read))
			return store->step;
	return NULL;
}

bool xr_is_first_stored_later(struct xr_function_body *body, const xr_known_stores *stores, struct xr_moment moment,
			      struct xr_fetched read)
{
	XR_EACH (store, stores)
		if (!xr_body_is_exhausted(body) && writes_fetched(body, store, moment, read))
			return store->step >= moment.step && xr_place_of_step(body, store->step).line <=
								     xr_place_of_step(body, body->flow.entry).line;
	return false;
}
