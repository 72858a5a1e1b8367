/* Hits on the mark of a line that are no pass over it. */
#include "statements/marked_line.h"
#include "statements/reshaping.h"

/* What may come before a statement on one way to it. */
struct ways {
	bool is_true;	/* one that the source allows */
	bool repeats;	/* the statement itself, or one in its block */
	bool is_astray; /* any other */
};

static void add_way(struct ways *ways, const struct xr_text_line *line, const struct xr_text_line *previous)
{
	if (previous != line && xr_may_follow(line, previous))
		ways->is_true = true;
	else if (previous->line >= line->line && previous->line <= line->last_line)
		ways->repeats = true;
	else
		ways->is_astray = true;
}

bool xr_fits_earlier_mark(const xr_text_lines *marks, const struct xr_text_line *line,
			  const struct xr_text_line *previous)
{
	for (const struct xr_text_line **mark = marks->items; *mark != line; mark++)
		if (xr_may_follow(*mark, previous))
			return true;
	return false;
}

/* Whether it lies in a block that begins at the step after the line does: the block is a loop, and this its way back.
 */
static bool closes_later_loop(const xr_text_lines *marks, const struct xr_text_line *line,
			      const struct xr_text_line *previous)
{
	XR_EACH (mark, marks)
		if ((*mark)->line > line->last_line && (*mark)->last_line > (*mark)->line &&
		    previous->line >= (*mark)->line && previous->line <= (*mark)->last_line)
			return true;
	return false;
}

/* Other marks may come first at `step`. What falls into it runs them all, and a jump those that are past its label. */
static struct ways ways_from(struct xr_marked_line *search, const struct xr_step *from, const struct xr_step *step)
{
	const struct xr_text_line *line = search->line;
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);
	xr_text_lines before = xr_lines_up_to(&search->layout, from, line->is_nested ? line->guard : NULL);
	struct ways ways = { 0 };

	if (marks->items[0] != line && (from == xr_step_falling_into(step) ||
					(!xr_step_falling_into(step) && step != search->layout.body->flow.entry)))
		return (struct ways){ .is_true = true };
	XR_EACH (previous, &before) {
		bool leads_to_later = *previous == line && marks->items[marks->count - 1]->line > line->line;
		bool fits_earlier = !leads_to_later && xr_fits_earlier_mark(marks, line, *previous);

		if (!fits_earlier)
			add_way(&ways, line, *previous);
		ways.is_true |= fits_earlier;
		ways.is_astray |= closes_later_loop(marks, line, *previous);
	}
	return ways;
}

bool xr_has_mark(const xr_text_lines *marks, uint64_t line)
{
	XR_EACH (mark, marks)
		if ((*mark)->line == line)
			return true;
	return false;
}

/* Whether the line's mark may lie ahead of the label at `step`. Only what falls into the label would then run it. */
static bool may_precede_label(const struct xr_marked_line *search, const struct xr_step *step)
{
	const struct xr_function_body *body = search->layout.body;
	xr_source_rows rows = xr_rows_at(body, step->address);
	bool is_past_mark = false;

	XR_EACH (previous, &step->previous)
		if (*previous != xr_step_falling_into(step) && !xr_is_in(body, *previous, XR_LOOP))
			return false;
	if (xr_place_of_step(body, step).line != search->line->line &&
	    xr_line_of_code(&search->layout, step) == search->line->line)
		return false;
	XR_EACH (row, &rows) {
		if (is_past_mark && row->is_statement && row->place.line != search->line->line)
			return true;
		is_past_mark |= row->is_statement && row->place.line == search->line->line;
	}
	return xr_place_of_step(body, step).line != search->line->line;
}

/* A line's marks may be repeated on the second part of its condition. */
static bool comes_from_own_test(struct xr_marked_line *search, const struct xr_step *step)
{
	XR_EACH (previous, &step->previous) {
		const xr_text_lines before = xr_lines_up_to(&search->layout, *previous, NULL);

		if (xr_has_mark(&before, search->line->line))
			return true;
	}
	return false;
}

