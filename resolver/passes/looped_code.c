/* Code that the optimiser took out of a loop or into one, or repeated for its passes. */
#include "calls/entries.h"
#include "passes/unmarked_line.h"

/* The least and greatest line of the copy's in XR_LOOP, and of its branches there. */
struct loop {
	uint32_t first, last, first_test, last_test;
	bool is_callers;
};

static struct loop describe_loop(const struct xr_unmarked_line *search)
{
	struct loop loop = { .first = UINT32_MAX, .first_test = UINT32_MAX };

	XR_EACH (step, &search->body->flow.steps) {
		uint32_t line = xr_is_in(search->body, step, XR_LOOP) ? xr_line_of_step(search, step) : 0;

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

/* Whether the next line ends each pass of the loop in XR_LOOP. Then that is a `for`'s step, and the line its test. */
static bool is_test_before_step(const struct xr_unmarked_line *search, struct loop loop)
{
	XR_EACH (step, &search->body->flow.steps)
		if (xr_is_in(search->body, step, XR_LOOP) && xr_line_of_step(search, step) == search->line + 1 &&
		    xr_line_of_step(search, xr_end_of_block(search->body, step)) == search->line)
			return search->has_lost_marks && loop.last > search->line + 1;
	return false;
}

/* Whether the loop in XR_LOOP, which does not hold the post, passes over the line. It does not if the line heads it. */
static bool passes_over_line(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	struct loop loop = describe_loop(search);
	bool has_code = false;

	XR_EACH (step, &body->flow.steps)
		has_code |= xr_is_in(body, step, XR_LOOP) && xr_begins_row_of_line(search, step);
	if (has_code)
		return loop.is_callers || loop.first != search->line || loop.first_test != search->line ||
		       is_test_before_step(search, loop) ||
		       xr_is_line_of_if(body, search->copy, &search->effects, search->line);
	/* So is a test that each call in a caller's loop would. */
	if (loop.is_callers && search->line < loop.first && xr_is_in(body, search->post, XR_BEHIND))
		return true;

	/* Arithmetic that each pass would repeat is done once, ahead of the loop. */
	return !xr_line_has_effect(search) &&
	       (loop.is_callers || (loop.first < search->line && search->line < loop.last));
}

static bool is_left_out_of_loop(const struct xr_unmarked_line *search)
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
				has_own_code |= xr_line_of_step(search, member) != 0;
				has_line |= xr_begins_row_of_line(search, member);
			}
		/* A post in the same loop is merely on one of its branches. */
		if (has_own_code && (has_line || !xr_is_in(body, step, XR_EXITS)) && passes_over_line(search))
			return true;
	}
	return false;
}

/* A first pass that was done ahead of the loop repeats a line above and makes a test, and may have none of this line.
 */
static bool is_left_out_of_first_pass(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	if (xr_line_has_effect(search) || !xr_find_loop(body, search->post, XR_CALLERS))
		return false;
	const struct loop loop = describe_loop(search);

	XR_EACH (step, &body->flow.steps) {
		const uint32_t line = xr_line_of_step(search, step);

		if (line <= loop.first || line >= search->line || !xr_is_in(body, step, XR_BEHIND) ||
		    xr_is_in(body, step, XR_LOOP) || !xr_rows_at(body, step->address).count)
			continue;
		const struct xr_step *last = xr_end_of_block(body, step);
		const uint32_t test = xr_line_of_step(search, last);

		if (xr_step_branches(last) && xr_is_in(body, last, XR_OWN) &&
		    (!test || (test > search->line && test <= loop.last)))
			return true;
	}
	return false;
}

/* clang gives the branch of a `for` the line above its test, if that has one of its own, and makes it last. */
static bool is_test_at_end_of_pass(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *last = xr_end_of_block(body, search->post);

	if (!xr_step_branches(last) || xr_line_of_step(search, last) + 1 != search->line ||
	    xr_line_has_effect(search) || xr_body_is_unoptimised(body) || !xr_find_loop(body, search->post, XR_CALLERS))
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->kind != XR_EFFECT_STORE && xr_is_in(body, effect->step, XR_LOOP) &&
		    xr_line_of_step(search, effect->step) > search->line + 1)
			return true;
	return false;
}

/* A vectorised loop has a plain twin for the passes that are left over, and may have none of the line's code. */
static bool is_left_out_of_vector_loop(const struct xr_unmarked_line *search)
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
			has_above |= xr_line_of_step(search, step) && xr_line_of_step(search, step) < search->line;
			has_below |= xr_line_of_step(search, step) > search->line;
		}
		for (const struct xr_step *step = head; has_above && has_below && step <= jump; step++)
			has_vector |= xr_step_is_vector(body, step);
		if (has_vector)
			return true;
	}
	return false;
}

