/*
 * gcc marks where each pass over a line begins, but its optimiser does not keep the marks true. One at the end of a
 * block gets the address of the next label, like statements share one, and one in an emptied block is lost. Each
 * shows as a path on which statements follow each other as the source cannot make them.
 */
#include "calls/effects.h"
#include "calls/layout.h"
#include "calls/passes.h"
#include "calls/reshaping.h"
#include "calls/study.h"
#include "dwarf/search.h"

struct search {
	struct xr_study *study;
	struct xr_layout layout;
	const struct xr_text_line *line;
	bool is_needed;	 /* each pass stores or calls, so a way past the line is no pass */
	bool is_absent;	 /* the body has no mark of it */
	bool is_hoisted; /* its code is known to run on some way without it, so that any way past it is suspect */
};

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

/* `line` is one of the marks. */
static bool fits_earlier_mark(const xr_text_lines *marks, const struct xr_text_line *line,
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
		if ((*mark)->line > line->last_line && previous->line > (*mark)->line &&
		    previous->line <= (*mark)->last_line)
			return true;
	return false;
}

/* Other marks may come first at `step`. What falls into it runs them all, and a jump those that are past its label. */
static struct ways ways_from(struct search *search, const struct xr_step *from, const struct xr_step *step)
{
	const struct xr_text_line *line = search->line;
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);
	xr_text_lines before = xr_lines_up_to(&search->layout, from, line->is_nested ? line->guard : NULL);
	struct ways ways = { 0 };

	if (marks->items[0] != line && (from == xr_step_falling_into(step) || !xr_step_falling_into(step)))
		return (struct ways){ .is_true = true };
	XR_EACH (previous, &before) {
		bool leads_to_later = *previous == line && marks->items[marks->count - 1]->line > line->line;
		bool fits_earlier = !leads_to_later && fits_earlier_mark(marks, line, *previous);

		if (!fits_earlier)
			add_way(&ways, line, *previous);
		ways.is_true |= fits_earlier;
		ways.is_astray |= closes_later_loop(marks, line, *previous);
	}
	return ways;
}

/* ---- Hits that are no pass ---- */

static bool has_mark(const xr_text_lines *marks, uint64_t line)
{
	XR_EACH (mark, marks)
		if ((*mark)->line == line)
			return true;
	return false;
}

/* Whether the line's mark may lie ahead of the label at `step`, as the instruction there is a later statement's. */
static bool may_precede_label(const struct search *search, const struct xr_step *step)
{
	const struct xr_function_body *body = search->layout.body;
	xr_source_rows rows = xr_rows_at(body, step->address);
	bool is_past_mark = false;

	XR_EACH (row, &rows) {
		if (is_past_mark && row->is_statement && row->place.line != search->line->line)
			return true;
		is_past_mark |= row->is_statement && row->place.line == search->line->line;
	}
	return xr_place_of_step(body, step).line != search->line->line;
}

static void post_at_join(struct search *search, const struct xr_step *step, const struct xr_scope *copy)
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
static bool is_out_of_order(struct search *search, const struct xr_step *step)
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

static bool falls_into_line(const struct search *search, const struct xr_step *branch)
{
	const struct xr_function_body *body = search->layout.body;

	XR_EACH (next, &branch->next)
		for (const struct xr_step *step = *next; *next > branch && step;
		     step = xr_step_beside(body, step, XR_FORWARDS))
			if (xr_step_has_line(&search->layout, step, search->line))
				return true;
	return false;
}

/* It may also lift a block's first mark ahead of the test that leads there. A loop's test comes last, and goes back. */
static bool is_above_guard(const struct search *search, const struct xr_step *step)
{
	const struct xr_layout *layout = &search->layout;
	const struct xr_text_line *guard = search->line->is_nested ? search->line->guard : NULL;
	bool is_past_mark = false;

	for (const struct xr_step *next = step; guard && next; next = xr_step_beside(layout->body, next, XR_FORWARDS)) {
		XR_EACH (mark, xr_marks_on(layout, next)) {
			if (*mark == guard && is_past_mark)
				return false;
			is_past_mark |= *mark == search->line;
		}
		if (layout->tests[next - layout->body->flow.steps.items] == guard)
			return next->target > step->address || next->leaves || falls_into_line(search, next);
	}
	return false;
}

