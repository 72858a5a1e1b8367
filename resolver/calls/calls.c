#include "calls/calls.h"
#include "body/effects.h"
#include "calls/entry_marks.h"
#include "dwarf/search.h"
#include "statements/callers.h"

struct xr_tally xr_tally_entry(struct xr_function_body *body, uint64_t entry, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom };
	const struct xr_step *step = body->flow.entry ? xr_flow_step_at(&body->flow, entry) : NULL;

	if (!step || xr_runs_before_any_label(body, step) || !xr_find_loop(body, step, 0))
		return study.tally;
	xr_steps cut = xr_cut_after(body, step);

	cut = cut.count ? cut : xr_cut_at_returns(body);
	if (xr_may_move(&study, cut.count > 0, XR_DOUBT_LOOP))
		xr_add_posts(&study, &cut, body->scope);
	return study.tally;
}

struct xr_tally xr_tally_recursion(struct xr_function_body *body, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom };

	if (!body->rows.count)
		return study.tally;
	if (xr_marks_statements_of(body, body->scope))
		xr_follow_marked_recursion(&study, body->scope);
	else if (xr_looks_recursive(body, body->scope, 1) && !xr_body_is_unoptimised(body))
		xr_add_doubt(&study, XR_DOUBT_RECURSION);
	if (!study.tally.doubt && !study.tally.posts.count && xr_recurs_through_callee(body, body->scope))
		xr_add_doubt(&study, XR_DOUBT_RECURSION);
	return study.tally.posts.count ? xr_finish_study(&study, 0) : study.tally;
}

static bool calls_have_columns(const struct xr_function_body *body)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	XR_EACH (member, &members)
		if ((*member)->called.column)
			return true;
	return false;
}

bool xr_is_merged_copy(const struct xr_function_body *body, const struct xr_scope *copy)
{
	for (; copy->parent; copy = xr_scope_function(copy->parent))
		if (!copy->called.line || (!copy->called.column && !copy->declared.column && calls_have_columns(body)))
			return true;
	return false;
}

static bool share_code(const struct xr_function_body *body, const xr_scopes *copies)
{
	XR_EACH (copy, copies)
		if (xr_is_merged_copy(body, *copy))
			return true;
	return false;
}

/*
 * Whether the call is a whole statement, which has its mark on its first word, and the next has several ways or marks.
 * That spares most copies the reading of the layout.
 */
static bool may_be_gone_round(struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_source_row *mark = xr_entry_mark_at(body, copy->entry, copy);
	uint32_t next_line = UINT32_MAX;
	bool is_joined = false;

	if (!mark || !copy->declared.column ||
	    !xr_row_marks(body, xr_statement_beside(body, mark, XR_BACKWARDS), copy->called))
		return false;
	body->effort += body->rows.count;
	XR_EACH (row, &body->rows) {
		if (!row->is_statement || row->place.column != copy->called.column ||
		    row->place.line <= copy->called.line || row->place.line > next_line ||
		    !xr_same_file(body, row->place, copy->called))
			continue;
		const struct xr_step *step = xr_flow_step_at(&body->flow, row->code.start);

		is_joined = row->place.line == next_line || (step && xr_step_is_join(step));
		next_line = row->place.line;
	}
	return is_joined;
}

/* Shared code has a label, unless it was repeated for each way. That too spares most copies the layout. */
static bool may_be_shared(const struct xr_function_body *body, const struct xr_scope *copy, bool has_repeats)
{
	const struct xr_step *entry = xr_flow_step_at(&body->flow, copy->entry);

	return copy->declared.column && copy->called.column > 2 && (has_repeats || (entry && xr_step_is_join(entry)));
}

/*
 * Of two calls in a row that have no instruction between their marks, gcc keeps one. The second's statement then has
 * no copy, and the first's does its stores twice.
 */
static bool stands_for_next_call(struct xr_function_body *body, const struct xr_scope *copy, const xr_scopes *copies)
{
	const struct xr_source_row *row = xr_entry_mark_at(body, copy->entry, copy);

	while (row && row->code.start == copy->entry && !xr_is_callers_statement(body, copy, row))
		row = xr_statement_beside(body, row, XR_FORWARDS);
	if (!row || row->code.start != copy->entry || row->place.line != copy->called.line + 1 ||
	    row->place.column != copy->called.column)
		return false;
	XR_EACH (other, copies)
		if (xr_same_place(body, (*other)->called, row->place))
			return false;
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	const xr_effects effects = xr_own_effects(body);

	for (size_t i = 1; i < effects.count; i++)
		if (effects.items[i].kind == XR_EFFECT_STORE &&
		    xr_effects_match(&effects.items[i - 1], &effects.items[i]) &&
		    xr_end_of_block(body, effects.items[i - 1].step) == xr_end_of_block(body, effects.items[i].step))
			return true;
	return false;
}

/* Whether the step is a branch of an inlined call that the line above makes, in the same column. */
static bool is_branch_of_call_above(struct xr_function_body *body, const struct xr_step *step,
				    const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);

	if (!xr_step_branches(step) || xr_same_scope(xr_copy_at(body, step), caller))
		return false;
	const struct xr_coordinates call = xr_place_of_step_in(body, step, caller);

	return xr_is_call_just_above(call, copy->called.line, copy->called.column);
}

