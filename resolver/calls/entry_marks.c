#include "calls/entry_marks.h"

#include "base/search.h"
#include "body/lookalikes.h"
#include "dwarf/search.h"

const struct xr_source_row *xr_statement_beside(const struct xr_function_body *body, const struct xr_source_row *row,
						enum xr_direction side)
{
	const struct xr_source_row *last =
		side == XR_FORWARDS ? &body->rows.items[body->rows.count - 1] : body->rows.items;

	while (row != last)
		if ((side == XR_FORWARDS ? ++row : --row)->is_statement)
			return row;
	return NULL;
}

bool xr_row_marks(const struct xr_function_body *body, const struct xr_source_row *row, struct xr_coordinates place)
{
	return row && row->is_statement && xr_same_place(body, row->place, place);
}

const struct xr_source_row *xr_entry_mark_at(const struct xr_function_body *body, uint64_t address,
					     const struct xr_scope *copy)
{
	xr_source_rows rows = xr_rows_at(body, address);

	XR_EACH (row, &rows)
		if (xr_row_marks(body, row, copy->declared))
			return row;
	return NULL;
}

bool xr_is_callers_statement(const struct xr_function_body *body, const struct xr_scope *copy,
			     const struct xr_source_row *row)
{
	return row->is_statement && xr_is_callers_line(body, copy, row->place);
}

bool xr_is_callbacks_row(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_source_row *row)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	if (!xr_ranges_hold(&copy->ranges, row->code.start))
		return false;
	body->effort += members.count;
	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED && (*member)->declared.line > copy->called.line &&
		    xr_ranges_hold(&copy->ranges, (*member)->entry) && xr_is_own_line(body, *member, row->place))
			return true;
	return false;
}

/* ---- Which copy a mark belongs to ---- */

/* Several marks at one address go to different copies, as long as those have code there. */
static const struct xr_scope *owner_of(struct xr_function_body *body, const xr_scopes *all,
				       const xr_entry_marks *earlier, uint64_t address)
{
	const struct xr_scope *best = NULL;
	uint64_t best_distance = UINT64_MAX;

	XR_EACH (copy, all) {
		uint64_t distance = XR_MIN(xr_distance_to(*copy, address), UINT32_MAX) * 2;

		body->effort += (*copy)->ranges.count + 1;
		for (size_t i = earlier->count; i-- && earlier->items[i].step->address == address; body->effort++)
			distance = earlier->items[i].copy == *copy ? 5 : distance;
		if (distance < best_distance) {
			best = *copy;
			best_distance = distance;
		}
	}
	return best;
}

static bool has_line_of_its_own(const struct xr_function_body *body, const struct xr_scope *copy)
{
	XR_EACH (range, &copy->ranges)
		for (size_t i = XR_LOWER_BOUND(&body->rows, code.start, range->start);
		     i < body->rows.count && body->rows.items[i].code.start < range->end; i++) {
			const struct xr_source_row *row = &body->rows.items[i];

			if (row->code.start < row->code.end && xr_is_own_line(body, copy, row->place) &&
			    !xr_same_place(body, row->place, copy->declared))
				return true;
		}
	return false;
}

static const struct xr_source_row *statement_after_entry(const struct xr_function_body *body,
							 const struct xr_scope *copy)
{
	const struct xr_source_row *row = xr_entry_mark_at(body, copy->entry, copy);

	return row ? xr_statement_beside(body, row, XR_FORWARDS) : NULL;
}

/*
 * In a function that a macro defines, every statement has the declaration's place. If the macro gives only the head,
 * as SYSCALL_DEFINE does, it is the statements of the wrappers that it defines beside it.
 */
static bool is_made_by_macro(const struct xr_function_body *body, const xr_scopes *copies)
{
	bool repeats_mark = false;

	XR_EACH (copy, copies)
		if (xr_same_place(body, (*copy)->called, (*copy)->declared))
			return true;
	XR_EACH (copy, copies) {
		if (has_line_of_its_own(body, *copy))
			return false;
		repeats_mark |= xr_row_marks(body, statement_after_entry(body, *copy), (*copy)->declared);
	}
	return repeats_mark;
}

/* There a mark begins a call only if it is the DIE's, or comes after the same statement of the caller as that does. */
static bool begins_macro(const struct xr_function_body *body, const struct xr_source_row *row,
			 const struct xr_scope *copy)
{
	const struct xr_source_row *named = xr_entry_mark_at(body, copy->entry, copy);
	const struct xr_source_row *call = named ? xr_statement_beside(body, named, XR_BACKWARDS) : NULL;

	return row == named ||
	       (call && call->place.line == copy->called.line && !xr_row_marks(body, call, copy->declared) &&
		xr_row_marks(body, xr_statement_beside(body, row, XR_BACKWARDS), call->place) &&
		!xr_row_marks(body, xr_statement_beside(body, call, XR_BACKWARDS), call->place));
}

static bool is_last_mark_there(const struct xr_function_body *body, const struct xr_source_row *mark)
{
	xr_source_rows rows = xr_rows_at(body, mark->code.start);

	XR_EACH (row, &rows)
		if (row > mark && xr_row_marks(body, row, mark->place))
			return false;
	return true;
}

