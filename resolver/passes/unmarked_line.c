#include "passes/unmarked_line.h"

#include "base/search.h"
#include "dwarf/search.h"

static void place_code(struct xr_unmarked_line *search, const struct xr_scope *scope)
{
	struct xr_function_body *body = search->body;
	const struct xr_flow *flow = &body->flow;

	XR_EACH (range, &scope->ranges)
		for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
		     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++) {
			struct xr_coordinates place = xr_same_scope(scope, search->copy)
							      ? xr_place_of_step(body, &flow->steps.items[i])
							      : scope->called;

			search->places[i] = place.line && xr_same_file(body, place, search->copy->declared)
						    ? place
						    : (struct xr_coordinates){ 0 };
		}
}

void xr_survey_copy(struct xr_unmarked_line *search, const xr_scopes *members)
{
	struct xr_function_body *body = search->body;

	body->effort += members->count;
	xr_own_code_of(body, &(xr_scopes){ &search->copy, 1, 1 });
	search->effects = xr_own_effects(body);
	place_code(search, search->copy);
	XR_EACH (member, members)
		if ((*member)->kind == XR_SCOPE_INLINED &&
		    xr_same_scope(xr_scope_function((*member)->parent), search->copy))
			place_code(search, *member);
}

uint32_t xr_line_of_step(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	return xr_is_in(search->body, step, XR_OWN) && !step->instruction.inert
		       ? search->places[step - search->body->flow.steps.items].line
		       : 0;
}

bool xr_begins_row_of_line(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	const struct xr_step *start = step;

	if (xr_line_of_step(search, step) != search->line)
		return false;
	/* powerpc's linker turns the first half of an address into a nop. */
	while (xr_follows_only_from_above(start) && start[-1].instruction.inert &&
	       !xr_rows_at(search->body, start->address).count && step - start < XR_LONGEST_BLOCK)
		start--;
	return xr_rows_at(search->body, start->address).count ||
	       (!xr_follows_only_from_above(start) && start->previous.count && !search->copy->declared.column &&
		step->instruction.transfer != XR_JUMPS);
}

bool xr_line_has_effect(const struct xr_unmarked_line *search)
{
	XR_EACH (effect, &search->effects)
		if (xr_line_of_step(search, effect->step) == search->line)
			return true;
	return false;
}

bool xr_has_one_column(const struct xr_unmarked_line *search)
{
	const struct xr_step *steps = search->body->flow.steps.items;

	XR_EACH (step, &search->body->flow.steps)
		if (xr_line_of_step(search, step) == search->line &&
		    search->places[step - steps].column != search->places[search->post - steps].column)
			return false;
	return true;
}

struct xr_coordinates xr_call_holding(const struct xr_unmarked_line *search, const struct xr_step *step)
{
	const struct xr_coordinates place = search->places[step - search->body->flow.steps.items];

	return xr_line_of_step(search, step) && !xr_same_line(search->body, place, xr_place_of_step(search->body, step))
		       ? place
		       : (struct xr_coordinates){ 0 };
}

const struct xr_step *xr_branch_before(const struct xr_unmarked_line *search)
{
	const struct xr_step *step = search->post;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && step->previous.count == 1; i++)
		if (xr_step_branches(step = *step->previous.items))
			return step;
	return NULL;
}
