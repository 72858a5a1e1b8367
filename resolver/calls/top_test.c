#include "calls/top_test.h"

#include "body/edges.h"
#include "dwarf/search.h"

enum {
	WIDEST_COLUMN = 5 /* of an outermost statement that spaces indent */
};

struct search {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	const xr_effects *effects;
	uint32_t first_line; /* that has a branch */
	bool calls_itself;
};

/* A row runs on over whatever has no line, so it must begin in the branch's own block. */
static bool is_own_test(const struct search *search, const struct xr_effect *effect)
{
	const struct xr_step *step = effect->step;

	if (effect->kind != XR_EFFECT_BRANCH || !xr_same_die(effect->scope->die, search->copy->die) ||
	    !effect->place.column || !xr_is_own_line(search->body, search->copy, effect->place))
		return false;
	while (!xr_rows_at(search->body, step->address).count && xr_follows_only_from_above(step))
		step--;
	return xr_rows_at(search->body, step->address).count > 0;
}

/* The first other line that runs straight on from the step; or 0. */
static uint32_t line_ahead(const struct search *search, const struct xr_step *step, uint32_t line)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK; i++, step = *step->next.items) {
		struct xr_coordinates place = xr_place_of_step(search->body, step);

		if (place.line && place.line != line && xr_is_own_line(search->body, search->copy, place))
			return place.line;
		if (step->next.count != 1)
			break;
	}
	return 0;
}

static bool lies_at(const struct xr_function_body *body, const struct xr_step *step, struct xr_coordinates place)
{
	return xr_same_place(body, xr_place_of_step(body, step), place);
}

static bool goes_on_to_other_test(const struct xr_function_body *body, const struct xr_effect *test,
				  const struct xr_step *step)
{
	const struct xr_step *last = xr_end_of_block(body, step);

	while (step < last && lies_at(body, step, test->place))
		step++;
	return step == last && xr_step_branches(last) && last->target != test->step->target &&
	       lies_at(body, last, test->place);
}

static bool loops_by_itself(struct xr_function_body *body, const struct xr_effect *test)
{
	xr_empty(body, XR_EXITS);
	XR_EACH (step, &body->flow.steps)
		if (xr_place_of_step(body, step).line && !lies_at(body, step, test->place))
			xr_put_in(body, step, XR_EXITS);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && lies_at(body, step, test->place) && !xr_body_is_exhausted(body) &&
		    xr_find_loop(body, step, XR_EXITS))
			return true;
	return false;
}

/* The register that the branch's block compares with a constant last; or XR_NO_REGISTER. */
static unsigned compared_register(struct xr_function_body *body, const struct xr_step *step)
{
	for (; step; step = xr_step_beside(body, step, XR_BACKWARDS))
		XR_EACH (operation, xr_operations_of(&body->values, step))
			if (operation->kind == XR_COMPARES &&
			    !xr_value_of_sum(&body->values, step, operation).unknown.source)
				return operation->reg;
	return XR_NO_REGISTER;
}

/* A macro that loops may have two tests in a row as well, but of different values. */
static bool tests_one_value_twice(struct xr_function_body *body, const struct xr_step *test, const struct xr_step *next)
{
	const unsigned reg = compared_register(body, test);
	const struct xr_step *last = xr_end_of_block(body, next);

	if (reg >= XR_TEMPORARY || reg != compared_register(body, last))
		return false;
	while (next < last && !xr_step_writes(&body->values, next, reg))
		next++;
	return next == last;
}

/*
 * A `switch` has a table, or goes from comparison to comparison. So may a macro that loops, whose code has one column,
 * but that leads only to its block or past it.
 */
