/*
 * Where an inlined call begins, gcc writes a row with the place of the function's declaration. The optimiser copies
 * that mark with the code, though the copy's DIE names only one of them.
 *
 * A mark takes no room, so one at the end of a block has the address of the label that follows. The table does not
 * say which side of the label it is on; what else leads there has to.
 */
#include "arch/idioms.h"
#include "base/search.h"
#include "calls/effects.h"
#include "calls/passes.h"
#include "calls/study.h"
#include "dwarf/search.h"

enum {
	LONGEST_BLOCK = 256 /* that is searched for a copy's code */
};

struct mark {
	const struct xr_step *step;
	const struct xr_source_row *row;
	const struct xr_scope *copy;
};

typedef XR_VEC(struct mark) marks;

static const struct xr_source_row *statement_beside(const struct xr_function_body *body,
						    const struct xr_source_row *row, enum xr_direction side)
{
	const struct xr_source_row *last =
		side == XR_FORWARDS ? &body->rows.items[body->rows.count - 1] : body->rows.items;

	while (row != last)
		if ((side == XR_FORWARDS ? ++row : --row)->is_statement)
			return row;
	return NULL;
}

static bool is_at(const struct xr_function_body *body, const struct xr_source_row *row, struct xr_coordinates place)
{
	return row && row->is_statement && xr_same_place(body, row->place, place);
}

static const struct xr_source_row *mark_at(const struct xr_function_body *body, uint64_t address,
					   const struct xr_scope *copy)
{
	xr_source_rows rows = xr_rows_at(body, address);

	XR_EACH (row, &rows)
		if (is_at(body, row, copy->declared))
			return row;
	return NULL;
}

/* ---- Which copy a mark belongs to ---- */

/* 0 for its entry, 1 for a range that holds or is the address, and more the further its code lies. */
static uint64_t distance_to(const struct xr_scope *copy, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;

	if (copy->entry == address)
		return 0;
	XR_EACH (range, &copy->ranges) {
		if (range->start == address || xr_range_holds(*range, address))
			return 1;
		nearest = XR_MIN(nearest, 2 + (address < range->start ? range->start - address : address - range->end));
	}
	return nearest;
}

/* Several marks at one address go to different copies, as long as those have code there. */
static const struct xr_scope *owner_of(struct xr_function_body *body, const xr_scopes *all, const marks *earlier,
				       uint64_t address)
{
	const struct xr_scope *best = NULL;
	uint64_t best_distance = UINT64_MAX;

	XR_EACH (copy, all) {
		uint64_t distance = XR_MIN(distance_to(*copy, address), UINT32_MAX) * 2;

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
	const struct xr_source_row *row = mark_at(body, copy->entry, copy);

	return row ? statement_beside(body, row, XR_FORWARDS) : NULL;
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
		repeats_mark |= is_at(body, statement_after_entry(body, *copy), (*copy)->declared);
	}
	return repeats_mark;
}

/* There a mark begins a call only if it is the DIE's, or comes after the same statement of the caller as that does. */
static bool begins_macro(const struct xr_function_body *body, const struct xr_source_row *row,
			 const struct xr_scope *copy)
{
	const struct xr_source_row *named = mark_at(body, copy->entry, copy);
	const struct xr_source_row *call = named ? statement_beside(body, named, XR_BACKWARDS) : NULL;

	return row == named || (call && call->place.line == copy->called.line && !is_at(body, call, copy->declared) &&
				is_at(body, statement_beside(body, row, XR_BACKWARDS), call->place) &&
				!is_at(body, statement_beside(body, call, XR_BACKWARDS), call->place));
}

static uint64_t least_distance(struct xr_function_body *body, const xr_scopes *copies, uint64_t address)
{
	uint64_t least = UINT64_MAX;

	XR_EACH (copy, copies) {
		least = XR_MIN(least, distance_to(*copy, address));
		body->effort += (*copy)->ranges.count + 1;
	}
	return least;
}

static bool is_last_mark_there(const struct xr_function_body *body, const struct xr_source_row *mark)
{
	xr_source_rows rows = xr_rows_at(body, mark->code.start);

	XR_EACH (row, &rows)
		if (row > mark && is_at(body, row, mark->place))
			return false;
	return true;
}

