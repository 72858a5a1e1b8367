#include "body/body.h"

#include "base/search.h"
#include "body/edges.h"
#include "dwarf/lines/prologue.h"
#include "dwarf/search.h"
#include "flow/far_calls.h"

enum {
	MOST_EFFORT = 200 * 1000 * 1000,
	USUAL_ROWS_PER_STEP = 2,
	MOST_LEFT_BY_SLOTS = 8,
};

static struct xr_flow flow_of_scope(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *scope)
{
	xr_ranges parts = { 0 };

	XR_EACH (range, &scope->ranges)
		if (xr_range_holds(*range, scope->entry))
			XR_PUSH(arena, &parts, (struct xr_range){ scope->entry, range->end });
	if (!parts.count)
		return (struct xr_flow){ 0 };
	XR_EACH (range, &scope->ranges)
		if (range->start < range->end && !xr_range_holds(*range, scope->entry))
			XR_PUSH(arena, &parts, *range);
	return xr_flow_in(arena, object, parts, false);
}

static enum xr_code read_rows(struct xr_function_body *body, struct xr_error *err)
{
	xr_ranges parts = body->flow.parts;

	parts.items = xr_memdup(body->arena, parts.items, parts.count * sizeof(*parts.items));
	XR_SORT(&parts, xr_compare_ranges);
	XR_RESERVE(body->arena, &body->rows, USUAL_ROWS_PER_STEP * body->flow.steps.count);
	XR_EACH (part, &parts)
		XR_TRY(xr_dwarf_rows_in(body->arena, body->dwarf, body->scope->entry, *part, &body->rows, err));
	return XR_OK;
}

enum xr_code xr_read_body(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *symbol,
			  const struct xr_scope *scope, struct xr_function_body *out, struct xr_error *err)
{
	*out = (struct xr_function_body){ arena, object, scope ? object->dwarf : NULL, .scope = scope };
	if (symbol)
		out->flow = xr_flow_of(arena, object, symbol);
	else if (scope)
		out->flow = flow_of_scope(arena, object, scope);
	/* Damaged code may have instructions, but none at its entry. */
	if (!out->flow.entry) {
		out->flow.steps.count = 0;
		return XR_OK;
	}
	xr_resolve_far_calls(arena, object, &out->flow);
	out->values = xr_new_values(arena, object, &out->flow);
	XR_TRY(xr_mend_edges(out, err));
	out->sets = XR_NEW(arena, uint16_t, out->flow.steps.count);
	/* One that a walk starts from may be met again. */
	out->pending = XR_NEW(arena, const struct xr_step *, 2 * out->flow.steps.count);
	if (!scope)
		return XR_OK;
	XR_TRY(read_rows(out, err));
	/* gcc's marks say more. */
	if (object->arch.abi->has_delay_slots && !scope->declared.column)
		xr_find_homes_of_slots(out);
	return XR_OK;
}

/* A kernel does not build without the optimiser. */
bool xr_body_is_unoptimised(struct xr_function_body *body)
{
	if (body->build == XR_UNASKED)
		body->build = body->object->kind == XR_OBJECT_USER && body->scope &&
					      xr_is_unoptimised(body->dwarf, body->scope->entry)
				      ? XR_UNOPTIMISED
				      : XR_OPTIMISED;
	return body->build == XR_UNOPTIMISED;
}

bool xr_body_is_exhausted(const struct xr_function_body *body)
{
	return body->effort + body->values.effort > MOST_EFFORT;
}

/* ---- Sets ---- */

void xr_empty(struct xr_function_body *body, unsigned sets)
{
	body->effort += body->flow.steps.count;
	for (size_t i = 0; i < body->flow.steps.count; i++)
		body->sets[i] &= (uint16_t)~sets;
}

void xr_fill(struct xr_function_body *body, enum xr_set set, const xr_steps *steps)
{
	xr_empty(body, set);
	XR_EACH (step, steps)
		xr_put_in(body, *step, set);
}

void xr_fill_with(struct xr_function_body *body, enum xr_set set, const struct xr_step *step)
{
	xr_fill(body, set, &(xr_steps){ &step, 1, 1 });
}

