/* Where an earlier branch decides a test, clang jumps straight to the outcome, and leaves nothing of the test there. */
#include "dwarf/search.h"
#include "passes/unmarked_line.h"
#include "posts/detours.h"

static struct xr_coordinates place_of(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	return xr_is_in(search->body, step, XR_OWN) ? search->places[step - search->body->flow.steps.items]
						    : (struct xr_coordinates){ 0 };
}

/* Whether it is a branch of the copy's own, on that line. */
static bool is_test_on(const struct xr_unmarked_line *search, const struct xr_effect *effect, uint32_t line)
{
	return effect->kind == XR_EFFECT_BRANCH && xr_same_scope(effect->scope, search->copy) &&
	       effect->place.line == line;
}

static bool is_test_at(const struct xr_unmarked_line *search, const struct xr_effect *effect,
		       struct xr_coordinates place)
{
	return is_test_on(search, effect, place.line) && effect->place.column == place.column;
}

/* That of its condition, which tells its depth; UINT32_MAX if the line has no branch. */
static uint32_t test_column(const struct xr_unmarked_line *search, uint32_t line)
{
	uint32_t column = UINT32_MAX;

	search->body->effort += search->effects.count;
	XR_EACH (effect, &search->effects)
		if (is_test_on(search, effect, line))
			column = XR_MIN(column, effect->place.column);
	return column;
}

/* The first code of a later statement that runs straight on from `step`; or NULL. A closing brace is none. */
static const struct xr_step *outcome_from(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK; i++, step = *step->next.items) {
		struct xr_coordinates place = place_of(search, step);

		if (place.line && place.line != search->line)
			return place.line > search->line && place.column > 1 ? step : NULL;
		if (step->next.count != 1)
			break;
	}
	return NULL;
}

/* An outcome may begin with loads that another way to it has made already. This is the label past them, if any. */
static const struct xr_step *past_loads(const struct xr_unmarked_line *search, const struct xr_step *outcome)
{
	const struct xr_step *step = outcome;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && !xr_step_is_join(step); i++, step = *step->next.items)
		if (step->next.count != 1 || xr_step_calls(step) || xr_store_outside_frame(search->body, step))
			return outcome;
	return outcome_from(search, step) ? step : outcome;
}

static bool has_label_up_to(const struct xr_unmarked_line *search, uint32_t line)
{
	xr_line_numbers labels = xr_dwarf_labels(search->body->arena, search->body->dwarf, search->copy);

	XR_EACH (label, &labels)
		if (*label > search->line && *label <= line)
			return true;
	return false;
}

/* Fills XR_AHEAD with where the earlier branches lead, without the post. They lie at `column`, unless that is 0. */
static void spread_from_earlier_tests(const struct xr_unmarked_line *search, uint32_t column)
{
	struct xr_function_body *body = search->body;

	xr_fill_with(body, XR_CHOSEN, search->post);
	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, XR_CHOSEN | XR_CALLERS, XR_BEHIND);
	xr_empty(body, XR_FROM);
	XR_EACH (effect, &search->effects) {
		struct xr_coordinates place = place_of(search, effect->step);

		/* A branch of a function that an earlier line calls has no block that could hold the line. */
		if (effect->kind == XR_EFFECT_BRANCH && place.line && place.line < search->line &&
		    xr_is_in(body, effect->step, XR_BEHIND) && !xr_body_is_exhausted(body) &&
		    (xr_same_scope(effect->scope, search->copy) ? !column || test_column(search, place.line) == column
								: test_column(search, place.line) == UINT32_MAX))
			xr_put_in(body, effect->step, XR_FROM);
	}
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
}

/* A statement that is no test, and not the body of one, always leads on to the next line. */
static bool skips_from_line_above(const struct xr_unmarked_line *search)
{
	uint32_t line = search->line;

	if (test_column(search, line) == UINT32_MAX || test_column(search, line - 1) != UINT32_MAX ||
	    test_column(search, line - 2) != UINT32_MAX)
		return false;
	xr_find_detours(search->body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	XR_EACH (effect, &search->effects)
		if (place_of(search, effect->step).line == line - 1 && xr_is_in(search->body, effect->step, XR_LOOP))
			return true;
	return false;
}

/* The first code of the later statements that the line's tests lead to, and that no label precedes. */
static xr_steps outcomes_of(const struct xr_unmarked_line *search)
{
	xr_steps outcomes = { 0 };

	XR_EACH (effect, &search->effects)
		if (is_test_on(search, effect, search->line))
			XR_EACH (next, &xr_fork_of(effect->step)->next) {
				const struct xr_step *outcome = outcome_from(search, *next);

				if (outcome && !has_label_up_to(search, place_of(search, outcome).line))
					XR_PUSH(search->body->arena, &outcomes, outcome);
			}
	return outcomes;
}

/* Fills XR_LOOP with the cycles through `test` that keep above the line and not above `top`, and XR_STOP with the rest.
 */
static bool find_loop_from_line(const struct xr_unmarked_line *search, const struct xr_step *test, uint32_t top)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const uint32_t line = xr_line_of_step(search, step);

		xr_put_in(body, step, line && (line < top || line >= search->line) ? XR_STOP : 0);
	}
	return xr_find_loop(body, test, XR_STOP | XR_CALLERS);
}

