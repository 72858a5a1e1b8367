/*
 * Posts for the entry marks of inlined calls. A mark takes no room, so one at the end of a block has the address of
 * the label that follows. The table does not say which side of the label it is on; what else leads there has to.
 */
#include "arch/idioms.h"
#include "calls/entry_marks.h"
#include "dwarf/search.h"

static bool is_own_work(const struct xr_function_body *body, const struct xr_step *step)
{
	return xr_is_in(body, step, XR_OWN) && !step->instruction.inert &&
	       (step->instruction.transfer != XR_JUMPS || xr_step_branches(step));
}

static bool works_from(const struct xr_function_body *body, const struct xr_step *step)
{
	for (size_t i = 0; step && i < XR_LONGEST_BLOCK; i++) {
		if (is_own_work(body, step))
			return true;
		step = step->next.count == 1 ? step->next.items[0] : NULL;
	}
	return false;
}

/* Whether the straight run of code that ends here has work of the copy's, and no mark ahead of that. */
static bool works_unmarked(const struct xr_function_body *body, const struct xr_step *step, const struct xr_scope *copy)
{
	bool has_worked = false;

	for (size_t i = 0; step && i < XR_LONGEST_BLOCK; i++, step = xr_step_beside(body, step, XR_BACKWARDS)) {
		if (xr_entry_mark_at(body, step->address, copy))
			return false;
		has_worked |= is_own_work(body, step);
	}
	return has_worked;
}

static bool calls_from(const struct xr_function_body *body, const struct xr_step *step)
{
	step = xr_end_of_block(body, step);
	return xr_step_calls(step) && xr_is_in(body, step, XR_OWN);
}

/*
 * Whether the calling statement of `next` is marked ahead of its label, on another way than `mark`'s, which has that
 * statement too. A second call on this way would have had it a second time.
 */
static bool has_own_statement(const struct xr_function_body *body, const struct xr_entry_mark *mark,
			      const struct xr_source_row *next)
{
	const struct xr_source_row *call = xr_statement_beside(body, next, XR_BACKWARDS);

	return call && call->code.start < next->code.start && xr_is_callers_statement(body, mark->copy, call) &&
	       xr_row_marks(body, xr_statement_beside(body, mark->row, XR_BACKWARDS), call->place) &&
	       (call < mark->row || call->code.start > xr_end_of_block(body, mark->step)->address);
}

/* Calls that end alike are made to share their code. Then one leads into the mark of another, which counts both. */
static bool leads_into_mark(struct xr_function_body *body, const struct xr_entry_mark *mark,
			    const xr_entry_marks *found, const xr_scopes *copies)
{
	const struct xr_step *last = xr_end_of_block(body, mark->step);
	bool has_worked = false;

	if (last->next.count != 1 || xr_step_calls(last) || last->instruction.is_conditional)
		return false;
	const struct xr_step *join = last->next.items[0];
	const struct xr_source_row *next = NULL;

	/* Not that of the function's rest, which gets no post. */
	body->effort += found->count;
	XR_EACH (other, found)
		next = !next && other->step == join ? other->row : next;
	if (join == mark->step || !xr_step_is_join(join) || !next)
		return false;
	for (const struct xr_source_row *row = mark->row;
	     row < body->rows.items + body->rows.count && row->code.start <= last->address; row++)
		if (xr_is_callers_statement(body, mark->copy, row) && row->place.line != mark->copy->called.line)
			return false;
	xr_own_code_of(body, copies);
	for (const struct xr_step *step = mark->step; step <= last; step++)
		has_worked |= is_own_work(body, step);
	return has_worked && !has_own_statement(body, mark, next) ? calls_from(body, join) : works_from(body, join);
}

/* The last of the function's outermost statements that begins where its first does, at the mark or behind it. */
static struct xr_coordinates outermost_statement(const struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_source_row *first = xr_statement_beside(body, mark->row, XR_FORWARDS);
	bool is_own = first && xr_is_own_line(body, mark->copy, first->place);
	xr_source_rows rows = xr_rows_at(body, is_own ? first->code.start : mark->step->address);
	struct xr_coordinates last = { 0 };

	XR_EACH (row, &rows)
		if (row > mark->row && row->is_statement && xr_is_own_line(body, mark->copy, row->place) &&
		    (!last.line || row->place.column == last.column))
			last = row->place;
	return last;
}