void xr_stop_at_traps(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (step->instruction.transfer == XR_TRAPS && !step->instruction.is_conditional)
			xr_put_in(body, step, XR_STOP);
}

xr_scopes xr_copies_of(const struct xr_function_body *body, const struct xr_scope *function)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope), copies = { 0 };

	XR_EACH (member, &members)
		if ((*member)->kind != XR_SCOPE_BLOCK && xr_same_die((*member)->definition, function->definition))
			XR_PUSH(body->arena, &copies, *member);
	return copies;
}

bool xr_holds_itself(const struct xr_function_body *body, const struct xr_scope *function)
{
	xr_scopes members = xr_copies_of(body, function);

	XR_EACH (member, &members)
		if ((*member)->parent &&
		    xr_same_die(xr_scope_function((*member)->parent)->definition, function->definition) &&
		    !xr_scope_continues_call(*member))
			return true;
	return false;
}

void xr_own_code_of(struct xr_function_body *body, const xr_scopes *copies)
{
	const struct xr_flow *flow = &body->flow;

	xr_empty(body, XR_OWN | XR_CALLERS);
	XR_EACH (copy, copies)
		XR_EACH (range, &(*copy)->ranges)
			for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
			     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++)
				body->sets[i] |= XR_OWN;
	XR_EACH (step, &flow->steps) {
		if (step->home)
			body->sets[step - flow->steps.items] &= (uint16_t)~XR_OWN;
		if (step->home && xr_is_in(body, step->home, XR_OWN))
			xr_put_in(body, step, XR_OWN);
		if (xr_step_branches(step) && !xr_is_in(body, step, XR_OWN))
			xr_put_in(body, step, XR_CALLERS);
	}
}

static inline void spread(struct xr_function_body *body, unsigned from, enum xr_direction direction, unsigned stop,
			  enum xr_set to, bool is_sure)
{
	bool is_forwards = direction == XR_FORWARDS;
	size_t count = 0;

	xr_empty(body, to);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, from))
			body->pending[count++] = step;
	while (count) {
		const struct xr_step *step = body->pending[--count];
		struct xr_step **others = is_forwards ? step->next.items : step->previous.items;

		for (size_t i = is_forwards ? step->next.count : step->previous.count; i--;) {
			if (is_sure &&
			    xr_may_end_before(is_forwards ? step : others[i], is_forwards ? others[i] : step))
				continue;
			if (!xr_is_in(body, others[i], to | stop))
				body->pending[count++] = others[i];
			xr_put_in(body, others[i], to);
		}
	}
}

void xr_spread(struct xr_function_body *body, unsigned from, enum xr_direction direction, unsigned stop, enum xr_set to)
{
	spread(body, from, direction, stop, to, false);
}

void xr_spread_surely(struct xr_function_body *body, unsigned from, enum xr_direction direction, unsigned stop,
		      enum xr_set to)
{
	spread(body, from, direction, stop, to, true);
}

bool xr_find_loop(struct xr_function_body *body, const struct xr_step *head, unsigned stop)
{
	xr_empty(body, XR_FROM | XR_LOOP);
	xr_put_in(body, head, XR_FROM);
	xr_spread(body, XR_FROM, XR_FORWARDS, stop | XR_FROM, XR_AHEAD);
	if (!xr_is_in(body, head, XR_AHEAD))
		return false;
	xr_spread(body, XR_FROM, XR_BACKWARDS, stop | XR_FROM, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (step == head ||
		    (xr_is_in(body, step, XR_AHEAD) && xr_is_in(body, step, XR_BEHIND) && !xr_is_in(body, step, stop)))
			xr_put_in(body, step, XR_LOOP);
	return true;
}

const struct xr_step *xr_step_beside(const struct xr_function_body *body, const struct xr_step *step,
				     enum xr_direction side)
{
	if ((side == XR_FORWARDS ? step->next.count : step->previous.count) != 1)
		return NULL;
	const struct xr_step *first = side == XR_FORWARDS ? step : step->previous.items[0];
	const struct xr_step *second = side == XR_FORWARDS ? step->next.items[0] : step;

	if (second != first + 1 || first->instruction.transfer || first->next.count != 1 ||
	    second->previous.count != 1 || second == body->flow.entry)
		return NULL;
	return side == XR_FORWARDS ? second : first;
}

const struct xr_step *xr_label_behind_padding(const struct xr_function_body *body, const struct xr_step *step)
{
	while (step->instruction.inert && xr_step_beside(body, step, XR_FORWARDS))
		step++;
	return step->instruction.inert && step->next.count == 1 && xr_step_is_join(*step->next.items)
		       ? *step->next.items
		       : NULL;
}

const struct xr_step *xr_start_of_run(const struct xr_step *step)
{
	for (size_t i = 0;
	     i < XR_LONGEST_BLOCK && step->previous.count == 1 && !xr_step_branches(*step->previous.items); i++)
		step = *step->previous.items;
	return step;
}

const struct xr_step *xr_start_of_block(const struct xr_function_body *body, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK && xr_step_beside(body, step, XR_BACKWARDS); i++)
		step--;
	return step;
}

