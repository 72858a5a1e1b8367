/*
 * On 32-bit Arm a probe fires only if its instruction's condition holds, and one block may hold both arms of an `if`.
 * So a post must be on an instruction without a condition, and stand for something that runs whenever its block does.
 */
#include "body/effects.h"
#include "posts/study.h"

static bool is_own(struct xr_function_body *body, const struct xr_post *post, uint32_t line, const struct xr_step *step)
{
	if (!line)
		return xr_ranges_hold(&post->copy->ranges, step->address);
	return xr_place_in(post->copy, xr_copy_at(body, step), xr_place_of_step(body, step)).line == line;
}

/* The compiler does arithmetic ahead of the test that guards it, but no store, call or test. */
static bool shows_that_it_runs(struct xr_function_body *body, const struct xr_step *step)
{
	if (step->instruction.is_predicated)
		return step->instruction.transfer == XR_JUMPS && !step->leaves;
	return step->instruction.transfer || xr_store_of(body, step) || xr_step_compares(body, step);
}

static bool may_be_conditional(struct xr_function_body *body, const struct xr_post *post, uint32_t line,
			       const struct xr_step *at)
{
	const struct xr_step *last = xr_end_of_block(body, at);
	bool has_arms = false, has_own_condition = false, runs = false;

	if (!post->copy || (!line && !post->copy->parent))
		return false;
	for (const struct xr_step *step = xr_start_of_block(body, at); step <= last; step++, body->effort++)
		has_arms |= step->instruction.is_predicated && !shows_that_it_runs(body, step);
	for (const struct xr_step *step = xr_start_of_block(body, at); has_arms && !runs && step <= last; step++) {
		if (!is_own(body, post, line, step))
			continue;
		/* A branch behind its own `cmpne` belongs to a test that may not be made. */
		runs = shows_that_it_runs(body, step) && !(has_own_condition && step->instruction.transfer);
		has_own_condition |= step->instruction.is_predicated;
	}
	return has_arms && !runs;
}

/* A repeat of a call's first stores, made under a condition, may have no mark. */
static bool stores_ahead_of_posts(struct xr_study *study)
{
	struct xr_function_body *body = study->body;

	XR_EACH (post, &study->tally.posts)
		if (!xr_flow_step_at(&body->flow, post->address) || post->address == body->flow.entry->address)
			return false;
	xr_choose_posts(study);
	xr_fill_with(body, XR_FROM, body->flow.entry);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (step->instruction.is_predicated && xr_is_in(body, step, XR_AHEAD) &&
		    xr_store_outside_frame(body, step))
			XR_EACH (post, &study->tally.posts)
				if (is_own(body, post, 0, step))
					return true;
	return false;
}

static const struct xr_step *plain_step_beside(struct xr_study *study, const struct xr_step *step,
					       enum xr_direction side)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK && (step = xr_step_beside(study->body, step, side)); i++)
		if (!step->instruction.is_predicated && !step->instruction.refusal &&
		    !xr_map_find(&study->taken, &step->address, sizeof(step->address)))
			return step;
	return NULL;
}

static void reserve(struct xr_study *study, uint64_t address)
{
	*xr_map_slot(study->body->arena, &study->taken, &address, sizeof(address)) = study;
}

void xr_step_off_conditions(struct xr_study *study, uint32_t line)
{
	struct xr_function_body *body = study->body;

	if (!body->object->arch.abi->has_predicates)
		return;
	XR_EACH (post, &study->tally.posts)
		reserve(study, post->address);
	XR_EACH (post, &study->tally.posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);

		study->subject = post->address;
		if (!step || xr_body_is_exhausted(body))
			continue;
		if (may_be_conditional(body, post, line, step)) {
			xr_add_doubt(study, XR_DOUBT_PREDICATED);
			continue;
		}
		if (!step->instruction.is_predicated)
			continue;
		const struct xr_step *plain = plain_step_beside(study, step, XR_BACKWARDS);

		plain = plain ? plain : plain_step_beside(study, step, XR_FORWARDS);
		if (xr_may_move(study, plain != NULL, XR_DOUBT_PREDICATED) && plain)
			reserve(study, post->address = plain->address);
	}
	const struct xr_scope *copy = study->tally.posts.count ? study->tally.posts.items->copy : NULL;

	if (!line && copy && copy->parent && !study->tally.doubt && !xr_body_is_exhausted(body) &&
	    stores_ahead_of_posts(study))
		xr_add_doubt(study, XR_DOUBT_BYPASSED);
}
