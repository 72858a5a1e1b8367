/*
 * Where a way to an inlined call has decided its first test, gcc leads that way into the middle of the copy, and may
 * drop its entry mark. That shows in a store, call or branch of the copy's that can run though no mark has.
 */
#include "body/effects.h"
#include "calls/entry_marks.h"
#include "dwarf/search.h"

struct search {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	xr_steps effects; /* of the copy */
	xr_steps marks;	  /* of the copy; those of all the copies are XR_CHOSEN */
};

/* The caller's branches, or its entry, that lead to one of the steps with no mark or other such branch between. */
static xr_steps forks_before(struct xr_function_body *body, const xr_steps *steps, bool only_branches)
{
	xr_steps forks = { 0 };

	xr_empty(body, XR_FROM);
	XR_EACH (step, steps)
		if (!only_branches || xr_step_branches(*step))
			xr_put_in(body, *step, XR_FROM);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_CHOSEN | XR_CALLERS, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_BEHIND) && !xr_is_in(body, step, XR_CHOSEN) &&
		    (xr_is_in(body, step, XR_CALLERS) || step == body->flow.entry))
			XR_PUSH(body->arena, &forks, step);
	return forks;
}

/* The line of the caller's last test above the call. */
static struct xr_coordinates test_above(const struct search *search)
{
	const struct xr_function_body *body = search->body;
	struct xr_coordinates called = search->copy->called, last = { 0 };

	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_is_in(body, step, XR_CALLERS) ? xr_place_of_step(body, step) : last;

		if (place.line > last.line && place.line < called.line && xr_same_file(body, place, called))
			last = place;
	}
	return last;
}

/* Whether the branch is a part of the calling statement, or of a test that leads there. */
static bool decides_on_call(const struct search *search, const struct xr_step *fork, const xr_steps *guards)
{
	struct xr_function_body *body = search->body;
	struct xr_coordinates place = xr_place_of_step(body, fork);

	XR_EACH (guard, guards)
		if (xr_same_line(body, place, xr_place_of_step(body, *guard)))
			return true;
	return xr_same_line(body, place, search->copy->called) ||
	       (place.line && xr_same_line(body, place, test_above(search)));
}

/*
 * The branches that lead to an effect, and that no mark of the copy's need precede. Any code that ends as the copy
 * does may share that end, so a way to it counts only if it has a reason to make the call.
 */
static xr_steps find_doors(const struct search *search)
{
	struct xr_function_body *body = search->body;
	xr_steps unmarked = { 0 }, open = { 0 };

	/* What was only hoisted above the mark comes to it after all. */
	xr_fill(body, XR_STOP, &search->marks);
	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps)
		if ((!step->next.count || step->leaves) && !xr_is_in(body, step, XR_STOP))
			xr_put_in(body, step, XR_FROM);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (effect, &search->effects)
		if (xr_is_in(body, *effect, XR_BEHIND | XR_FROM) && !xr_leads_to(body, *effect, XR_CHOSEN))
			XR_PUSH(body->arena, &unmarked, *effect);
	const xr_steps forks = forks_before(body, &unmarked, false);

	if (!forks.count)
		return forks;
	const xr_steps guards = forks_before(body, &search->marks, false);
	xr_steps doors = forks_before(body, &unmarked, true);

	XR_EACH (fork, &forks)
		if (!xr_is_in(body, *fork, XR_BEHIND) && decides_on_call(search, *fork, &guards))
			XR_PUSH(body->arena, &doors, *fork);
	if (!doors.count)
		return doors;
	xr_fill(body, XR_STOP, &search->marks);
	xr_fill_with(body, XR_FROM, body->flow.entry);
	if (xr_is_in(body, body->flow.entry, XR_STOP))
		return open;
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (door, &doors)
		if (xr_is_in(body, *door, XR_AHEAD | XR_FROM))
			XR_PUSH(body->arena, &open, *door);
	return open;
}

/*
 * Whether the straight run of code from `start` has an effect of the copy's, and no mark follows in that call. Behind
 * a branch of another line, it may be that line's code, merged with the copy's or given its lines by chance.
 */
static bool begins_unmarked_call(const struct search *search, const struct xr_step *door, const struct xr_step *start)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *last = xr_end_of_block(body, start);
	bool has_effect = false;

	XR_EACH (effect, &search->effects)
		has_effect |= *effect >= start && *effect <= last;
	if (!has_effect || start->previous.count != 1 || xr_is_in(body, start, XR_CHOSEN) ||
	    !xr_same_line(body, xr_place_of_step(body, door), search->copy->called))
		return false;
	xr_fill_with(body, XR_FROM, start);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CALLERS, XR_AHEAD);
	XR_EACH (mark, &search->marks)
		if (xr_is_in(body, *mark, XR_AHEAD))
			return false;
	return true;
}

