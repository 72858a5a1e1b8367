/* Passes over a line that come to none of its marks. */
#include "body/effects.h"
#include "body/lookalikes.h"
#include "posts/detours.h"
#include "statements/marked_line.h"

/* The table's choice goes by address, and takes a repeat with fewer marks for a part of a macro. */
static void weigh_other_mark(struct xr_marked_line *search, const struct xr_step *step, const xr_text_lines *before,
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

static bool is_own_mark(struct xr_marked_line *search, const struct xr_step *step, const xr_scopes *lookalikes)
{
	struct xr_function_body *body = search->layout.body;

	if (!lookalikes->count)
		return true;
	const xr_scopes own = xr_copies_of(body, search->layout.copy);
	const int order = xr_compare_nearness(body, &own, lookalikes, step->address);

	if (!order)
		xr_add_doubt(search->study, XR_DOUBT_LOOKALIKE);
	return order < 0;
}

void xr_post_other_marks(struct xr_marked_line *search, const struct xr_line_study *line)
{
	struct xr_function_body *body = search->layout.body;
	const xr_scopes lookalikes = xr_lookalikes_of(body, line->function);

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

			if (!is_known && is_own_mark(search, step, &lookalikes))
				weigh_other_mark(search, step, &before, copy_nearest(line, step));
			is_known = false;
		}
	}
}

/* Whether `previous` may be the test, or a part of the arm, that leads to the line. */
static bool may_begin_arm_of(const struct xr_text_line *line, const struct xr_text_line *previous)
{
	const struct xr_text_line *test = xr_head_of_block(line);

	/* In C++ a `case` has a mark too. */
	return test && test->column > 1 && (previous->line >= test->line || previous == test->guard);
}

/* Whether a path that goes from `previous` straight to `next` must have passed the line, or code merged with it. */
static bool skips_line(const struct xr_marked_line *search, const struct xr_text_line *previous,
		       const struct xr_text_line *next)
{
	const struct xr_text_line *line = search->line;

	if (!line->guard || previous->line >= line->line || xr_may_follow(next, previous) ||
	    (previous->line >= next->line && previous->line <= next->last_line))
		return false;
	if (next->line > line->line && xr_is_guarded_by(next, line))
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
static const struct xr_text_line *sure_mark(const struct xr_marked_line *search, const struct xr_step *from,
					    const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	if (!marks->count || xr_may_end_before(from, step))
		return NULL;
	if (search->is_hoisted || from + 1 == step || !xr_step_falling_into(step))
		return marks->items[0];
	do {
		uint32_t line = xr_place_of_step(search->layout.body, step).line;

		line = xr_has_mark(marks, line) ? line : xr_line_of_code(&search->layout, step);
		if (xr_has_mark(marks, line))
			return xr_layout_line(&search->layout, line);
		step = xr_step_beside(search->layout.body, step, XR_FORWARDS);
	} while (step && !xr_marks_on(&search->layout, step)->count);
	return NULL;
}

/* A test whose own block has marks leads on to the next statement, and not straight out of the function. */
static bool leaves_without_line(const struct xr_marked_line *search, const struct xr_text_line *previous)
{
	const struct xr_text_line *line = search->line;

	while (line && line != previous && !line->is_nested)
		line = line->guard;
	return line && line == previous && line != search->line && line->last_line > line->line && !search->is_needed &&
	       line != search->layout.lines.items && !search->is_hoisted;
}

static bool ends_without_line(struct xr_marked_line *search, const struct xr_step *step)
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

static bool is_skipped_at(struct xr_marked_line *search, const struct xr_step *step)
{
	const xr_text_lines *marks = xr_marks_on(&search->layout, step);

	for (size_t i = 1; i < marks->count; i++)
		if (skips_line(search, marks->items[i - 1], marks->items[i]))
			return true;
	XR_EACH (from, &step->previous) {
		const struct xr_text_line *sure = sure_mark(search, *from, step);
		xr_text_lines before = sure ? xr_lines_up_to(&search->layout, *from, NULL) : (xr_text_lines){ 0 };

		XR_EACH (previous, &before)
			if (!xr_fits_earlier_mark(marks, sure, *previous) && skips_line(search, *previous, sure))
				return true;
	}
	return false;
}

/* Where the ways on from one side of a test first come. */
struct outcomes {
	bool follower; /* the statement after the test's block */
	bool block;    /* that block, or more of the test */
	bool other;
};

static struct outcomes outcomes_from(struct xr_marked_line *search, const struct xr_step *start)
{
	struct xr_function_body *body = search->layout.body;
	const struct xr_text_line *guard = search->line->guard;
	struct outcomes outcomes = { 0 };

	xr_fill_with(body, XR_FROM, start);
	if (xr_is_in(body, start, XR_STOP))
		xr_empty(body, XR_AHEAD);
	else
		xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps) {
		if (!xr_is_in(body, step, XR_FROM | XR_AHEAD) || (!xr_is_in(body, step, XR_STOP) && step->next.count))
			continue;
		bool is_block = xr_test_at(&search->layout, step) == guard, is_follower = false;

		XR_EACH (mark, xr_marks_on(&search->layout, step)) {
			is_block |= (*mark)->line > guard->line && (*mark)->line <= guard->last_line;
			is_follower |= (*mark)->guard == guard && !(*mark)->is_nested;
		}
		outcomes.block |= is_block;
		outcomes.follower |= is_follower && !is_block;
		outcomes.other |= !is_block && !is_follower;
	}
	return outcomes;
}

