/* Code that the optimiser took away from its statement, or merged with another's. */
#include "passes/unmarked_line.h"
#include "posts/detours.h"

static bool has_detour(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	xr_find_detours(body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && xr_begins_row_of_line(search, step))
			return true;
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_STORE && xr_is_in(body, effect->step, XR_LOOP) &&
		    xr_line_of_step(search, effect->step) == search->line)
			return true;
	return false;
}

/* Whether another line's branch comes between the post and the rest of the line, whose first part was done early. */
static bool is_ahead_of_branch(const struct xr_unmarked_line *search)
{
	const struct xr_function_body *body = search->body;
	const struct xr_step *last = search->post;

	while (xr_step_beside(body, last, XR_FORWARDS))
		last++;
	XR_EACH (effect, &search->effects)
		if (effect->step >= search->post && effect->step <= last &&
		    xr_line_of_step(search, effect->step) == search->line)
			return false;
	XR_EACH (step, &body->flow.steps)
		if (step > last && xr_begins_row_of_line(search, step))
			return xr_step_branches(last) && xr_line_of_step(search, last) != search->line &&
			       (xr_line_has_effect(search) || !xr_is_in(body, last, XR_OWN));
	return false;
}

/* Arithmetic may be done ahead of the branch of the test that guards it. In a loop, that may be the next pass's. */
static bool is_inside_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *last = xr_end_of_block(search->body, search->post), *step = search->post;
	uint32_t test = xr_line_of_step(search, last);

	if (!xr_step_branches(last) || !test || test >= search->line || xr_line_has_effect(search))
		return false;
	while ((step = xr_step_beside(search->body, step, XR_BACKWARDS)))
		if (xr_line_of_step(search, step) == test)
			return true;
	return !xr_find_loop(search->body, search->post, XR_CALLERS);
}

/*
 * Arithmetic is put off until a later test shows that it is wanted. A test that has no line was merged from several,
 * and may be the one with which this line begins. In a loop, the first pass has gone in elsewhere.
 */
static bool is_behind_foreign_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search);

	if (!branch || !xr_is_in(search->body, branch, XR_OWN))
		return false;
	struct xr_coordinates place = xr_place_of_step(search->body, branch);

	if (!place.line || !place.column)
		return !search->copy->declared.column;
	return xr_line_of_step(search, branch) > search->line;
}

/* The line's test may be joined to the one that guards it, and then is made whether or not that holds. */
static bool is_joined_to_test_above(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_end_of_block(search->body, search->post);
	const struct xr_step *first = xr_first_of_joined_tests(search->body, branch);

	return first && xr_line_of_step(search, branch) >= search->line &&
	       xr_line_of_step(search, first) < search->line && xr_place_of_step(search->body, first).line;
}

/* Code that has no line stands for that of several, and so does what follows it. */
static bool follows_merged_code(const struct xr_unmarked_line *search)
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
static bool ends_nameless_way(const struct xr_unmarked_line *search, const struct xr_step *step)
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
static bool feeds_merged_call(const struct xr_unmarked_line *search)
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
	return has_nameless_way && !xr_line_has_effect(search) && !xr_place_of_step(search->body, step).line;
}

/* The line takes its value from several ways, and has only the load that one of them ends with. */
static bool ends_way_of_test_above(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search), *last = xr_end_of_block(search->body, search->post);
	const uint32_t test = branch ? xr_line_of_step(search, branch) : 0;

	return test && test < search->line && last->instruction.transfer == XR_JUMPS && !xr_step_branches(last) &&
	       xr_line_of_step(search, last) == test && !xr_line_has_effect(search);
}

/* The line's arithmetic was done on the way to a label, which an earlier line's work follows. Other ways did it too. */
static bool is_on_one_way_to_work_above(const struct xr_unmarked_line *search)
{
	const struct xr_step *last = xr_end_of_block(search->body, search->post);

	if (xr_line_has_effect(search) || xr_step_branches(last) || last->next.count != 1 || xr_step_calls(last))
		return false;
	const struct xr_step *label = *last->next.items, *end = xr_end_of_block(search->body, label);

	XR_EACH (effect, &search->effects) {
		const uint32_t line = xr_line_of_step(search, effect->step);

		if (effect->step >= label && effect->step <= end && effect->kind == XR_EFFECT_STORE && line &&
		    line < search->line)
			for (const struct xr_step *step = xr_start_of_block(search->body, search->post);
			     step < search->post; step++)
				if (xr_line_of_step(search, step) && xr_line_of_step(search, step) <= line &&
				    xr_line_of_step(search, step) == xr_line_of_step(search, label))
					return true;
	}
	return false;
}

