/* Entry marks that the optimiser left behind, or lost. */
#include "base/search.h"
#include "body/effects.h"
#include "calls/entry_marks.h"
#include "posts/detours.h"
#include "statements/callers.h"

/* The scheduler may lift a block's marks above the branch that leads to it, which an earlier statement makes. */
bool xr_is_above_branch(const struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *call = xr_statement_beside(body, mark->row, XR_BACKWARDS);
	const struct xr_step *last = xr_end_of_block(body, mark->step);

	if (!call || !xr_is_callers_statement(body, mark->copy, call))
		return false;
	struct xr_coordinates test = xr_place_of_step(body, last);

	if (!xr_step_branches(last) || xr_ranges_hold(&mark->copy->ranges, last->address) ||
	    test.line >= call->place.line || !xr_same_file(body, test, call->place))
		return false;
	for (const struct xr_source_row *row = mark->row;
	     row < body->rows.items + body->rows.count && row->code.start <= last->address; row++)
		if (xr_is_callers_statement(body, mark->copy, row))
			return false;
	/* That statement began in this block, so its test is no later one that was merged with it. */
	for (const struct xr_source_row *row = call; row-- > body->rows.items && row->code.start == call->code.start;)
		if (row->is_statement && xr_same_line(body, row->place, test))
			return true;
	return false;
}

static bool only_sets_flags(struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_operations *all = xr_operations_of(&body->values, step);

	XR_EACH (operation, all)
		if (operation->kind == XR_STORES ||
		    (operation->kind != XR_COMPARES && operation->reg < XR_LINK_REGISTER))
			return false;
	return !step->instruction.inert && !(all->spoiled & ((UINT64_C(1) << XR_LINK_REGISTER) - 1));
}

/*
 * Whether the statement just ahead of the call's, at the same address, is an `if` that is tested behind the mark and
 * has no branch of its own: gcc joined it to the call's first test. It puts a test at the parenthesis.
 */
bool xr_is_above_joined_test(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *call = xr_statement_beside(body, mark->row, XR_BACKWARDS), *above = call;
	const struct xr_step *last = xr_end_of_block(body, mark->step);
	bool is_tested = false;

	if (!call || !xr_step_branches(last) || !xr_is_callers_statement(body, mark->copy, call))
		return false;
	do
		above = xr_statement_beside(body, above, XR_BACKWARDS);
	while (above && above->code.start == mark->step->address &&
	       !xr_is_own_line(body, xr_scope_function(mark->copy->parent), above->place));
	if (!above || above->code.start != mark->step->address || above->place.line + 1 >= call->place.line ||
	    above->place.column != call->place.column)
		return false;
	for (const struct xr_step *step = mark->step; step < last; step++) {
		const struct xr_coordinates place = xr_place_of_step(body, step);

		is_tested |= xr_same_line(body, place, above->place) &&
			     place.column == above->place.column + strlen("if ") && only_sets_flags(body, step);
	}
	return is_tested && xr_ranges_hold(&mark->copy->ranges, last->address);
}

/* In the innermost function that holds both. The branch may be that of a function which an earlier line calls. */
static bool is_test_above_call(struct xr_function_body *body, const struct xr_step *branch, const struct xr_scope *copy)
{
	const struct xr_coordinates place = xr_place_of_step(body, branch);

	if (place.line < copy->called.line && xr_same_file(body, place, copy->called) &&
	    xr_is_callers_line(body, copy, place))
		return true;
	const struct xr_scope *owner = xr_copy_at(body, branch);

	for (; copy->parent; copy = xr_scope_function(copy->parent)) {
		const struct xr_coordinates test = xr_place_in(xr_scope_function(copy->parent), owner, place);

		if (test.line)
			return test.line < copy->called.line &&
			       xr_is_own_line(body, xr_scope_function(copy->parent), test);
	}
	return false;
}

/* Or above a loop's test. Then the call's first effect lies behind that branch, on one of its ways. */
bool xr_works_behind_test(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_step *last = xr_end_of_block(body, mark->step);
	bool is_behind = false;

	if (!xr_step_branches(last) || xr_ranges_hold(&mark->copy->ranges, last->address) ||
	    !is_test_above_call(body, last, mark->copy))
		return false;
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
	xr_effects effects = xr_own_effects(body);

	xr_fill_with(body, XR_FROM, last);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (effect, &effects) {
		if (effect->step >= mark->step && effect->step <= last)
			return false;
		is_behind |= xr_is_in(body, effect->step, XR_AHEAD) && !xr_is_in(body, effect->step, XR_CHOSEN);
	}
	return is_behind;
}

