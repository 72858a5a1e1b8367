/*
 * Without marks, a line is probed on its lowest instruction in each copy of its function. That counts its passes
 * unless the optimiser repeated the line's code, moved it out of a loop, or left none.
 */
#include "calls/entries.h"
#include "dwarf/search.h"
#include "passes/passes.h"
#include "passes/unmarked_line.h"
#include "posts/detours.h"

static enum xr_doubt judge_copy(const struct xr_unmarked_line *search)
{
	if (xr_is_moved(search) || xr_looks_recursive(search->body, search->copy, search->line) ||
	    xr_misses_passes_of_loop(search) || xr_is_decided_earlier(search))
		return XR_DOUBT_UNMARKED;
	if (xr_gains_passes_of_loop(search))
		return XR_DOUBT_REPEAT;
	return xr_is_in_lost_loop(search) ? XR_DOUBT_UNMARKED : XR_NO_DOUBT;
}

static void weigh_ways_round(struct xr_study *study, const struct xr_unmarked_line *search)
{
	xr_find_detours(search->body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	if (xr_has_pass_round(search))
		xr_add_doubt(study, XR_DOUBT_WAY_ROUND);
	else if (xr_is_behind_own_test(search))
		xr_add_doubt(study, XR_DOUBT_UNMARKED);
	else if (xr_is_test_with_way_round(search))
		study->tally.blind_spot = XR_DECIDED_TEST;
	else if (xr_may_hide_loop(search))
		study->tally.blind_spot = XR_HIDDEN_LOOP;
}

void xr_follow_line_code(struct xr_study *study, const struct xr_line_study *line)
{
	struct xr_function_body *body = study->body;
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	struct xr_unmarked_line search = { .body = body,
					   .line = line->source.line,
					   .has_lost_marks = line->is_marked,
					   .places =
						   XR_NEW(body->arena, struct xr_coordinates, body->flow.steps.count) };

	XR_EACH (copy, &members) {
		const struct xr_post *lowest = NULL;

		if ((*copy)->kind == XR_SCOPE_BLOCK || !xr_same_die((*copy)->definition, line->function->definition))
			continue;
		body->effort += line->posts.count;
		XR_EACH (post, &line->posts)
			if (xr_same_die(post->copy->die, (*copy)->die) && (!lowest || post->address < lowest->address))
				lowest = post;
		search.post = lowest ? xr_past_padding(body, xr_flow_step_at(&body->flow, lowest->address)) : NULL;
		if (lowest)
			XR_PUSH(body->arena, &study->tally.posts,
				(struct xr_post){ search.post->address, lowest->copy });
		if (study->tally.doubt || xr_body_is_exhausted(body))
			continue;
		study->subject = lowest ? lowest->address : (*copy)->entry;
		if (!lowest) {
			xr_add_doubt(study, XR_DOUBT_NO_CODE);
			continue;
		}
		search.copy = *copy;
		xr_survey_copy(&search, &members);
		if (xr_dwarf_unit_is_go(body->dwarf, (*copy)->die.unit)) {
			xr_follow_go_line(study, &search);
			study->tally.posts.items[study->tally.posts.count - 1].address = search.post->address;
			continue;
		}
		study->tally.doubt = judge_copy(&search);
		study->tally.doubted = study->subject;
		if (!study->tally.doubt && !xr_body_is_unoptimised(body))
			weigh_ways_round(study, &search);
	}
}