/* A row runs on over branches that are not the test's. */
static bool follows_own_mark(const struct xr_marked_line *search, const struct xr_step *step)
{
	while (step && !xr_marks_on(&search->layout, step)->count)
		step = xr_step_beside(search->layout.body, step, XR_BACKWARDS);
	return step && xr_has_mark(xr_marks_on(&search->layout, step), search->line->guard->line);
}

/* A test has a way into its block, and none but that and one to the statement after it. */
static const struct xr_step *find_test_without_block(struct xr_marked_line *search)
{
	struct xr_function_body *body = search->layout.body;
	const struct xr_text_line *guard = search->line->guard;

	if (!guard || !search->line->is_nested || guard->column == 1 || search->is_hoisted || search->is_needed)
		return NULL;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_marks_on(&search->layout, step)->count || xr_test_at(&search->layout, step) == guard)
			xr_put_in(body, step, XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const struct xr_step *last = xr_fork_of(step);

		if (xr_test_at(&search->layout, step) != guard || last->next.count != 2 || xr_body_is_exhausted(body))
			continue;
		struct outcomes a = outcomes_from(search, last->next.items[0]),
				b = outcomes_from(search, last->next.items[1]);

		if ((a.follower && b.other && !b.follower) || (b.follower && a.other && !a.follower) ||
		    (!a.block && !b.block && follows_own_mark(search, step)))
			return step;
	}
	return NULL;
}

const struct xr_step *xr_find_skip(struct xr_marked_line *search)
{
	XR_EACH (step, &search->layout.body->flow.steps)
		if (!xr_body_is_exhausted(search->layout.body) &&
		    (is_skipped_at(search, step) || ends_without_line(search, step)))
			return step;
	return find_test_without_block(search);
}

/* Whether a mark of the line's goes on to another, with no branch between. */
static bool is_decided_somewhere(const struct xr_marked_line *search)
{
	const struct xr_layout *layout = &search->layout;

	XR_EACH (post, &search->study->tally.posts) {
		const struct xr_step *step = xr_flow_step_at(&layout->body->flow, post->address);

		for (size_t i = 0; i < XR_LONGEST_BLOCK && step->next.count == 1 && !xr_step_branches(step); i++) {
			XR_EACH (mark, xr_marks_on(layout, step))
				if ((*mark)->line > search->line->line &&
				    xr_place_of_step(layout->body, step).line != search->line->line)
					return true;
			step = *step->next.items;
		}
	}
	return false;
}