/* It may lift only some of them, and leave the first mark of a call that holds this one behind the branch. */
bool xr_is_above_own_caller(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_step *last = xr_end_of_block(body, mark->step);

	for (const struct xr_scope *outer = mark->copy->parent; outer && xr_step_branches(last);
	     outer = outer->parent) {
		const struct xr_step *entry =
			outer->kind == XR_SCOPE_INLINED ? xr_flow_step_at(&body->flow, outer->entry) : NULL;

		if (!entry || entry->previous.count != 1 || entry->previous.items[0] != last ||
		    !xr_entry_mark_at(body, outer->entry, outer))
			continue;
		const struct xr_source_row *row = body->rows.items;

		for (; row < mark->row && !xr_row_marks(body, row, outer->declared); row++)
			body->effort++;
		if (row == mark->row)
			return true;
	}
	return false;
}

static const struct xr_step *step_of_statement(const struct xr_function_body *body, const struct xr_source_row *row)
{
	const struct xr_step *step = row->is_statement ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

	return step && !xr_step_is_join(step) ? step : NULL;
}

/* Whether a loop with no mark in XR_CHOSEN runs the caller's statements, and an outermost one of the copy's. */
bool xr_is_above_loop(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *first = xr_statement_beside(body, mark->row, XR_FORWARDS), *last = NULL;

	if (!first || !xr_is_own_line(body, mark->copy, first->place))
		return false;
	xr_fill_with(body, XR_FROM, mark->step);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (row, &body->rows) {
		if (row->place.column != first->place.column || row->place.line <= first->place.line ||
		    !xr_ranges_hold(&mark->copy->ranges, row->code.start) ||
		    !xr_is_own_line(body, mark->copy, row->place))
			continue;
		const struct xr_step *step = step_of_statement(body, row);

		if (step && xr_is_in(body, step, XR_AHEAD) && !xr_is_in(body, step, XR_CHOSEN) && !last)
			last = row;
	}
	if (!last || !xr_find_loop(body, step_of_statement(body, last), XR_CHOSEN))
		return false;
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = step_of_statement(body, row);

		if (step && xr_is_in(body, step, XR_LOOP) && xr_is_callers_statement(body, mark->copy, row) &&
		    !xr_is_callbacks_row(body, mark->copy, row))
			return true;
	}
	return false;
}

/* What two calls begin with may have been merged, marks and all. That leaves the second with arithmetic alone. */
bool xr_has_lost_effects(struct xr_function_body *body, const struct xr_scope *copy, const xr_scopes *copies)
{
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	if (xr_own_effects(body).count)
		return false;
	xr_own_code_of(body, copies);
	return xr_own_effects(body).count > 0;
}

/* Whether the caller's next statement, at the same address, lies above the call, as the step of a loop does. */
static bool precedes_loop_step(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);
	const struct xr_source_row *row = xr_entry_mark_at(body, copy->entry, copy);
	const struct xr_source_row *call = xr_statement_beside(body, row, XR_BACKWARDS);

	if (!call || call->place.line != copy->called.line)
		return false;
	while (row && row->code.start == copy->entry && !xr_is_callers_statement(body, copy, row))
		row = xr_statement_beside(body, row, XR_FORWARDS);
	return row && row->code.start == copy->entry && xr_is_own_line(body, caller, row->place) &&
	       row->place.line > caller->declared.line && row->place.line < call->place.line;
}

/*
 * Arithmetic may be done once, ahead of a branch, and the way that then has nothing left to do loses its marks. Or a
 * loop of it becomes a formula, which keeps the marks of one pass.
 */
