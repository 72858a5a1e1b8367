/*
 * A function's last call of itself becomes a jump, and the DWARF has no word for that. gcc's marks show it in that
 * the first statement runs again, where the source has no loop to make it.
 */
#include "body/lookalikes.h"
#include "calls/entry_marks.h"
#include "posts/detours.h"
#include "statements/callers.h"
#include "statements/marked_line.h"
#include "statements/reshaping.h"

enum {
	WIDEST_INDENT = 9 /* the column of an outermost statement */
};

struct marked {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	struct xr_coordinates first;
	xr_steps firsts;
};

/* The last of the statements that begin with the first. A loop or label among them may be what is jumped to. */
static uint32_t last_opening_line(const struct marked *marked)
{
	uint32_t last = marked->first.line;

	XR_EACH (step, &marked->firsts) {
		xr_source_rows rows = xr_rows_at(marked->body, (*step)->address);

		XR_EACH (row, &rows)
			if (row->is_statement && xr_is_own_line(marked->body, marked->copy, row->place))
				last = XR_MAX(last, row->place.line);
	}
	return last;
}

/* A statement in the first one's column comes after any loop that the first one is. Fills XR_FROM with them. */
static void find_later_statements(const struct marked *marked, uint32_t end_line)
{
	struct xr_function_body *body = marked->body;
	uint32_t opening = last_opening_line(marked);

	xr_empty(body, XR_FROM);
	XR_EACH (row, &body->rows) {
		const struct xr_coordinates place = row->place;

		if (!row->is_statement || place.column != marked->first.column || place.line <= opening ||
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
	bool was_there = false, has_two = false, has_columns = false;

	XR_EACH (row, &body->rows) {
		bool is_there = xr_same_place(body, row->place, marked->first);

		has_columns |= !is_there && xr_same_line(body, row->place, marked->first);
		has_two |= row->is_statement && is_there && was_there;
		was_there = row->is_statement ? is_there : was_there;
	}
	/* Calls of itself may leave two marks in a row as well. */
	return !has_two || (has_columns && xr_holds_itself(body, marked->copy));
}

/* An `if` or `switch` has one mark on its line, and a branch. A loop has another mark further right, for its test. */
static bool is_plain_test(const struct xr_layout *layout, const struct xr_step *branch)
{
	const struct xr_text_line *line = xr_test_at(layout, branch);
	const struct xr_function_body *body = layout->body;
	/* The branch of a `switch` has the keyword's column, and so has all of a macro, which may loop. */
	bool may_be_macro = xr_place_of_step(body, branch).column == line->column, was_there = false;

	XR_EACH (row, &body->rows) {
		if (!row->is_statement || !xr_layout_line(layout, row->place.line) ||
		    !xr_same_file(body, row->place, layout->copy->declared))
			continue;
		bool is_there = row->place.line == line->line;

		if (is_there && (row->place.column != line->column || (may_be_macro && was_there)))
			return false;
		was_there = is_there;
	}
	return true;
}

/* Fills XR_LOOP with the cycles through `step` that have no entry in XR_STOP, and nothing of a caller's. */
static bool find_cycle_in_call(const struct marked *marked, const struct xr_step *step, unsigned stop)
{
	return !xr_is_in(marked->body, step, XR_STOP | stop) && !xr_body_is_exhausted(marked->body) &&
	       xr_find_loop(marked->body, step, XR_STOP | XR_CALLERS | stop);
}

/* The marks of the first statements may be lost, and the first that is left be the test of a loop. */
static bool is_first_outermost(const struct marked *marked, const struct xr_layout *layout)
{
	XR_EACH (line, &layout->lines)
		if (line != layout->lines.items && line->column < marked->first.column)
			return false;
	return true;
}

/* Whether a test in the function's outermost block can run twice, with no member of `stop` between. */
static bool repeats_outermost_test(const struct marked *marked, unsigned stop)
{
	struct xr_function_body *body = marked->body;
	struct xr_layout layout = xr_read_layout(body, marked->copy, marked->first);
	xr_scopes copies = xr_copies_of(body, marked->copy);

	if (!is_first_outermost(marked, &layout))
		return false;
	xr_own_code_of(body, &copies);
	XR_EACH (step, &body->flow.steps) {
		const struct xr_text_line *test = xr_test_at(&layout, step);
		bool has_mark = false;

		if (!test || test->column != marked->first.column || test->column > WIDEST_INDENT ||
		    !find_cycle_in_call(marked, step, stop))
			continue;
		XR_EACH (other, &body->flow.steps)
			XR_EACH (mark, xr_marks_on(&layout, other))
				has_mark |= *mark == test && xr_is_in(body, other, XR_LOOP) &&
					    xr_end_of_block(body, other) == xr_end_of_block(body, step);
		if (has_mark && is_plain_test(&layout, step) && !xr_has_label_by(body, marked->copy, test->last_line))
			return true;
	}
	return false;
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

/* The way back of a `for (;;)` may repeat the marks of the declarations above it. */
static bool is_later_statement(struct xr_layout *layout, const struct xr_text_line *first,
			       const struct xr_text_line *line)
{
	return line->line > first->last_line &&
	       (line->last_line == line->line || xr_has_branch(layout, line) || !xr_heads_loop(layout, line));
}

static bool is_same_statement(struct xr_layout *layout, const struct xr_text_line *first,
			      const struct xr_text_line *line)
{
	return line == first || is_later_statement(layout, first, line);
}

/* With no cycle left. The test of a `do` lies further right than any block. */
static bool is_in_own_block(struct xr_layout *layout, const struct xr_text_line *first, const struct xr_text_line *line)
{
	if (line <= first || line->line > first->last_line || line->column >= first->column + strlen("} while"))
		return false;
	XR_EACH (step, &layout->body->flow.steps)
		if (xr_has_mark(xr_marks_on(layout, step), first->line) && !xr_is_in(layout->body, step, XR_STOP) &&
		    (xr_body_is_exhausted(layout->body) || xr_find_loop(layout->body, step, XR_STOP)))
			return false;
	XR_EACH (row, &layout->body->rows)
		if (row->is_statement && row->place.line == first->line && row->place.column != first->column &&
		    xr_same_file(layout->body, row->place, layout->copy->declared))
			return false;
	return true;
}

/* A recursion of known depth may have been unrolled. Then the first statement follows the last, though in no loop. */
static bool begins_again(const struct marked *marked,
			 bool (*is_last)(struct xr_layout *layout, const struct xr_text_line *first,
					 const struct xr_text_line *previous))
{
	struct xr_function_body *body = marked->body;

	if (xr_has_label_by(body, marked->copy, UINT32_MAX))
		return false;
	struct xr_layout layout = xr_read_layout(body, marked->copy, marked->first);
	const struct xr_text_line *first = xr_layout_line(&layout, marked->first.line);

	/* In C++, a `while` has no mark but that of its test. */
	if (!is_first_outermost(marked, &layout))
		return false;
	XR_EACH (step, &marked->firsts)
		XR_EACH (mark, xr_marks_on(&layout, *step)) {
			xr_text_lines before = *mark == first && !xr_body_is_exhausted(body)
						       ? xr_lines_before(&layout, *step, mark)
						       : (xr_text_lines){ 0 };

			XR_EACH (previous, &before)
				if (is_last(&layout, first, *previous))
					return true;
		}
	return false;
}

static bool loop_has_foreign_branch(const struct marked *marked)
{
	XR_EACH (step, &marked->body->flow.steps)
		if (xr_is_in(marked->body, step, XR_LOOP) && xr_step_branches(step) &&
		    !xr_same_die(xr_copy_at(marked->body, step)->definition, marked->copy->definition))
			return true;
	return false;
}

/* The mark of the entry may lie at the label too. */
static bool heads_own_cycle(const struct marked *marked)
{
	struct xr_function_body *body = marked->body;

	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&marked->copy, 1, 1 });
	XR_EACH (step, &marked->firsts)
		if (xr_step_is_join(*step) && !xr_body_is_exhausted(body) && xr_find_loop(body, *step, XR_CALLERS) &&
		    !loop_has_foreign_branch(marked))
			return true;
	return false;
}

/* The one statement is a call, which begins again though the function has no branch of its own. */
static bool repeats_sole_call(const struct marked *marked)
{
	struct xr_function_body *body = marked->body;

	if (marked->copy->parent || !has_one_mark(marked))
		return false;
	XR_EACH (row, &body->rows)
		if (row->place.line >= marked->first.line && row->place.column > 1 &&
		    xr_is_own_line(body, marked->copy, row->place) &&
		    (!xr_same_place(body, row->place, marked->first) || !row->is_statement))
			return false;
	XR_EACH (step, &marked->firsts)
		if (!xr_step_is_join(*step) && *step != body->flow.entry && !xr_body_is_exhausted(body) &&
		    xr_find_loop(body, *step, XR_STOP))
			return true;
	return false;
}

static bool is_recursive(const struct marked *marked, size_t entries)
{
	if (!has_one_mark(marked))
		return false;
	if (comes_round(marked, UINT32_MAX) && comes_round(marked, xr_next_declaration(marked->body, marked->copy))) {
		const struct xr_layout layout = xr_read_layout(marked->body, marked->copy, marked->first);

		return is_first_outermost(marked, &layout) &&
		       !xr_has_label_by(marked->body, marked->copy, last_opening_line(marked));
	}
	if (repeats_outermost_test(marked, 0))
		return true;
	return marked->firsts.count > entries && begins_again(marked, is_later_statement);
}

/* Whether a statement follows one below it, though no cycle holds them and the first has no mark between. */
static bool goes_back_unmarked(const struct marked *marked)
{
	struct xr_function_body *body = marked->body;
	struct xr_layout layout = xr_read_layout(body, marked->copy, marked->first);

	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(&layout, step);

		if (!marks->count || marks->items[0]->line <= marked->first.line || xr_body_is_exhausted(body))
			continue;
		xr_text_lines before = xr_lines_before(&layout, step, marks->items);

		XR_EACH (previous, &before)
			if (*previous > marks->items[0] && !xr_find_loop(body, step, XR_STOP | XR_CHOSEN))
				return true;
	}
	return false;
}