/* Or ahead of the branch of an earlier `if`, which may `break`, `continue` or `goto` past it. */
static bool is_above_earlier_test(const struct search *search, const struct xr_step *step)
{
	const struct xr_layout *layout = &search->layout;
	const struct xr_text_line *line = search->line;
	bool is_past_mark = !has_mark(xr_marks_on(layout, step), line->line);

	for (; step; step = xr_step_beside(layout->body, step, XR_FORWARDS)) {
		const struct xr_text_line *test = layout->tests[step - layout->body->flow.steps.items];

		XR_EACH (mark, xr_marks_on(layout, step)) {
			if (is_past_mark && (*mark)->line < line->line)
				return false;
			is_past_mark |= *mark == line;
		}
		if (test)
			return test->last_line < line->line;
	}
	return false;
}

/* Or it may lift marks above that of the function's entry. A true entry comes after a statement of the caller's. */
static bool is_above_entry(const struct search *search, const struct xr_step *step, const struct xr_scope *copy)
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
				return has_mark(xr_marks_on(&search->layout, step), copy->declared.line);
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

static void post_mark(struct search *search, const struct xr_post *post)
{
	const struct xr_step *step = xr_flow_step_at(&search->layout.body->flow, post->address);
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	search->study->subject = post->address;
	if (is_out_of_order(search, step) || is_above_guard(search, step) || is_above_earlier_test(search, step) ||
	    is_above_entry(search, step, post->copy))
		xr_add_doubt(search->study, XR_DOUBT_UNMARKED);
	if (begins_twice(search->line, marks))
		xr_add_doubt(search->study, XR_DOUBT_SHARED);
	if (has_mark(marks, search->line->line))
		post_at_join(search, step, post->copy);
	else
		xr_add_post(search->study, step, post->copy);
}

/* ---- Passes that give no hit ---- */

/* The table's choice goes by address, and takes a repeat with fewer marks for a part of a macro. */
static void weigh_other_mark(struct search *search, const struct xr_step *step, const xr_text_lines *before,
			     const struct xr_scope *copy)
{
	const struct xr_text_line *line = search->line;

	XR_EACH (previous, before)
		if ((*previous)->line >= line->line || !xr_may_follow(line, *previous))
			return;
	search->study->subject = step->address;
	if (before->count)
		xr_add_post(search->study, step, copy);
}

static const struct xr_scope *copy_nearest(const struct xr_line_study *line, const struct xr_step *step)
{
	const struct xr_scope *nearest = line->function;

	XR_EACH (post, &line->posts)
		if (xr_ranges_hold(&post->copy->ranges, step->address))
			nearest = post->copy;
	return nearest;
}

static void weigh_other_marks(struct search *search, const struct xr_line_study *line)
{
	struct xr_function_body *body = search->layout.body;

	xr_empty(body, XR_STOP);
	XR_EACH (post, &line->posts)
		xr_put_in(body, xr_flow_step_at(&body->flow, post->address), XR_STOP);
	XR_EACH (post, &search->study->tally.posts)
		xr_put_in(body, xr_flow_step_at(&body->flow, post->address), XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(&search->layout, step);
		bool is_known = xr_is_in(body, step, XR_STOP);

		XR_EACH (mark, marks) {
			if (*mark != search->line)
				continue;
			xr_text_lines before = xr_lines_before(&search->layout, step, mark);

			if (!is_known)
				weigh_other_mark(search, step, &before, copy_nearest(line, step));
			is_known = false;
		}
	}
}

static bool is_guarded_by(const struct xr_text_line *line, const struct xr_text_line *guard)
{
	while (line && line->line > guard->line)
		line = line->guard;
	return line == guard;
}

/* Whether `previous` may be the test, or a part of the arm, that leads to the line. */
static bool may_begin_arm_of(const struct xr_text_line *line, const struct xr_text_line *previous)
{
	while (line->guard && !line->is_nested)
		line = line->guard;
	const struct xr_text_line *test = line->guard;

	/* In C++ a `case` has a mark too. */
	return test && test->column > 1 && (previous->line >= test->line || previous == test->guard);
}

/* Whether a path that goes from `previous` straight to `next` must have passed the line, or code merged with it. */
static bool skips_line(const struct search *search, const struct xr_text_line *previous,
		       const struct xr_text_line *next)
{
	const struct xr_text_line *line = search->line;

	if (!line->guard || previous->line >= line->line || xr_may_follow(next, previous) ||
	    (previous->line >= next->line && previous->line <= next->last_line))
		return false;
	if (next->line > line->line && is_guarded_by(next, line))
		return !search->is_needed;
	return !search->is_hoisted && (next->is_nested || next->column >= line->column) &&
	       may_begin_arm_of(line, previous) &&
	       (search->is_absent || xr_may_follow(line, previous) ||
		(line->is_nested && previous == line->guard->guard)) &&
	       next->guard != line->guard;
}