/* The rest of a split function has a mark too, but what follows that is not the `first` statement. */
static bool begins_rest(struct xr_study *study, const struct xr_source_row *row, struct xr_coordinates first,
			const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_source_row *next = xr_statement_beside(body, row, XR_FORWARDS);

	/* A destructor's variants have one declaration, and one that wraps another may not be among the rests. */
	if (!rests->count)
		return xr_row_marks(body, next, row->place) && next->code.start == row->code.start;
	uint64_t to_rest = xr_least_distance(body, rests, row->code.start);
	uint64_t to_copy = xr_least_distance(body, copies, row->code.start);

	/* A call whose first statement lost its mark goes straight on to its rest. */
	if (xr_row_marks(body, next, row->place) && next->code.start == row->code.start && !to_copy && !to_rest &&
	    !xr_row_marks(body, xr_statement_beside(body, next, XR_FORWARDS), first)) {
		if (first.line)
			return false;
		xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
	/* A split inside a macro leaves the rest with the first statement's place too. */
	if (!to_rest && to_copy && is_last_mark_there(body, row))
		return true;
	if (first.line && next && xr_is_own_line(body, copies->items[0], next->place))
		return !xr_same_place(body, next->place, first);
	if (!to_rest && is_last_mark_there(body, row) &&
	    xr_entry_mark_at(body, row->code.start, copies->items[0]) != row)
		return true;
	if (to_rest == to_copy)
		xr_add_doubt(study, XR_DOUBT_REARRANGED);
	return to_rest < to_copy || (to_rest == to_copy && to_copy);
}

/* The function before it may have left rows at its entry. */
static const struct xr_source_row *opening_row(const struct xr_function_body *body, const xr_scopes *copies)
{
	XR_EACH (copy, copies)
		if ((*copy)->entry == body->scope->entry)
			return xr_rows_at(body, body->scope->entry).items;
	return xr_entry_mark_at(body, body->scope->entry, copies->items[0]);
}

/* Of the marks at one address, each copy whose entry is there has one. Any other goes to the nearest code. */
static bool is_lookalikes_mark(struct xr_study *study, const struct xr_source_row *mark, const struct xr_scope *copy,
			       const xr_scopes *lookalikes)
{
	struct xr_function_body *body = study->body;
	const uint64_t address = mark->code.start;

	if (!lookalikes->count)
		return false;
	const xr_scopes own = xr_copies_of(body, copy);
	const xr_source_rows rows = xr_rows_at(body, address);
	size_t marks = 0, earlier = 0, own_entries = 0, other_entries = 0;

	XR_EACH (row, &rows) {
		marks += xr_row_marks(body, row, mark->place);
		earlier += xr_row_marks(body, row, mark->place) && row < mark;
	}
	XR_EACH (one, &own)
		own_entries += (*one)->parent && (*one)->entry == address;
	XR_EACH (one, lookalikes)
		other_entries += (*one)->parent && (*one)->entry == address;
	if (own_entries && other_entries && marks == own_entries + other_entries)
		return earlier >= own_entries;
	const int order = xr_compare_nearness(body, &own, lookalikes, address);

	if (!order || marks > 1)
		xr_add_doubt(study, XR_DOUBT_LOOKALIKE);
	return order > 0;
}

xr_entry_marks xr_find_entry_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_scope *first = copies->items[0];
	/* The function that holds them may be this one, and begin with such a row. */
	const struct xr_source_row *opening =
		xr_same_place(body, body->scope->declared, first->declared) ? opening_row(body, copies) : NULL;
	bool by_macro = is_made_by_macro(body, copies);
	struct xr_coordinates statement = rests->count && xr_marks_statements_of(body, first)
						  ? xr_first_statement(body, first)
						  : (struct xr_coordinates){ 0 };
	const xr_scopes lookalikes = by_macro ? (xr_scopes){ 0 } : xr_lookalikes_of(body, first);
	xr_entry_marks found = { 0 };

	XR_EACH (row, &body->rows) {
		if (row == opening || !xr_row_marks(body, row, first->declared) || xr_body_is_exhausted(body) ||
		    is_lookalikes_mark(study, row, first, &lookalikes) ||
		    (!by_macro && begins_rest(study, row, statement, copies, rests)))
			continue;
		struct xr_entry_mark mark = { xr_flow_step_at(&body->flow, row->code.start), row,
					      owner_of(body, copies, &found, row->code.start) };

		if (mark.step && (!by_macro || begins_macro(body, row, mark.copy)))
			XR_PUSH(body->arena, &found, mark);
	}
	return found;
}

xr_entry_marks xr_all_entry_marks(struct xr_function_body *body, const struct xr_scope *function, xr_scopes *copies)
{
	xr_scopes members = xr_copies_of(body, function);
	struct xr_study apart = { .body = body };

	*copies = (xr_scopes){ 0 };
	XR_EACH (member, &members)
		if ((*member)->parent)
			XR_PUSH(body->arena, copies, *member);
	return copies->count ? xr_find_entry_marks(&apart, copies, &(xr_scopes){ 0 }) : (xr_entry_marks){ 0 };
}
