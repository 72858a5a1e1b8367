/*
 * clang says only which instructions belong to an inlined copy. The lowest may have been hoisted out of a loop or
 * sunk into a branch, and an unrolled loop has the copy's code many times over. So this looks for an anchor: a store,
 * call or branch that each call runs once, and so for all its repeats. A branch of the caller's tells calls apart.
 */
#include "calls/calls.h"
#include "calls/entries.h"
#include "posts/detours.h"
#include "posts/lost_loops.h"

enum {
	MOST_CANDIDATES = 12
};

struct search {
	struct xr_study *study;
	struct xr_function_body *body;
	const xr_scopes *copies;
	xr_effects effects;
};

/* The repeats of one instruction. */
struct anchor {
	XR_VEC(const struct xr_effect *) effects;
	xr_steps steps;
	bool is_unrolled;    /* some follow each other, as they may in one call too */
	bool looks_unrolled; /* with one destination */
	bool is_in_doubt;    /* it is unrolled, and nothing shows that they are calls of their own */
};

static const struct xr_scope *copy_holding(const struct search *search, const struct xr_step *step)
{
	XR_EACH (copy, search->copies)
		if (xr_ranges_hold(&(*copy)->ranges, xr_home_of(step)))
			return *copy;
	return search->copies->items[0];
}

/* Two calls that the copy makes of one function have the same lines. */
static bool is_repeat(const struct search *search, const struct xr_effect *a, const struct xr_effect *b)
{
	const struct xr_scope *first = a->scope, *second = b->scope;
	struct xr_die_place function = search->copies->items[0]->definition;

	if (!xr_effects_match(a, b))
		return false;
	for (; !xr_same_scope(first, second) && first->parent && second->parent &&
	       !xr_same_die(first->definition, function);
	     first = xr_scope_function(first->parent), second = xr_scope_function(second->parent))
		if (first->called.line != second->called.line || first->called.column != second->called.column)
			return false;
	return true;
}

static void survey(struct xr_function_body *body, const xr_scopes *copies)
{
	xr_empty(body, XR_ROOTS | XR_EXITS);
	XR_EACH (step, &body->flow.steps) {
		if (step == body->flow.entry || (!step->previous.count && !xr_is_in(body, step, XR_OWN)))
			xr_put_in(body, step, XR_ROOTS);
		if (!step->next.count || step->leaves || step->instruction.transfer == XR_RETURNS)
			xr_put_in(body, step, XR_EXITS);
	}
	/* Only a jump table may lead there. */
	xr_spread(body, XR_ROOTS, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (copy, copies) {
		const struct xr_step *entry = xr_flow_step_at(&body->flow, (*copy)->entry);

		if (entry && !xr_is_in(body, entry, XR_AHEAD))
			xr_put_in(body, entry, XR_ROOTS);
	}
}

/* ---- What an anchor must be ---- */

/* Whether the effect is on the function's first line, with no room above it for the header of a loop. */
static bool opens_function(const struct search *search, const struct xr_effect *effect)
{
	const struct xr_function_body *body = search->body;
	const struct xr_scope *copy = search->copies->items[0];
	struct xr_coordinates brace = xr_place_of_step(body, body->flow.entry);
	/* Only the function that holds it shows whether its file puts the brace on a line of its own. */
	bool has_brace_line = brace.line == body->scope->declared.line + 1 && !brace.column &&
			      xr_same_file(body, brace, copy->declared);

	return xr_same_die(effect->scope->definition, copy->definition) &&
	       effect->place.line == copy->declared.line + 1 + has_brace_line;
}

/*
 * Whether some path from a root passes one of the copy's effects and leaves, and meets nothing in XR_CHOSEN. If that
 * is the function's opening, a branch below it is no evidence: clang gives such lines to the test of an unrolled loop.
 */
static bool can_be_avoided(const struct search *search, uint32_t opening_line)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_FROM | XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (!xr_is_in(body, step, XR_CHOSEN))
			xr_put_in(body, step,
				  (xr_is_in(body, step, XR_ROOTS) ? XR_FROM : 0) |
					  (xr_is_in(body, step, XR_EXITS) ? XR_STOP : 0));
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	xr_spread(body, XR_STOP, XR_BACKWARDS, XR_CHOSEN, XR_BEHIND);
	XR_EACH (effect, &search->effects)
		if (!xr_is_in(body, effect->step, XR_CHOSEN) && xr_is_in(body, effect->step, XR_AHEAD | XR_FROM) &&
		    xr_is_in(body, effect->step, XR_BEHIND | XR_STOP) &&
		    !(opening_line && effect->kind == XR_EFFECT_BRANCH && effect->place.line > opening_line &&
		      xr_same_die(effect->scope->definition, search->copies->items[0]->definition)))
			return true;
	/* Of merged calls, one may have kept nothing but its first instructions. */
	for (size_t i = 0; search->copies->count > 1 && i < search->copies->count; i++) {
		const struct xr_scope *copy = search->copies->items[i];
		const struct xr_step *entry = xr_flow_step_at(&body->flow, copy->entry);

		if (entry && !xr_is_merged_copy(body, copy) && !xr_is_in(body, entry, XR_CHOSEN) &&
		    xr_is_in(body, entry, XR_AHEAD) && xr_is_in(body, entry, XR_BEHIND))
			return true;
	}
	return false;
}

