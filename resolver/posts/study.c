#include "posts/study.h"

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
	for (; step &&
	       (step->instruction.is_predicated || xr_map_find(&study->taken, &step->address, sizeof(step->address)));
	     study->body->effort++)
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
	if (!xr_branch_of_slot(step)->instruction.annuls_delay_slot)
		step = xr_branch_of_slot(step);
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

/* Nothing shows the ways round a post that the entry does not lead to. In C++, that is a handler of exceptions. */
static bool has_post_in_lost_case(const struct xr_study *study)
{
	struct xr_function_body *body = study->body;

	if (!body->may_lack_cases || !body->scope || !xr_dwarf_unit_is_c(body->dwarf, body->scope->definition.unit))
		return false;
	xr_fill_with(body, XR_FROM, body->flow.entry);
	xr_spread(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (post, &study->tally.posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

		if (step && !xr_is_in(body, step, XR_FROM | XR_AHEAD))
			return true;
	}
	return false;
}

struct xr_tally xr_finish_study(struct xr_study *study, uint32_t line)
{
	xr_step_past_copied_instructions(study, line);
	xr_step_off_conditions(study, line);
	if ((study->body->lacks_cases || has_post_in_lost_case(study)) && !xr_body_is_unoptimised(study->body))
		xr_add_doubt(study, XR_DOUBT_UNREAD_TABLE);
	if (xr_body_is_exhausted(study->body))
		xr_add_doubt(study, XR_DOUBT_TOO_LARGE);
	return study->tally;
}