/* In C++ a `while` has no mark but that of its test, which may lie at the loop's end. */
static bool loops_on_first_statement(const struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	const struct xr_coordinates first = xr_first_statement(body, mark->copy);

	XR_EACH (row, &body->rows) {
		const struct xr_step *step = first.line && xr_row_marks(body, row, first)
						     ? xr_flow_step_at(&body->flow, row->code.start)
						     : NULL;

		if (step && xr_is_in(body, step, XR_LOOP))
			return true;
	}
	return false;
}

/* Fills XR_LOOP if the function begins with a loop. A loop of the caller's has its statements, or all the function's.
 */
static bool find_own_loop(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	if (!xr_find_loop(body, mark->step, 0))
		return false;
	struct xr_coordinates first = outermost_statement(body, mark);
	uint32_t end_line = xr_next_declaration(body, mark->copy);
	bool may_go_back = xr_dwarf_labels(body->arena, body->dwarf, mark->copy).count > 0;

	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement ? xr_flow_step_at(&body->flow, row->code.start) : NULL;
		bool is_later = first.line && row->place.line > first.line && row->place.line < end_line &&
				row->place.column == first.column;

		if (step && step != mark->step &&
		    ((xr_is_callers_line(body, mark->copy, row->place) &&
		      !xr_is_callbacks_row(body, mark->copy, row)) ||
		     (is_later && !may_go_back && xr_is_own_line(body, mark->copy, row->place))))
			xr_put_in(body, step, XR_STOP);
	}
	if (!xr_find_loop(body, mark->step, XR_STOP | XR_CALLERS))
		return false;
	/* With no branch of its own, it is the caller's endless loop. */
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && xr_step_branches(step))
			return first.line != 0 || loops_on_first_statement(body, mark);
	return false;
}

/* If the copy has done its work ahead of the mark, puts in XR_LOOP the jumps there that come from other work. */
static bool find_passers(struct xr_function_body *body, const struct xr_entry_mark *mark, const struct xr_step *fall)
{
	bool found = false;

	if (!fall || works_from(body, mark->step) || !works_unmarked(body, fall, mark->copy))
		return false;
	xr_empty(body, XR_LOOP);
	XR_EACH (previous, &mark->step->previous)
		if (*previous != fall && !works_unmarked(body, *previous, mark->copy)) {
			xr_put_in(body, *previous, XR_LOOP);
			found = true;
		}
	return found;
}

static void post_mark(struct xr_study *study, const struct xr_entry_mark *mark, const xr_entry_marks *found,
		      const xr_scopes *all)
{
	struct xr_function_body *body = study->body;
	const struct xr_step *step = mark->step, *fall = xr_step_falling_into(step);
	enum xr_doubt doubt = XR_NO_DOUBT;
	xr_steps cut = { 0 };

	study->subject = step->address;
	if ((fall ? xr_step_is_join(step) : step == body->flow.entry && step->previous.count) &&
	    !xr_body_is_exhausted(body)) {
		xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
		if (find_own_loop(body, mark) && !(fall && xr_is_in(body, fall, XR_LOOP))) {
			doubt = XR_DOUBT_LOOP;
			cut = xr_cut_before(body, step);
			cut = cut.count ? cut : xr_cut_after(body, step);
		} else {
			xr_own_code_of(body, all);
			const bool is_empty = !works_from(body, step);

			doubt = (is_empty && xr_find_ways_from_own_mark(body, mark, found)) ||
						find_passers(body, mark, fall) || xr_find_threaded_jumps(body, mark)
					? XR_DOUBT_JOIN
					: XR_NO_DOUBT;
			cut = xr_cut_before(body, step);
			if (!doubt && is_empty && xr_is_reached_past_statement_above(body, mark))
				xr_add_doubt(study, XR_DOUBT_JOIN);
		}
	}
	if (doubt && xr_may_move(study, cut.count > 0, doubt))
		xr_add_posts(study, &cut, mark->copy);
	else if (study->freedom == XR_MAY_MOVE && body->object->kind == XR_OBJECT_USER &&
		 body->object->arch.abi->idioms->shuns_branches)
		xr_add_posts(study, &(xr_steps){ &step, 1, 1 }, mark->copy);
	else
		xr_add_post(study, step, mark->copy);
}