/* Whether a loop of the caller's runs one of the copy's effects, and nothing in XR_CHOSEN. */
static bool is_hoisted(const struct search *search)
{
	struct xr_function_body *body = search->body;

	xr_spread(body, XR_OWN, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
	xr_steps latches = { 0 };

	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_CALLERS) && xr_is_in(body, step, XR_AHEAD))
			XR_PUSH(body->arena, &latches, step);
	XR_EACH (latch, &latches) {
		if (xr_body_is_exhausted(body) || !xr_find_loop(body, *latch, XR_CHOSEN))
			continue;
		XR_EACH (effect, &search->effects)
			if (xr_is_in(body, effect->step, XR_LOOP))
				return true;
	}
	return false;
}

/* `effect` is what the steps repeat, or NULL. */
static bool counts_calls(const struct search *search, const xr_steps *steps, const struct xr_effect *effect)
{
	struct xr_function_body *body = search->body;

	XR_EACH (step, steps)
		if (xr_body_is_exhausted(body) || xr_find_loop(body, *step, XR_CALLERS))
			return false;
	xr_fill(body, XR_CHOSEN, steps);
	bool opens = effect && steps->count > 2 && effect->kind != XR_EFFECT_BRANCH && opens_function(search, effect);

	return !can_be_avoided(search, opens ? effect->place.line : 0) && !is_hoisted(search);
}

static bool is_callers_work(const struct xr_function_body *body, const struct xr_step *step)
{
	return !xr_is_in(body, step, XR_OWN) && !step->instruction.inert && xr_place_of_step(body, step).line;
}

enum gap {	      /* between two repeats */
	IN_ONE_CALL,  /* for all that it shows */
	MAY_END_CALL, /* unless the scheduler moved other code between the stores of one statement */
	ENDS_CALL,
};

/* For the code that is in both XR_AHEAD and XR_BEHIND. */
static enum gap weigh_gap(const struct search *search, const struct xr_effect *repeat)
{
	const struct xr_function_body *body = search->body;
	bool opens = opens_function(search, repeat);
	enum gap gap = IN_ONE_CALL;

	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD) && xr_is_in(body, step, XR_BEHIND) && is_callers_work(body, step))
			gap = MAY_END_CALL;
	XR_EACH (effect, &search->effects)
		if (opens && xr_is_in(body, effect->step, XR_AHEAD) && xr_is_in(body, effect->step, XR_BEHIND) &&
		    xr_same_scope(effect->scope, repeat->scope) && effect->place.line > repeat->place.line)
			gap = XR_MAX(gap, effect->kind == XR_EFFECT_STORE ? MAY_END_CALL : ENDS_CALL);
	return gap;
}

/* Whether a branch can lead to one repeat, or else round it to the next. */
static bool can_skip(const struct search *search, const struct anchor *anchor, const struct xr_step *from)
{
	struct xr_function_body *body = search->body;
	xr_steps reached = { 0 };

	xr_fill_with(body, XR_FROM, from);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
	XR_EACH (step, &anchor->steps)
		if (xr_is_in(body, *step, XR_AHEAD))
			XR_PUSH(body->arena, &reached, *step);
	if (reached.count < 2)
		return false;
	xr_fill(body, XR_FROM, &reached);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
	XR_EACH (step, &reached)
		if (xr_is_in(body, *step, XR_AHEAD))
			return true;
	return false;
}