/* Fills XR_LOOP with the loop that ends just above the line, and XR_STOP with the code from the line on. */
static bool find_loop_above(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_effect *test = NULL;

	XR_EACH (effect, &search->effects)
		if (is_test_on(search, effect, effect->place.line) && effect->place.line < search->line &&
		    effect->step->target < effect->step->address && (!test || effect->place.line > test->place.line))
			test = effect;
	if (!test || !find_loop_from_line(search, test->step, 1))
		return false;
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && xr_line_of_step(search, step) &&
		    xr_line_of_step(search, step) < test->place.line)
			return false;
	return true;
}

/* One way out of that loop may decide the line's test, and have its own repeat of what follows. */
static bool is_decided_by_loop_above(const struct xr_unmarked_line *search, const xr_steps *outcomes)
{
	struct xr_function_body *body = search->body;

	if (!outcomes->count || !find_loop_above(search))
		return false;
	xr_spread(body, XR_LOOP, XR_FORWARDS, XR_STOP | XR_CALLERS, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		XR_EACH (outcome, outcomes)
			if (xr_is_in(body, step, XR_AHEAD) &&
			    xr_line_of_step(search, step) == place_of(search, *outcome).line)
				return true;
	return false;
}

/* In `if (x) f();`, the way that skips the call goes on to the next line too, unless it has decided that. */
static bool is_skipped_by_short_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search);
	const uint32_t test = branch ? place_of(search, branch).line : 0;

	if (test + 1 != search->line || test_column(search, test) == UINT32_MAX ||
	    test_column(search, test) != test_column(search, search->line))
		return false;
	XR_EACH (effect, &search->effects)
		if (effect->kind != XR_EFFECT_BRANCH && effect->step > branch && effect->step < search->post &&
		    place_of(search, effect->step).line == test)
			return true;
	return false;
}

/* The branch that ends a loop and leads on to the post; or NULL. It leaves that loop in XR_LOOP. */
static const struct xr_step *test_of_loop_before(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *branch = NULL;
	size_t repeats = 0;

	XR_EACH (previous, &xr_start_of_run(search->post)->previous)
		if (xr_step_branches(*previous) && xr_same_scope(xr_copy_at(body, *previous), search->copy))
			branch = *previous;
	const struct xr_coordinates test = branch ? place_of(search, branch) : (struct xr_coordinates){ 0 };

	if (!test.line || test.line >= search->line || !find_loop_from_line(search, branch, test.line))
		return NULL;
	/* A `switch` has several. */
	XR_EACH (effect, &search->effects)
		repeats += is_test_at(search, effect, test) && xr_is_in(body, effect->step, XR_LOOP);
	return repeats == 1 ? branch : NULL;
}

/* Whether the straight run from `step` comes to neither the post nor XR_LOOP, but to what lies past the line. */
static bool leads_past_line(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	const struct xr_function_body *body = search->body;

	for (size_t i = 0; step != search->post && !xr_is_in(body, step, XR_LOOP); i++, step = *step->next.items)
		if (i == XR_LONGEST_BLOCK || step->next.count != 1)
			return xr_is_in(body, step, XR_OWN) ? place_of(search, step).line > search->line
							    : xr_place_of_step(body, step).line != 0;
	return false;
}

/* Where a loop's test fails, the next statement begins; also where that test is repeated ahead of the loop. */
static bool is_skipped_with_loop(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = test_of_loop_before(search);

	XR_EACH (effect, &search->effects)
		if (branch && is_test_at(search, effect, place_of(search, branch)) &&
		    !xr_is_in(search->body, effect->step, XR_LOOP))
			XR_EACH (next, &xr_fork_of(effect->step)->next)
				if (leads_past_line(search, *next))
					return true;
	return false;
}

/* The line only loads what a pass of the loop above has at hand, so only the way round that loop keeps its code. */
static bool is_only_on_way_round_loop(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search);
	const struct xr_coordinates test = branch ? place_of(search, branch) : (struct xr_coordinates){ 0 };

	if (!test.line || test.line >= search->line || xr_line_has_effect(search))
		return false;
	XR_EACH (effect, &search->effects) {
		if (effect->step == branch || !is_test_at(search, effect, test) || xr_body_is_exhausted(search->body) ||
		    !find_loop_from_line(search, effect->step, test.line) || xr_is_in(search->body, branch, XR_LOOP))
			continue;
		XR_EACH (next, &xr_fork_of(effect->step)->next)
			if (leads_past_line(search, *next))
				return true;
	}
	return false;
}

