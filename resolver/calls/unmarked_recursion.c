/* A recursion that became a loop, where no marks show it. Its test then lies where no loop of the source has one. */
#include "calls/entries.h"
#include "calls/top_test.h"
#include "calls/variants.h"
#include "posts/lost_loops.h"

enum {
	IF_COLUMN = 6,	 /* of the condition, behind a tab */
	LONGEST_RUN = 32 /* that is followed behind a call or out of a loop */
};

/* A loop's test lies on its first or last line. That of a recursion lies between what a call does and passes on. */
static bool is_tested_midway(const struct xr_function_body *body, const xr_effects *effects,
			     const struct xr_scope *copy, uint32_t first_line)
{
	uint32_t last_line = 0, test = UINT32_MAX;

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_is_in(body, effect->step, XR_LOOP) &&
		    xr_same_die(effect->scope->definition, copy->definition))
			test = XR_MIN(test, effect->place.line);
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_place_of_step(body, step);

		if (xr_is_in(body, step, XR_OWN) && place.line > last_line && xr_is_own_line(body, copy, place) &&
		    xr_is_in(body, step, XR_LOOP))
			last_line = place.line;
	}
	return test > first_line && test < last_line;
}

static struct xr_coordinates own_place(const struct xr_function_body *body, const struct xr_scope *copy,
				       const struct xr_step *step)
{
	struct xr_coordinates place = xr_is_in(body, step, XR_OWN) && !step->instruction.inert
					      ? xr_place_of_step(body, step)
					      : (struct xr_coordinates){ 0 };

	return place.line && xr_is_own_line(body, copy, place) ? place : (struct xr_coordinates){ 0 };
}

/* Whether the test leaves XR_LOOP for a line that has more of the loop below it, as an early `return` has. */
static bool leaves_midway(const struct xr_function_body *body, const struct xr_scope *copy,
			  const struct xr_effect *test)
{
	uint32_t last_line = 0;

	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP))
			last_line = XR_MAX(last_line, own_place(body, copy, step).line);
	XR_EACH (next, &xr_fork_of(test->step)->next) {
		const struct xr_step *step = *next;

		for (size_t i = 0; i < LONGEST_RUN && step && !xr_is_in(body, step, XR_LOOP); i++) {
			uint32_t line = own_place(body, copy, step).line;

			if (line > test->place.line)
				return line < last_line;
			step = step->next.count == 1 ? *step->next.items : NULL;
		}
	}
	return false;
}

bool xr_is_line_of_if(const struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects,
		      uint32_t line)
{
	uint32_t leftmost = UINT32_MAX;
	bool has_code_near = false;

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && effect->place.line == line && effect->place.column)
			leftmost = XR_MIN(leftmost, effect->place.column);
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = own_place(body, copy, step);

		if (place.line != line || !place.column)
			continue;
		if (place.column < leftmost)
			return false;
		has_code_near |= place.column > leftmost && place.column - leftmost < strlen("for (");
	}
	return (has_code_near || leftmost == IF_COLUMN) && !copy->declared.column;
}

/* Whether all its code but that of its braces has one line. A macro's has one column too. */
static bool is_written_on_one_line(const struct xr_function_body *body, const struct xr_scope *copy,
				   const xr_effects *effects)
{
	struct xr_coordinates first = effects->items->place;
	bool has_columns = false;

	if (first.line > xr_top_line(body, copy) || !xr_same_die(effects->items->scope->definition, copy->definition))
		return false;
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = own_place(body, copy, step);

		if (place.column < 2 || xr_same_place(body, place, copy->declared))
			continue;
		if (place.line != first.line)
			return false;
		has_columns |= place.column != first.column;
	}
	return has_columns;
}

/* On one line, nothing tells a loop from a recursion. */
static bool repeats_first_test(struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects,
			       bool is_one_line)
{
	uint32_t top = xr_top_line(body, copy);

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_same_die(effect->scope->definition, copy->definition) &&
		    effect->place.line <= top && !xr_body_is_exhausted(body) &&
		    xr_find_loop(body, effect->step, XR_CALLERS) &&
		    (is_one_line || leaves_midway(body, copy, effect) ||
		     xr_is_line_of_if(body, copy, effects, effect->place.line)))
			return true;
	return false;
}

/* What sets up a vectorised or interleaved loop gets the line of its test, which here is an `if`. */
static bool vectorises_first_test(const struct xr_function_body *body, const struct xr_scope *copy,
				  const xr_effects *effects)
{
	uint32_t top = xr_top_line(body, copy);

	XR_EACH (step, &body->flow.steps)
		if (own_place(body, copy, step).line == top && xr_step_is_vector(body, step))
			return xr_is_line_of_if(body, copy, effects, top);
	const struct xr_effect *first = NULL;
	size_t repeats = 0;

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && effect->place.line == top &&
		    xr_same_scope(effect->scope, copy)) {
			first = first ? first : effect;
			repeats += xr_effects_match(first, effect);
		}
	/* A caller may repeat an inlined copy. */
	return repeats > 2 && !copy->parent && xr_is_line_of_if(body, copy, effects, top);
}