void xr_post_at_join(struct xr_marked_line *search, const struct xr_step *step, const struct xr_scope *copy)
{
	struct xr_function_body *body = search->layout.body;
	struct ways all = { .is_true = step == body->flow.entry };
	bool is_mixed = false;

	xr_empty(body, XR_LOOP);
	XR_EACH (previous, &step->previous) {
		struct ways ways = ways_from(search, *previous, step);

		if (xr_may_end_before(*previous, step) && (ways.repeats || ways.is_astray)) {
			xr_put_in(body, *previous, XR_LOOP);
			continue;
		}
		all = (struct ways){ all.is_true | ways.is_true, all.repeats | ways.repeats,
				     all.is_astray | ways.is_astray };
		is_mixed |= ways.is_true == (ways.repeats || ways.is_astray);
		if (!ways.is_true)
			xr_put_in(body, *previous, XR_LOOP);
	}
	/* Only the loop round an `if` leads from its block back to its test. */
	if (all.repeats && xr_step_has_line(&search->layout, step, search->line) &&
	    xr_is_if(&search->layout, search->line) && !comes_from_own_test(search, step))
		all = (struct ways){ .is_true = true, .is_astray = all.is_astray };
	if (all.repeats && !all.is_true && !all.is_astray)
		return;
	if (all.is_true && (all.repeats || all.is_astray)) {
		/* A stray way is a pass after all, if it is the guard whose mark was lost. */
		bool is_clear = !is_mixed && (!all.is_astray || may_precede_label(search, step));
		xr_steps cut = is_clear ? xr_cut_before(body, step) : (xr_steps){ 0 };

		if (xr_may_move(search->study, cut.count > 0, all.is_astray ? XR_DOUBT_JOIN : XR_DOUBT_REPEAT)) {
			xr_add_posts(search->study, &cut, copy);
			/* Only the marks of the loop round it would part the repeats of a macro that loops. */
			if (all.repeats && xr_is_unrolled(&search->layout, search->line, *cut.items))
				xr_add_doubt(search->study, XR_DOUBT_UNMARKED);
			return;
		}
	}
	xr_add_post(search->study, step, copy);
}

/* The scheduler may lift the marks of several blocks to one instruction, ahead of the branches between them. */
static bool is_out_of_order(struct xr_marked_line *search, const struct xr_step *step)
{
	XR_EACH (mark, xr_marks_on(&search->layout, step)) {
		xr_text_lines before = xr_lines_before(&search->layout, step, mark);
		struct ways ways = { 0 };

		XR_EACH (previous, &before)
			add_way(&ways, *mark, *previous);
		if (ways.is_astray && !ways.is_true &&
		    (*mark == search->line || (*mark)->is_nested || mark != xr_marks_on(&search->layout, step)->items))
			return true;
		if (*mark == search->line)
			break;
	}
	return false;
}

/* What falls into a label runs all the marks there, so the first of them must be able to follow it. */
static bool follows_stray_mark(struct xr_marked_line *search, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);
	const struct xr_step *fall = xr_step_falling_into(step);
	struct ways ways = { 0 };

	if (!fall || !marks->count || marks->items[0] == search->line || xr_may_end_before(fall, step))
		return false;
	xr_text_lines before = xr_lines_up_to(&search->layout, fall, NULL);

	XR_EACH (previous, &before)
		add_way(&ways, marks->items[0], *previous);
	return ways.is_astray && !ways.is_true && !ways.repeats;
}

/* A loop's first pass may have been done ahead of its label, and left all its marks there. */
static bool is_peeled_onto_label(const struct xr_marked_line *search, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	return xr_step_is_join(step) && xr_has_mark(marks, search->layout.lines.items->line) &&
	       xr_goes_on_to_next_pass(&search->layout, search->line, step);
}

static bool is_in_callees_loop(struct xr_marked_line *search, const struct xr_step *step)
{
	struct xr_function_body *body = search->layout.body;

	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps)
		if (xr_marks_on(&search->layout, other)->count)
			xr_put_in(body, other, XR_STOP);
	return !xr_is_in(body, step, XR_STOP) && xr_find_loop(body, step, XR_STOP);
}

/* A line that only calls may have no mark. Its post is then the callee's lowest code, which may have been hoisted. */
static bool is_ahead_of_its_turn(struct xr_marked_line *search, const struct xr_step *step)
{
	xr_text_lines before = xr_lines_up_to(&search->layout, step, NULL);
	const struct xr_text_line *test = xr_test_at(&search->layout, xr_end_of_block(search->layout.body, step));

	XR_EACH (previous, &before)
		if (test && test < search->line && (*previous)->line <= test->line)
			return true;
	XR_EACH (previous, &before)
		if (xr_may_follow(search->line, *previous) &&
		    ((*previous)->line || search->line == search->layout.lines.items + 1))
			return false;
	return before.count > 0;
}

