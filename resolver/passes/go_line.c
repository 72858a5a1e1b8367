/*
 * Go's compiler repeats and merges no statements, but it lays blocks out in any order, and gives a statement's mark to
 * any jump that leads towards it. So a line begins at the one instruction of its own that comes before all the others.
 */
#include "dwarf/search.h"
#include "passes/passes.h"
#include "passes/unmarked_line.h"

static bool is_plain_jump(const struct xr_step *step)
{
	return step->instruction.transfer == XR_JUMPS && !step->instruction.is_conditional && !step->leaves;
}

/* Like checks share one call of these, which has the line of any. */
static bool calls_for_panic(const struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_step *last = xr_end_of_block(body, step);
	const struct xr_symbol *callee =
		xr_step_calls(last) && last->target ? xr_object_symbol_at(body->object, last->target) : NULL;

	return callee &&
	       (xr_starts_with(callee->name, "runtime.panic") || xr_starts_with(callee->name, "runtime.morestack"));
}

/* Fills XR_STOP with the line's work, or with its jumps if it has none. */
static void mark_code(const struct xr_unmarked_line *search)
{
	struct xr_function_body *body = search->body;
	bool has_work = false;

	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_line_of_step(search, step) == search->line && !is_plain_jump(step) &&
		    !calls_for_panic(body, step)) {
			xr_put_in(body, step, XR_STOP);
			has_work = true;
		}
	XR_EACH (step, &body->flow.steps)
		if (!has_work && xr_line_of_step(search, step) == search->line && is_plain_jump(step))
			xr_put_in(body, step, XR_STOP);
}

/* The one member of XR_STOP that the entry leads to first; or NULL. */
static const struct xr_step *only_head(struct xr_function_body *body)
{
	const struct xr_step *head = NULL;

	if (xr_is_in(body, body->flow.entry, XR_STOP))
		return body->flow.entry;
	xr_fill_with(body, XR_FROM, body->flow.entry);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_STOP) && xr_is_in(body, step, XR_AHEAD)) {
			if (head)
				return NULL;
			head = step;
		}
	return head;
}

/* The optimiser moves arithmetic to where it is needed, but no call or store. */
static bool is_pinned(const struct xr_unmarked_line *search, const struct xr_step *head)
{
	XR_EACH (effect, &search->effects)
		if (effect->kind != XR_EFFECT_BRANCH && xr_is_in(search->body, effect->step, XR_STOP) &&
		    xr_start_of_run(effect->step) == xr_start_of_run(head))
			return true;
	return false;
}

/* The ways to the head, given that XR_AHEAD has what can run before the line does. */
struct arrivals {
	const struct xr_step *from_outside; /* the last of them */
	size_t outer, own_returns, other_returns;
};

static struct arrivals arrivals_at(const struct xr_unmarked_line *search, const struct xr_step *head)
{
	const struct xr_function_body *body = search->body;
	struct arrivals found = { 0 };

	while (head->previous.count == 1 && (*head->previous.items)->instruction.inert)
		head = *head->previous.items;
	XR_EACH (previous, &head->previous) {
		if (!(*previous)->is_reached || calls_for_panic(body, *previous))
			continue;
		const struct xr_step *way = xr_branch_of_slot(*previous);

		if (xr_is_in(body, way, XR_AHEAD | XR_FROM) && !xr_is_in(body, way, XR_STOP)) {
			found.from_outside = way;
			found.outer++;
		} else if (xr_line_of_step(search, way) == search->line) {
			found.own_returns++;
		} else {
			found.other_returns++;
		}
	}
	return found;
}

/* As the later lines of its statement do, or the tests of a `switch` that only jumps when they all fail. */
static bool follows_later_line(const struct xr_unmarked_line *search, const struct xr_step *head)
{
	struct xr_function_body *body = search->body;

	xr_empty(body, XR_EXITS);
	XR_EACH (step, &body->flow.steps)
		if (xr_line_of_step(search, step) && !is_plain_jump(step))
			xr_put_in(body, step, XR_EXITS);
	xr_fill_with(body, XR_CHOSEN, head);
	xr_spread_surely(body, XR_CHOSEN, XR_BACKWARDS, XR_EXITS, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_BEHIND) && xr_is_in(body, step, XR_AHEAD) &&
		    xr_is_in(body, step, XR_EXITS) && xr_line_of_step(search, step) > search->line &&
		    !calls_for_panic(body, step))
			return true;
	return false;
}

void xr_follow_go_line(struct xr_study *study, struct xr_unmarked_line *search)
{
	struct xr_function_body *body = study->body;
	const bool is_plain = xr_body_is_unoptimised(body);

	mark_code(search);
	const struct xr_step *head = only_head(body);

	if (head == body->flow.entry) {
		search->post = head;
		return;
	}
	if (!head || (!is_plain && !is_pinned(search, head))) {
		xr_add_doubt(study, is_plain ? XR_DOUBT_UNMARKED : XR_DOUBT_OPTIMISED_GO);
		return;
	}
	if ((is_plain_jump(head) || study->freedom == XR_KEEPS_VALUES) && follows_later_line(search, head))
		xr_may_move(study, !is_plain_jump(head), XR_DOUBT_UNMARKED);
	const struct arrivals ways = arrivals_at(search, head);

	search->post = head;
	/* A `for` that begins with its test stands for the loop's starts, as any other does. A `goto` has its own line.
	 */
	if (is_plain && ways.own_returns && !ways.other_returns && ways.outer == 1 &&
	    !xr_step_branches(ways.from_outside))
		search->post = ways.from_outside;
	else if (ways.own_returns || (ways.other_returns && !is_plain))
		xr_add_doubt(study, XR_DOUBT_REPEAT);
}