/*
 * The first mark that the way from `from` is sure to run, or NULL. Jumps to a label may pass by those that have its
 * address, but for one whose code follows.
 */
static const struct xr_text_line *sure_mark(const struct search *search, const struct xr_step *from,
					    const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	if (!marks->count || xr_may_end_before(from, step))
		return NULL;
	if (search->is_hoisted || from + 1 == step || !xr_step_falling_into(step))
		return marks->items[0];
	do {
		uint32_t line = xr_place_of_step(search->layout.body, step).line;

		if (has_mark(marks, line))
			return xr_layout_line(&search->layout, line);
		step = xr_step_beside(search->layout.body, step, XR_FORWARDS);
	} while (step && !xr_marks_on(&search->layout, step)->count);
	return NULL;
}

/* A test whose own block has marks leads on to the next statement, and not straight out of the function. */
static bool leaves_without_line(const struct search *search, const struct xr_text_line *previous)
{
	const struct xr_text_line *line = search->line;

	while (line && line != previous && !line->is_nested)
		line = line->guard;
	return line && line == previous && line != search->line && line->last_line > line->line && !search->is_needed &&
	       line != search->layout.lines.items && !search->is_hoisted;
}

static bool ends_without_line(struct search *search, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);
	xr_text_lines before = { 0 };

	if (marks->count && marks->items[0] == search->layout.lines.items)
		before = xr_lines_before(&search->layout, step, marks->items);
	else if (!marks->count && step->instruction.transfer == XR_RETURNS && !step->instruction.is_conditional)
		before = xr_lines_up_to(&search->layout, step, NULL);
	XR_EACH (previous, &before)
		if (leaves_without_line(search, *previous))
			return true;
	return false;
}

static bool is_skipped_at(struct search *search, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	for (size_t i = 1; i < marks->count; i++)
		if (skips_line(search, marks->items[i - 1], marks->items[i]))
			return true;
	XR_EACH (from, &step->previous) {
		const struct xr_text_line *sure = sure_mark(search, *from, step);
		xr_text_lines before = sure ? xr_lines_up_to(&search->layout, *from, NULL) : (xr_text_lines){ 0 };

		XR_EACH (previous, &before)
			if (!fits_earlier_mark(marks, sure, *previous) && skips_line(search, *previous, sure))
				return true;
	}
	return false;
}

static const struct xr_step *find_skip(struct search *search)
{
	XR_EACH (step, &search->layout.body->flow.steps)
		if (!xr_body_is_exhausted(search->layout.body) &&
		    (is_skipped_at(search, step) || ends_without_line(search, step)))
			return step;
	return NULL;
}

/* ---- Both ---- */

/* The layout gets the marks that gcc lost, and loses those that it doubled. */
static xr_posts mend_marks(struct search *search, const struct xr_line_study *line)
{
	struct xr_function_body *body = search->layout.body;
	xr_steps steps = { 0 };
	xr_posts posts = { 0 };

	XR_EACH (post, &line->posts)
		XR_PUSH(body->arena, &steps, xr_flow_step_at(&body->flow, post->address));
	xr_fill(body, XR_CHOSEN, &steps);
	xr_empty(body, XR_STOP);
	XR_EACH (post, &line->posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);
		xr_text_lines *marks = xr_marks_on(&search->layout, step);

		if (xr_is_in(body, step, XR_STOP))
			continue;
		xr_put_in(body, step, XR_STOP);
		if (!xr_only_leads_to_chosen(body, step))
			XR_PUSH(body->arena, &posts, *post);
		else
			while (marks->count && marks->items[marks->count - 1] == search->line)
				marks->count--;
	}
	bool is_whole = steps.count && xr_same_die(line->function->definition, body->scope->definition);
	xr_steps exits = is_whole ? xr_unmarked_loop_exits(body, line->source, &steps) : (xr_steps){ 0 };

	XR_EACH (exit, &exits) {
		xr_text_lines marks = { 0 };

		if (!xr_is_apart_from(body, *exit, &steps)) {
			xr_add_doubt(search->study, XR_DOUBT_UNMARKED);
			continue;
		}
		XR_PUSH(body->arena, &steps, *exit);
		xr_add_post(search->study, *exit, body->scope);
		XR_PUSH(body->arena, &marks, search->line);
		XR_EACH (mark, xr_marks_on(&search->layout, *exit))
			XR_PUSH(body->arena, &marks, *mark);
		*xr_marks_on(&search->layout, *exit) = marks;
	}
	return posts;
}

