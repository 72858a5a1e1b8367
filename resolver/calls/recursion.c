/*
 * A function's last call of itself becomes a jump, and the DWARF has no word for that. It shows only in that the
 * first statement runs again, where the source has no loop to make it.
 */
#include "calls/layout.h"
#include "calls/lost_loops.h"
#include "calls/passes.h"
#include "calls/study.h"
#include "dwarf/search.h"

enum {
	LONGEST_RUN = 32 /* that is followed behind a call or out of a loop */
};

/* ---- With gcc's marks ---- */

static bool has_label_by(const struct xr_function_body *body, const struct xr_scope *copy, uint32_t line)
{
	xr_line_numbers labels = xr_dwarf_labels(body->arena, body->dwarf, copy);

	XR_EACH (label, &labels)
		if (*label <= line)
			return true;
	return false;
}

struct marked {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	struct xr_coordinates first;
	xr_steps firsts;
};

/* A statement in the first one's column comes after any loop that the first one is. Fills XR_FROM with them. */
static void find_later_statements(const struct marked *marked, uint32_t end_line)
{
	struct xr_function_body *body = marked->body;

	xr_empty(body, XR_FROM);
	XR_EACH (row, &body->rows) {
		const struct xr_coordinates place = row->place;

		if (!row->is_statement || place.column != marked->first.column || place.line <= marked->first.line ||
		    place.line >= end_line || !xr_is_own_line(body, marked->copy, place))
			continue;
		const struct xr_step *step = xr_flow_step_at(&body->flow, row->code.start);

		if (step && !xr_is_in(body, step, XR_STOP))
			xr_put_in(body, step, XR_FROM);
	}
}

/* Whether the first statement runs between two later ones, with no entry in XR_STOP ahead of it. */
static bool comes_round(const struct marked *marked, uint32_t end_line)
{
	struct xr_function_body *body = marked->body;

	find_later_statements(marked, end_line);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &marked->firsts)
		if (!xr_is_in(body, *step, XR_STOP) && xr_is_in(body, *step, XR_AHEAD) &&
		    xr_is_in(body, *step, XR_BEHIND | XR_FROM))
			return true;
	return false;
}

/* A macro's statements all have one place, and its unlikely branches lie among those of later statements. */
static bool has_one_mark(const struct marked *marked)
{
	const struct xr_function_body *body = marked->body;
	bool was_first = false;

	XR_EACH (row, &body->rows) {
		if (!row->is_statement)
			continue;
		bool is_first = xr_same_place(body, row->place, marked->first);

		if (is_first && was_first)
			return false;
		was_first = is_first;
	}
	return true;
}

/* Whether the function is one statement, and that no macro, whose code has one column. */
static bool is_sole_statement(const struct marked *marked)
{
	const struct xr_function_body *body = marked->body;
	bool has_columns = false;

	XR_EACH (row, &body->rows) {
		if (row->place.line < marked->first.line || xr_same_place(body, row->place, marked->first) ||
		    !xr_is_own_line(body, marked->copy, row->place))
			continue;
		if (row->is_statement && row->place.column > 1)
			return false;
		has_columns |= row->place.line == marked->first.line;
	}
	return has_columns;
}

/* A recursion of known depth may have been unrolled. Then the first statement follows the last, though in no loop. */
static bool begins_again(const struct marked *marked, bool is_sole)
{
	struct xr_function_body *body = marked->body;

	if (has_label_by(body, marked->copy, UINT32_MAX))
		return false;
	struct xr_layout layout = xr_read_layout(body, marked->copy, marked->first);
	const struct xr_text_line *first = xr_layout_line(&layout, marked->first.line);

	/* In C++, a `while` has no mark but that of its test. */
	XR_EACH (line, &layout.lines)
		if (line > first && line->column < first->column)
			return false;
	XR_EACH (step, &marked->firsts)
		XR_EACH (mark, xr_marks_on(&layout, *step)) {
			xr_text_lines before = *mark == first && !xr_body_is_exhausted(body)
						       ? xr_lines_before(&layout, *step, mark)
						       : (xr_text_lines){ 0 };

			XR_EACH (previous, &before)
				if ((*previous)->line > first->last_line || (is_sole && *previous == first))
					return true;
		}
	return false;
}