static void guard_doors(struct xr_study *study, struct search *search)
{
	struct xr_function_body *body = study->body;
	xr_steps doors = find_doors(search), starts = { 0 };

	if (!doors.count)
		return;
	study->subject = (*doors.items)->address;
	XR_EACH (door, &doors)
		XR_EACH (next, &xr_fork_of(*door)->next)
			if (!xr_body_is_exhausted(body) && begins_unmarked_call(search, *door, *next))
				XR_PUSH(body->arena, &starts, *next);
	XR_EACH (start, &starts)
		xr_put_in(body, *start, XR_CHOSEN);
	if (xr_may_move(study, starts.count && !find_doors(search).count, XR_DOUBT_BYPASSED))
		xr_add_posts(study, &starts, search->copy);
}

/* Code that has no line gets that of the block above it, and lies in that block's copy. */
static bool has_line_by_chance(const struct xr_function_body *body, const struct xr_effect *effect)
{
	const struct xr_step *step = effect->step;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && step > body->flow.steps.items; i++, step--) {
		xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows)
			if (row->is_statement)
				return false;
		if (!xr_same_place(body, xr_place_of_step(body, step - 1), effect->place))
			return false;
		if (!xr_step_falling_into(step))
			return true;
	}
	return false;
}

static bool lies_in(const struct xr_scope *scope, const struct xr_scope *function)
{
	while (scope && !xr_same_die(scope->definition, function->definition))
		scope = scope->parent;
	return scope != NULL;
}

/* Calls outside the copy that begin with a jump into another call of their function, with which they were merged. */
static xr_scopes shared_callees(struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	xr_scopes callees = { 0 };

	body->effort += members.count;
	XR_EACH (member, &members) {
		const struct xr_step *first =
			(*member)->kind == XR_SCOPE_INLINED ? xr_flow_step_at(&body->flow, (*member)->entry) : NULL;

		if (!first || first->instruction.transfer != XR_JUMPS || first->next.count != 1 ||
		    lies_in(*member, copy))
			continue;
		const struct xr_scope *target = xr_copy_at(body, *first->next.items);

		if (lies_in(target, *member) && lies_in(target, copy) &&
		    !lies_in(xr_scope_function(copy->parent), *member))
			XR_PUSH(body->arena, &callees, *member);
	}
	return callees;
}

static bool is_in_shared_callee(struct xr_function_body *body, const xr_scopes *callees, const struct xr_effect *effect)
{
	body->effort += callees->count;
	XR_EACH (callee, callees)
		if (lies_in(effect->scope, *callee))
			return true;
	return false;
}

void xr_guard_side_doors(struct xr_study *study, const xr_scopes *copies, const xr_scopes *marked,
			 const xr_entry_marks *found)
{
	struct xr_function_body *body = study->body;

	if ((found->count == 1 && xr_runs_before_any_label(body, found->items->step)) ||
	    xr_holds_itself(body, copies->items[0]))
		return;
	xr_own_code_of(body, copies);
	const xr_effects effects = xr_own_effects(body);
	const xr_scopes callees = shared_callees(body, copies->items[0]);

	xr_empty(body, XR_CHOSEN);
	XR_EACH (mark, found)
		xr_put_in(body, mark->step, XR_CHOSEN);
	XR_EACH (post, &study->tally.posts)
		xr_put_in(body, xr_flow_step_at(&body->flow, post->address), XR_CHOSEN);
	XR_EACH (copy, marked) {
		struct search search = { body, *copy, { 0 }, { 0 } };

		body->effort += effects.count + found->count;
		XR_EACH (effect, &effects)
			if (xr_ranges_hold(&(*copy)->ranges, effect->step->address) &&
			    !xr_is_callers_line(body, *copy, effect->place) && !has_line_by_chance(body, effect) &&
			    !is_in_shared_callee(body, &callees, effect))
				XR_PUSH(body->arena, &search.effects, effect->step);
		XR_EACH (mark, found)
			if (mark->copy == *copy)
				XR_PUSH(body->arena, &search.marks, mark->step);
		if (search.effects.count && !xr_body_is_exhausted(body))
			guard_doors(study, &search);
	}
}

bool xr_has_side_door(struct xr_function_body *body, const struct xr_scope *function)
{
	struct xr_study apart = { .body = body, .freedom = XR_KEEPS_VALUES };
	xr_scopes copies, marked = { 0 };
	const xr_entry_marks found = xr_all_entry_marks(body, function, &copies);

	XR_EACH (copy, &copies)
		if (xr_entry_mark_at(body, (*copy)->entry, *copy))
			XR_PUSH(body->arena, &marked, *copy);
	if (marked.count)
		xr_guard_side_doors(&apart, &copies, &marked, &found);
	return apart.tally.doubt != XR_NO_DOUBT;
}