/* Whether the caller comes into the loop past the first test, which it has decided, with no post in XR_CHOSEN. */
static bool is_entered_past_test(const struct marked *marked)
{
	struct xr_function_body *body = marked->body;

	if (!marked->copy->parent || xr_is_in(body, body->flow.entry, XR_CHOSEN))
		return false;
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&marked->copy, 1, 1 });
	XR_EACH (first, &marked->firsts) {
		if (xr_body_is_exhausted(body) || !xr_find_loop(body, *first, XR_CALLERS))
			continue;
		xr_fill_with(body, XR_FROM, body->flow.entry);
		xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
		XR_EACH (step, &body->flow.steps)
			if (xr_is_in(body, step, XR_LOOP) && xr_is_in(body, step, XR_AHEAD) &&
			    xr_is_in(body, step, XR_OWN) && !xr_is_in(body, step, XR_CHOSEN) &&
			    xr_place_of_step(body, step).line > marked->first.line &&
			    xr_is_own_line(body, marked->copy, xr_place_of_step(body, step)))
				return true;
	}
	return false;
}

/* One that a later statement follows at a label may lie ahead of that label. */
static bool may_precede_label(const struct marked *marked, const struct xr_step *step)
{
	const struct xr_function_body *body = marked->body;
	const xr_source_rows rows = xr_rows_at(body, step->address);
	bool has_later = false;

	XR_EACH (row, &rows)
		has_later |= row->is_statement && row->place.line > marked->first.line &&
			     xr_is_own_line(body, marked->copy, row->place);
	return has_later && step->previous.count > (step != body->flow.entry) && !xr_body_is_exhausted(body);
}

