#include "body/effects.h"
#include "calls/study.h"
#include "dwarf/search.h"

static bool take(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy)
{
	void **slot = xr_map_slot(study->body->arena, &study->taken, &step->address, sizeof(step->address));

	if (*slot)
		return false;
	*slot = study;
	XR_PUSH(study->body->arena, &study->tally.posts, (struct xr_post){ step->address, copy });
	return true;
}

static const struct xr_step *free_step(struct xr_study *study, const struct xr_step *step, enum xr_direction side)
{
	for (; step && xr_map_find(&study->taken, &step->address, sizeof(step->address)); study->body->effort++)
		step = xr_step_beside(study->body, step, side);
	return step;
}

/* The kernel takes one probe of an event at an address, so calls that begin together need an instruction each. */
void xr_add_post(struct xr_study *study, const struct xr_step *step, const struct xr_scope *copy)
{
	if (take(study, step, copy))
		return;
	const struct xr_step *other = free_step(study, step, XR_FORWARDS);

	other = other ? other : free_step(study, step, XR_BACKWARDS);
	if (xr_may_move(study, other != NULL, XR_DOUBT_SHARED))
		take(study, other, copy);
}

/* Some kernels refuse a branch or its delay slot, and most can only emulate it. */
static const struct xr_step *plain_step_near(const struct xr_function_body *body, const struct xr_step *step)
{
	if (step->previous.count == 1 && step->previous.items[0]->instruction.has_delay_slot &&
	    !step->previous.items[0]->instruction.annuls_delay_slot)
		step = step->previous.items[0];
	const struct xr_step *before = step->instruction.transfer ? xr_step_beside(body, step, XR_BACKWARDS) : NULL;

	return before ? before : step;
}

void xr_add_posts(struct xr_study *study, const xr_steps *steps, const struct xr_scope *copy)
{
	XR_EACH (step, steps)
		xr_add_post(study, plain_step_near(study->body, *step), copy);
}

void xr_choose_posts(struct xr_study *study)
{
	xr_empty(study->body, XR_CHOSEN);
	XR_EACH (post, &study->tally.posts)
		xr_put_in(study->body, xr_flow_step_at(&study->body->flow, post->address), XR_CHOSEN);
}

void xr_add_doubt(struct xr_study *study, enum xr_doubt doubt)
{
	if (!study->tally.doubt) {
		study->tally.doubt = doubt;
		study->tally.doubted = study->subject;
	}
	study->tally.blames_values = false;
}

bool xr_may_move(struct xr_study *study, bool has_places, enum xr_doubt doubt)
{
	has_places &= !study->body->lacks_cases;
	bool blames_values = has_places && (!study->tally.doubt || study->tally.blames_values);

	if (has_places && study->freedom == XR_MAY_MOVE)
		return true;
	xr_add_doubt(study, doubt);
	study->tally.blames_values = blames_values;
	return false;
}

/* What holds for every kind of post. */
static struct xr_tally finish(struct xr_study *study, uint32_t line)
{
	xr_step_past_copied_instructions(study, line);
	if (study->body->lacks_cases)
		xr_add_doubt(study, XR_DOUBT_UNREAD_TABLE);
	if (xr_body_is_exhausted(study->body))
		xr_add_doubt(study, XR_DOUBT_TOO_LARGE);
	return study->tally;
}

struct xr_tally xr_tally_entry(struct xr_function_body *body, uint64_t entry, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom };
	const struct xr_step *step = body->flow.entry ? xr_flow_step_at(&body->flow, entry) : NULL;

	if (!step || xr_runs_before_any_label(body, step) || !xr_find_loop(body, step, 0))
		return study.tally;
	xr_steps cut = xr_cut_after(body, step);

	cut = cut.count ? cut : xr_cut_at_returns(body);
	if (xr_may_move(&study, cut.count > 0, XR_DOUBT_LOOP))
		xr_add_posts(&study, &cut, body->scope);
	return study.tally;
}

struct xr_tally xr_tally_recursion(struct xr_function_body *body, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom };

	if (!body->rows.count)
		return study.tally;
	if (xr_marks_statements_of(body, body->scope))
		xr_follow_marked_recursion(&study, body->scope);
	else if (xr_looks_recursive(body, body->scope, 1))
		xr_add_doubt(&study, XR_DOUBT_RECURSION);
	return study.tally.posts.count ? finish(&study, 0) : study.tally;
}

static bool calls_have_columns(const struct xr_function_body *body)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	XR_EACH (member, &members)
		if ((*member)->called.column)
			return true;
	return false;
}

bool xr_is_merged_copy(const struct xr_function_body *body, const struct xr_scope *copy)
{
	for (; copy->parent; copy = xr_scope_function(copy->parent))
		if (!copy->called.line || (!copy->called.column && !copy->declared.column && calls_have_columns(body)))
			return true;
	return false;
}

static bool share_code(const struct xr_function_body *body, const xr_scopes *copies)
{
	XR_EACH (copy, copies)
		if (xr_is_merged_copy(body, *copy))
			return true;
	return false;
}

struct xr_tally xr_tally_copies(struct xr_function_body *body, const xr_scopes *copies, const xr_scopes *rests,
				enum xr_freedom freedom)
{
	struct xr_study study = { .body = body, .freedom = freedom, .subject = copies->items[0]->entry };
	xr_scopes unmarked = xr_follow_marks(&study, copies, rests);

	XR_EACH (post, &study.tally.posts)
		if (!study.tally.doubt && !xr_body_is_exhausted(body) && xr_is_entered_above_test(body, post)) {
			study.subject = post->address;
			xr_add_doubt(&study, XR_DOUBT_REARRANGED);
		}
	if (share_code(body, &unmarked))
		xr_follow_effects(&study, &unmarked, false);
	else
		XR_EACH (copy, &unmarked)
			xr_follow_effects(&study, &(xr_scopes){ copy, 1, 1 }, false);
	return finish(&study, 0);
}

/* A call of a function that only computes, or only stores, may be dropped or shared, or be inlined and leave no code.
 */
bool xr_may_vanish(struct xr_function_body *body, const struct xr_scope *copy)
{
	bool branches = false;

	if (copy->parent)
		return true;
	XR_EACH (step, &body->flow.steps) {
		if (xr_step_calls(step) || step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return false;
		branches |= xr_step_branches(step);
	}
	if (!branches)
		return true;
	XR_EACH (step, &body->flow.steps)
		if (xr_store_outside_frame(body, step))
			return false;
	return true;
}

struct xr_tally xr_tally_line(struct xr_function_body *body, const struct xr_line_study *line, enum xr_freedom freedom)
{
	struct xr_study study = { .body = body,
				  .freedom = freedom,
				  .subject = line->posts.count ? line->posts.items->address : line->function->entry };

	if (line->is_marked && xr_marks_statements_of(body, line->function))
		xr_follow_line_marks(&study, line);
	else
		xr_follow_line_code(&study, line);
	return finish(&study, line->source.line);
}
