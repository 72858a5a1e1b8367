/*
 * Without marks, a line is probed on its lowest instruction in each copy of its function. That counts its passes
 * unless the optimiser repeated the line's code, moved it out of a loop, or left none.
 */
#include "base/search.h"
#include "calls/entries.h"
#include "dwarf/search.h"
#include "passes/passes.h"
#include "passes/threading.h"
#include "posts/detours.h"
#include "posts/lost_loops.h"

/* One copy of the function. */
struct search {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	uint32_t line;
	bool has_lost_marks;
	struct xr_coordinates *places; /* of each instruction of the copy's: that of the call, if it is a callee's */
	const struct xr_step *post;
	xr_effects effects; /* of the whole copy */
};

static uint32_t line_of(const struct search *search, const struct xr_step *step)
{
	return xr_is_in(search->body, step, XR_OWN) && !step->instruction.inert
		       ? search->places[step - search->body->flow.steps.items].line
		       : 0;
}

static void place_code(struct search *search, const struct xr_scope *scope)
{
	struct xr_function_body *body = search->body;
	const struct xr_flow *flow = &body->flow;

	XR_EACH (range, &scope->ranges)
		for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
		     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++) {
			struct xr_coordinates place =
				scope == search->copy ? xr_place_of_step(body, &flow->steps.items[i]) : scope->called;

			search->places[i] = place.line && xr_same_file(body, place, search->copy->declared)
						    ? place
						    : (struct xr_coordinates){ 0 };
		}
}

static void survey(struct search *search, const xr_scopes *members)
{
	struct xr_function_body *body = search->body;

	body->effort += members->count;
	xr_own_code_of(body, &(xr_scopes){ &search->copy, 1, 1 });
	search->effects = xr_own_effects(body);
	place_code(search, search->copy);
	XR_EACH (member, members)
		if ((*member)->kind == XR_SCOPE_INLINED && xr_scope_function((*member)->parent) == search->copy)
			place_code(search, *member);
}

/* ---- The ways in which a probe on the lowest instruction fails ---- */

/*
 * A row runs on over whatever the compiler gave no line, so only its first instruction is evidence. At a label, clang
 * would have ended it.
 */
static bool begins_row_of_line(const struct search *search, const struct xr_step *step)
{
	return line_of(search, step) == search->line &&
	       (xr_rows_at(search->body, step->address).count ||
		(xr_step_is_join(step) && !search->copy->declared.column && step->instruction.transfer != XR_JUMPS));
}

static bool has_detour(const struct search *search)
{
	struct xr_function_body *body = search->body;

	xr_find_detours(body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && begins_row_of_line(search, step))
			return true;
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_STORE && xr_is_in(body, effect->step, XR_LOOP) &&
		    line_of(search, effect->step) == search->line)
			return true;
	return false;
}

/* The least and greatest line of the copy's in XR_LOOP, and of its branches there. */
struct loop {
	uint32_t first, last, first_test, last_test;
	bool is_callers;
};

static struct loop describe_loop(const struct search *search)
{
	struct loop loop = { .first = UINT32_MAX, .first_test = UINT32_MAX };

	XR_EACH (step, &search->body->flow.steps) {
		uint32_t line = xr_is_in(search->body, step, XR_LOOP) ? line_of(search, step) : 0;

		loop.is_callers |= xr_is_in(search->body, step, XR_LOOP) && xr_is_in(search->body, step, XR_CALLERS);
		if (!line)
			continue;
		loop.first = XR_MIN(loop.first, line);
		loop.last = XR_MAX(loop.last, line);
		loop.first_test = xr_step_branches(step) ? XR_MIN(loop.first_test, line) : loop.first_test;
		loop.last_test = xr_step_branches(step) ? XR_MAX(loop.last_test, line) : loop.last_test;
	}
	return loop;
}

static bool has_effect(const struct search *search)
{
	XR_EACH (effect, &search->effects)
		if (line_of(search, effect->step) == search->line)
			return true;
	return false;
}