/* The rest of a split function has a mark too, but what follows that is not the `first` statement. */
static bool begins_rest(struct xr_study *study, const struct xr_source_row *row, struct xr_coordinates first,
			const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_source_row *next = statement_beside(body, row, XR_FORWARDS);

	/* A destructor's variants have one declaration, and one that wraps another may not be among the rests. */
	if (!rests->count)
		return is_at(body, next, row->place) && next->code.start == row->code.start;
	uint64_t to_rest = least_distance(body, rests, row->code.start);
	uint64_t to_copy = least_distance(body, copies, row->code.start);

	/* A split inside a macro leaves the rest with the first statement's place too. */
	if (!to_rest && to_copy && is_last_mark_there(body, row))
		return true;
	if (first.line && next && xr_is_own_line(body, copies->items[0], next->place))
		return !xr_same_place(body, next->place, first);
	if (!to_rest && is_last_mark_there(body, row) && mark_at(body, row->code.start, copies->items[0]) != row)
		return true;
	if (to_rest == to_copy)
		xr_add_doubt(study, XR_DOUBT_REARRANGED);
	return to_rest < to_copy || (to_rest == to_copy && to_copy);
}

static marks find_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_scope *first = copies->items[0];
	/* The function that holds them may be this one, and begin with such a row. */
	const struct xr_source_row *opening = xr_same_die(body->scope->definition, first->definition)
						      ? xr_rows_at(body, body->scope->entry).items
						      : NULL;
	bool by_macro = is_made_by_macro(body, copies);
	struct xr_coordinates statement = rests->count && xr_marks_statements_of(body, first)
						  ? xr_first_statement(body, first)
						  : (struct xr_coordinates){ 0 };
	marks found = { 0 };

	XR_EACH (row, &body->rows) {
		if (row == opening || !is_at(body, row, first->declared) || xr_body_is_exhausted(body) ||
		    (!by_macro && begins_rest(study, row, statement, copies, rests)))
			continue;
		struct mark mark = { xr_flow_step_at(&body->flow, row->code.start), row,
				     owner_of(body, copies, &found, row->code.start) };

		if (mark.step && (!by_macro || begins_macro(body, row, mark.copy)))
			XR_PUSH(body->arena, &found, mark);
	}
	return found;
}

/* ---- Marks that the optimiser left behind ---- */

static const struct xr_step *end_of_block(const struct xr_function_body *body, const struct xr_step *step)
{
	for (size_t i = 0; i < LONGEST_BLOCK && xr_step_beside(body, step, XR_FORWARDS); i++)
		step++;
	return step;
}

static bool is_join(const struct xr_step *step)
{
	return step->previous.count > 1;
}

static bool is_callers_statement(const struct xr_function_body *body, const struct xr_scope *copy,
				 const struct xr_source_row *row)
{
	return row->is_statement && xr_is_callers_line(body, copy, row->place);
}

/* The scheduler may lift a block's marks above the branch that leads to it, which an earlier statement makes. */
static bool is_above_branch(const struct xr_function_body *body, const struct mark *mark)
{
	const struct xr_source_row *call = statement_beside(body, mark->row, XR_BACKWARDS);
	const struct xr_step *last = end_of_block(body, mark->step);

	if (!call || !is_callers_statement(body, mark->copy, call))
		return false;
	struct xr_coordinates test = xr_place_of_step(body, last);

	if (!xr_step_branches(last) || xr_ranges_hold(&mark->copy->ranges, last->address) ||
	    test.line >= call->place.line || !xr_same_file(body, test, call->place))
		return false;
	for (const struct xr_source_row *row = mark->row;
	     row < body->rows.items + body->rows.count && row->code.start <= last->address; row++)
		if (is_callers_statement(body, mark->copy, row))
			return false;
	/* That statement began in this block, so its test is no later one that was merged with it. */
	for (const struct xr_source_row *row = call; row-- > body->rows.items && row->code.start == call->code.start;)
		if (row->is_statement && row->place.line == test.line && xr_same_file(body, row->place, test))
			return true;
	return false;
}