void xr_doubt_hoisted_calls(struct xr_study *study, const xr_scopes *copies, const xr_entry_marks *found)
{
	struct xr_function_body *body = study->body;
	const struct xr_flow *flow = &body->flow;
	xr_scopes suspects = { 0 };

	xr_find_detours_round_chosen(body);
	XR_EACH (copy, copies) {
		bool is_on_detour = false;

		XR_EACH (range, &(*copy)->ranges)
			for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
			     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++)
				is_on_detour |= xr_is_in(body, &flow->steps.items[i], XR_LOOP);
		if (!xr_body_is_exhausted(body) && xr_entry_mark_at(body, (*copy)->entry, *copy) &&
		    (is_on_detour || (found->count == copies->count && precedes_loop_step(body, *copy))))
			XR_PUSH(body->arena, &suspects, *copy);
	}
	XR_EACH (copy, &suspects) {
		const struct xr_step *entry = xr_flow_step_at(flow, (*copy)->entry);

		xr_own_code_of(body, &(xr_scopes){ copy, 1, 1 });
		study->subject = (*copy)->entry;
		if (study->tally.doubt || !entry || xr_body_is_exhausted(body) || xr_own_effects(body).count)
			continue;
		if ((found->count == copies->count && precedes_loop_step(body, *copy) &&
		     !xr_find_loop(body, entry, 0)) ||
		    xr_skips_call(body, *copy))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
}

static bool has_callers_statement_after(const struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	xr_source_rows rows = xr_rows_at(body, mark->step->address);

	XR_EACH (row, &rows)
		if (row > mark->row && xr_is_callers_statement(body, mark->copy, row))
			return true;
	return false;
}

/* Whether the statement that makes the call is also the caller's last in the run of code that ends with `last`. */
static bool begins_same_call(const struct xr_function_body *body, const struct xr_entry_mark *mark,
			     const struct xr_step *last)
{
	const struct xr_step *step = last;
	const struct xr_source_row *row = NULL, *call = xr_statement_beside(body, mark->row, XR_BACKWARDS);
	bool has_begun = false; /* or else the mark there is the one to drop */

	for (size_t i = 0; step && !row && i < XR_LONGEST_BLOCK;
	     i++, step = xr_follows_only_from_above(step) ? step - 1 : NULL) {
		row = xr_entry_mark_at(body, step->address, mark->copy);
		has_begun |= step->instruction.transfer &&
			     (step->instruction.transfer != XR_JUMPS || xr_step_branches(step));
	}
	if (!row || !has_begun || !call || call->code.start != mark->step->address ||
	    !xr_is_callers_statement(body, mark->copy, call) ||
	    !xr_row_marks(body, xr_statement_beside(body, row, XR_BACKWARDS), call->place))
		return false;
	for (; row && row->code.start <= last->address; row = xr_statement_beside(body, row, XR_FORWARDS))
		if (xr_is_callers_statement(body, mark->copy, row))
			return false;
	/* A call without instructions leaves the marks of its way at the label too. A loop's lie further right. */
	for (row = call; (row = xr_statement_beside(body, row, XR_BACKWARDS)) && row->code.start == call->code.start;)
		if (!has_callers_statement_after(body, mark) ||
		    (xr_is_callers_statement(body, mark->copy, row) &&
		     (row->place.column > call->place.column || row->place.line >= call->place.line)))
			return false;
	return true;
}

/* A repeat of the call's first test may jump past the other, to the mark's label. */
bool xr_find_threaded_jumps(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_step *fall = xr_step_falling_into(mark->step);
	xr_steps jumps = { 0 };

	XR_EACH (previous, &mark->step->previous)
		if (fall && *previous != fall && begins_same_call(body, mark, *previous))
			XR_PUSH(body->arena, &jumps, *previous);
	if (!jumps.count)
		return false;
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
	xr_fill_with(body, XR_FROM, mark->step);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CALLERS, XR_AHEAD);
	/* One that the mark leads to closes an endless loop of the caller's. */
	XR_EACH (jump, &jumps)
		if (xr_is_in(body, *jump, XR_AHEAD))
			return false;
	xr_fill(body, XR_LOOP, &jumps);
	return true;
}

/* Those with which the same statement begins the same call elsewhere, and goes on with it. */
static xr_steps other_beginnings(const struct xr_function_body *body, const struct xr_entry_mark *mark,
				 const xr_entry_marks *found, struct xr_coordinates statement)
{
	xr_steps others = { 0 };

	XR_EACH (other, found)
		if (other->step != mark->step &&
		    xr_row_marks(body, xr_statement_beside(body, other->row, XR_BACKWARDS), statement) &&
		    !has_callers_statement_after(body, other))
			XR_PUSH(body->arena, &others, other->step);
	return others;
}