/* Whether the loop in XR_LOOP, which does not hold the post, passes over the line. It does not if the line heads it. */
static bool passes_over_line(const struct search *search)
{
	struct xr_function_body *body = search->body;
	struct loop loop = describe_loop(search);
	bool has_code = false;

	XR_EACH (step, &body->flow.steps)
		has_code |= xr_is_in(body, step, XR_LOOP) && begins_row_of_line(search, step);
	if (has_code)
		return loop.first != search->line || loop.first_test != search->line;
	/* So is a test that each call in a caller's loop would. */
	if (loop.is_callers && search->line < loop.first && xr_is_in(body, search->post, XR_BEHIND))
		return true;
	/* Arithmetic that each pass would repeat is done once, ahead of the loop. */
	return !has_effect(search) && (loop.is_callers || (loop.first < search->line && search->line < loop.last));
}

static bool is_left_out_of_loop(const struct search *search)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_CHOSEN | XR_ROOTS | XR_EXITS);
	xr_put_in(body, search->post, XR_CHOSEN);
	if (xr_find_loop(body, search->post, 0))
		XR_EACH (step, &body->flow.steps)
			xr_put_in(body, step, xr_is_in(body, step, XR_LOOP) ? XR_EXITS : 0);
	XR_EACH (step, &body->flow.steps) {
		/* Each loop has a jump backwards, and is looked at once. */
		if (step->instruction.transfer != XR_JUMPS || step->leaves || step->target > step->address ||
		    xr_is_in(body, step, XR_ROOTS | XR_CHOSEN) || xr_body_is_exhausted(body) ||
		    !xr_find_loop(body, step, XR_CHOSEN))
			continue;
		bool has_line = false, has_own_code = false;

		XR_EACH (member, &body->flow.steps)
			if (xr_is_in(body, member, XR_LOOP)) {
				xr_put_in(body, member, XR_ROOTS);
				has_own_code |= line_of(search, member) != 0;
				has_line |= begins_row_of_line(search, member);
			}
		/* A post in the same loop is merely on one of its branches. */
		if (has_own_code && (has_line || !xr_is_in(body, step, XR_EXITS)) && passes_over_line(search))
			return true;
	}
	return false;
}

/* A vectorised loop has a plain twin for the passes that are left over, and may have none of the line's code. */
static bool is_left_out_of_vector_loop(const struct search *search)
{
	const struct xr_function_body *body = search->body;

	XR_EACH (jump, &body->flow.steps) {
		const struct xr_step *head = xr_step_branches(jump) && jump->target < jump->address
						     ? xr_flow_step_at(&body->flow, jump->target)
						     : NULL;
		bool has_above = false, has_below = false, has_vector = false;

		if (!head || xr_end_of_block(body, head) != jump || (search->post >= head && search->post <= jump))
			continue;
		for (const struct xr_step *step = head; step <= jump; step++) {
			has_above |= line_of(search, step) && line_of(search, step) < search->line;
			has_below |= line_of(search, step) > search->line;
		}
		for (const struct xr_step *step = head; has_above && has_below && step <= jump; step++)
			has_vector |= xr_step_is_vector(body, step);
		if (has_vector)
			return true;
	}
	return false;
}

/* Whether the post is in a loop that the line holds, as a macro may. */
static bool is_in_own_loop(const struct search *search)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (line_of(search, step) && line_of(search, step) != search->line)
			xr_put_in(body, step, XR_STOP);
	return xr_find_loop(body, search->post, XR_STOP | XR_CALLERS) && describe_loop(search).last_test;
}

/* The place of the inlined call that holds the step; its line is 0 if the step is the copy's own, or outside it. */
static struct xr_coordinates call_holding(const struct search *search, const struct xr_step *step)
{
	const struct xr_coordinates place = search->places[step - search->body->flow.steps.items];

	return line_of(search, step) && !xr_same_line(search->body, place, xr_place_of_step(search->body, step))
		       ? place
		       : (struct xr_coordinates){ 0 };
}

