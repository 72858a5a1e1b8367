/* A branch may have a copy of its target in its delay slot, and then leads to the instruction after that. */
#include "posts/study.h"

enum {
	MOST_COPIED = 4
};

static bool have_same_bytes(const struct xr_function_body *body, const struct xr_step *a, const struct xr_step *b)
{
	return xr_bytes_equal(xr_slice_head(xr_object_bytes(body->object, a->address), a->instruction.length),
			      xr_slice_head(xr_object_bytes(body->object, b->address), b->instruction.length));
}

/* Otherwise the branch may have led past the mark, to a label with the same address. `line` is 0 for a call. */
static bool owns_instruction(const struct xr_function_body *body, const struct xr_post *post, uint32_t line)
{
	xr_source_rows rows = xr_rows_at(body, post->address);
	uint32_t last = line;

	XR_EACH (row, &rows)
		last = row->is_statement && xr_is_own_line(body, post->copy, row->place) ? row->place.line : last;
	return line ? last == line : xr_ranges_hold(&post->copy->ranges, post->address);
}

static bool step_past(struct xr_study *study, struct xr_post *post, const struct xr_post *original, uint32_t line)
{
	const struct xr_function_body *body = study->body;
	const struct xr_step *step = xr_flow_step_at(&body->flow, post->address);
	size_t copies = 0;

	if (!step || step->instruction.transfer || step->instruction.inert || step->next.count != 1)
		return false;
	const struct xr_step *next = *step->next.items;

	while (next->instruction.inert && !xr_step_is_join(next) && next->next.count == 1 && *next->next.items > next)
		next = *next->next.items;
	XR_EACH (previous, &next->previous)
		copies += *previous != step && *previous != body->flow.steps.items &&
			  (*previous)[-1].instruction.has_delay_slot && (*previous)[-1].target == next->address &&
			  have_same_bytes(body, *previous, step);
	study->subject = post->address;
	if (!copies)
		return false;
	bool has_place = owns_instruction(body, original, line) && copies + 1 == next->previous.count &&
			 !xr_map_find(&study->taken, &next->address, sizeof(next->address));

	if (!xr_may_move(study, has_place, XR_DOUBT_BYPASSED))
		return false;
	post->address = next->address;
	return true;
}

void xr_step_past_copied_instructions(struct xr_study *study, uint32_t line)
{
	XR_EACH (post, &study->tally.posts) {
		const struct xr_post original = *post;

		/* Another branch may have a copy of the next one. */
		for (size_t i = 0; i < MOST_COPIED && step_past(study, post, &original, line);)
			i++;
	}
}