/* Whether the run of code that ends with the branch computes its condition, as no branch of a `switch` does. */
static bool begins_test(const struct xr_unmarked_line *search, const struct xr_step *branch)
{
	const struct xr_coordinates test = place_of(search, branch);

	for (const struct xr_step *step = branch; xr_follows_only_from_above(step) && !xr_step_branches(step - 1);)
		if (place_of(search, --step).line == test.line && place_of(search, step).column != test.column)
			return true;
	return false;
}

/* The test that leads to the post was repeated, and from another repeat neither way comes there. */
static bool has_repeat_without_line(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *branch = xr_branch_before(search);
	const struct xr_coordinates test = branch ? place_of(search, branch) : (struct xr_coordinates){ 0 };

	if (!test.line || test.line >= search->line || test_column(search, search->line) == UINT32_MAX)
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && place_of(search, step).line != test.line)
			xr_put_in(body, step, XR_STOP);
	xr_fill_with(body, XR_FROM, search->post);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (effect, &search->effects)
		if (is_test_at(search, effect, test) && !xr_is_in(body, effect->step, XR_BEHIND) &&
		    begins_test(search, effect->step))
			return true;
	return false;
}

/* Its column leaves no room for an indented `if (` ahead of it. */
static bool is_plain_call_above(const struct xr_unmarked_line *search, struct xr_coordinates call)
{
	return call.line + 1 == search->line && call.column <= 1 + strlen("if (");
}

/* The line above is a plain call, which was inlined. Each of its ways goes on to the line, unless it decided that. */
static bool is_skipped_by_call_above(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;

	if (!xr_line_has_effect(search) || test_column(search, search->line - 1) != UINT32_MAX)
		return false;
	xr_empty(body, XR_FROM);
	XR_EACH (effect, &search->effects) {
		const struct xr_coordinates call = xr_call_holding(search, effect->step);

		if (effect->kind == XR_EFFECT_BRANCH && is_plain_call_above(search, call) &&
		    test_column(search, call.line - 1) == UINT32_MAX)
			xr_put_in(body, effect->step, XR_FROM);
	}
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (step == search->post || xr_step_calls(step))
			xr_put_in(body, step, XR_STOP);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_line_of_step(search, effect->step) == search->line &&
		    xr_end_of_block(body, search->post) == effect->step)
			XR_EACH (next, &xr_fork_of(effect->step)->next)
				if (xr_is_in(body, *next, XR_AHEAD) && !xr_is_in(body, effect->step, XR_AHEAD))
					return true;
	return false;
}

bool xr_is_decided_earlier(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *nearest = NULL;
	const xr_steps outcomes = outcomes_of(search);
	bool has_two = false;

	if (skips_from_line_above(search) || is_decided_by_loop_above(search, &outcomes) ||
	    has_repeat_without_line(search) || is_skipped_by_short_test(search) || is_skipped_with_loop(search) ||
	    is_skipped_by_call_above(search) || is_only_on_way_round_loop(search))
		return true;
	XR_EACH (outcome, &outcomes) {
		has_two |= nearest && place_of(search, *outcome).line != place_of(search, nearest).line;
		if (!nearest || place_of(search, *outcome).line < place_of(search, nearest).line)
			nearest = *outcome;
	}
	if (!nearest)
		return false;
	spread_from_earlier_tests(search, 0);
	if (has_two && xr_is_in(body, nearest, XR_AHEAD))
		return true;
	/* The further outcome may be the end of a loop, which any `break` leads to. */
	bool is_in_loop = xr_find_loop(body, search->post, XR_CALLERS);

	spread_from_earlier_tests(search, test_column(search, search->line));
	XR_EACH (outcome, &outcomes) {
		const struct xr_step *step = past_loads(search, *outcome);

		if (xr_is_in(body, step, XR_AHEAD) && (!is_in_loop || xr_is_in(body, step, XR_LOOP)))
			return true;
	}
	return false;
}

/* An earlier branch that would lead to the line's jump may go straight to where that does. */
static bool is_own_tail_call(const struct xr_unmarked_line *search, const struct xr_step *branch)
{
	XR_EACH (effect, &search->effects)
		if (xr_step_branches(branch) && effect->step->leaves && effect->step->target == branch->target &&
		    xr_line_of_step(search, effect->step) == search->line)
			return true;
	return false;
}