/* A load may be shared with the loop of a call above. A call further right may be the test of a loop round the line. */
static bool is_in_callees_loop(const struct search *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_coordinates call = call_holding(search, xr_end_of_block(body, search->post));

	if (!call.line || call.line == search->line || call.column > 1 + strlen("while (") || has_effect(search))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && call_holding(search, step).line != call.line)
			xr_put_in(body, step, XR_STOP);
	return xr_find_loop(body, search->post, XR_STOP);
}

static bool are_repeats(const struct xr_effect *a, const struct xr_effect *b)
{
	return a != b && a->kind != XR_EFFECT_BRANCH && a->scope == b->scope && xr_effects_match(a, b) &&
	       a->destination == b->destination;
}

/* Any of the copy's count, if the line has none of its own, or if a caller's loop may have been unrolled. */
static bool repeats_effects(const struct search *search)
{
	bool takes_any = !has_effect(search) || search->copy->parent;

	XR_EACH (effect, &search->effects) {
		if (!takes_any && line_of(search, effect->step) != search->line)
			continue;
		search->body->effort += search->effects.count;
		XR_EACH (other, &search->effects)
			if (are_repeats(effect, other) || xr_body_is_exhausted(search->body))
				return true;
	}
	return false;
}

/* The scheduler may cut a piece of code in two, but hardly in three. */
static bool repeats_code(const struct search *search)
{
	const struct xr_function_body *body = search->body;
	struct xr_coordinates first = xr_place_of_step(body, search->post);
	size_t runs = 0;
	bool is_in_run = false;

	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_place_of_step(body, step);
		bool is_first = line_of(search, step) == search->line && xr_same_place(body, place, first);

		runs += is_first && !is_in_run;
		is_in_run = place.line ? is_first : is_in_run;
	}
	return runs > 2;
}

/* As a macro has. */
static bool has_one_column(const struct search *search)
{
	const struct xr_step *steps = search->body->flow.steps.items;

	XR_EACH (step, &search->body->flow.steps)
		if (line_of(search, step) == search->line &&
		    search->places[step - steps].column != search->places[search->post - steps].column)
			return false;
	return true;
}

/* A loop that was unrolled twice has the line's first instruction again, past a branch. */
static bool comes_round_twice(const struct search *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *post = search->post, *last = xr_end_of_block(body, post);
	const struct xr_coordinates first = xr_place_of_step(body, post);

	xr_empty(body, XR_STOP);
	if (!first.line || has_one_column(search) || xr_body_is_unoptimised(body) || !xr_find_loop(body, post, 0))
		return false;
	XR_EACH (step, &body->flow.steps)
		if (step > last && xr_is_in(body, step, XR_LOOP) && begins_row_of_line(search, step) &&
		    xr_same_place(body, xr_place_of_step(body, step), first) &&
		    step->instruction.transfer == post->instruction.transfer)
			return true;
	return false;
}

/* Whether another line's branch comes between the post and the rest of the line, whose first part was done early. */
static bool is_ahead_of_branch(const struct search *search)
{
	const struct xr_function_body *body = search->body;
	const struct xr_step *last = search->post;

	while (xr_step_beside(body, last, XR_FORWARDS))
		last++;
	XR_EACH (effect, &search->effects)
		if (effect->step >= search->post && effect->step <= last &&
		    line_of(search, effect->step) == search->line)
			return false;
	XR_EACH (step, &body->flow.steps)
		if (step > last && begins_row_of_line(search, step))
			return xr_step_branches(last) && line_of(search, last) != search->line &&
			       (has_effect(search) || !xr_is_in(body, last, XR_OWN));
	return false;
}

/* Arithmetic may be done between the load and the branch of the test that guards it. */
static bool is_inside_test(const struct search *search)
{
	const struct xr_step *last = xr_end_of_block(search->body, search->post), *step = search->post;
	uint32_t test = line_of(search, last);

	if (!xr_step_branches(last) || !test || test >= search->line || has_effect(search))
		return false;
	while ((step = xr_step_beside(search->body, step, XR_BACKWARDS)))
		if (line_of(search, step) == test)
			return true;
	return false;
}