static bool only_returns(struct xr_function_body *body, const struct xr_step *first)
{
	const struct xr_step *last = xr_end_of_block(body, first);

	for (const struct xr_step *step = first; step < last; step++)
		if (xr_step_calls(step) || xr_store_of(body, step))
			return false;
	return last->instruction.transfer == XR_RETURNS;
}

/* One of the ways of that call goes straight to an outcome of this one's first test, or returns as that does. */
static bool is_decided_by_call_above(struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_step *entry = xr_flow_step_at(&body->flow, copy->entry);
	const struct xr_step *test = entry ? xr_end_of_block(body, entry) : NULL;
	bool may_return = false;

	if (!test || !xr_step_branches(test) || xr_body_is_exhausted(body))
		return false;
	XR_EACH (outcome, &xr_fork_of(test)->next) {
		may_return |= only_returns(body, *outcome);
		XR_EACH (from, &(*outcome)->previous)
			if (is_branch_of_call_above(body, *from, copy))
				return true;
	}
	if (!may_return)
		return false;
	body->effort += body->flow.steps.count;
	XR_EACH (step, &body->flow.steps)
		if (step < entry && is_branch_of_call_above(body, step, copy))
			XR_EACH (way, &xr_fork_of(step)->next)
				if (only_returns(body, *way))
					return true;
	return false;
}

/* What the statements round the call show. */
static enum xr_doubt doubt_from_caller(const struct xr_study *study, const struct xr_scope *copy,
				       const xr_scopes *copies)
{
	struct xr_function_body *body = study->body;

	if ((may_be_gone_round(body, copy) && xr_goes_round_call(body, copy)) || is_decided_by_call_above(body, copy))
		return XR_DOUBT_WAY_ROUND;
	if (may_be_shared(body, copy, study->tally.posts.count > copies->count) &&
	    xr_is_called_from_other_arm(body, copy))
		return XR_DOUBT_JOIN;
	return !xr_body_is_exhausted(body) && stands_for_next_call(body, copy, copies) ? XR_DOUBT_REARRANGED
										       : XR_NO_DOUBT;
}

/* Whether a post on a later line can be reached without its copy's first statement, as where endings were merged. */
static bool has_post_on_shared_ending(struct xr_study *study, const struct xr_scope *function)
{
	struct xr_function_body *body = study->body;
	const struct xr_coordinates first = xr_first_statement(body, function);

	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step =
			xr_row_marks(body, row, first) ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

		if (step)
			xr_put_in(body, step, XR_STOP);
	}
	XR_EACH (post, &study->tally.posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

		if (!step || xr_body_is_exhausted(body) ||
		    xr_place_of_step_in(body, step, post->copy).line <= first.line)
			continue;
		xr_fill_with(body, XR_FROM, step);
		xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
		if (xr_is_in(body, body->flow.entry, XR_BEHIND) && !xr_is_in(body, body->flow.entry, XR_STOP) &&
		    !xr_is_in(body, step, XR_STOP) && xr_step_is_join(xr_start_of_run(step)))
			return true;
		XR_EACH (other, &body->flow.steps)
			if (xr_is_in(body, other, XR_STOP) && xr_is_in(body, other, XR_BEHIND) &&
			    xr_same_die(xr_copy_at(body, other)->definition, function->definition) &&
			    !xr_same_scope(xr_copy_at(body, other), post->copy))
				return true;
	}
	return false;
}

/* On RISC-V gcc marks statements, but no entries. */
static void weigh_statements(struct xr_study *study, const xr_scopes *copies)
{
	struct xr_function_body *body = study->body;
	const struct xr_scope *function = copies->items[0];

	if (study->tally.doubt || xr_body_is_exhausted(body))
		return;
	/* Where each statement has code, only the caller's rows show that the function's are marks. */
	const bool is_marked = xr_marks_statements_of(body, function);

	if (!is_marked && !(xr_marks_statements_of(body, body->scope) && xr_first_statement(body, function).line))
		return;
	if (is_marked && xr_repeats_outermost_test(body, function))
		xr_add_doubt(study, XR_DOUBT_RECURSION);
	else if (has_post_on_shared_ending(study, function))
		xr_add_doubt(study, XR_DOUBT_JOIN);
}

struct xr_tally xr_tally_copies(struct xr_function_body *body, const xr_scopes *copies, const xr_scopes *rests,
				enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom, .subject = copies->items[0]->entry };
	xr_scopes unmarked = xr_follow_marks(&study, copies, rests);

	XR_EACH (post, &study.tally.posts)
		if (!study.tally.doubt && !xr_body_is_exhausted(body) && xr_is_entered_above_test(body, post)) {
			study.subject = post->address;
			xr_add_doubt(&study, XR_DOUBT_REARRANGED);
		}
	XR_EACH (copy, copies) {
		const enum xr_doubt doubt = study.tally.doubt ? XR_NO_DOUBT : doubt_from_caller(&study, *copy, copies);

		if (doubt) {
			study.subject = (*copy)->entry;
			xr_add_doubt(&study, doubt);
		}
	}
	if (share_code(body, &unmarked))
		xr_follow_effects(&study, &unmarked, false);
	else
		XR_EACH (copy, &unmarked)
			xr_follow_effects(&study, &(xr_scopes){ copy, 1, 1 }, false);
	if (unmarked.count)
		weigh_statements(&study, &unmarked);
	return xr_finish_study(&study, 0);
}