/* In an unrolled loop, the repeats that became unconditional hide that the others are not. */
static bool is_conditional(const struct search *search, const struct anchor *anchor)
{
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && !xr_is_in(search->body, effect->step, XR_CHOSEN) &&
		    (xr_body_is_exhausted(search->body) || can_skip(search, anchor, effect->step)))
			return true;
	return false;
}

/* A struct is copied by stores of one line too, and the function may have a loop of its own that was unrolled. */
static void weigh_repeats(const struct search *search, struct anchor *anchor)
{
	struct xr_function_body *body = search->body;

	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, XR_CHOSEN | XR_CALLERS, XR_BEHIND);
	XR_EACH (effect, &anchor->effects) {
		const struct xr_step *step = (*effect)->step;

		if (anchor->effects.count < 2 || xr_body_is_exhausted(body))
			return;
		xr_fill_with(body, XR_FROM, step);
		xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
		enum gap gap = weigh_gap(search, *effect);

		XR_EACH (next, &anchor->effects) {
			bool is_alike =
				(*next)->kind != XR_EFFECT_BRANCH && (*next)->destination == (*effect)->destination;

			if (!xr_is_in(body, (*next)->step, XR_AHEAD) ||
			    !xr_same_scope(copy_holding(search, step), copy_holding(search, (*next)->step)))
				continue;
			anchor->is_unrolled = true;
			anchor->is_in_doubt |= gap < (is_alike ? MAY_END_CALL : ENDS_CALL);
			anchor->looks_unrolled |= is_alike;
		}
	}
	anchor->is_in_doubt |= anchor->is_unrolled && is_conditional(search, anchor);
}

/* One that is not repeated is best, unless another shows that the copy was unrolled. False if there is none. */
static bool find_anchor(const struct search *search, struct anchor *best)
{
	struct xr_function_body *body = search->body;
	bool *is_seen = XR_NEW(body->arena, bool, search->effects.count);
	size_t tried = 0, most_repeats = 0;
	bool opens_once = false, calls_once = false;

	*best = (struct anchor){ 0 };
	for (size_t i = 0; i < 2 * search->effects.count && tried < MOST_CANDIDATES; i++) {
		const struct xr_effect *first = &search->effects.items[i % search->effects.count];
		struct anchor anchor = { 0 };

		/* A loop may have been split on a branch of the copy's, which then runs once for all its calls. */
		if (is_seen[first - search->effects.items] ||
		    (first->kind == XR_EFFECT_BRANCH && (i < search->effects.count || best->steps.count)))
			continue;
		tried++;
		XR_EACH (effect, &search->effects)
			if (is_repeat(search, first, effect)) {
				is_seen[effect - search->effects.items] = true;
				XR_PUSH(body->arena, &anchor.effects, effect);
				XR_PUSH(body->arena, &anchor.steps, effect->step);
			}
		const struct xr_scope *copy = search->copies->items[0];

		if (xr_is_shared_ending(body, copy, first->step, xr_place_in(copy, first->scope, first->place).line) ||
		    !counts_calls(search, &anchor.steps, first))
			continue;
		weigh_repeats(search, &anchor);
		most_repeats = XR_MAX(most_repeats, anchor.looks_unrolled ? anchor.steps.count : 0);
		opens_once |= !anchor.is_unrolled && opens_function(search, first);
		calls_once |= !anchor.is_unrolled && first->kind == XR_EFFECT_CALL;
		if (!best->steps.count ||
		    anchor.is_unrolled + anchor.is_in_doubt < best->is_unrolled + best->is_in_doubt)
			*best = anchor;
	}
	if (opens_once && calls_once)
		return true;
	/* Stores that a later call overwrites are dropped, so one with more repeats has the better count. */
	if (most_repeats && (!best->is_unrolled ||
			     (best->steps.count < most_repeats && !opens_function(search, best->effects.items[0]))))
		best->is_in_doubt = true;
	return best->steps.count > 0;
}

/* ---- Posts ---- */