/* The branch that alone leads to the post; or NULL. */
static const struct xr_step *branch_before(const struct search *search)
{
	const struct xr_step *step = search->post;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && step->previous.count == 1; i++)
		if (xr_step_branches(step = *step->previous.items))
			return step;
	return NULL;
}

/*
 * Arithmetic is put off until a later test shows that it is wanted. A test that has no line was merged from several,
 * and may be the one with which this line begins.
 */
static bool is_behind_foreign_test(const struct search *search)
{
	const struct xr_step *branch = branch_before(search);

	if (!branch || !xr_is_in(search->body, branch, XR_OWN))
		return false;
	struct xr_coordinates place = xr_place_of_step(search->body, branch);

	if (!place.line || !place.column)
		return !search->copy->declared.column;
	return line_of(search, branch) > search->line && !xr_find_loop(search->body, search->post, XR_CALLERS);
}

/* clang joins the test with which a macro begins to that of the `if` above, and leaves it no place of its own. */
static bool is_behind_own_test(const struct search *search)
{
	const struct xr_step *branch = branch_before(search), *step = branch;

	if (!branch || search->copy->declared.column || line_of(search, branch) >= search->line)
		return false;
	const struct xr_coordinates test = xr_place_of_step(search->body, branch);

	while (xr_follows_only_from_above(step)) {
		const struct xr_coordinates place = xr_place_of_step(search->body, --step);

		if (place.line && !xr_same_place(search->body, place, test))
			break;
		if (xr_step_branches(step))
			return step->target == branch->target && has_one_column(search);
	}
	return false;
}

/* Code that has no line stands for that of several, and so does what follows it. */
static bool follows_merged_code(const struct search *search)
{
	const struct xr_step *step = search->post;
	bool is_merged = false;

	if (step->instruction.transfer != XR_JUMPS || xr_step_branches(step))
		return false;
	while (xr_follows_only_from_above(step) && !xr_step_branches(step - 1) &&
	       !xr_place_of_step(search->body, --step).line)
		is_merged |= xr_step_is_join(step);
	return is_merged;
}

/* Whether nothing has a line from the last branch up to `step`. */
static bool ends_nameless_way(const struct search *search, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK && !xr_step_branches(step); i++, step = *step->previous.items)
		if (step->previous.count != 1 || xr_place_of_step(search->body, step).line)
			return false;
	return true;
}

/*
 * The line only prepares a call that clang merged with others, and so has no line. A way to that call which has no
 * line either may be one of its passes.
 */
static bool feeds_merged_call(const struct search *search)
{
	const struct xr_step *step = search->post;
	bool has_nameless_way = false;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && !xr_step_calls(step); i++) {
		if (step->next.count != 1)
			return false;
		step = *step->next.items;
		for (size_t j = 0; xr_step_is_join(step) && j < step->previous.count; j++)
			has_nameless_way |= ends_nameless_way(search, step->previous.items[j]);
	}
	return has_nameless_way && !has_effect(search) && !xr_place_of_step(search->body, step).line;
}

/* clang may give a line to the jump that ends the block above it. */
static bool is_on_stray_jump(const struct search *search)
{
	const struct xr_step *post = search->post, *next = post + 1;
	const struct xr_flow *flow = &search->body->flow;

	return post->instruction.transfer == XR_JUMPS && !post->instruction.is_conditional &&
	       next < flow->steps.items + flow->steps.count && post->target != next->address &&
	       line_of(search, next) == search->line && !xr_rows_at(search->body, next->address).count;
}

/* Where clang has decided a test, or sent ways straight to a `goto`'s label, one way may keep a jump with its line. */
static bool has_only_jumps(const struct search *search)
{
	XR_EACH (step, &search->body->flow.steps)
		if (line_of(search, step) == search->line &&
		    (step->instruction.transfer != XR_JUMPS || step->instruction.is_conditional || step->leaves))
			return false;
	return line_of(search, search->post) == search->line && !search->copy->declared.column &&
	       !xr_body_is_unoptimised(search->body);
}