/*
 * On a way that has decided its tests, a call has no code, and leaves its mark at the label where the other ways end
 * theirs. No loop holds an outermost statement, so a way that has had the mark cannot be making another call.
 */
bool xr_find_ways_from_own_mark(struct xr_function_body *body, const struct xr_entry_mark *mark,
				const xr_entry_marks *found)
{
	const struct xr_source_row *call = xr_statement_beside(body, mark->row, XR_BACKWARDS);
	const struct xr_step *fall = xr_step_falling_into(mark->step);
	xr_steps ways = { 0 };

	if (!fall || !call || !xr_is_callers_statement(body, mark->copy, call))
		return false;
	const xr_steps others = other_beginnings(body, mark, found, call->place);

	if (!others.count ||
	    call->place.column != xr_first_statement(body, xr_scope_function(mark->copy->parent)).column)
		return false;
	xr_fill(body, XR_FROM, &others);
	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = xr_is_callers_statement(body, mark->copy, row)
						     ? xr_flow_step_at(&body->flow, row->code.start)
						     : NULL;

		if (step && !xr_is_in(body, step, XR_FROM))
			xr_put_in(body, step, XR_STOP);
	}
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (previous, &mark->step->previous)
		if (xr_is_in(body, *previous, XR_AHEAD | XR_FROM) && !xr_is_in(body, *previous, XR_STOP))
			XR_PUSH(body->arena, &ways, *previous);
	xr_fill(body, XR_LOOP, &ways);
	if (!ways.count || xr_is_in(body, fall, XR_LOOP))
		return false;
	/* A third way may make no call, or have lost its mark, so then no place will do. */
	if (ways.count + 1 < mark->step->previous.count)
		XR_EACH (previous, &mark->step->previous)
			xr_put_in(body, *previous, XR_LOOP);
	return true;
}

/* Whether an earlier test leads to the mark's label round the statement above the call, and so makes no call. */
bool xr_is_reached_past_statement_above(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *call = xr_statement_beside(body, mark->row, XR_BACKWARDS);
	const struct xr_source_row *above = call ? xr_statement_beside(body, call, XR_BACKWARDS) : NULL;
	const struct xr_step *fall = xr_step_falling_into(mark->step);

	if (!above || !fall || !xr_same_line(body, call->place, mark->copy->called) ||
	    !xr_is_call_just_above(above->place, call->place.line, call->place.column) || xr_step_branches(fall) ||
	    above->code.start < xr_start_of_block(body, fall)->address || above->code.start > fall->address)
		return false;
	XR_EACH (previous, &mark->step->previous)
		if (xr_step_branches(xr_branch_of_slot(*previous)) &&
		    xr_place_of_step_in(body, *previous, xr_scope_function(mark->copy->parent)).line <
			    above->place.line)
			return true;
	return false;
}

/*
 * Whether the calling statement begins on the way that falls into the mark's label, and another way comes there from
 * a statement of the caller's that cannot lead to the call. The two end alike, and were merged.
 */
bool xr_is_shared_with_other_line(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *call = xr_statement_beside(body, mark->row, XR_BACKWARDS);
	const struct xr_step *fall = xr_step_falling_into(mark->step);
	struct xr_coordinates called = mark->copy->called;

	if (!fall || !xr_step_is_join(mark->step) || !call || call->code.start == mark->step->address ||
	    !xr_same_line(body, call->place, called))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement && xr_same_line(body, row->place, called)
						     ? xr_flow_step_at(&body->flow, row->code.start)
						     : NULL;

		if (step)
			xr_put_in(body, step, XR_STOP);
	}
	xr_fill_with(body, XR_FROM, mark->step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	return xr_is_in(body, body->flow.entry, XR_BEHIND) && !xr_is_in(body, body->flow.entry, XR_STOP) &&
	       !xr_all_ways_lead_to_call(body, mark->step, mark->copy);
}

static size_t count_calls_at(const struct xr_function_body *body, const xr_scopes *copies, struct xr_coordinates place)
{
	size_t count = 0;

	XR_EACH (copy, copies)
		count += xr_same_place(body, (*copy)->called, place);
	return count;
}

/*
 * Whether the next mark is the same call's: two ways to it were merged, each with its marks. A loop would have had
 * a statement between them.
 */