static void post_first_statements(struct xr_study *study, const struct marked *marked)
{
	struct xr_function_body *body = marked->body;
	xr_steps kept = { 0 };

	/* The post of such a mark does not see the ways that jump to its label. */
	xr_empty(body, XR_CHOSEN);
	XR_EACH (step, &marked->firsts)
		if (!xr_step_is_join(*step) || !may_precede_label(marked, *step))
			xr_put_in(body, *step, XR_CHOSEN);
	XR_EACH (step, &marked->firsts)
		if (!xr_only_leads_to_chosen(body, *step))
			XR_PUSH(body->arena, &kept, *step);
	XR_EACH (step, &kept)
		if (may_precede_label(marked, *step))
			xr_post_statement(study, *step, marked->copy, marked->first);
		else
			xr_add_posts(study, &(xr_steps){ step, 1, 1 }, marked->copy);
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

/* The rest of a function that was split has a mark of the declaration too, and then one of a later statement. */
static bool begins_rest(const struct marked *marked, const struct xr_source_row *mark)
{
	const struct xr_source_row *next = xr_statement_beside(marked->body, mark, XR_FORWARDS);

	return !marked->copy->parent && next && next->code.start == mark->code.start &&
	       next->place.line > marked->first.line && xr_is_own_line(marked->body, marked->copy, next->place);
}

/* Fills XR_STOP with the marks of inlined calls of the function, which it counts, and with what may be a BUG(). */
static size_t stop_at_entries(const struct marked *marked)
{
	struct xr_function_body *body = marked->body;
	const struct xr_scope *copy = marked->copy;
	size_t count = 0;

	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		bool is_entry = row->is_statement && xr_same_place(body, row->place, copy->declared) &&
				(copy->parent || row->code.start != copy->entry) && !begins_rest(marked, row);
		const struct xr_step *step = is_entry ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

		count += step != NULL;
		if (step)
			xr_put_in(body, step, XR_STOP);
	}
	xr_stop_at_traps(body);
	return count;
}