/* It may lift only some of them, and leave the first mark of a call that holds this one behind the branch. */
static bool is_above_own_caller(struct xr_function_body *body, const struct mark *mark)
{
	const struct xr_step *last = end_of_block(body, mark->step);

	for (const struct xr_scope *outer = mark->copy->parent; outer && xr_step_branches(last);
	     outer = outer->parent) {
		const struct xr_step *entry =
			outer->kind == XR_SCOPE_INLINED ? xr_flow_step_at(&body->flow, outer->entry) : NULL;

		if (!entry || entry->previous.count != 1 || entry->previous.items[0] != last ||
		    !mark_at(body, outer->entry, outer))
			continue;
		const struct xr_source_row *row = body->rows.items;

		for (; row < mark->row && !is_at(body, row, outer->declared); row++)
			body->effort++;
		if (row == mark->row)
			return true;
	}
	return false;
}

static const struct xr_step *step_of_statement(const struct xr_function_body *body, const struct xr_source_row *row)
{
	const struct xr_step *step = row->is_statement ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

	return step && !is_join(step) ? step : NULL;
}

/* Whether a loop with no mark in XR_CHOSEN runs the caller's statements, and an outermost one of the copy's. */
static bool is_above_loop(struct xr_function_body *body, const struct mark *mark)
{
	const struct xr_source_row *first = statement_beside(body, mark->row, XR_FORWARDS), *last = NULL;

	if (!first || !xr_is_own_line(body, mark->copy, first->place))
		return false;
	xr_fill(body, XR_FROM, &(xr_steps){ (const struct xr_step **)&mark->step, 1, 1 });
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN, XR_AHEAD);
	XR_EACH (row, &body->rows) {
		if (row->place.column != first->place.column || row->place.line <= first->place.line ||
		    !xr_ranges_hold(&mark->copy->ranges, row->code.start) ||
		    !xr_is_own_line(body, mark->copy, row->place))
			continue;
		const struct xr_step *step = step_of_statement(body, row);

		if (step && xr_is_in(body, step, XR_AHEAD) && !xr_is_in(body, step, XR_CHOSEN) && !last)
			last = row;
	}
	if (!last || !xr_find_loop(body, step_of_statement(body, last), XR_CHOSEN))
		return false;
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = step_of_statement(body, row);

		if (step && xr_is_in(body, step, XR_LOOP) && is_callers_statement(body, mark->copy, row))
			return true;
	}
	return false;
}

/* ---- Which side of a label it is on ---- */

static bool is_own_work(const struct xr_function_body *body, const struct xr_step *step)
{
	return xr_is_in(body, step, XR_OWN) && !step->instruction.inert &&
	       (step->instruction.transfer != XR_JUMPS || xr_step_branches(step));
}

