#include "posts/detours.h"

void xr_find_detours(struct xr_function_body *body, const xr_steps *posts)
{
	xr_fill(body, XR_CHOSEN, posts);
	xr_find_detours_round_chosen(body);
}

void xr_find_detours_round_chosen(struct xr_function_body *body)
{
	xr_empty(body, XR_FROM | XR_STOP | XR_LOOP);
	XR_EACH (step, &body->flow.steps) {
		bool is_exit = !step->next.count || step->leaves;

		if (!xr_is_in(body, step, XR_CHOSEN))
			xr_put_in(body, step, (step == body->flow.entry ? XR_FROM : 0) | (is_exit ? XR_STOP : 0));
	}
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	xr_spread(body, XR_STOP, XR_BACKWARDS, XR_CHOSEN, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (!xr_is_in(body, step, XR_CHOSEN) && xr_is_in(body, step, XR_AHEAD | XR_FROM) &&
		    xr_is_in(body, step, XR_BEHIND | XR_STOP))
			xr_put_in(body, step, XR_LOOP);
}

static bool is_on_line(const struct xr_function_body *body, struct xr_coordinates place, struct xr_source_line line)
{
	struct xr_source_line source;
	struct xr_error ignored;

	return place.line == line.line && xr_dwarf_source_of(body->dwarf, place, &source, &ignored) == XR_OK &&
	       source.path && xr_equal(source.path, line.path);
}

/* A loop that is all jumps keeps the probe on the one that goes back. */
bool xr_only_leads_to_chosen(const struct xr_function_body *body, const struct xr_step *step)
{
	if (step->instruction.transfer != XR_JUMPS || step->instruction.is_conditional || step->leaves)
		return false;
	const struct xr_step *target = xr_flow_step_at(&body->flow, step->target);

	return target && xr_is_in(body, target, XR_CHOSEN) &&
	       (target > step || target->instruction.transfer != XR_JUMPS || xr_step_branches(target));
}

/* The statement before the line's, if both are in the outermost block; else its line is 0. */
static struct xr_coordinates statement_before(const struct xr_function_body *body, struct xr_source_line line)
{
	struct xr_coordinates first = xr_first_statement(body, body->scope), before = { 0 };
	bool is_outermost = false;

	XR_EACH (row, &body->rows) {
		if (!row->is_statement || first.column < 2 || row->place.column != first.column ||
		    !xr_is_own_line(body, body->scope, row->place))
			continue;
		is_outermost |= is_on_line(body, row->place, line);
		if (row->place.line < line.line && row->place.line > before.line)
			before = row->place;
	}
	return is_outermost ? before : (struct xr_coordinates){ 0 };
}

/* Adds where the test goes when it ends its loop, unless that loop holds a post. */
static void add_loop_exits(struct xr_function_body *body, const struct xr_step *test, const xr_steps *posts,
			   xr_steps *out)
{
	if (xr_body_is_exhausted(body) || !xr_find_loop(body, test, 0))
		return;
	XR_EACH (post, posts)
		if (xr_is_in(body, *post, XR_LOOP))
			return;
	const struct xr_step *last = xr_fork_of(test);

	XR_EACH (next, &last->next)
		if (!xr_is_in(body, *next, XR_LOOP))
			XR_PUSH(body->arena, out, *next);
}

xr_steps xr_unmarked_loop_exits(struct xr_function_body *body, struct xr_source_line line, const xr_steps *posts)
{
	struct xr_coordinates loop = statement_before(body, line);
	xr_steps exits = { 0 }, unmarked = { 0 };

	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place =
			xr_step_branches(step) ? xr_place_of_step(body, step) : (struct xr_coordinates){ 0 };

		if (!loop.line || !xr_same_line(body, place, loop))
			continue;
		/* It is a `switch`, and its cycle a recursion. */
		if (step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return unmarked;
		add_loop_exits(body, step, posts, &exits);
	}
	if (exits.count)
		xr_find_detours(body, posts);
	XR_EACH (exit, &exits)
		if (xr_is_in(body, *exit, XR_LOOP))
			XR_PUSH(body->arena, &unmarked, *exit);
	return unmarked;
}

bool xr_is_apart_from(struct xr_function_body *body, const struct xr_step *step, const xr_steps *posts)
{
	xr_fill_with(body, XR_FROM, step);
	xr_spread(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	xr_spread(body, XR_FROM, XR_BACKWARDS, 0, XR_BEHIND);
	XR_EACH (post, posts)
		if (xr_is_in(body, *post, XR_AHEAD | XR_BEHIND))
			return false;
	return step->previous.count == 1;
}

/* The label that begins the step's run, if a test of the copy's above the line leads there; or else the step. */
static const struct xr_step *start_of_ending(const struct xr_function_body *body, const struct xr_scope *copy,
					     const struct xr_step *step, uint32_t line)
{
	const struct xr_step *head = xr_start_of_run(step);

	XR_EACH (previous, &head->previous) {
		const struct xr_coordinates place = xr_place_of_step(body, *previous);

		if (xr_step_is_join(head) && xr_is_in(body, *previous, XR_OWN) && place.line < line &&
		    xr_is_own_line(body, copy, place))
			return head;
	}
	return step;
}

bool xr_is_shared_ending(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_step *step,
			 uint32_t line)
{
	bool has_test_above = false;

	if (!copy->parent || !copy->declared.column || xr_body_is_exhausted(body))
		return false;
	step = start_of_ending(body, copy, step, line);
	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps) {
		if (other == step || !xr_is_in(body, other, XR_OWN))
			continue;
		const struct xr_coordinates test =
			xr_step_branches(other) ? xr_place_of_step(body, other) : (struct xr_coordinates){ 0 };

		xr_put_in(body, other, XR_STOP);
		has_test_above |= test.line && test.line < line && xr_is_own_line(body, copy, test);
	}
	if (!has_test_above || xr_is_in(body, body->flow.entry, XR_STOP))
		return false;
	xr_fill_with(body, XR_FROM, step);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	return xr_is_in(body, body->flow.entry, XR_BEHIND);
}

const struct xr_step *xr_past_padding(struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_step *head = step ? xr_label_behind_padding(body, step) : NULL;

	if (!head || xr_body_is_exhausted(body))
		return step;
	const struct xr_scope *copy = xr_copy_at(body, step);

	if (!copy->parent || copy->declared.column || !xr_ranges_hold(&copy->ranges, head->address))
		return step;
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	return !xr_find_loop(body, head, XR_CALLERS) && xr_find_loop(body, head, 0) ? head : step;
}