/* Fills XR_AHEAD with what follows `from` by way of a test above the line, other than `exempt`, short of XR_CHOSEN. */
static void spread_through_tests_above(const struct xr_unmarked_line *search, unsigned from, uint32_t line,
				       const struct xr_step *exempt)
{
	struct xr_function_body *body = search->body;

	xr_spread_surely(body, from, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
	xr_empty(body, XR_FROM);
	XR_EACH (test, &search->effects) {
		if (test->kind != XR_EFFECT_BRANCH || test->step == exempt || !xr_is_in(body, test->step, XR_AHEAD))
			continue;
		const uint32_t own = xr_line_of_step(search, test->step);

		if (own && own < line)
			xr_put_in(body, test->step, XR_FROM);
	}
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
}

/* A turn of an unrolled loop comes to the line's test or work again, by way of the test of a line above. */
static bool is_repeated_in_turn(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	xr_fill_with(body, XR_CHOSEN, search->post);
	/* The block behind the post may end with such a test, and the line go on after it. */
	spread_through_tests_above(search, XR_CHOSEN, search->line, xr_end_of_block(body, search->post));
	XR_EACH (effect, &search->effects)
		if (xr_line_of_step(search, effect->step) == search->line && xr_is_in(body, effect->step, XR_AHEAD) &&
		    effect->step != search->post)
			return true;
	return false;
}

/* Whether the effect leads to a repeat of itself, by way of an earlier line's test and not by the post or an inner
 * loop. */
static bool leads_to_next_turn(const struct xr_unmarked_line *search, const struct xr_effect *first)
{
	struct xr_function_body *body = search->body;
	const uint32_t line = xr_line_of_step(search, first->step);

	xr_fill_with(body, XR_FROM, first->step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_CHOSEN | XR_CALLERS, XR_EXITS);
	spread_through_tests_above(search, XR_FROM, line, NULL);
	XR_EACH (second, &search->effects)
		if (xr_is_in(body, second->step, XR_AHEAD) && xr_is_in(body, second->step, XR_LOOP) &&
		    !xr_is_in(body, second->step, XR_EXITS) && xr_line_of_step(search, second->step) == line &&
		    xr_effects_match(first, second))
			return true;
	return false;
}

/* Arithmetic may be done once for all the passes of such a turn, which only a later line's stores or calls show. */
static bool is_done_once_in_turn(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	if (xr_line_has_effect(search) || !xr_find_loop(body, search->post, XR_CALLERS))
		return false;
	xr_fill_with(body, XR_CHOSEN, search->post);
	XR_EACH (effect, &search->effects) {
		size_t repeats = 0;

		if (effect->kind == XR_EFFECT_BRANCH || !xr_is_in(body, effect->step, XR_LOOP) ||
		    xr_line_of_step(search, effect->step) <= search->line || xr_body_is_exhausted(body))
			continue;
		body->effort += search->effects.count;
		XR_EACH (other, &search->effects)
			repeats += xr_effects_match(effect, other);
		if (repeats > 1 && leads_to_next_turn(search, effect))
			return true;
	}
	return false;
}

bool xr_misses_passes_of_loop(const struct xr_unmarked_line *search)
{
	return is_left_out_of_loop(search) || is_left_out_of_first_pass(search) || is_test_at_end_of_pass(search) ||
	       is_left_out_of_vector_loop(search) || is_repeated_in_turn(search) || is_done_once_in_turn(search);
}

/* Whether the post is in a loop that the line holds, as a macro may. */
static bool is_in_own_loop(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_line_of_step(search, step) && xr_line_of_step(search, step) != search->line)
			xr_put_in(body, step, XR_STOP);
	return xr_find_loop(body, search->post, XR_STOP | XR_CALLERS) && describe_loop(search).last_test;
}

/* A load may be shared with the loop of a call above. A call further right may be the test of a loop round the line. */
static bool is_in_callees_loop(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_coordinates call = xr_call_holding(search, xr_end_of_block(body, search->post));

	if (!call.line || call.line == search->line || call.column > 1 + strlen("while (") ||
	    xr_line_has_effect(search))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && xr_call_holding(search, step).line != call.line)
			xr_put_in(body, step, XR_STOP);
	return xr_find_loop(body, search->post, XR_STOP);
}