/* Whether each of the two runs exactly when the other does. */
static bool runs_with(struct xr_function_body *body, const struct xr_step *entry, const struct xr_step *anchor)
{
	if (entry == anchor)
		return true;
	xr_fill_with(body, XR_FROM, entry);
	xr_fill_with(body, XR_CHOSEN, anchor);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, XR_FROM, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if ((step != anchor && xr_is_in(body, step, XR_AHEAD | XR_FROM) && xr_is_in(body, step, XR_EXITS)) ||
		    (step != entry && xr_is_in(body, step, XR_BEHIND | XR_CHOSEN) && xr_is_in(body, step, XR_ROOTS)))
			return false;
	return xr_is_in(body, anchor, XR_AHEAD) && !xr_is_in(body, entry, XR_AHEAD) &&
	       !xr_is_in(body, anchor, XR_BEHIND);
}

static const struct xr_step *entry_of(struct xr_function_body *body, const struct xr_scope *copy)
{
	return xr_past_padding(body, xr_flow_step_at(&body->flow, copy->entry));
}

static void post_entries(const struct search *search)
{
	XR_EACH (copy, search->copies) {
		const struct xr_step *entry = entry_of(search->body, *copy);

		if (entry)
			xr_add_post(search->study, entry, *copy);
		else
			XR_PUSH(search->body->arena, &search->study->tally.posts,
				(struct xr_post){ (*copy)->entry, *copy });
	}
}

static void post_instead(const struct search *search, const xr_steps *steps, enum xr_doubt doubt)
{
	if (!xr_may_move(search->study, steps->count > 0, doubt)) {
		post_entries(search);
		return;
	}
	XR_EACH (step, steps)
		xr_add_posts(search->study, &(xr_steps){ step, 1, 1 }, copy_holding(search, *step));
}

/* Arithmetic goes wherever its result is wanted, so all that shows is whether its first line comes round again. */
static bool repeats_arithmetic(const struct search *search)
{
	struct xr_function_body *body = search->body;
	struct xr_coordinates first = { 0 };
	size_t runs = 0;
	bool is_in_run = false;

	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_is_in(body, step, XR_OWN) && !step->instruction.inert
						      ? xr_place_of_step(body, step)
						      : (struct xr_coordinates){ 0 };

		first = first.line ? first : place;
		bool is_first = place.line && xr_same_place(body, place, first);

		runs += is_first && !is_in_run;
		is_in_run = is_first;
	}
	return runs > 2;
}

/* A loop that was vectorised has the same arithmetic again, for the passes that are left over. */
static bool has_twin_elsewhere(struct xr_function_body *body, const struct xr_step *entry)
{
	struct xr_coordinates first = xr_place_of_step(body, entry);

	xr_find_detours(body, &(xr_steps){ &entry, 1, 1 });
	XR_EACH (step, &body->flow.steps)
		if (first.line && xr_is_in(body, step, XR_OWN) && xr_is_in(body, step, XR_LOOP) &&
		    !step->instruction.inert && xr_place_of_step(body, step).line == first.line)
			return true;
	return false;
}

/* A loop's test may be repeated ahead of it. More than that is unrolling, and there is no telling whose. */
static bool has_repeats(const struct search *search)
{
	XR_EACH (effect, &search->effects) {
		size_t count = 0;

		search->body->effort += search->effects.count;
		XR_EACH (other, &search->effects)
			count += is_repeat(search, effect, other);
		if (count > (effect->kind == XR_EFFECT_BRANCH ? 2 : 1) || xr_body_is_exhausted(search->body))
			return true;
	}
	return false;
}

/* Where paths first meet the copy's code, or the ways into that if it is a loop. */
static xr_steps find_ways_in(struct xr_function_body *body)
{
	xr_steps heads = { 0 }, ways = { 0 };

	xr_spread(body, XR_ROOTS, XR_FORWARDS, XR_OWN, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_OWN) && xr_is_in(body, step, XR_AHEAD | XR_ROOTS))
			XR_PUSH(body->arena, &heads, step);
	if (heads.count != 1)
		return ways;
	return xr_find_loop(body, heads.items[0], XR_CALLERS) ? xr_cut_before(body, heads.items[0]) : heads;
}

