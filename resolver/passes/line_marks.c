/* A line in a function whose statements gcc marked. */
#include "body/effects.h"
#include "calls/entry_marks.h"
#include "passes/line_order.h"
#include "passes/passes.h"
#include "posts/detours.h"
#include "statements/marked_line.h"
#include "statements/reshaping.h"

/* Whether the function's calls of itself became jumps, and where its calls would then be probed. */
struct recursion {
	bool is_looped;
	struct xr_tally calls;
};

static struct recursion find_recursion(const struct xr_study *study, const struct xr_scope *function)
{
	struct xr_study apart = { .body = study->body, .freedom = XR_MAY_MOVE, .subject = study->subject };
	bool is_looped = xr_follow_marked_recursion(&apart, function);

	return (struct recursion){ is_looped, apart.tally };
}

/* The layout gets the marks that gcc lost, and loses those that it doubled. */
static xr_posts mend_marks(struct xr_marked_line *search, const struct xr_line_study *line, bool is_recursive)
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

		/* A recursion makes a cycle of any test. */
		if (is_recursive || !xr_is_apart_from(body, *exit, &steps)) {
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

static bool always_has_effect(struct xr_function_body *body, const struct xr_line_study *line)
{
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&line->function, 1, 1 });
	xr_effects effects = xr_own_effects(body);
	bool has_effect = false;

	XR_EACH (effect, &effects) {
		if (!xr_same_scope(effect->scope, line->function) || effect->place.line != line->source.line)
			continue;
		if (effect->kind == XR_EFFECT_BRANCH)
			return false;
		has_effect = true;
	}
	return has_effect;
}

static bool may_be_jumped_back_to(const struct xr_function_body *body, const struct xr_line_study *line)
{
	XR_EACH (post, &line->posts)
		if (xr_step_is_join(xr_flow_step_at(&body->flow, post->address)))
			return true;
	return xr_first_statement(body, line->function).line == line->source.line;
}

/* The marks of a recursion's first statement come round as those of a loop's test do, but each is a pass. */
static bool follow_as_first_statement(struct xr_study *study, const struct xr_line_study *line,
				      const struct recursion *recursion)
{
	if (!recursion->is_looped || xr_first_statement(study->body, line->function).line != line->source.line ||
	    !line->posts.count || xr_holds_itself(study->body, line->function))
		return false;
	study->tally = recursion->calls;
	if (!study->tally.posts.count)
		study->tally.posts = line->posts;
	if (study->tally.doubt)
		study->tally.doubt = XR_DOUBT_UNMARKED;
	if (xr_has_stray_entry(study->body, line->function))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	return true;
}

static bool has_post_at(const struct xr_function_body *body, const struct xr_line_study *line,
			struct xr_coordinates place)
{
	XR_EACH (post, &line->posts) {
		xr_source_rows rows = xr_rows_at(body, post->address);

		XR_EACH (row, &rows)
			if (row->is_statement && xr_same_place(body, row->place, place))
				return true;
	}
	return false;
}

/* A line that begins where its function does is missed by the same ways that miss the entry. */
static bool shares_bypassed_entry(struct xr_function_body *body, const struct xr_line_study *line,
				  const struct recursion *recursion)
{
	if (recursion->is_looped && has_post_at(body, line, xr_first_statement(body, line->function)))
		return recursion->calls.doubt != XR_NO_DOUBT;
	return line->function->parent && has_post_at(body, line, line->function->declared) &&
	       xr_has_side_door(body, line->function);
}

/* Whether the line follows the block of a test that still branches. */
static bool follows_live_block(const struct xr_layout *layout, const struct xr_text_line *line)
{
	const struct xr_text_line *above = line - 1;

	while (above > layout->lines.items && above->column > line->column)
		above--;
	return above != line - 1 && above->column == line->column && xr_has_branch(layout, above);
}

/* A copy that lacks a line may have decided a test above it; but not one that still branches. */
static bool is_still_passed(const struct xr_marked_line *search, const struct xr_line_study *study)
{
	const struct xr_layout *layout = &search->layout;
	const struct xr_text_line *line = search->line, *above = line->guard ? line->guard : line - 1;
	bool is_passed;

	if (line->guard && !line->is_nested)
		is_passed = above->line + 1 == line->line || !xr_has_branch(layout, above);
	else
		is_passed = line->guard == layout->lines.items || xr_has_branch(layout, above);
	return is_passed || follows_live_block(layout, line) || xr_is_selected(layout, line) ||
	       always_has_effect(layout->body, study);
}

