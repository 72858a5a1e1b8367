/* A branch may have a copy of its target in its delay slot, and then leads to the instruction after that. */
#include "posts/study.h"

/* Otherwise the branch may have led past the mark, to a label with the same address. `line` is 0 for a call. */
static bool owns_instruction(const struct xr_function_body *body, const struct xr_post *post, uint32_t line)
{
	xr_source_rows rows = xr_rows_at(body, post->address);
	uint32_t last = line;

	XR_EACH (row, &rows)
		last = row->is_statement && xr_is_own_line(body, post->copy, row->place) ? row->place.line : last;
	return line ? last == line : xr_ranges_hold(&post->copy->ranges, post->address);
}

void xr_step_past_copied_instructions(struct xr_study *study, uint32_t line)
{
	const struct xr_function_body *body = study->body;

	XR_EACH (post, &study->tally.posts) {
		const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);
		const struct xr_step *next = step ? step->copied_for : NULL;

		study->subject = post->address;
		/* All of its code went into slots, and the mark stayed on what filled its place. */
		if (step && step->instruction.inert && !step->previous.count && step != body->flow.entry &&
		    body->object->arch.abi->has_delay_slots)
			xr_add_doubt(study, XR_DOUBT_BYPASSED);
		if (!next)
			continue;
		const bool has_place = owns_instruction(body, post, line) && !xr_step_is_join(next) &&
				       !next->copied_for &&
				       !xr_map_find(&study->taken, &next->address, sizeof(next->address));

		if (xr_may_move(study, has_place, XR_DOUBT_BYPASSED))
			post->address = next->address;
	}
}
