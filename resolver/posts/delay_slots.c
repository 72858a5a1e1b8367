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

/* A block whose only instruction went into a slot is dropped, and its marks are left behind the function's end. */
static bool has_mark_behind_end(const struct xr_function_body *body, const struct xr_scope *copy, uint32_t line)
{
	const uint64_t end = body->flow.parts.items->end;
	xr_source_rows rows = { 0 };
	struct xr_error ignored;

	if (xr_dwarf_rows_in(body->arena, body->dwarf, body->scope->entry, (struct xr_range){ end, end + 1 }, &rows,
			     &ignored) != XR_OK)
		return true;
	/* The next function's own rows begin with its brace. */
	for (size_t i = 0; i < rows.count && rows.items[i].place.column > 1; i++)
		if (rows.items[i].is_statement && rows.items[i].place.line == line &&
		    xr_is_own_line(body, copy, rows.items[i].place))
			return true;
	return false;
}

void xr_step_past_copied_instructions(struct xr_study *study, uint32_t line)
{
	const struct xr_function_body *body = study->body;

	if (line && study->tally.posts.count && body->object->arch.abi->has_delay_slots && body->rows.count &&
	    has_mark_behind_end(body, study->tally.posts.items->copy, line))
		xr_add_doubt(study, XR_DOUBT_BYPASSED);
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