/* clang makes a tail call of the call ahead of a `return`, which then has no code on that way. */
static bool has_tail_call_round(const struct xr_unmarked_line *search)
{
	XR_EACH (step, &search->body->flow.steps) {
		if (!xr_step_is_tail_call(step) || xr_line_of_step(search, step) >= search->line)
			continue;
		if (xr_is_in(search->body, step, XR_LOOP) &&
		    (!xr_line_has_effect(search) || is_own_tail_call(search, step)))
			return true;
	}
	return false;
}

/* Whether a way round the line comes to where its own branch leads, and that is no closing brace or earlier line. */
static bool has_way_to_outcome(const struct xr_unmarked_line *search)
{
	/* The branches of an expanded memset are no test. */
	XR_EACH (effect, &search->effects)
		if (effect->kind == XR_EFFECT_STORE && xr_line_of_step(search, effect->step) == search->line)
			return false;
	XR_EACH (effect, &search->effects) {
		if (effect->kind != XR_EFFECT_BRANCH || xr_line_of_step(search, effect->step) != search->line)
			continue;
		XR_EACH (next, &xr_fork_of(effect->step)->next) {
			const struct xr_step *step = *next;

			while (!xr_line_of_step(search, step) && step->next.count == 1 && *step->next.items > step)
				step = *step->next.items;
			uint32_t line = xr_line_of_step(search, step);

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
static bool has_only_failure_left(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	const struct xr_step *branch = xr_branch_before(search);
	const struct xr_coordinates call = branch ? xr_call_holding(search, branch) : (struct xr_coordinates){ 0 };

	if (!is_plain_call_above(search, call) ||
	    !xr_is_call_just_above(call, search->line, search->places[search->post - body->flow.steps.items].column))
		return false;
	xr_fill_with(body, XR_FROM, search->post);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_FROM | XR_AHEAD) &&
		    (step->instruction.transfer == XR_RETURNS || step->leaves || xr_step_branches(step)))
			return false;
	return true;
}

static bool has_way_round_on(const struct xr_unmarked_line *search, uint32_t line)
{
	XR_EACH (effect, &search->effects)
		if (xr_is_in(search->body, effect->step, XR_LOOP) && xr_line_of_step(search, effect->step) == line)
			return true;
	return false;
}

/* clang makes one `switch` of a loop's test and of the first test in its block, and may repeat what follows. */
static bool is_joined_to_loops_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search);
	const struct xr_coordinates test = branch ? place_of(search, branch) : (struct xr_coordinates){ 0 };
	size_t branches = 0;

	if (!test.line || test.line >= search->line || test.line + 2 < search->line ||
	    test_column(search, search->line) <= test.column)
		return false;
	XR_EACH (effect, &search->effects)
		branches += is_test_at(search, effect, test);
	const xr_steps outcomes = branches > 1 ? outcomes_of(search) : (xr_steps){ 0 };

	XR_EACH (outcome, &outcomes)
		if (has_way_round_on(search, place_of(search, *outcome).line))
			return true;
	return false;
}

/* No way leads round a call's first statement to its later ones. */
static bool is_first_with_way_round(const struct xr_unmarked_line *search)
{
	bool has_way = false;

	XR_EACH (step, &search->body->flow.steps) {
		const uint32_t line = xr_line_of_step(search, step);

		if (line > search->copy->declared.line && line < search->line)
			return false;
		has_way |= line > search->line && xr_is_in(search->body, step, XR_LOOP) &&
			   xr_rows_at(search->body, step->address).count && xr_store_of(search->body, step);
	}
	return has_way && search->copy->parent;
}

bool xr_has_pass_round(const struct xr_unmarked_line *search)
{
	return is_joined_to_loops_test(search) || has_tail_call_round(search) || has_way_to_outcome(search) ||
	       is_first_with_way_round(search) || has_only_failure_left(search);
}

bool xr_is_test_with_way_round(const struct xr_unmarked_line *search)
{
	bool is_test = false, has_way_round = false;

	XR_EACH (effect, &search->effects) {
		uint32_t line = effect->kind == XR_EFFECT_BRANCH ? xr_line_of_step(search, effect->step) : 0;

		is_test |= line == search->line;
		has_way_round |= line && line < search->line && xr_is_in(search->body, effect->step, XR_LOOP);
	}
	return is_test && has_way_round;
}

bool xr_is_behind_own_test(const struct xr_unmarked_line *search)
{
	const struct xr_step *branch = xr_branch_before(search), *step = branch;

	if (!branch || search->copy->declared.column || xr_line_of_step(search, branch) >= search->line)
		return false;
	const struct xr_coordinates test = xr_place_of_step(search->body, branch);

	while (xr_follows_only_from_above(step)) {
		const struct xr_coordinates place = xr_place_of_step(search->body, --step);

		if (place.line && !xr_same_place(search->body, place, test))
			break;
		if (xr_step_branches(step))
			return step->target == branch->target && xr_has_one_column(search);
	}
	return false;
}