/* Whether the test just above the line branches in more copies than have the line. */
static bool is_lost_in_some_copy(const struct xr_marked_line *search, const struct xr_line_study *line)
{
	struct xr_function_body *body = search->layout.body;
	const struct xr_text_line *guard = search->line->guard;
	xr_scopes testing = { 0 };

	if (!line->function->parent || !guard || guard->line + 1 != search->line->line)
		return false;
	XR_EACH (step, &body->flow.steps) {
		const struct xr_scope *copy =
			xr_test_at(&search->layout, step) == guard ? xr_copy_at(body, step) : NULL;
		bool is_known = !copy || !xr_same_die(copy->definition, line->function->definition);

		XR_EACH (other, &testing)
			is_known |= *other == copy;
		if (!is_known)
			XR_PUSH(body->arena, &testing, copy);
	}
	return line->posts.count && testing.count > line->posts.count;
}

/* The column of the line's mark that lies just ahead of its first statement's, at the address; or 0. */
static uint32_t column_ahead_of_start(const struct xr_marked_line *search, uint64_t address)
{
	const xr_source_rows rows = xr_rows_at(search->layout.body, address);
	uint32_t column = 0;

	XR_EACH (row, &rows) {
		if (!row->is_statement || row->place.line != search->line->line)
			continue;
		if (column && row->place.column == search->line->column)
			return column;
		column = row->place.column;
	}
	return 0;
}

/* A `for` with nothing to do first has no mark for its start alone: one like it follows each pass, or each step. */
static bool counts_own_passes(const struct xr_marked_line *search, const xr_posts *posts)
{
	struct xr_function_body *body = search->layout.body;
	const struct xr_text_line *line = search->line;

	XR_EACH (post, posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);
		const uint32_t column = column_ahead_of_start(search, post->address);

		if (!step || !column || (column == line->column && line->last_line <= line->line) ||
		    xr_body_is_exhausted(body))
			continue;
		xr_empty(body, XR_STOP);
		XR_EACH (other, &body->flow.steps)
			XR_EACH (mark, xr_marks_on(&search->layout, other))
				if (*mark < line || (column == line->column && (*mark)->line > line->last_line))
					xr_put_in(body, other, XR_STOP);
		if (xr_find_loop(body, step, XR_STOP))
			return true;
	}
	return false;
}

void xr_follow_line_marks(struct xr_study *study, const struct xr_line_study *line)
{
	const struct recursion recursion = find_recursion(study, line->function);

	if (study->freedom == XR_MAY_MOVE && follow_as_first_statement(study, line, &recursion))
		return;
	struct xr_function_body *body = study->body;
	struct xr_coordinates place = { .line = line->source.line, .column = XR_MAX(line->column, 2) };
	struct xr_marked_line search = { study, xr_read_layout(body, line->function, place),
					 .is_absent = !line->posts.count };

	search.line = xr_layout_line(&search.layout, place.line);
	xr_posts posts = mend_marks(&search, line, recursion.is_looped);

	XR_EACH (post, &posts)
		xr_post_line_mark(&search, post);
	if (search.line->guard)
		xr_post_other_marks(&search, line);
	if (!study->tally.posts.count)
		study->tally.posts = posts;
	if ((search.is_absent && is_still_passed(&search, line)) || is_lost_in_some_copy(&search, line) ||
	    xr_is_vectorised(&search.layout, search.line) || xr_holds_itself(body, line->function) ||
	    xr_is_entered_above_loop(body, line->function, &study->tally.posts) ||
	    xr_has_stray_entry(body, line->function) || xr_works_on_detour(&search, line) ||
	    xr_has_lost_passes(&search.layout, search.line, line->function, &posts))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	xr_weigh_ways_round(&search);
	if (!study->tally.doubt &&
	    (xr_is_posted_on_both_ways(&search) || counts_own_passes(&search, &study->tally.posts)))
		xr_add_doubt(study, XR_DOUBT_JOIN);
	if (study->freedom == XR_KEEPS_VALUES && recursion.is_looped && may_be_jumped_back_to(body, line))
		xr_may_move(study, true, XR_DOUBT_RECURSION);
	const struct xr_step *skip = xr_find_skip(&search);

	search.is_needed = skip && always_has_effect(body, line);
	skip = search.is_needed ? xr_find_skip(&search) : skip;
	if (skip) {
		study->subject = skip->address;
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	}
	if (!study->tally.doubt && shares_bypassed_entry(body, line, &recursion))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	xr_check_line_order(&search, line->function);
}
