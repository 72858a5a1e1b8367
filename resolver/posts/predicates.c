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
	return xr_place_of_step_in(body, step, post->copy).line == line;
}

static bool is_in_arm_of_if(const struct xr_step *step)
{
	return step->instruction.is_predicated && (step->instruction.transfer != XR_JUMPS || step->leaves);
}

/*
 * The compiler does arithmetic ahead of the test that guards it, but no store or call, and no test but one that it
 * joins to another. One line may be in the block twice, once with a condition.
 */
static bool may_be_conditional(struct xr_function_body *body, const struct xr_post *post, uint32_t line,
			       const struct xr_step *at)
{
	const struct xr_step *first = xr_start_of_block(body, at), *last = xr_end_of_block(body, at);
	bool has_arms = false, tests = false, acts = false, acts_if = false, is_joined = false, has_own_arm = false;

	if (!post->copy || (!line && !post->copy->parent))
		return false;
	for (const struct xr_step *step = first; step <= last; step++, body->effort++)
		has_arms |= is_in_arm_of_if(step);
	for (const struct xr_step *step = first; has_arms && step <= last; step++) {
		const bool is_conditional = is_in_arm_of_if(step), compares = xr_step_compares(body, step);
		const bool only_jumps = step->instruction.transfer == XR_JUMPS && !step->leaves;
		const bool has_effect = !xr_step_branches(step) && !only_jumps &&
					(step->instruction.transfer || xr_store_of(body, step));

		const bool is_ours = is_own(body, post, line, step);

		/* Both of two nested tests may get the inner one's line. */
		is_joined |= compares && is_conditional && (line || !is_ours);
		if (!is_ours)
			continue;
		tests |= !is_conditional && (compares || (xr_step_branches(step) && !has_own_arm));
		/* The row of an arm runs on over a store that has no line. */
		acts |= has_effect && !is_conditional && (!has_own_arm || xr_rows_at(body, step->address).count);
		acts_if |= has_effect && is_conditional;
		has_own_arm |= is_conditional;
	}
	return has_arms && !(tests && !is_joined) && !(acts && !acts_if);
}

/* A repeat of a line, or of a call's first stores, may have been given a condition and no mark. */
static bool works_ahead_of_posts(struct xr_study *study, uint32_t line)
{
	struct xr_function_body *body = study->body;

	XR_EACH (post, &study->tally.posts)
		if (!post->copy || (!line && !post->copy->parent) || !xr_flow_step_at(&body->flow, post->address) ||
		    post->address == body->flow.entry->address)
			return false;
	xr_choose_posts(study);
	xr_fill_with(body, XR_FROM, body->flow.entry);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (step, &body->flow.steps) {
		if (!is_in_arm_of_if(step) || !xr_is_in(body, step, XR_AHEAD) || xr_leads_to(body, step, XR_CHOSEN) ||
		    (!line && !xr_store_outside_frame(body, step)))
			continue;
		XR_EACH (post, &study->tally.posts)
			if (xr_body_is_exhausted(body) || is_own(body, post, line, step))
				return true;
	}
	return false;
}

/* The test above a line that only returns may have become a return with a condition, and no mark. */
static bool returns_from_test_above(struct xr_function_body *body, const struct xr_post *post, uint32_t line,
				    const struct xr_step *at)
{
	const struct xr_step *last = xr_end_of_block(body, at);

	if (!line || !post->copy || last->instruction.transfer != XR_RETURNS)
		return false;
	for (const struct xr_step *step = at; step < last; step++)
		if (xr_store_of(body, step))
			return false;
	XR_EACH (step, &body->flow.steps)
		if (step != last && step->instruction.transfer == XR_RETURNS && step->instruction.is_predicated &&
		    xr_place_of_step_in(body, step, post->copy).line + 1 == line)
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
		if (may_be_conditional(body, post, line, step) || returns_from_test_above(body, post, line, step)) {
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
	if (!study->tally.doubt && !xr_body_is_exhausted(body) && works_ahead_of_posts(study, line))
		xr_add_doubt(study, XR_DOUBT_PREDICATED);
}