static bool is_recursive(const struct marked *marked, size_t entries)
{
	if (!has_one_mark(marked))
		return false;
	if (comes_round(marked, UINT32_MAX) && comes_round(marked, xr_next_declaration(marked->body, marked->copy)))
		return !has_label_by(marked->body, marked->copy, marked->first.line);
	return marked->firsts.count > entries && begins_again(marked, false);
}

/* One that a later statement follows at a label may lie ahead of that label. */
static void post_first_statements(struct xr_study *study, const struct marked *marked)
{
	struct xr_function_body *body = marked->body;
	xr_steps kept = { 0 };

	xr_fill(body, XR_CHOSEN, &marked->firsts);
	XR_EACH (step, &marked->firsts)
		if (!xr_only_leads_to_chosen(body, *step))
			XR_PUSH(body->arena, &kept, *step);
	XR_EACH (step, &kept) {
		xr_source_rows rows = xr_rows_at(body, (*step)->address);
		bool has_later = false;

		XR_EACH (row, &rows)
			has_later |= row->is_statement && row->place.line > marked->first.line &&
				     xr_is_own_line(body, marked->copy, row->place);
		if (has_later && (*step)->previous.count > (*step != body->flow.entry) && !xr_body_is_exhausted(body))
			xr_post_statement(study, *step, marked->copy, marked->first);
		else
			xr_add_posts(study, &(xr_steps){ step, 1, 1 }, marked->copy);
	}
}

bool xr_is_entered_above_loop(struct xr_function_body *body, const struct xr_scope *copy, const xr_posts *posts)
{
	if (!copy->parent)
		return false;
	xr_empty(body, XR_STOP | XR_ROOTS);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

		if (step && xr_same_place(body, row->place, copy->declared))
			xr_put_in(body, step, XR_STOP);
		else if (step && step->previous.count == 1 && xr_is_callers_line(body, copy, row->place))
			xr_put_in(body, step, XR_ROOTS);
	}
	XR_EACH (post, posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

		if (xr_is_in(body, step, XR_STOP) || xr_body_is_exhausted(body) || !xr_find_loop(body, step, XR_STOP))
			continue;
		XR_EACH (other, &body->flow.steps)
			if (xr_is_in(body, other, XR_LOOP) && xr_is_in(body, other, XR_ROOTS))
				return true;
	}
	return false;
}

bool xr_follow_marked_recursion(struct xr_study *study, const struct xr_scope *copy)
{
	struct xr_function_body *body = study->body;
	struct marked marked = { body, copy, xr_first_statement(body, copy), { 0 } };
	size_t entries = !copy->parent;

	/* Without indentation, columns tell nothing. */
	if (marked.first.column < 2)
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		bool is_first = row->is_statement && xr_same_place(body, row->place, marked.first);
		bool is_entry = row->is_statement && xr_same_place(body, row->place, copy->declared) &&
				(copy->parent || row->code.start != copy->entry);
		const struct xr_step *step =
			is_first || is_entry ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

		entries += step && is_entry;
		if (step && is_first)
			XR_PUSH(body->arena, &marked.firsts, step);
		else if (step)
			xr_put_in(body, step, XR_STOP);
	}
	if (marked.firsts.count == 1 && xr_runs_before_any_label(body, marked.firsts.items[0]))
		return false;
	if (is_sole_statement(&marked) && begins_again(&marked, true)) {
		xr_add_doubt(study, XR_DOUBT_RECURSION); /* or it is a `while` with no body, whose test has the mark */
		return true;
	}
	if (!is_recursive(&marked, entries))
		return false;
	if (!xr_may_move(study, true, XR_DOUBT_RECURSION))
		return true;
	post_first_statements(study, &marked);
	if (xr_is_entered_above_loop(body, copy, &study->tally.posts))
		xr_add_doubt(study, XR_DOUBT_REARRANGED);
	return true;
}