/* Arithmetic is put off until a later line's store, past a test that lies between the two in the source. */
static bool is_behind_later_store(const struct xr_unmarked_line *search)
{
	const struct xr_step *first = xr_start_of_block(search->body, search->post);
	uint32_t store = 0;

	XR_EACH (effect, &search->effects)
		if (effect->step >= first && effect->step < search->post)
			store = XR_MAX(store, xr_line_of_step(search, effect->step));
	if (store <= search->line || xr_line_has_effect(search))
		return false;
	XR_EACH (effect, &search->effects) {
		const uint32_t test = xr_line_of_step(search, effect->step);

		if (effect->kind == XR_EFFECT_BRANCH && test > search->line && test < store)
			return true;
	}
	return false;
}

/* An inlined function's arithmetic is put off until its caller has tested the result. */
static bool is_behind_callers_test(const struct xr_unmarked_line *search)
{
	if (!search->copy->parent || xr_line_has_effect(search))
		return false;
	const xr_step_list *ways_in = &xr_start_of_block(search->body, search->post)->previous;

	XR_EACH (branch, ways_in) {
		const struct xr_coordinates test = xr_place_of_step(search->body, *branch);

		if (!xr_step_branches(*branch) ||
		    !xr_same_scope(xr_copy_at(search->body, *branch), xr_scope_function(search->copy->parent)) ||
		    !xr_same_file(search->body, test, search->copy->called) || test.line <= search->copy->called.line)
			return false;
	}
	return ways_in->count > 0;
}

/* clang may give a line to the jump that ends the block above it. */
static bool is_on_stray_jump(const struct xr_unmarked_line *search)
{
	const struct xr_step *post = search->post, *next = post + 1;
	const struct xr_flow *flow = &search->body->flow;

	return post->instruction.transfer == XR_JUMPS && !post->instruction.is_conditional &&
	       next < flow->steps.items + flow->steps.count && post->target != next->address &&
	       xr_line_of_step(search, next) == search->line && !xr_rows_at(search->body, next->address).count;
}

/* Where clang has decided a test, or sent ways straight to a `goto`'s label, one way may keep a jump with its line. */
static bool has_only_jumps(const struct xr_unmarked_line *search)
{
	XR_EACH (step, &search->body->flow.steps)
		if (xr_line_of_step(search, step) == search->line &&
		    (step->instruction.transfer != XR_JUMPS || step->instruction.is_conditional || step->leaves))
			return false;
	return xr_line_of_step(search, search->post) == search->line && !search->copy->declared.column &&
	       !xr_body_is_unoptimised(search->body);
}

/*
 * Link-time optimisation can leave a function of gcc's without marks. What it merges there, behind a test or a label,
 * keeps one of its lines, and so does arithmetic that it does whether or not the result is wanted.
 */
static bool may_be_merged(const struct xr_unmarked_line *search)
{
	if (!search->has_lost_marks)
		return false;
	const struct xr_step *start = xr_start_of_run(search->post);

	XR_EACH (effect, &search->effects)
		if ((effect->kind == XR_EFFECT_BRANCH || (xr_step_is_join(start) && effect->step < start)) &&
		    xr_line_of_step(search, effect->step) < search->line)
			return true;
	return !xr_line_has_effect(search);
}

bool xr_is_moved(const struct xr_unmarked_line *search)
{
	return may_be_merged(search) || is_on_stray_jump(search) || feeds_merged_call(search) ||
	       is_ahead_of_branch(search) || is_inside_test(search) || is_joined_to_test_above(search) ||
	       is_behind_foreign_test(search) || follows_merged_code(search) || has_detour(search) ||
	       has_only_jumps(search) || ends_way_of_test_above(search) || is_on_one_way_to_work_above(search) ||
	       is_behind_callers_test(search) || is_behind_later_store(search);
}