static bool works_from(const struct xr_function_body *body, const struct xr_step *step)
{
	for (size_t i = 0; step && i < LONGEST_BLOCK; i++) {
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

	for (size_t i = 0; step && i < LONGEST_BLOCK; i++, step = xr_step_beside(body, step, XR_BACKWARDS)) {
		if (mark_at(body, step->address, copy))
			return false;
		has_worked |= is_own_work(body, step);
	}
	return has_worked;
}

static bool calls_from(const struct xr_function_body *body, const struct xr_step *step)
{
	step = end_of_block(body, step);
	return xr_step_calls(step) && xr_is_in(body, step, XR_OWN);
}

/* Calls that end alike are made to share their code. Then one leads into the mark of another, which counts both. */
static bool leads_into_mark(struct xr_function_body *body, const struct mark *mark, const xr_scopes *copies)
{
	const struct xr_step *last = end_of_block(body, mark->step);
	bool has_worked = false;

	if (last->next.count != 1 || xr_step_calls(last) || last->instruction.is_conditional)
		return false;
	const struct xr_step *join = last->next.items[0];

	if (join == mark->step || !is_join(join) || !mark_at(body, join->address, mark->copy))
		return false;
	for (const struct xr_source_row *row = mark->row;
	     row < body->rows.items + body->rows.count && row->code.start <= last->address; row++)
		if (is_callers_statement(body, mark->copy, row) && row->place.line != mark->copy->called.line)
			return false;
	xr_own_code_of(body, copies);
	for (const struct xr_step *step = mark->step; step <= last; step++)
		has_worked |= is_own_work(body, step);
	return has_worked ? calls_from(body, join) : works_from(body, join);
}

/* The last of the function's outermost statements that begins at the mark. */
static struct xr_coordinates outermost_statement(const struct xr_function_body *body, const struct mark *mark)
{
	xr_source_rows rows = xr_rows_at(body, mark->step->address);
	struct xr_coordinates last = { 0 };

	XR_EACH (row, &rows)
		if (row > mark->row && row->is_statement && xr_is_own_line(body, mark->copy, row->place) &&
		    (!last.line || row->place.column == last.column))
			last = row->place;
	return last;
}

/* Fills XR_LOOP if the function begins with a loop. A loop of the caller's has its statements, or all the function's.
 */
static bool find_own_loop(struct xr_function_body *body, const struct mark *mark)
{
	if (!xr_find_loop(body, mark->step, 0))
		return false;
	struct xr_coordinates first = outermost_statement(body, mark);
	bool may_go_back = xr_dwarf_labels(body->arena, body->dwarf, mark->copy).count > 0;

	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		const struct xr_step *step = row->is_statement ? xr_flow_step_at(&body->flow, row->code.start) : NULL;
		bool is_later = first.line && row->place.line > first.line && row->place.column == first.column;

		if (step && step != mark->step &&
		    (xr_is_callers_line(body, mark->copy, row->place) ||
		     (is_later && !may_go_back && xr_is_own_line(body, mark->copy, row->place))))
			xr_put_in(body, step, XR_STOP);
	}
	if (!xr_find_loop(body, mark->step, XR_STOP | XR_CALLERS))
		return false;
	/* With no branch of its own, it is the caller's endless loop. */
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_LOOP) && xr_step_branches(step))
			return first.line != 0;
	return false;
}

/* If the copy has done its work ahead of the mark, puts in XR_LOOP the jumps there that come from other work. */
static bool find_passers(struct xr_function_body *body, const struct mark *mark, const struct xr_step *fall)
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

