/* Delay slots are filled last, and the DWARF does not follow. This gives the analyses the code as it was before. */
#include "body/edges.h"
#include "body/effects.h"

enum {
	LONGEST_WAY = 12 /* instructions, from a slot to a later branch */
};

static bool have_same_bytes(const struct xr_function_body *body, const struct xr_step *a, const struct xr_step *b)
{
	return xr_bytes_equal(xr_slice_head(xr_object_bytes(body->object, a->address), a->instruction.length),
			      xr_slice_head(xr_object_bytes(body->object, b->address), b->instruction.length));
}

/* The instruction that falls into `target`, through any padding; or NULL. */
static struct xr_step *original_ahead_of(const struct xr_function_body *body, struct xr_step *target)
{
	struct xr_step *step = target;

	do {
		if (!xr_step_falling_into(step) || (step != target && xr_step_is_join(step)))
			return NULL;
		step--;
	} while (step->instruction.inert && step != body->flow.entry);
	return step->instruction.transfer || step->instruction.inert || xr_branch_of_slot(step) != step ? NULL : step;
}

/* The slot may be that of an earlier branch on the one way here, and gcc then skips the instruction all the same. */
static bool has_run_in_slot(const struct xr_function_body *body, const struct xr_step *slot,
			    const struct xr_step *original)
{
	for (size_t i = 0; slot && i < LONGEST_WAY;
	     i++, slot = slot->previous.count == 1 ? *slot->previous.items : NULL)
		if (xr_branch_of_slot(slot) != slot && have_same_bytes(body, slot, original))
			return true;
	return false;
}

void xr_lead_branches_to_originals(struct xr_function_body *body)
{
	XR_EACH (branch, &body->flow.steps) {
		if (!branch->instruction.has_delay_slot || branch->instruction.transfer != XR_JUMPS || branch->leaves ||
		    branch + 1 == body->flow.steps.items + body->flow.steps.count ||
		    xr_branch_of_slot(branch + 1) != branch)
			continue;
		struct xr_step *slot = branch + 1, *target = xr_flow_step_at(&body->flow, branch->target);
		struct xr_step *original = target, *earlier;

		while (target && target != slot + 1 && target - original < LONGEST_WAY &&
		       (earlier = original_ahead_of(body, original)) && has_run_in_slot(body, slot, earlier))
			original = earlier;
		if (original != target) {
			xr_cut_edge(slot, target);
			xr_add_edge(body, slot, original);
			for (struct xr_step *skipped = original; skipped < target; skipped++)
				skipped->copied_for = XR_MAX(skipped->copied_for, (const struct xr_step *)target);
		}
	}
}

void xr_find_homes_of_slots(struct xr_function_body *body)
{
	XR_EACH (slot, &body->flow.steps) {
		const struct xr_step *step = xr_branch_of_slot(slot);
		const struct xr_operation *store = step != slot ? xr_store_outside_frame(body, slot) : NULL;

		if (!store || xr_rows_at(body, slot->address).count)
			continue;
		for (size_t i = 0; i < XR_LONGEST_BLOCK && (step = xr_step_beside(body, step, XR_BACKWARDS)); i++)
			if (xr_step_writes(&body->values, step, store->reg)) {
				slot->home = xr_place_of_step(body, step).line ? step : NULL;
				break;
			}
	}
}