bool xr_is_doubled(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_entry_mark *mark,
		   const xr_scopes *copies)
{
	const struct xr_entry_mark *next = mark + 1;

	if (next == found->items + found->count || next->copy != mark->copy)
		return false;
	const struct xr_source_row *call = xr_statement_beside(body, next->row, XR_BACKWARDS), *row = call;
	const struct xr_step *last = xr_end_of_block(body, mark->step);

	if (!call || !xr_is_callers_statement(body, mark->copy, call) || call <= mark->row ||
	    !xr_row_marks(body, xr_statement_beside(body, mark->row, XR_BACKWARDS), call->place) ||
	    last + !last->instruction.transfer < next->step)
		return false;
	while (--row > mark->row)
		if (xr_is_callers_statement(body, mark->copy, row))
			return false;
	body->effort += copies->count;
	return count_calls_at(body, copies, mark->copy->called) == 1;
}

/* Calls in two branches may have been merged into one, which keeps the marks of both. */
bool xr_is_merged_call(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_entry_mark *mark)
{
	if (mark == found->items || mark[-1].step != mark->step || !xr_step_is_join(mark->step))
		return false;
	const struct xr_source_row *first = xr_statement_beside(body, mark[-1].row, XR_BACKWARDS);
	const struct xr_source_row *second = xr_statement_beside(body, mark->row, XR_BACKWARDS);

	if (!first || !second || first->place.line == second->place.line)
		return false;
	if (second->place.line < first->place.line && xr_same_file(body, first->place, second->place))
		return true;
	const struct xr_scope *pair[] = { mark[-1].copy, mark->copy };
	const xr_scopes both = { pair, 2, 2 };

	xr_own_code_of(body, &both);
	return xr_own_effects(body).count && (pair[0] == pair[1] || xr_has_lost_effects(body, pair[0], &both) ||
					      xr_has_lost_effects(body, pair[1], &both));
}

/* For a step that only `mark` leads to. Then its call cannot be over there. */
static bool only_tests_before(struct xr_function_body *body, const struct xr_entry_mark *mark,
			      const struct xr_step *step)
{
	bool has_test = false;

	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
	while (step != mark->step) {
		step = *step->previous.items;
		if (!xr_is_in(body, step, XR_OWN))
			continue;
		if (xr_step_calls(step) || xr_store_outside_frame(body, step))
			return false;
		has_test |= xr_step_branches(step);
	}
	return has_test && !xr_find_loop(body, mark->step, XR_CALLERS);
}

/*
 * Calls in two statements may have been merged, and the code shared out between their copies. The one without a mark
 * then lies behind the other's, which is at the label where their ways meet.
 */
bool xr_is_merged_into_mark(struct xr_function_body *body, const xr_entry_marks *found, const struct xr_scope *copy)
{
	const struct xr_step *entry = xr_flow_step_at(&body->flow, copy->entry), *step = entry;

	for (size_t i = 0; step && i < XR_LONGEST_BLOCK;
	     i++, step = step->previous.count == 1 ? *step->previous.items : NULL) {
		xr_source_rows rows = xr_rows_at(body, step->address);

		body->effort += found->count;
		XR_EACH (mark, found)
			if (mark->step == step)
				return xr_step_is_join(xr_start_of_block(body, step)) &&
				       mark->copy->called.line != copy->called.line &&
				       !has_callers_statement_after(body, mark) && only_tests_before(body, mark, entry);
		XR_EACH (row, &rows)
			if (xr_is_callers_statement(body, copy, row))
				return false;
	}
	return false;
}

bool xr_has_stray_entry(struct xr_function_body *body, const struct xr_scope *function)
{
	xr_scopes copies;
	const xr_entry_marks found = xr_all_entry_marks(body, function, &copies);

	XR_EACH (mark, &found)
		if (!xr_body_is_exhausted(body) &&
		    (xr_is_above_branch(body, mark) || xr_is_above_own_caller(body, mark) ||
		     xr_is_doubled(body, &found, mark, &copies) || xr_find_threaded_jumps(body, mark) ||
		     xr_is_merged_call(body, &found, mark) ||
		     xr_is_entered_above_test(body, &(struct xr_post){ mark->step->address, mark->copy })))
			return true;
	return false;
}