static void post_mark(struct xr_study *study, const struct mark *mark, const xr_scopes *all)
{
	struct xr_function_body *body = study->body;
	const struct xr_step *step = mark->step, *fall = xr_step_falling_into(step);
	enum xr_doubt doubt = XR_NO_DOUBT;
	xr_steps cut = { 0 };

	study->subject = step->address;
	if ((fall ? step->previous.count > 1 : step == body->flow.entry && step->previous.count) &&
	    !xr_body_is_exhausted(body)) {
		xr_own_code_of(body, &(xr_scopes){ (const struct xr_scope **)&mark->copy, 1, 1 });
		if (find_own_loop(body, mark) && !(fall && xr_is_in(body, fall, XR_LOOP))) {
			doubt = XR_DOUBT_LOOP;
			cut = xr_cut_before(body, step);
			cut = cut.count ? cut : xr_cut_after(body, step);
		} else {
			xr_own_code_of(body, all);
			doubt = find_passers(body, mark, fall) ? XR_DOUBT_JOIN : XR_NO_DOUBT;
			cut = xr_cut_before(body, step);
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

static struct xr_map weigh_marks(struct xr_function_body *body, const marks *found)
{
	struct xr_map standings = { 0 };

	xr_empty(body, XR_CHOSEN);
	XR_EACH (mark, found)
		xr_put_in(body, mark->step, XR_CHOSEN);
	XR_EACH (mark, found) {
		bool is_astray =
			!xr_body_is_exhausted(body) && (is_above_branch(body, mark) || is_above_loop(body, mark));
		enum standing *standing = standing_of(body, &standings, mark->copy);

		*standing = XR_MAX(*standing, is_astray ? MISMARKED : MARKED);
	}
	return standings;
}

/* What two calls begin with may have been merged, marks and all. That leaves the second with arithmetic alone. */
static bool has_lost_effects(struct xr_function_body *body, const struct xr_scope *copy, const xr_scopes *copies)
{
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	if (xr_own_effects(body).count)
		return false;
	xr_own_code_of(body, copies);
	return xr_own_effects(body).count > 0;
}

/* Whether the caller's next statement, at the same address, lies above the call, as the step of a loop does. */
static bool precedes_loop_step(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);
	const struct xr_source_row *row = mark_at(body, copy->entry, copy);
	const struct xr_source_row *call = statement_beside(body, row, XR_BACKWARDS);

	if (!call || call->place.line != copy->called.line)
		return false;
	while (row && row->code.start == copy->entry && !is_callers_statement(body, copy, row))
		row = statement_beside(body, row, XR_FORWARDS);
	return row && row->code.start == copy->entry && xr_is_own_line(body, caller, row->place) &&
	       row->place.line > caller->declared.line && row->place.line < call->place.line;
}

/*
 * Arithmetic may be done once, ahead of a branch, and the way that then has nothing left to do loses its marks. Or a
 * loop of it becomes a formula, which keeps the marks of one pass.
 */
static void doubt_hoisted_calls(struct xr_study *study, const xr_scopes *copies, const marks *found)
{
	struct xr_function_body *body = study->body;
	const struct xr_flow *flow = &body->flow;
	xr_scopes suspects = { 0 };

	xr_find_detours_round_chosen(body);
	XR_EACH (copy, copies) {
		bool is_on_detour = false;

		XR_EACH (range, &(*copy)->ranges)
			for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
			     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++)
				is_on_detour |= xr_is_in(body, &flow->steps.items[i], XR_LOOP);
		if (!xr_body_is_exhausted(body) && mark_at(body, (*copy)->entry, *copy) &&
		    (is_on_detour || (found->count == copies->count && precedes_loop_step(body, *copy))))
			XR_PUSH(body->arena, &suspects, *copy);
	}
	XR_EACH (copy, &suspects) {
		const struct xr_step *entry = xr_flow_step_at(flow, (*copy)->entry);

		xr_own_code_of(body, &(xr_scopes){ copy, 1, 1 });
		study->subject = (*copy)->entry;
		if (study->tally.doubt || !entry || xr_body_is_exhausted(body) || xr_own_effects(body).count)
			continue;
		if ((found->count == copies->count && precedes_loop_step(body, *copy) &&
		     !xr_find_loop(body, entry, 0)) ||
		    xr_skips_call(body, *copy))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
}

xr_scopes xr_follow_marks(struct xr_study *study, const xr_scopes *copies, const xr_scopes *rests)
{
	struct xr_function_body *body = study->body;
	const struct xr_scope *first = copies->items[0];
	/* clang gives a declaration no column. */
	marks found = first->declared.column ? find_marks(study, copies, rests) : (marks){ 0 };
	xr_scopes unmarked = { 0 };

	if (!found.count)
		return *copies;
	if (!xr_marks_statements_of(body, first)) {
		if (xr_looks_recursive(body, first))
			xr_add_doubt(study, XR_DOUBT_RECURSION);
	} else if (xr_follow_marked_recursion(study, first) && study->tally.posts.count) {
		return unmarked;
	}
	struct xr_map standings = weigh_marks(body, &found);

	doubt_hoisted_calls(study, copies, &found);
	XR_EACH (mark, &found) {
		study->subject = mark->step->address;
		if (!xr_body_is_exhausted(body) && is_above_own_caller(body, mark))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
	XR_EACH (mark, &found)
		if (*standing_of(body, &standings, mark->copy) == MARKED && !leads_into_mark(body, mark, copies))
			post_mark(study, mark, copies);
	XR_EACH (copy, copies) {
		enum standing standing = *standing_of(body, &standings, *copy);

		if (standing == UNMARKED && !mark_at(body, (*copy)->entry, *copy))
			XR_PUSH(body->arena, &unmarked, *copy);
		else if (standing == MISMARKED)
			xr_follow_effects(study, &(xr_scopes){ copy, 1, 1 }, true);
	}
	XR_EACH (copy, &unmarked) {
		study->subject = (*copy)->entry;
		if (!xr_body_is_exhausted(body) && has_lost_effects(body, *copy, copies))
			xr_add_doubt(study, XR_DOUBT_REARRANGED);
	}
	return unmarked;
}