static bool falls_into_line(const struct xr_marked_line *search, const struct xr_step *branch)
{
	const struct xr_function_body *body = search->layout.body;

	XR_EACH (next, &branch->next)
		for (const struct xr_step *step = *next; *next > branch && step;
		     step = xr_step_beside(body, step, XR_FORWARDS))
			if (xr_step_has_line(&search->layout, step, search->line))
				return true;
	return false;
}

static bool goes_back_to_other_block(const struct xr_function_body *body, const struct xr_step *branch)
{
	const struct xr_step *target = xr_flow_step_at(&body->flow, branch->target);

	return target && xr_end_of_block(body, target) != branch;
}

/*
 * It may also lift a block's first marks ahead of the test that leads there. The test of a loop that is one run of code
 * comes last, and may have lost its mark.
 */
static bool is_above_guard(struct xr_marked_line *search, const struct xr_step *step)
{
	struct xr_layout *layout = &search->layout;
	const struct xr_text_line *guard = xr_head_of_block(search->line);
	bool is_past_mark = false;

	for (const struct xr_step *next = step; guard && next; next = xr_step_beside(layout->body, next, XR_FORWARDS)) {
		XR_EACH (mark, xr_marks_on(layout, next)) {
			if (*mark == guard && is_past_mark)
				return false;
			is_past_mark |= *mark == search->line;
		}
		if (layout->tests[next - layout->body->flow.steps.items] == guard)
			return next->target > step->address || next->leaves || falls_into_line(search, next) ||
			       !xr_heads_loop(layout, guard) || goes_back_to_other_block(layout->body, next);
	}
	return false;
}

/* Or ahead of the branch of an earlier `if`, which may `break`, `continue` or `goto` past it, or whose `else` it is. */
bool xr_is_above_earlier_test(const struct xr_marked_line *search, const struct xr_step *step)
{
	const struct xr_layout *layout = &search->layout;
	const struct xr_text_line *line = search->line;
	const bool is_marked = xr_has_mark(xr_marks_on(layout, step), line->line);
	bool is_past_mark = !is_marked;
	const struct xr_step *last = xr_end_of_block(layout->body, step);
	const struct xr_text_line *test = layout->tests[last - layout->body->flow.steps.items];

	const struct xr_text_line *previous = NULL;

	/* If the test's own mark follows, it belongs to a loop's next pass; but not if the line has come too soon. */
	for (; test && step <= last; step++)
		XR_EACH (mark, xr_marks_on(layout, step)) {
			if (is_past_mark && *mark == test &&
			    !(previous && previous < test && previous->column == line->column))
				return false;
			is_past_mark |= *mark == line;
			previous = is_past_mark ? previous : *mark;
		}
	return test &&
	       (test->last_line < line->line || (is_marked && test < line && xr_is_else_if(line, test->column)));
}

/* Or past the mark of a test, whose branch is then still to come when the line seems to begin. */
bool xr_is_above_pending_test(struct xr_marked_line *search, const struct xr_step *step)
{
	const struct xr_layout *layout = &search->layout;
	struct xr_function_body *body = layout->body;
	const xr_text_lines *marks = xr_marks_on(layout, step);
	const struct xr_text_line *test = NULL;
	bool is_past_mark = false;

	XR_EACH (mark, marks) {
		is_past_mark |= *mark == search->line;
		if (is_past_mark)
			test = *mark == test ? NULL : test;
		else if (*mark != layout->lines.items && xr_has_branch(layout, *mark))
			test = *mark;
	}
	if (!test || !is_past_mark || xr_body_is_exhausted(body))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps)
		if (xr_has_mark(xr_marks_on(layout, other), test->line) || xr_test_at(layout, other) == search->line ||
		    xr_step_calls(other))
			xr_put_in(body, other, XR_STOP);
	xr_fill_with(body, XR_FROM, step);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (other, &body->flow.steps)
		if (xr_is_in(body, other, XR_AHEAD) && !xr_is_in(body, other, XR_STOP) &&
		    xr_test_at(layout, other) == test)
			return true;
	return false;
}

/* Or it may lift marks above that of the function's entry. A true entry comes after a statement of the caller's. */
static bool is_above_entry(const struct xr_marked_line *search, const struct xr_step *step, const struct xr_scope *copy)
{
	const struct xr_function_body *body = search->layout.body;
	bool is_past_mark = false;

	for (; step && copy->parent; step = xr_step_beside(body, step, XR_FORWARDS)) {
		xr_source_rows rows = xr_rows_at(body, step->address);

		XR_EACH (row, &rows) {
			if (!row->is_statement)
				continue;
			if (is_past_mark && xr_is_callers_line(body, copy, row->place))
				return false;
			if (is_past_mark && xr_same_place(body, row->place, copy->declared))
				return xr_has_mark(xr_marks_on(&search->layout, step), copy->declared.line);
			is_past_mark |= row->place.line == search->line->line;
		}
	}
	return false;
}