/* Of two calls of itself, the second may have been unrolled. Then an earlier line's code follows the first. */
static bool goes_back_after_calling_itself(struct xr_function_body *body, const struct xr_scope *copy,
					   const xr_effects *effects)
{
	XR_EACH (effect, effects) {
		const struct xr_step *step = effect->step;

		if (effect->kind != XR_EFFECT_CALL || !xr_same_scope(effect->scope, copy) || copy->parent ||
		    !xr_ranges_hold(&copy->ranges, step->target) || step->leaves)
			continue;
		for (size_t i = 0; i < LONGEST_RUN && step->next.count == 1; i++) {
			uint32_t line = own_place(body, copy, step = step->next.items[0]).line;

			if (line > xr_top_line(body, copy) && line < effect->place.line && !xr_find_loop(body, step, 0))
				return true;
		}
	}
	return false;
}

/* A constant may be the depth of a recursion, which then unrolls. */
static bool is_arithmetic_for_constant(struct xr_function_body *body, const struct xr_scope *copy,
				       const xr_effects *effects)
{
	/* Of inlined copies, so many have a constant that only the few for which gcc lost all marks can be doubted. */
	if (copy->parent && (!copy->declared.column || xr_marks_statements_of(body, body->scope)))
		return false;
	XR_EACH (effect, effects)
		if (effect->kind != XR_EFFECT_BRANCH || effect->step->target <= effect->step->address)
			return false;
	return xr_has_constant_parameter(body, copy);
}

/* Its test is then gone. clang shows the parameter's steps; gcc, where it has lost its marks, shows nothing more. */
static bool is_unrolled_for_constant(struct xr_function_body *body, const struct xr_scope *copy,
				     const xr_effects *effects)
{
	uint32_t first_line = UINT32_MAX;
	size_t repeats = 0;

	if (copy->parent || !effects->count)
		return false;
	XR_EACH (effect, effects) {
		if (effect->kind == XR_EFFECT_BRANCH)
			return false;
		repeats += xr_effects_match(effects->items, effect);
	}
	if (!copy->declared.column)
		return repeats > 1 && xr_has_stepping_parameter(body, copy);
	XR_EACH (row, &body->rows)
		if (row->place.line > copy->declared.line && row->place.column > 1 &&
		    xr_is_own_line(body, copy, row->place))
			first_line = XR_MIN(first_line, row->place.line);
	return first_line > xr_top_line(body, copy) && xr_has_constant_parameter(body, copy);
}

/* clang inlines no function that still calls itself, so such a copy is a pass of the loop that it made. */
static bool is_unrolled_into_itself(const struct xr_function_body *body, const struct xr_scope *copy)
{
	return !copy->declared.column && !xr_may_wrap_variant(body->scope->linkage_name) && xr_holds_itself(body, copy);
}

/* `do {` and `for (;;) {` leave no trace, so only code that has no room above it for them is evidence. */
bool xr_looks_recursive(struct xr_function_body *body, const struct xr_scope *copy, uint32_t line)
{
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	xr_effects effects = xr_own_effects(body);
	bool is_one_line = effects.count && is_written_on_one_line(body, copy, &effects);
	const struct xr_effect *first = NULL;
	size_t repeats = 0;

	if (is_unrolled_into_itself(body, copy) || line <= xr_repeated_top_test(body, copy, &effects) ||
	    repeats_first_test(body, copy, &effects, is_one_line) || vectorises_first_test(body, copy, &effects) ||
	    goes_back_after_calling_itself(body, copy, &effects) || is_arithmetic_for_constant(body, copy, &effects) ||
	    is_unrolled_for_constant(body, copy, &effects))
		return true;
	XR_EACH (effect, &effects) {
		if (effect->kind == XR_EFFECT_BRANCH || !xr_same_die(effect->scope->definition, copy->definition) ||
		    (effect->place.line <= copy->declared.line && !is_one_line) ||
		    effect->place.line > xr_top_line(body, copy) || (first && !xr_effects_match(first, effect)) ||
		    xr_body_is_exhausted(body))
			continue;
		first = first ? first : effect;
		if (xr_find_loop(body, effect->step, XR_CALLERS))
			return is_tested_midway(body, &effects, copy, effect->place.line);
		repeats += effect->kind == XR_EFFECT_STORE && effect->destination == first->destination;
	}
	/* The repeats of an inlined copy may be the caller's doing. */
	return repeats > 1 && !copy->parent;
}