/* The arithmetic of a loop's block may be done ahead of its only test, and so once more than there are passes. */
static bool is_ahead_of_only_test(const struct search *search)
{
	const struct xr_step *last = xr_end_of_block(search->body, search->post);
	const uint32_t test = line_of(search, last);

	if (!xr_step_branches(last) || test + 1 != search->line || has_effect(search) ||
	    last->target != xr_start_of_block(search->body, search->post)->address)
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && effect->step != last && line_of(search, effect->step) == test)
			return false;
	return true;
}

/*
 * Link-time optimisation can leave a function of gcc's without marks. What it merges there keeps one of its lines,
 * and so does arithmetic that it does whether or not the result is wanted.
 */
static bool may_be_merged(const struct search *search)
{
	if (!search->has_lost_marks)
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && line_of(search, effect->step) < search->line)
			return true;
	return !has_effect(search);
}

/*
 * A call in the second column is a statement of the outermost block, and so is a macro or `return` that has all its
 * code there. Only a `goto` can make a loop round it; otherwise what is repeated is its own doing, or another line's.
 */
static bool is_outermost(const struct search *search)
{
	const struct xr_function_body *body = search->body;
	bool begins_with_call = false, has_other_columns = false;

	if (xr_has_label_by(body, search->copy, search->line))
		return false;
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = search->places[step - body->flow.steps.items];

		if (line_of(search, step) != search->line)
			continue;
		if (place.column != 2)
			has_other_columns = true;
		else if (xr_step_calls(step) || !xr_same_place(body, place, xr_place_of_step(body, step)))
			begins_with_call = true;
	}
	return !search->copy->parent && line_of(search, search->post) == search->line &&
	       (begins_with_call || !has_other_columns);
}

static enum xr_doubt judge_copy(const struct search *search)
{
	const struct xr_line_in_copy subject = { search->copy, search->line, search->places, &search->effects };

	if (may_be_merged(search) || is_on_stray_jump(search) || feeds_merged_call(search) ||
	    is_ahead_of_branch(search) || xr_looks_recursive(search->body, search->copy, search->line) ||
	    is_inside_test(search) || is_behind_foreign_test(search) || follows_merged_code(search) ||
	    has_detour(search) || is_left_out_of_loop(search) || is_left_out_of_vector_loop(search))
		return XR_DOUBT_UNMARKED;
	if (has_only_jumps(search) || xr_is_decided_earlier(search->body, &subject, search->post))
		return XR_DOUBT_UNMARKED;
	if (is_in_own_loop(search) || is_in_callees_loop(search) || is_ahead_of_only_test(search))
		return XR_DOUBT_REPEAT;
	bool is_repeated =
		!is_outermost(search) && (repeats_effects(search) || repeats_code(search) ||
					  comes_round_twice(search) || xr_stands_for_loop(search->body, &subject));

	return is_repeated ? XR_DOUBT_UNMARKED : XR_NO_DOUBT;
}

static bool may_hide_loop(const struct search *search)
{
	XR_EACH (step, &search->body->flow.steps)
		if (line_of(search, step) == search->line - 1)
			return false;
	return search->line > search->copy->declared.line + 2 && !is_outermost(search);
}

/* This and the next two need the ways round the post in XR_LOOP. */
static bool is_test_with_way_round(const struct search *search)
{
	bool is_test = false, has_way_round = false;

	XR_EACH (effect, &search->effects) {
		uint32_t line = effect->kind == XR_EFFECT_BRANCH ? line_of(search, effect->step) : 0;

		is_test |= line == search->line;
		has_way_round |= line && line < search->line && xr_is_in(search->body, effect->step, XR_LOOP);
	}
	return is_test && has_way_round;
}

/* An earlier branch that would lead to the line's jump may go straight to where that does. */
static bool is_own_tail_call(const struct search *search, const struct xr_step *branch)
{
	XR_EACH (effect, &search->effects)
		if (xr_step_branches(branch) && effect->step->leaves && effect->step->target == branch->target &&
		    line_of(search, effect->step) == search->line)
			return true;
	return false;
}