/* The statements of an inner call then lie among those of the outer one, and their order tells nothing. */
static bool holds_itself(const struct xr_function_body *body, const struct xr_scope *function)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED && xr_same_die((*member)->definition, function->definition) &&
		    xr_same_die(xr_scope_function((*member)->parent)->definition, function->definition) &&
		    !xr_scope_continues_call(*member))
			return true;
	return false;
}

static bool always_has_effect(struct xr_function_body *body, const struct xr_line_study *line)
{
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&line->function, 1, 1 });
	xr_effects effects = xr_own_effects(body);
	bool has_effect = false;

	XR_EACH (effect, &effects) {
		if (effect->scope != line->function || effect->place.line != line->source.line)
			continue;
		if (effect->kind == XR_EFFECT_BRANCH)
			return false;
		has_effect = true;
	}
	return has_effect;
}

void xr_follow_line_marks(struct xr_study *study, const struct xr_line_study *line)
{
	struct xr_function_body *body = study->body;
	struct xr_coordinates place = { .line = line->source.line, .column = XR_MAX(line->column, 2) };
	struct search search = { study, xr_read_layout(body, line->function, place), .is_absent = !line->posts.count };

	search.line = xr_layout_line(&search.layout, place.line);
	xr_posts posts = mend_marks(&search, line);

	XR_EACH (post, &posts)
		post_mark(&search, post);
	if (!study->tally.posts.count)
		study->tally.posts = posts;
	if (search.line->guard)
		weigh_other_marks(&search, line);
	const struct xr_text_line *guard = search.line->is_nested ? NULL : search.line->guard;
	bool follows_plain_statement = guard && guard->line + 1 == search.line->line;

	if ((search.is_absent && (follows_plain_statement || xr_is_selected(&search.layout, search.line) ||
				  always_has_effect(body, line))) ||
	    xr_is_vectorised(&search.layout, search.line) || holds_itself(body, line->function) ||
	    xr_is_entered_above_loop(body, line->function, &study->tally.posts))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	const struct xr_step *skip = find_skip(&search);

	search.is_needed = skip && always_has_effect(body, line);
	skip = search.is_needed ? find_skip(&search) : skip;
	if (skip) {
		study->subject = skip->address;
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	}
}

void xr_post_statement(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy,
		       struct xr_coordinates place)
{
	struct search search = { study, xr_read_layout(study->body, copy, place), .line = NULL };

	search.line = xr_layout_line(&search.layout, place.line);
	if (has_mark(xr_marks_on(&search.layout, step), place.line))
		post_at_join(&search, step, copy);
	else
		xr_add_post(study, step, copy);
}

static bool is_called_by_statement(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);

	return copy->called.line > caller->declared.line && copy->called.column >= 2 &&
	       xr_same_file(body, copy->called, caller->declared);
}

static struct search search_for_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	struct search search = { .layout = xr_read_layout(body, xr_scope_function(copy->parent), copy->called),
				 .is_hoisted = true };

	search.line = xr_layout_line(&search.layout, copy->called.line);
	return search;
}

bool xr_skips_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (!is_called_by_statement(body, copy))
		return false;
	struct search search = search_for_call(body, copy);

	return find_skip(&search) != NULL;
}

bool xr_is_entered_above_test(struct xr_function_body *body, const struct xr_post *post)
{
	const struct xr_scope *copy = post->copy;
	const struct xr_step *step = xr_flow_step_at(&body->flow, post->address), *last = step;

	if (!step || !copy->parent || !copy->declared.column || !is_called_by_statement(body, copy))
		return false;
	/* Most copies are spared the reading of the layout. */
	for (const struct xr_step *next = step; next; next = xr_step_beside(body, next, XR_FORWARDS))
		last = next;
	struct xr_coordinates test = xr_place_of_step(body, last);

	if (!xr_step_branches(last) || test.line >= copy->called.line || !xr_same_file(body, test, copy->called) ||
	    test.line <= xr_scope_function(copy->parent)->declared.line)
		return false;
	struct search search = search_for_call(body, copy);

	return is_above_earlier_test(&search, step);
}