/* As when a recursion was unrolled: the line's mark, one from past its block, and its own again. */
static bool begins_twice(const struct xr_text_line *line, const xr_text_lines *marks)
{
	bool has_begun = false, has_ended = false;

	XR_EACH (mark, marks) {
		if (*mark == line && has_ended)
			return true;
		has_begun |= *mark == line;
		has_ended |= has_begun && (*mark)->line > line->last_line;
	}
	return false;
}

/* Code that was merged with a like block is entered at the first of its statements. */
static bool is_in_merged_block(const struct xr_marked_line *search, const struct xr_step *step)
{
	struct xr_marked_line first = *search;
	const struct xr_step *head = xr_start_of_run(step);
	const xr_text_lines *marks = xr_marks_on(&first.layout, head);
	struct ways all = { 0 };

	while (!xr_has_mark(marks, first.line->line) && first.line->guard && !first.line->is_nested)
		first.line = first.line->guard;
	if (head == step || !xr_step_is_join(head) || !xr_has_mark(marks, first.line->line))
		return false;
	XR_EACH (previous, &head->previous)
		if (!xr_may_end_before(*previous, head)) {
			struct ways ways = ways_from(&first, *previous, head);

			all.is_true |= ways.is_true;
			all.is_astray |= ways.is_astray && !ways.is_true && *previous != xr_step_falling_into(head);
		}
	return all.is_true && all.is_astray;
}

static bool leads_to_post(struct xr_function_body *body, const struct xr_step *start)
{
	if (xr_is_in(body, start, XR_CHOSEN | XR_STOP))
		return xr_is_in(body, start, XR_CHOSEN) && !xr_is_in(body, start, XR_STOP);
	xr_fill_with(body, XR_FROM, start);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD) && xr_is_in(body, step, XR_CHOSEN) && !xr_is_in(body, step, XR_STOP))
			return true;
	return false;
}

/* The last marks of a block may be left on the way round it too. */
bool xr_is_posted_on_both_ways(struct xr_marked_line *search)
{
	struct xr_function_body *body = search->layout.body;
	const struct xr_text_line *test = xr_head_of_block(search->line);

	if (!test || test->column == 1)
		return false;
	xr_choose_posts(search->study);
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_test_at(&search->layout, step) == test ||
		    xr_has_mark(xr_marks_on(&search->layout, step), test->line) ||
		    xr_has_mark(xr_marks_on(&search->layout, step), search->layout.lines.items->line))
			xr_put_in(body, step, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const struct xr_step *fork = xr_fork_of(step);

		if (xr_test_at(&search->layout, step) == test && fork->next.count == 2 && !xr_body_is_exhausted(body) &&
		    leads_to_post(body, fork->next.items[0]) && leads_to_post(body, fork->next.items[1]))
			return true;
	}
	return false;
}

void xr_post_line_mark(struct xr_marked_line *search, const struct xr_post *post)
{
	const struct xr_step *step = xr_flow_step_at(&search->layout.body->flow, post->address);
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	search->study->subject = post->address;
	if (is_out_of_order(search, step) || is_above_guard(search, step) || xr_is_above_earlier_test(search, step) ||
	    xr_is_above_pending_test(search, step) || is_above_entry(search, step, post->copy) ||
	    is_peeled_onto_label(search, step) ||
	    (xr_has_mark(marks, search->line->line) ? follows_stray_mark(search, step)
						    : is_ahead_of_its_turn(search, step)))
		xr_add_doubt(search->study, XR_DOUBT_UNMARKED);
	if (!xr_has_mark(marks, search->line->line) && is_in_callees_loop(search, step))
		xr_add_doubt(search->study, XR_DOUBT_REPEAT);
	if (is_in_merged_block(search, step))
		xr_add_doubt(search->study, XR_DOUBT_JOIN);
	if (begins_twice(search->line, marks))
		xr_add_doubt(search->study, XR_DOUBT_SHARED);
	if (xr_has_mark(marks, search->line->line))
		xr_post_at_join(search, step, post->copy);
	else
		xr_add_post(search->study, step, post->copy);
}