const struct xr_step *xr_end_of_block(const struct xr_function_body *body, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK && xr_step_beside(body, step, XR_FORWARDS); i++)
		step++;
	return step;
}

bool xr_leads_to(const struct xr_function_body *body, const struct xr_step *step, unsigned sets)
{
	for (size_t i = 0;
	     i < XR_LONGEST_BLOCK && !xr_is_in(body, step, sets) && step->next.count == 1 && !xr_step_calls(step); i++)
		step = *step->next.items;
	return xr_is_in(body, step, sets);
}

bool xr_runs_before_any_label(const struct xr_function_body *body, const struct xr_step *step)
{
	while (step != body->flow.entry && xr_follows_only_from_above(step))
		step--;
	return step == body->flow.entry && !step->previous.count;
}

const struct xr_step *xr_step_falling_into(const struct xr_step *step)
{
	XR_EACH (previous, &step->previous)
		if (*previous + 1 == step &&
		    ((*previous)->instruction.transfer != XR_JUMPS || xr_step_branches(*previous)))
			return *previous;
	return NULL;
}

/* ---- Lines ---- */

const struct xr_scope *xr_copy_at(struct xr_function_body *body, const struct xr_step *step)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	const struct xr_scope *found = body->scope;

	body->effort += members.count;
	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED && xr_ranges_hold(&(*member)->ranges, xr_home_of(step)))
			found = *member;
	return found;
}

struct xr_coordinates xr_place_in(const struct xr_scope *function, const struct xr_scope *inner,
				  struct xr_coordinates place)
{
	for (; inner && !xr_same_die(inner->definition, function->definition); inner = xr_scope_function(inner->parent))
		place = inner->called;
	return inner ? place : (struct xr_coordinates){ 0 };
}

xr_source_rows xr_rows_at(const struct xr_function_body *body, uint64_t address)
{
	size_t first = XR_LOWER_BOUND(&body->rows, code.start, address);
	size_t end = XR_LOWER_BOUND(&body->rows, code.start, address + 1);

	return first < end ? (xr_source_rows){ .items = body->rows.items + first, .count = end - first }
			   : (xr_source_rows){ 0 };
}

struct xr_coordinates xr_place_of_step(const struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_source_row *row = XR_FIND_RANGE(&body->rows, xr_home_of(step));

	return row ? row->place : (struct xr_coordinates){ 0 };
}

struct xr_coordinates xr_place_of_step_in(struct xr_function_body *body, const struct xr_step *step,
					  const struct xr_scope *function)
{
	return xr_place_in(function, xr_copy_at(body, step), xr_place_of_step(body, step));
}

/* A table may list a file twice, and after link-time optimisation a function is declared in another unit's. */
bool xr_same_file(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b)
{
	struct xr_source_line first, second;
	struct xr_error ignored;

	if (a.unit == b.unit && a.file == b.file)
		return true;
	return xr_dwarf_source_of(body->dwarf, a, &first, &ignored) == XR_OK && first.path &&
	       xr_dwarf_source_of(body->dwarf, b, &second, &ignored) == XR_OK && second.path &&
	       xr_equal(first.path, second.path);
}