static bool is_switch(const struct search *search, const struct xr_effect *test, bool has_one_column)
{
	uint32_t ways[3] = { 0 };
	size_t links = 0, way_count = 0;

	search->body->effort += search->effects->count;
	XR_EACH (effect, search->effects) {
		if (effect->kind != XR_EFFECT_BRANCH || !xr_same_place(search->body, effect->place, test->place))
			continue;
		if (effect->step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return true;
		XR_EACH (next, &xr_fork_of(effect->step)->next) {
			uint32_t line = line_ahead(search, *next, test->place.line);
			bool is_link = goes_on_to_other_test(search->body, effect, *next);

			if (is_link && has_one_column && test->place.line == search->first_line &&
			    tests_one_value_twice(search->body, effect->step, *next))
				return true;
			links += is_link;
			if (line && line != ways[0] && line != ways[1] && way_count < XR_COUNT(ways))
				ways[way_count++] = line;
		}
	}
	return links > 1 && (!has_one_column || (way_count == XR_COUNT(ways) && !loops_by_itself(search->body, test)));
}

/* Where its keyword begins, or 0 if that may be a loop's. */
static uint32_t keyword_column(const struct search *search, const struct xr_effect *test)
{
	struct xr_function_body *body = search->body;
	/* gcc gives the branch of an `if` the column of its bracket, and clang that of its condition. */
	uint32_t column = test->place.column, lead = search->copy->declared.column ? strlen("if ") : strlen("if (");
	uint32_t nearest = UINT32_MAX;
	bool is_first = test->place.line == search->first_line;

	body->effort += body->rows.count;
	XR_EACH (row, &body->rows)
		if (row->place.line == test->place.line && row->place.column && row->place.column != column &&
		    xr_same_file(body, row->place, test->place))
			nearest = XR_MIN(nearest, row->place.column);
	/* With `!`, its code begins where that of an `if` in a `for (;;)` does. */
	if (nearest < column)
		return is_first && search->calls_itself && nearest - (XR_TAB_COLUMN + lead) <= 1 ? XR_TAB_COLUMN : 0;
	if (nearest >= column + strlen("switch (") && is_switch(search, test, nearest == UINT32_MAX))
		return column;
	bool is_if = is_first ? column > WIDEST_COLUMN || column == XR_TAB_COLUMN + lead
			      : column == XR_TAB_COLUMN + lead && nearest < column + strlen("for (");

	return is_if ? column - lead : 0;
}

/* It may be inside a `for (;;)`, which leaves no trace, unless no statement of its file lies further left. A kernel is
 * indented with tabs. */
static bool is_outermost(const struct search *search, uint32_t keyword)
{
	XR_SCRATCH(scratch);
	struct xr_function_body *body = search->body;
	xr_source_rows rows = { 0 };
	struct xr_error ignored;

	if (keyword == XR_TAB_COLUMN || body->object->kind != XR_OBJECT_USER)
		return keyword == XR_TAB_COLUMN;
	if (xr_dwarf_rows_in(scratch, body->dwarf, body->scope->entry, (struct xr_range){ 0, UINT64_MAX }, &rows,
			     &ignored) != XR_OK)
		return false;
	body->effort += rows.count;
	XR_EACH (row, &rows)
		if (row->place.column >= XR_TAB_COLUMN && row->place.column < keyword &&
		    xr_same_file(body, row->place, search->copy->declared))
			return false;
	return true;
}

/* What follows a call that never returns may be an unlikely way, which jumps back. */
static bool find_true_loop(struct xr_function_body *body, const struct xr_step *test)
{
	if (!xr_find_loop(body, test, XR_CALLERS | XR_STOP))
		return false;
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && xr_never_returns(body, step))
			xr_put_in(body, step, XR_STOP);
	return xr_find_loop(body, test, XR_CALLERS | XR_STOP);
}

/* A recursion repeats all that comes before the test too. */
static bool loop_holds_top(const struct search *search, uint32_t test_line)
{
	uint32_t top = UINT32_MAX, top_in_loop = UINT32_MAX;

	XR_EACH (effect, search->effects) {
		struct xr_coordinates place = xr_place_in(search->copy, effect->scope, effect->place);

		if (place.column < XR_TAB_COLUMN || place.line <= search->copy->declared.line ||
		    effect->kind == XR_EFFECT_BRANCH)
			continue;
		top = XR_MIN(top, place.line);
		top_in_loop =
			xr_is_in(search->body, effect->step, XR_LOOP) ? XR_MIN(top_in_loop, place.line) : top_in_loop;
	}
	return top >= test_line || top == top_in_loop;
}

uint32_t xr_repeated_top_test(struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects)
{
	struct search search = { body, copy, effects, .first_line = UINT32_MAX };

	XR_EACH (effect, effects) {
		if (is_own_test(&search, effect))
			search.first_line = XR_MIN(search.first_line, effect->place.line);
		search.calls_itself |=
			effect->kind == XR_EFFECT_CALL && !copy->parent && effect->step->target == copy->entry;
	}
	if (search.first_line == UINT32_MAX)
		return 0;
	xr_empty(body, XR_STOP);
	xr_stop_at_traps(body);
	XR_EACH (effect, effects) {
		uint32_t line = effect->place.line;
		uint32_t keyword = is_own_test(&search, effect) && !xr_body_is_exhausted(body)
					   ? keyword_column(&search, effect)
					   : 0;

		if (keyword >= XR_TAB_COLUMN &&
		    keyword <= (line == search.first_line ? WIDEST_COLUMN : XR_TAB_COLUMN) &&
		    find_true_loop(body, effect->step) && loop_holds_top(&search, line) &&
		    !xr_has_label_by(body, copy, line) && is_outermost(&search, keyword))
			return line;
	}
	return 0;
}

/* Under clang, an entry has the line of the opening brace. */
uint32_t xr_top_line(const struct xr_function_body *body, const struct xr_scope *copy)
{
	struct xr_coordinates brace = xr_place_of_step(body, body->flow.entry);

	return !copy->parent && !copy->declared.column && !brace.column && brace.line >= copy->declared.line
		       ? brace.line + 1
		       : copy->declared.line + 2;
}