/* The arithmetic of a loop's block may be done ahead of its only test, and so once more than there are passes. */
static bool is_ahead_of_only_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *last = xr_end_of_block(search->body, search->post);
	const uint32_t test = xr_line_of_step(search, last);

	if (!xr_step_branches(last) || !test || test >= search->line || xr_line_has_effect(search) ||
	    last->target != xr_start_of_block(search->body, search->post)->address)
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && effect->step != last &&
		    xr_line_of_step(search, effect->step) == test)
			return false;
	return true;
}

bool xr_gains_passes_of_loop(const struct xr_unmarked_line *search)
{
	return is_in_own_loop(search) || is_in_callees_loop(search) || is_ahead_of_only_test(search);
}

static bool are_repeats(const struct xr_effect *a, const struct xr_effect *b)
{
	return a != b && a->kind != XR_EFFECT_BRANCH && xr_same_scope(a->scope, b->scope) && xr_effects_match(a, b) &&
	       a->destination == b->destination;
}

/* Any of the copy's count, if the line has none of its own, or if a caller's loop may have been unrolled. */
static bool repeats_effects(const struct xr_unmarked_line *search)
{
	bool takes_any = !xr_line_has_effect(search) || search->copy->parent;

	XR_EACH (effect, &search->effects) {
		if (!takes_any && xr_line_of_step(search, effect->step) != search->line)
			continue;
		search->body->effort += search->effects.count;
		XR_EACH (other, &search->effects)
			if (are_repeats(effect, other) || xr_body_is_exhausted(search->body))
				return true;
	}
	return false;
}

/* The scheduler may cut a piece of code in two, but hardly in three. */
static bool repeats_code(const struct xr_unmarked_line *search)
{
	const struct xr_function_body *body = search->body;
	struct xr_coordinates first = xr_place_of_step(body, search->post);
	size_t runs = 0;
	bool is_in_run = false;

	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_place_of_step(body, step);
		bool is_first = xr_line_of_step(search, step) == search->line && xr_same_place(body, place, first);

		runs += is_first && !is_in_run;
		is_in_run = place.line ? is_first : is_in_run;
	}
	return runs > 2;
}

static struct xr_coordinates place_after_line(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	while (step && (!xr_line_of_step(search, step) || xr_line_of_step(search, step) == search->line))
		step = xr_step_beside(search->body, step, XR_FORWARDS);
	return step ? xr_place_of_step(search->body, step) : (struct xr_coordinates){ 0 };
}

/* A macro has one place for all its code, but then only its last piece leads on to another line. */
static bool go_on_alike(const struct xr_unmarked_line *search, const struct xr_step *a, const struct xr_step *b)
{
	const struct xr_coordinates next = place_after_line(search, a);

	return next.line && xr_same_place(search->body, next, place_after_line(search, b));
}

/* A loop that was unrolled twice has the line's first instruction again, past a branch. */
static bool comes_round_twice(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *post = search->post, *last = xr_end_of_block(body, post);
	const struct xr_coordinates first = xr_place_of_step(body, post);

	xr_empty(body, XR_STOP);
	if (!first.line || xr_body_is_unoptimised(body) || !xr_find_loop(body, post, 0))
		return false;
	XR_EACH (step, &body->flow.steps)
		if (step > last && xr_is_in(body, step, XR_LOOP) && xr_begins_row_of_line(search, step) &&
		    xr_same_place(body, xr_place_of_step(body, step), first) &&
		    step->instruction.transfer == post->instruction.transfer &&
		    (!xr_has_one_column(search) || go_on_alike(search, post, step)))
			return true;
	return false;
}

/* The leftmost branch of the first line of the loop in XR_LOOP, if that is above the line: a `for` or a `while`. */
static struct xr_coordinates test_of_loop(const struct xr_unmarked_line *search, struct loop loop)
{
	struct xr_coordinates test = { 0 };

	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_same_scope(effect->scope, search->copy) &&
		    effect->place.line == loop.first_test && loop.first_test < search->line &&
		    xr_is_in(search->body, effect->step, XR_LOOP) && (!test.line || effect->place.column < test.column))
			test = effect->place;
	return test;
}