bool xr_same_line(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b)
{
	return a.line == b.line && xr_same_file(body, a, b);
}

bool xr_same_place(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b)
{
	return a.column == b.column && xr_same_line(body, a, b);
}

static bool lies_below(const struct xr_function_body *body, struct xr_coordinates place,
		       const struct xr_scope *function)
{
	return place.line >= function->declared.line && xr_same_file(body, place, function->declared);
}

/* The DWARF does not say where a function's text ends, so a line goes to the last one that is declared above it. */
bool xr_is_callers_line(const struct xr_function_body *body, const struct xr_scope *copy, struct xr_coordinates place)
{
	uint32_t own = lies_below(body, place, copy) ? copy->declared.line : 0;

	for (const struct xr_scope *caller = xr_scope_function(copy->parent); caller;
	     caller = xr_scope_function(caller->parent))
		if (caller->declared.line > own && lies_below(body, place, caller))
			return true;
	return false;
}

bool xr_is_own_line(const struct xr_function_body *body, const struct xr_scope *copy, struct xr_coordinates place)
{
	return lies_below(body, place, copy) && !xr_is_callers_line(body, copy, place);
}

bool xr_has_label_by(const struct xr_function_body *body, const struct xr_scope *copy, uint32_t line)
{
	xr_line_numbers labels = xr_dwarf_labels(body->arena, body->dwarf, copy);

	XR_EACH (label, &labels)
		if (*label <= line)
			return true;
	return false;
}

uint32_t xr_next_declaration(const struct xr_function_body *body, const struct xr_scope *copy)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	uint32_t next = UINT32_MAX;

	XR_EACH (member, &members) {
		struct xr_coordinates declared = (*member)->declared;

		if (declared.line > copy->declared.line && xr_same_file(body, declared, copy->declared))
			next = XR_MIN(next, declared.line);
	}
	return next;
}

/* Filling a delay slot leaves a row without code too, but at a place that other code has. */
static bool may_be_left_by_slot(const struct xr_function_body *body, const struct xr_source_row *empty)
{
	if (body->object->arch.abi->has_delay_slots)
		XR_EACH (row, &body->rows)
			if (row->is_statement && row->code.start < row->code.end &&
			    xr_same_place(body, row->place, empty->place))
				return true;
	return false;
}

/* A mark has a row of its own, with no code. */
bool xr_marks_statements_of(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const uint32_t end = xr_next_declaration(body, copy);
	size_t empties = 0;

	XR_EACH (row, &body->rows)
		if (row->is_statement && row->code.start == row->code.end && row->place.line > copy->declared.line &&
		    row->place.line < end && copy->declared.column && xr_is_own_line(body, copy, row->place) &&
		    (++empties > MOST_LEFT_BY_SLOTS || !may_be_left_by_slot(body, row)))
			return true;
	return false;
}

/* The line of the opening brace, which has a row at the entry; or else of the declaration. */
static uint32_t opening_line(const struct xr_function_body *body, const struct xr_scope *copy)
{
	xr_source_rows rows = xr_rows_at(body, copy->entry);
	uint32_t line = UINT32_MAX;

	XR_EACH (row, &rows)
		if (xr_is_own_line(body, copy, row->place))
			line = XR_MIN(line, row->place.line);
	return copy->parent ? copy->declared.line : line;
}

struct xr_coordinates xr_first_statement(const struct xr_function_body *body, const struct xr_scope *copy)
{
	struct xr_coordinates first = { 0 };
	uint32_t opening = opening_line(body, copy);

	XR_EACH (row, &body->rows)
		if (row->is_statement && row->place.line > opening && (!first.line || row->place.line < first.line) &&
		    xr_is_own_line(body, copy, row->place))
			first = row->place;
	/* Link-time optimisation can leave a part of a function without marks. */
	XR_EACH (row, &body->rows)
		if (row->place.line > opening && row->place.line < first.line && row->code.start < row->code.end &&
		    row->place.column > 1 && xr_is_own_line(body, copy, row->place))
			return (struct xr_coordinates){ 0 };
	return first;
}