/* Its first arithmetic may be done ahead of the caller's test. */
static bool is_above_callers_test(const struct search *search, const struct xr_step *entry)
{
	const struct xr_function_body *body = search->body;
	const struct xr_step *last = xr_end_of_block(body, entry);
	const struct xr_coordinates test = xr_place_of_step(body, last), called = search->copies->items[0]->called;

	XR_EACH (effect, &search->effects)
		if (effect->step >= entry && effect->step <= last)
			return false;
	return search->effects.count && xr_is_in(body, last, XR_CALLERS) && test.line && test.line < called.line &&
	       xr_same_file(body, test, called);
}

/* That leaves code that is all arithmetic, or all in a loop. */
static void post_without_anchor(const struct search *search, const struct xr_step *entry)
{
	struct xr_function_body *body = search->body;
	bool is_plain = search->effects.count
				? !has_repeats(search) && !(entry && is_above_callers_test(search, entry))
				: !repeats_arithmetic(search) && !(entry && has_twin_elsewhere(body, entry)) &&
					  !xr_is_in_unrolled_caller(body, search->copies->items[0]);
	bool is_loop = entry && xr_find_loop(body, entry, XR_CALLERS);

	if (is_plain &&
	    (!search->effects.count || (entry && counts_calls(search, &(xr_steps){ &entry, 1, 1 }, NULL)))) {
		post_entries(search);
		return;
	}
	xr_steps ways = is_plain ? find_ways_in(body) : (xr_steps){ 0 };

	ways.count = counts_calls(search, &ways, NULL) ? ways.count : 0;
	post_instead(search, &ways, is_loop ? XR_DOUBT_LOOP : XR_DOUBT_REARRANGED);
}

/*
 * gcc has lost the mark of the entry, but kept those of statements. If none of the caller's lies among the copy's
 * effects, nor any branch of the caller's, then all their repeats come from a loop of the copy's own.
 */
static bool is_one_marked_call(const struct search *search, const struct xr_step *entry)
{
	struct xr_function_body *body = search->body;
	const struct xr_scope *copy = search->copies->items[0];
	const xr_steps entries = { &entry, 1, 1 };

	if (!entry || !search->effects.count || !xr_marks_statements_of(body, copy) ||
	    !counts_calls(search, &entries, NULL))
		return false;
	xr_spread(body, XR_CHOSEN, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	xr_empty(body, XR_FROM);
	XR_EACH (step, &body->flow.steps) {
		xr_source_rows rows = xr_rows_at(body, step->address);
		bool is_callers = xr_is_in(body, step, XR_CALLERS);

		XR_EACH (row, &rows)
			is_callers |= row->is_statement && xr_is_callers_line(body, copy, row->place);
		if (is_callers && step != entry && xr_is_in(body, step, XR_AHEAD))
			xr_put_in(body, step, XR_FROM);
	}
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (effect, &search->effects)
		if (effect->step != entry && xr_is_in(body, effect->step, XR_AHEAD | XR_FROM))
			return false;
	return true;
}

static void post_by_effects(struct xr_study *study, const xr_scopes *copies, bool needs_anchor)
{
	struct xr_function_body *body = study->body;
	struct search search = { study, body, copies, { 0 } };
	const struct xr_step *entry = copies->count == 1 ? entry_of(body, copies->items[0]) : NULL;
	struct anchor anchor;

	study->subject = copies->items[0]->entry;
	if (xr_body_is_exhausted(body)) {
		post_entries(&search);
		return;
	}
	XR_EACH (copy, copies)
		if (!xr_body_is_exhausted(body) &&
		    (xr_looks_recursive(body, *copy, 1) || xr_recurs_through_callee(body, *copy))) {
			post_instead(&search, &(xr_steps){ 0 }, XR_DOUBT_RECURSION);
			return;
		}
	xr_own_code_of(body, copies);
	survey(body, copies);
	search.effects = xr_own_effects(body);
	if (!needs_anchor && is_one_marked_call(&search, entry)) {
		post_entries(&search);
		return;
	}
	if (!find_anchor(&search, &anchor) && !needs_anchor)
		post_without_anchor(&search, entry);
	else if (anchor.is_in_doubt || !anchor.steps.count)
		post_instead(&search, &(xr_steps){ 0 }, XR_DOUBT_REARRANGED);
	else if (entry && anchor.steps.count == 1 && runs_with(body, entry, anchor.steps.items[0]))
		post_entries(&search);
	else
		post_instead(&search, &anchor.steps, XR_DOUBT_REARRANGED);
}

/* The call's first test may be joined to the caller's, and then is made whether or not that holds. */
static bool is_joined_to_callers_test(const struct xr_function_body *body, const struct xr_step *post)
{
	const struct xr_step *branch = xr_end_of_block(body, post), *first = xr_first_of_joined_tests(body, branch);

	return first && xr_is_in(body, branch, XR_OWN) && !xr_is_in(body, first, XR_OWN) &&
	       xr_place_of_step(body, first).line;
}

/* Only a loop leads from a later statement of the caller's to the call. Else the two end alike, and were merged. */
static bool follows_later_statement(struct xr_function_body *body, const struct xr_scope *copy,
				    const struct xr_step *post)
{
	const struct xr_step *label = xr_start_of_block(body, post);
	const struct xr_scope *caller = xr_scope_function(copy->parent);

	if (!copy->declared.column || !xr_step_is_join(label))
		return false;
	XR_EACH (previous, &label->previous) {
		if (xr_step_branches(*previous) || xr_may_end_before(*previous, label))
			continue;
		for (const struct xr_step *step = xr_start_of_block(body, *previous); step <= *previous; step++) {
			const xr_source_rows rows = xr_rows_at(body, step->address);

			XR_EACH (row, &rows)
				if (row->is_statement && row->place.line > copy->called.line &&
				    row->place.line < xr_next_declaration(body, caller) &&
				    xr_is_own_line(body, caller, row->place) &&
				    xr_same_scope(xr_copy_at(body, step), caller))
					return !xr_find_loop(body, label, 0);
		}
	}
	return false;
}

/* A store to the caller's variables is no anchor, since spills look the same. But clang gives a spill no line. */
static bool fills_frame_without(struct xr_function_body *body, const xr_steps *posts)
{
	xr_find_detours(body, posts);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_OWN) && xr_is_in(body, step, XR_LOOP) &&
		    xr_rows_at(body, step->address).count && xr_place_of_step(body, step).line &&
		    xr_store_of(body, step) && !xr_store_outside_frame(body, step))
			return true;
	return false;
}