/* Whether a statement shares its line with the opening brace, and so comes before the one that is taken for the first.
 */
static bool has_opening_statement(const struct marked *marked)
{
	const struct xr_function_body *body = marked->body;
	const struct xr_scope *copy = marked->copy;
	struct xr_coordinates opening = copy->parent ? copy->declared : (struct xr_coordinates){ 0 };

	XR_EACH (row, &body->rows) {
		if (!row->is_statement || row->place.line >= marked->first.line ||
		    !xr_is_own_line(body, copy, row->place))
			continue;
		if (opening.line == row->place.line && row->place.column > opening.column)
			return true;
		opening = !opening.line && row->code.start == copy->entry ? row->place : opening;
	}
	return false;
}

bool xr_repeats_outermost_test(struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct marked marked = { body, copy, xr_first_statement(body, copy), { 0 } };

	if (marked.first.column < 2)
		return false;
	stop_at_entries(&marked);
	return repeats_outermost_test(&marked, 0);
}

bool xr_follow_marked_recursion(struct xr_study *study, const struct xr_scope *copy)
{
	struct xr_function_body *body = study->body;
	struct marked marked = { body, copy, xr_first_statement(body, copy), { 0 } };

	/* Without indentation, columns tell nothing. */
	if (marked.first.column < 2)
		return false;
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement && xr_same_place(body, row->place, marked.first)
						     ? xr_flow_step_at(&body->flow, row->code.start)
						     : NULL;

		if (step)
			XR_PUSH(body->arena, &marked.firsts, step);
	}
	if (marked.firsts.count == 1 && xr_runs_before_any_label(body, marked.firsts.items[0]))
		return false;
	size_t entries = stop_at_entries(&marked) + !copy->parent;

	/* Or it is a `while` with no body, whose test has the mark. */
	if (is_sole_statement(&marked) ? begins_again(&marked, is_same_statement) || heads_own_cycle(&marked)
				       : repeats_sole_call(&marked)) {
		xr_add_doubt(study, XR_DOUBT_RECURSION);
		return true;
	}
	if (!is_recursive(&marked, entries)) {
		/* Or it is a `for (;;)` that was unrolled. */
		if (marked.firsts.count <= entries || !has_one_mark(&marked) || !begins_again(&marked, is_in_own_block))
			return false;
		xr_add_doubt(study, XR_DOUBT_RECURSION);
		return true;
	}
	/* The first statement may then head a loop whose block is not indented. */
	if (has_opening_statement(&marked)) {
		xr_add_doubt(study, XR_DOUBT_RECURSION);
		return true;
	}
	if (!xr_may_move(study, true, XR_DOUBT_RECURSION))
		return true;
	post_first_statements(study, &marked);
	if (xr_lookalikes_of(body, copy).count)
		xr_add_doubt(study, XR_DOUBT_LOOKALIKE);
	/* A call of itself that has decided the first test jumps past it. */
	xr_choose_posts(study);
	stop_at_entries(&marked);
	if (repeats_outermost_test(&marked, XR_CHOSEN) || is_entered_past_test(&marked) ||
	    (!xr_holds_itself(body, copy) && goes_back_unmarked(&marked)))
		xr_add_doubt(study, XR_DOUBT_RECURSION);
	if (xr_is_entered_above_loop(body, copy, &study->tally.posts))
		xr_add_doubt(study, XR_DOUBT_REARRANGED);
	return true;
}