enum standing { /* of a copy */
	UNMARKED,
	MARKED,
	MISMARKED,
};

static enum standing *standing_of(struct xr_function_body *body, struct xr_map *standings, const struct xr_scope *copy)
{
	void **slot = xr_map_slot(body->arena, standings, &copy->die.offset, sizeof(copy->die.offset));

	if (!*slot)
		*slot = XR_NEW(body->arena, enum standing, 1);
	return *slot;
}

/* Link-time optimisation leaves a clone its entry's mark and no other, so none tells whose loop begins there. */
static bool heads_unmarked_loop(struct xr_function_body *body, const struct xr_entry_mark *mark)
{
	if ((!xr_step_is_join(mark->step) && mark->step != body->flow.entry) ||
	    xr_marks_statements_of(body, mark->copy))
		return false;
	xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
	return xr_find_loop(body, mark->step, XR_CALLERS);
}

static struct xr_map weigh_marks(struct xr_function_body *body, const xr_entry_marks *found)
{
	struct xr_map standings = { 0 };

	xr_empty(body, XR_CHOSEN);
	XR_EACH (mark, found)
		xr_put_in(body, mark->step, XR_CHOSEN);
	XR_EACH (mark, found) {
		bool is_astray = !xr_body_is_exhausted(body) &&
				 (xr_is_above_branch(body, mark) || xr_is_above_loop(body, mark) ||
				  xr_works_behind_test(body, mark) || heads_unmarked_loop(body, mark));
		enum standing *standing = standing_of(body, &standings, mark->copy);

		*standing = XR_MAX(*standing, is_astray ? MISMARKED : MARKED);
	}
	return standings;
}

xr_scopes xr_follow_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_scope *first = copies->items[0];
	/* clang gives a declaration no column. */
	xr_entry_marks found =
		first->declared.column ? xr_find_entry_marks(study, copies, rests) : (xr_entry_marks){ 0 };
	xr_scopes marked = { 0 }, unmarked = { 0 };

	if (!found.count) {
		bool is_posted = copies->count == 1 && !rests->count && xr_marks_statements_of(body, first) &&
				 xr_follow_marked_recursion(study, first) && study->tally.posts.count;

		return is_posted ? unmarked : *copies;
	}
	if (!xr_marks_statements_of(body, first)) {
		if (xr_looks_recursive(body, first, 1))
			xr_add_doubt(study, XR_DOUBT_RECURSION);
	} else if (xr_follow_marked_recursion(study, first) && study->tally.posts.count) {
		if (xr_has_stray_entry(body, first))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
		return unmarked;
	}
	struct xr_map standings = weigh_marks(body, &found);

	xr_doubt_hoisted_calls(study, copies, &found);
	XR_EACH (mark, &found) {
		study->subject = mark->step->address;
		if (!xr_body_is_exhausted(body) &&
		    (xr_is_above_own_caller(body, mark) || xr_is_merged_call(body, &found, mark)))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
		if (!xr_body_is_exhausted(body) &&
		    (xr_is_shared_with_other_line(body, mark) || xr_is_above_joined_test(body, mark)))
			xr_add_doubt(study, XR_DOUBT_JOIN);
	}
	XR_EACH (mark, &found)
		if (*standing_of(body, &standings, mark->copy) == MARKED &&
		    !leads_into_mark(body, mark, &found, copies) && !xr_is_doubled(body, &found, mark, copies))
			post_mark(study, mark, &found, copies);
	XR_EACH (copy, copies) {
		enum standing standing = *standing_of(body, &standings, *copy);

		if (standing == UNMARKED && !xr_entry_mark_at(body, (*copy)->entry, *copy) &&
		    !xr_is_merged_into_mark(body, &found, *copy))
			XR_PUSH(body->arena, &unmarked, *copy);
		else if (standing == MISMARKED)
			xr_follow_effects(study, &(xr_scopes){ copy, 1, 1 }, true);
		else if (standing == MARKED)
			XR_PUSH(body->arena, &marked, *copy);
	}
	xr_guard_side_doors(study, copies, &marked, &found);
	XR_EACH (copy, &unmarked) {
		study->subject = (*copy)->entry;
		if (!xr_body_is_exhausted(body) && xr_has_lost_effects(body, *copy, copies))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
	return unmarked;
}