/* Fills XR_STOP with the repeats of the test of the loop in XR_LOOP. False unless it is a leaf, and they end it. */
static bool find_repeats_of_test(const struct xr_unmarked_line *search, struct xr_coordinates test)
{
	struct xr_function_body *body = search->body;
	size_t tests = 0, exits = 0;

	xr_empty(body, XR_STOP);
	XR_EACH (effect, &search->effects) {
		if (!xr_is_in(body, effect->step, XR_LOOP))
			continue;
		if (effect->kind == XR_EFFECT_CALL)
			return false;
		if (effect->kind != XR_EFFECT_BRANCH || !xr_same_place(body, effect->place, test))
			continue;
		XR_EACH (next, &xr_fork_of(effect->step)->next)
			exits += !xr_is_in(body, *next, XR_LOOP);
		xr_put_in(body, effect->step, XR_STOP);
		tests++;
	}
	return tests > 1 && exits == tests;
}

/* A loop that was unrolled makes its test several times in a turn, and a later pass may have nothing of the line's. */
static bool is_in_part_of_turn(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	if (!xr_find_loop(body, search->post, XR_CALLERS) ||
	    !find_repeats_of_test(search, test_of_loop(search, describe_loop(search))))
		return false;
	xr_fill_with(body, XR_FROM, search->post);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_STOP) && xr_is_in(body, step, XR_AHEAD) && xr_is_in(body, step, XR_BEHIND))
			return false;
	return true;
}

/* One turn of a loop may do the stores of several passes, each one stride further on. */
static bool stores_in_strides(const struct xr_unmarked_line *search)
{
	size_t repeats = 0;

	for (size_t i = 1; i < search->effects.count; i++) {
		const struct xr_effect *effect = &search->effects.items[i];

		repeats += effect->kind == XR_EFFECT_STORE && xr_line_of_step(search, effect->step) == search->line &&
			   xr_effects_match(effect - 1, effect);
	}
	if (!repeats || !xr_find_loop(search->body, search->post, XR_CALLERS))
		return false;
	const struct loop loop = describe_loop(search);

	return loop.last == search->line && loop.last_test < search->line;
}

/*
 * A call in the second column is a statement of the outermost block, and so is a macro or `return` that has all its
 * code there. Only a `goto` can make a loop round it; otherwise what is repeated is its own doing, or another line's.
 */
static bool is_outermost(const struct xr_unmarked_line *search)
{
	const struct xr_function_body *body = search->body;
	bool begins_with_call = false, has_other_columns = false;

	if (xr_has_label_by(body, search->copy, search->line))
		return false;
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = search->places[step - body->flow.steps.items];

		if (xr_line_of_step(search, step) != search->line)
			continue;
		if (place.column != 2)
			has_other_columns = true;
		else if (xr_step_calls(step) || !xr_same_place(body, place, xr_place_of_step(body, step)))
			begins_with_call = true;
	}
	return !search->copy->parent && xr_line_of_step(search, search->post) == search->line &&
	       (begins_with_call || !has_other_columns);
}

/* One that is no macro's runs twice in a row, so the line is in a loop's block that was not indented. */
static bool repeats_call_in_a_row(const struct xr_unmarked_line *search)
{
	XR_EACH (effect, &search->effects) {
		if (effect->kind != XR_EFFECT_CALL || effect->place.line != search->line ||
		    !xr_same_scope(effect->scope, search->copy))
			continue;
		search->body->effort += search->effects.count;
		XR_EACH (other, &search->effects)
			if (are_repeats(effect, other) && xr_start_of_run(effect->step) == xr_start_of_run(other->step))
				return !xr_has_one_column(search);
	}
	return false;
}

/* A loop without a branch inside may do two passes side by side, and store both results with one instruction. */
static bool is_interleaved(const struct xr_unmarked_line *search)
{
	const struct xr_step *first = xr_start_of_block(search->body, search->post),
			     *last = xr_end_of_block(search->body, search->post);

	if (!xr_step_branches(last) || last->target != first->address)
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->is_multiple && effect->step >= first && effect->step <= last)
			return true;
	return false;
}

bool xr_is_in_lost_loop(const struct xr_unmarked_line *search)
{
	const struct xr_line_in_copy subject = { search->copy, search->line, search->places, &search->effects };

	if (is_outermost(search))
		return repeats_call_in_a_row(search);
	return is_interleaved(search) || repeats_effects(search) || repeats_code(search) || comes_round_twice(search) ||
	       is_in_part_of_turn(search) || stores_in_strides(search) || xr_stands_for_loop(search->body, &subject);
}

bool xr_may_hide_loop(const struct xr_unmarked_line *search)
{
	XR_EACH (step, &search->body->flow.steps)
		if (xr_line_of_step(search, step) == search->line - 1)
			return false;
	return search->line > search->copy->declared.line + 2 && !is_outermost(search);
}