/* Whether a way leads from the statement before the line out of the function, and not to the line. */
static bool has_way_round(struct xr_marked_line *search)
{
	const struct xr_layout *layout = &search->layout;
	struct xr_function_body *body = layout->body;
	const struct xr_text_line *line = search->line, *guard = line->guard;

	xr_choose_posts(search->study);
	xr_empty(body, XR_FROM | XR_STOP);
	XR_EACH (step, &body->flow.steps) {
		const xr_text_lines *marks = xr_marks_on(layout, step);
		const struct xr_text_line *last = marks->count ? marks->items[marks->count - 1] : NULL;

		if (xr_has_mark(marks, line->line))
			xr_put_in(body, step, XR_CHOSEN);
		if (xr_is_in(body, step, XR_CHOSEN))
			continue;
		if (last == guard)
			xr_put_in(body, step, XR_FROM);
		/* What follows a call that never returns is some other block. */
		if (step->next.count == 1 && xr_may_end_before(step, *step->next.items))
			xr_put_in(body, step, XR_STOP);
	}
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps) {
		if (!xr_is_in(body, step, XR_AHEAD) || xr_is_in(body, step, XR_CHOSEN))
			continue;
		if (step->instruction.transfer == XR_RETURNS)
			return true;
	}
	return false;
}

void xr_weigh_ways_round(struct xr_marked_line *search)
{
	const struct xr_layout *layout = &search->layout;
	const struct xr_text_line *line = search->line, *guard = line->guard;
	bool has_block = line->last_line > line->line, is_test = has_block || xr_has_branch(layout, line);

	if (search->is_absent || line == layout->lines.items + 1)
		return;
	if (guard && !line->is_nested) {
		/* A statement with neither a block nor a branch of its own always leads on to the next. */
		bool follows_plain = !xr_has_branch(layout, guard) && guard->last_line == guard->line &&
				     guard[1].line == guard->line + 1;

		if (!(follows_plain || is_test) || !has_way_round(search))
			return;
		if (follows_plain || (has_block && is_decided_somewhere(search)))
			xr_add_doubt(search->study, XR_DOUBT_UNMARKED);
	}
	if (is_test)
		search->study->tally.blind_spot = XR_DECIDED_TEST;
}

static bool is_in_call_on(const struct xr_scope *scope, const struct xr_line_study *line)
{
	for (; scope->parent; scope = xr_scope_function(scope->parent))
		if (scope->called.line == line->source.line &&
		    xr_same_die(xr_scope_function(scope->parent)->definition, line->function->definition))
			return true;
	return false;
}

bool xr_works_on_detour(struct xr_marked_line *search, const struct xr_line_study *line)
{
	struct xr_function_body *body = search->layout.body;
	xr_scopes copies = xr_copies_of(body, line->function);
	xr_steps steps = { 0 };
	bool is_marked = false;

	XR_EACH (post, &search->study->tally.posts)
		XR_PUSH(body->arena, &steps, xr_flow_step_at(&body->flow, post->address));
	XR_EACH (step, &body->flow.steps)
		is_marked |= xr_has_mark(xr_marks_on(&search->layout, step), search->line->line);
	xr_own_code_of(body, &copies);
	xr_effects effects = xr_own_effects(body);

	xr_find_detours(body, &steps);
	XR_EACH (effect, &effects) {
		bool is_own = effect->place.line == line->source.line &&
			      xr_same_die(effect->scope->definition, line->function->definition);

		if (xr_is_in(body, effect->step, XR_LOOP) && effect->kind != XR_EFFECT_BRANCH &&
		    (is_own ? !steps.count || effect->is_multiple
			    : (!is_marked || effect->kind == XR_EFFECT_CALL) && is_in_call_on(effect->scope, line)))
			return true;
	}
	return false;
}