/* clang may merge a repeat of the anchor with a caller's store, which leaves it no line. What prepares it keeps that.
 */
static bool prepares_store_apart(struct xr_function_body *body, const xr_steps *posts)
{
	const struct xr_coordinates place = xr_place_of_step(body, *posts->items);

	if (!place.line || !xr_store_of(body, *posts->items))
		return false;
	xr_fill(body, XR_CHOSEN, posts);
	xr_spread(body, XR_CHOSEN, XR_FORWARDS, 0, XR_AHEAD);
	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, 0, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_OWN) && !xr_is_in(body, step, XR_AHEAD | XR_BEHIND | XR_CHOSEN) &&
		    !step->instruction.inert && xr_rows_at(body, step->address).count &&
		    xr_same_line(body, xr_place_of_step(body, step), place))
			return true;
	return false;
}

void xr_follow_effects(struct xr_study *study, const xr_scopes *copies, bool needs_anchor)
{
	struct xr_function_body *body = study->body;
	const size_t earlier = study->tally.posts.count;
	xr_steps posts = { 0 };

	post_by_effects(study, copies, needs_anchor);
	if (study->tally.doubt || xr_body_is_exhausted(body))
		return;
	xr_own_code_of(body, copies);
	for (size_t i = earlier; i < study->tally.posts.count; i++) {
		const struct xr_step *post = xr_flow_step_at(&body->flow, study->tally.posts.items[i].address);

		if (!post)
			return;
		if (is_joined_to_callers_test(body, post) ||
		    (copies->count == 1 && follows_later_statement(body, copies->items[0], post)))
			xr_add_doubt(study, XR_DOUBT_JOIN);
		XR_PUSH(body->arena, &posts, post);
	}
	if (!copies->items[0]->declared.column &&
	    (fills_frame_without(body, &posts) || (posts.count && prepares_store_apart(body, &posts))))
		xr_add_doubt(study, XR_DOUBT_BYPASSED);
}