/* ---- Without ---- */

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
	const struct xr_step *last =
		test->step->instruction.has_delay_slot && test->step->next.count ? *test->step->next.items : test->step;
	uint32_t last_line = 0;

	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP))
			last_line = XR_MAX(last_line, own_place(body, copy, step).line);
	XR_EACH (next, &last->next) {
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

/* clang puts the branch of a loop on its keyword, and that of an `if` on its condition, which may be shorter. */
static bool is_line_of_if(const struct xr_function_body *body, const struct xr_scope *copy, const xr_effects *effects,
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
	return has_code_near && !copy->declared.column;
}

/* The last line on which the first statement can lie. Under clang, an entry has the line of the opening brace. */
static uint32_t top_line(const struct xr_function_body *body, const struct xr_scope *copy)
{
	struct xr_coordinates brace = xr_place_of_step(body, body->flow.entry);

	return !copy->parent && !copy->declared.column && !brace.column && brace.line >= copy->declared.line
		       ? brace.line + 1
		       : copy->declared.line + 2;
}

/* Whether all its code but that of its braces has one line. A macro's has one column too. */
static bool is_written_on_one_line(const struct xr_function_body *body, const struct xr_scope *copy,
				   const xr_effects *effects)
{
	struct xr_coordinates first = effects->items->place;
	bool has_columns = false;

	if (first.line > top_line(body, copy) || !xr_same_die(effects->items->scope->definition, copy->definition))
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
	uint32_t top = top_line(body, copy);

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_same_die(effect->scope->definition, copy->definition) &&
		    effect->place.line <= top && !xr_body_is_exhausted(body) &&
		    xr_find_loop(body, effect->step, XR_CALLERS) &&
		    (is_one_line || leaves_midway(body, copy, effect) ||
		     is_line_of_if(body, copy, effects, effect->place.line)))
			return true;
	return false;
}

/* What sets up a vectorised loop gets the line of its test, which here is an `if`. */
static bool vectorises_first_test(const struct xr_function_body *body, const struct xr_scope *copy,
				  const xr_effects *effects)
{
	uint32_t top = top_line(body, copy);

	XR_EACH (step, &body->flow.steps)
		if (own_place(body, copy, step).line == top && xr_step_is_vector(body, step))
			return is_line_of_if(body, copy, effects, top);
	return false;
}

/* Of two calls of itself, the second may have been unrolled. Then an earlier line's code follows the first. */
static bool goes_back_after_calling_itself(struct xr_function_body *body, const struct xr_scope *copy,
					   const xr_effects *effects)
{
	XR_EACH (effect, effects) {
		const struct xr_step *step = effect->step;

		if (effect->kind != XR_EFFECT_CALL || effect->scope != copy || copy->parent ||
		    !xr_ranges_hold(&copy->ranges, step->target) || step->leaves)
			continue;
		for (size_t i = 0; i < LONGEST_RUN && step->next.count == 1; i++) {
			uint32_t line = own_place(body, copy, step = step->next.items[0]).line;

			if (line > top_line(body, copy) && line < effect->place.line && !xr_find_loop(body, step, 0))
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

/* `do {` and `for (;;) {` leave no trace, so only code that has no room above it for them is evidence. */
bool xr_looks_recursive(struct xr_function_body *body, const struct xr_scope *copy)
{
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	xr_effects effects = xr_own_effects(body);
	bool is_one_line = effects.count && is_written_on_one_line(body, copy, &effects);
	const struct xr_effect *first = NULL;
	size_t repeats = 0;

	if (repeats_first_test(body, copy, &effects, is_one_line) || vectorises_first_test(body, copy, &effects) ||
	    goes_back_after_calling_itself(body, copy, &effects) || is_arithmetic_for_constant(body, copy, &effects))
		return true;
	XR_EACH (effect, &effects) {
		if (effect->kind == XR_EFFECT_BRANCH || !xr_same_die(effect->scope->definition, copy->definition) ||
		    (effect->place.line <= copy->declared.line && !is_one_line) ||
		    effect->place.line > top_line(body, copy) || (first && !xr_effects_match(first, effect)) ||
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