/* clang makes a tail call of the call ahead of a `return`, which then has no code on that way. */
static bool has_tail_call_round(const struct search *search)
{
	XR_EACH (step, &search->body->flow.steps) {
		if (!xr_step_is_tail_call(step) || line_of(search, step) >= search->line)
			continue;
		if (xr_is_in(search->body, step, XR_LOOP) && (!has_effect(search) || is_own_tail_call(search, step)))
			return true;
	}
	return false;
}

/* Whether a way round the line comes to where its own branch leads, and that is no closing brace or earlier line. */
static bool has_way_to_outcome(const struct search *search)
{
	/* The branches of an expanded memset are no test. */
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_STORE && line_of(search, effect->step) == search->line)
			return false;
	XR_EACH (effect, &search->effects) {
		if (effect->kind != XR_EFFECT_BRANCH || line_of(search, effect->step) != search->line)
			continue;
		XR_EACH (next, &xr_fork_of(effect->step)->next) {
			const struct xr_step *step = *next;

			while (!line_of(search, step) && step->next.count == 1 && *step->next.items > step)
				step = *step->next.items;
			uint32_t line = line_of(search, step);

			if (xr_is_in(search->body, *next, XR_LOOP) &&
			    (!line ||
			     (line > search->line && search->places[step - search->body->flow.steps.items].column > 1 &&
			      !xr_has_label_by(search->body, search->copy, line))))
				return true;
		}
	}
	return false;
}

/* The call on the line above may decide the test of an `assert`, and leave it nothing but the way to fail. */
static bool has_only_failure_left(const struct search *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *branch = branch_before(search);
	const struct xr_coordinates call = branch ? call_holding(search, branch) : (struct xr_coordinates){ 0 };

	if (call.line + 1 != search->line || call.column > 1 + strlen("if (") ||
	    call.column != search->places[search->post - body->flow.steps.items].column)
		return false;
	xr_fill_with(body, XR_FROM, search->post);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_FROM | XR_AHEAD) &&
		    (step->instruction.transfer == XR_RETURNS || step->leaves || xr_step_branches(step)))
			return false;
	return true;
}

static void weigh_ways_round(struct xr_study *study, const struct search *search)
{
	xr_find_detours(search->body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	if (has_tail_call_round(search) || has_way_to_outcome(search) || has_only_failure_left(search))
		xr_add_doubt(study, XR_DOUBT_WAY_ROUND);
	else if (is_behind_own_test(search))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	else if (is_test_with_way_round(search))
		study->tally.blind_spot = XR_DECIDED_TEST;
	else if (may_hide_loop(search))
		study->tally.blind_spot = XR_HIDDEN_LOOP;
}

void xr_follow_line_code(struct xr_study *study, const struct xr_line_study *line)
{
	struct xr_function_body *body = study->body;
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	struct search search = { .body = body,
				 .line = line->source.line,
				 .has_lost_marks = line->is_marked,
				 .places = XR_NEW(body->arena, struct xr_coordinates, body->flow.steps.count) };

	XR_EACH (copy, &members) {
		const struct xr_post *lowest = NULL;

		if ((*copy)->kind == XR_SCOPE_BLOCK || !xr_same_die((*copy)->definition, line->function->definition))
			continue;
		body->effort += line->posts.count;
		XR_EACH (post, &line->posts)
			if (xr_same_die(post->copy->die, (*copy)->die) && (!lowest || post->address < lowest->address))
				lowest = post;
		search.post = lowest ? xr_past_padding(body, xr_flow_step_at(&body->flow, lowest->address)) : NULL;
		if (lowest)
			XR_PUSH(body->arena, &study->tally.posts,
				(struct xr_post){ search.post->address, lowest->copy });
		if (study->tally.doubt || xr_body_is_exhausted(body))
			continue;
		study->subject = lowest ? lowest->address : (*copy)->entry;
		if (!lowest) {
			xr_add_doubt(study, XR_DOUBT_NO_CODE);
			continue;
		}
		search.copy = *copy;
		survey(&search, &members);
		study->tally.doubt = judge_copy(&search);
		study->tally.doubted = study->subject;
		if (!study->tally.doubt && !xr_body_is_unoptimised(body))
			weigh_ways_round(study, &search);
	}
}
