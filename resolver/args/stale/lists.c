#include "args/stale/lists.h"

#include "base/search.h"

static bool follows_another(const xr_span_values *values, const struct xr_span_value *value)
{
	return value != values->items && value[-1].code.end == value->code.start;
}

static bool changes_register(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	const struct xr_operations *all = xr_operations_of(&body->values, step);

	XR_EACH (operation, all)
		if (operation->kind == XR_ASSIGNS && operation->reg == reg && operation->sum.base == reg)
			return true;
	return all->spoiled >> reg & 1;
}

static bool begins_in_loop(const struct xr_function_body *body, const struct xr_span_value *value)
{
	const struct xr_step *step = xr_flow_step_at(&body->flow, value->code.start);

	return step && xr_is_in(body, step, XR_LOOP);
}

/* If no pass needs the value of the last, gcc lets the one from ahead of the loop run on into it. */
static bool is_left_from_before_loop(struct xr_function_body *body, struct xr_moment moment,
				     const xr_span_values *values, uint64_t constant)
{
	bool changes = false;

	if (values->count < 2 || !xr_find_loop(body, moment.step, 0))
		return false;
	XR_EACH (value, values) {
		if (!begins_in_loop(body, value))
			continue;
		if (value->is_constant && value->constant == constant)
			return false;
		changes = true;
	}
	return changes;
}

/* The test that closes the loop, if `value` begins in the loop's last block, and the value before it is kept. */
static const struct xr_step *test_after_step(struct xr_function_body *body, const struct xr_span_value *value)
{
	const struct xr_step *start = xr_flow_step_at(&body->flow, value->code.start);
	const struct xr_step *test = start ? xr_end_of_block(body, start) : NULL;

	if (!test || !xr_follows_only_from_above(start) || !xr_step_branches(test) || value[-1].reg == value->reg ||
	    value[-1].reg >= XR_UNTRACKED || xr_body_is_exhausted(body))
		return NULL;
	const struct xr_held old = xr_value_before(&body->values, start - 1, NULL, value->reg),
			     kept = xr_value_after(&body->values, test, value[-1].reg);

	return old.unknown.source == kept.unknown.source && xr_value_offset(old) == xr_value_offset(kept) &&
			       xr_find_loop(body, test, 0)
		       ? test
		       : NULL;
}

/*
 * clang may keep a copy of a loop's variable for the way out, and compute the next pass's value ahead of the test.
 * The DWARF then follows that value out of the loop.
 */
static bool is_from_pass_never_made(struct xr_function_body *body, struct xr_moment moment,
				    const xr_span_values *values)
{
	const struct xr_span_value *own = xr_span_value_at(values, moment.step->address);

	if (!own || own->reg >= XR_UNTRACKED || moment.copy->declared.column)
		return false;
	XR_EACH (value, values) {
		const struct xr_step *test =
			value->reg == own->reg && follows_another(values, value) ? test_after_step(body, value) : NULL;
		const uint64_t next_pass = test ? xr_value_after(&body->values, test, own->reg).unknown.source : 0;

		if (test && xr_end_of_block(body, moment.step) != test &&
		    (value == own ||
		     next_pass == xr_value_before(&body->values, moment.step, NULL, own->reg).unknown.source))
			return true;
	}
	return false;
}

/* Whether the entry leads to the step with no test of that line, and no constant in the variable that decides one. */
static bool comes_before_any_test(struct xr_function_body *body, const struct xr_step *change,
				  struct xr_coordinates tested, const xr_span_values *values)
{
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && xr_same_line(body, xr_place_of_step(body, step), tested))
			xr_put_in(body, step, XR_STOP);
	XR_EACH (value, values)
		for (size_t i = XR_LOWER_BOUND(&body->flow.steps, address, value->code.start);
		     value->is_constant && i < body->flow.steps.count &&
		     body->flow.steps.items[i].address < value->code.end;
		     i++, body->effort++)
			xr_put_in(body, &body->flow.steps.items[i], XR_STOP);
	xr_fill_with(body, XR_FROM, change);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	return xr_is_in(body, body->flow.entry, XR_BEHIND);
}

/* Whether it is the step of a loop above the moment that only scans, and runs ahead of the test that it follows in the
 * source. */
static bool steps_ahead_of_test(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *change,
				const xr_span_values *values)
{
	const struct xr_step *test = xr_end_of_block(body, change);
	const struct xr_coordinates tested = xr_place_of_step(body, test), changed = xr_place_of_step(body, change);

	if (!xr_step_branches(test) || !tested.line || changed.line < tested.line ||
	    (changed.line == tested.line && changed.column <= tested.column) ||
	    !xr_same_scope(xr_copy_at(body, change), moment.copy) ||
	    !xr_same_scope(xr_copy_at(body, test), moment.copy))
		return false;
	xr_fill_with(body, XR_STOP, moment.step);
	XR_EACH (step, &body->flow.steps) {
		const uint32_t line = xr_step_branches(step) ? xr_place_of_step(body, step).line : 0;

		if (xr_step_calls(step) || (line && line != tested.line))
			xr_put_in(body, step, XR_STOP);
	}
	return xr_end_of_block(body, moment.step) != test && xr_find_loop(body, test, XR_STOP) &&
	       comes_before_any_test(body, change, tested, values);
}

/* clang may also take each step early, and undo the last on the way out. The DWARF does not follow that. */
static bool has_one_step_too_many(struct xr_function_body *body, struct xr_moment moment, const xr_span_values *values)
{
	const struct xr_span_value *value = xr_span_value_at(values, moment.step->address);

	if (!value || value->reg >= XR_UNTRACKED || moment.copy->declared.column ||
	    xr_runs_before_any_label(body, moment.step))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_step_writes(&body->values, step, (unsigned)value->reg))
			xr_put_in(body, step, XR_STOP);
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_ROOTS);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_ROOTS) && !xr_body_is_exhausted(body) &&
		    changes_register(body, step, (unsigned)value->reg) &&
		    steps_ahead_of_test(body, moment, step, values))
			return true;
	return false;
}

/* gcc puts the start of a label's places ahead of the padding that aligns it, where a last statement may lie. */
static bool is_meant_for_next_label(const struct xr_function_body *body, struct xr_moment moment,
				    const xr_span_values *values)
{
	const struct xr_span_value *value = xr_span_value_at(values, moment.step->address);

	return value && value->code.start == moment.step->address && !follows_another(values, value) &&
	       xr_label_behind_padding(body, moment.step);
}

static bool line_branches(struct xr_function_body *body, struct xr_coordinates place)
{
	body->effort += body->flow.steps.count;
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && xr_same_line(body, xr_place_of_step(body, step), place))
			return true;
	return false;
}

/* Without marks, the change that an earlier line makes may still be to come. One whose line branches is a loop's step.
 */
static bool awaits_earlier_line(struct xr_function_body *body, struct xr_moment moment, const xr_span_values *values)
{
	const struct xr_span_value *value = xr_span_value_at(values, moment.step->address);

	if (!value || value->reg >= XR_UNTRACKED)
		return false;
	for (const struct xr_step *step = moment.step; step && xr_range_holds(value->code, step->address);
	     step = xr_step_beside(body, step, XR_FORWARDS)) {
		const struct xr_coordinates place = xr_place_of_step(body, step);

		if (place.line && place.line < moment.line && changes_register(body, step, (unsigned)value->reg) &&
		    xr_same_scope(xr_copy_at(body, step), moment.copy) && !line_branches(body, place))
			return !xr_marks_statements_of(body, moment.copy);
	}
	return false;
}

static bool only_copies(struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_operations *all = xr_operations_of(&body->values, step);
	const struct xr_sum *sum = &all->items->sum;

	return all->count == 1 && all->items->kind == XR_ASSIGNS && sum->base < XR_UNTRACKED &&
	       sum->index == XR_NO_REGISTER && !sum->offset;
}

/* The same where that line leaves its result in another register, which becomes the variable's place. */
static bool awaits_new_place(struct xr_function_body *body, struct xr_moment moment, const xr_span_values *values)
{
	const struct xr_step *step = moment.step;

	for (size_t i = 0; i < XR_LONGEST_BLOCK && moment.line && step->next.count == 1;
	     i++, step = *step->next.items) {
		const struct xr_step *next = *step->next.items;
		const struct xr_span_value *value = xr_span_value_at(values, next->address);

		if (next <= step)
			break;
		if (!value || value->code.start != next->address || value->reg >= XR_UNTRACKED ||
		    !xr_step_writes(&body->values, step, (unsigned)value->reg) || only_copies(body, step))
			continue;
		const struct xr_coordinates place = xr_place_of_step_in(body, step, moment.copy);

		if (place.line && place.line < moment.line && !line_branches(body, place))
			return !xr_marks_statements_of(body, moment.copy);
	}
	return false;
}

/* clang keeps the places of an `if` whose instructions it has given a condition, as if its block always ran. */
static bool begins_in_arm_of_if(const struct xr_function_body *body, struct xr_moment moment,
				const xr_span_values *values)
{
	const struct xr_span_value *value = xr_span_value_at(values, moment.step->address);
	const struct xr_step *first = value ? xr_flow_step_at(&body->flow, value->code.start) : NULL;
	const struct xr_step *before = first && !moment.copy->declared.column ? xr_step_falling_into(first) : NULL;

	return before && before->instruction.is_predicated && !before->instruction.transfer;
}

/*
 * Without marks, a constant that begins with the line may be what the line leaves, as in `list[n++] = x`.
 * A first zero is nearly always the declaration's.
 */
static bool may_be_own_constant(struct xr_function_body *body, struct xr_moment moment, const xr_span_values *values)
{
	const struct xr_span_value *value = xr_span_value_at(values, moment.step->address);

	if (!value || !value->is_constant || !moment.line ||
	    !(value->constant || (follows_another(values, value) && value[-1].is_constant)))
		return false;
	const struct xr_step *step = moment.step;

	while (step && step->address > value->code.start) {
		step = xr_step_beside(body, step, XR_BACKWARDS);
		if (step && xr_place_of_step(body, step).line)
			return false;
	}
	return step && !xr_marks_statements_of(body, moment.copy);
}

/*
 * If a variable gets its only place somewhere in its scope, and keeps that to the end, gcc gives it that place
 * throughout. The code that lies above may use the register for anything.
 */
static bool may_precede_its_register(struct xr_function_body *body, struct xr_moment moment, uint64_t reg)
{
	if (reg >= XR_UNTRACKED || reg == body->object->arch.abi->stack_pointer || !moment.copy->declared.column ||
	    xr_body_is_unoptimised(body))
		return false;
	XR_EACH (step, &body->flow.steps) {
		if (step < moment.step || !xr_ranges_hold(&moment.copy->ranges, step->address))
			continue;
		XR_EACH (operation, xr_operations_of(&body->values, step))
			if ((operation->kind == XR_ASSIGNS || operation->kind == XR_LOADS) && operation->reg == reg &&
			    operation->sum.base != reg)
				return true;
	}
	return false;
}

static bool has_mark(struct xr_function_body *body, struct xr_coordinates place)
{
	body->effort += body->rows.count;
	XR_EACH (row, &body->rows)
		if (row->is_statement && xr_same_line(body, row->place, place))
			return true;
	return false;
}

static bool writes_any(struct xr_function_body *body, const struct xr_step *step, uint64_t registers)
{
	for (unsigned reg = 0; reg < XR_UNTRACKED; reg++)
		if (registers >> reg & 1 && xr_step_writes(&body->values, step, reg))
			return true;
	return false;
}

static bool assigns_unmarked(struct xr_function_body *body, struct xr_moment moment, const struct xr_step *last,
			     uint64_t registers)
{
	for (const struct xr_step *step = xr_start_of_block(body, last); step <= last && !xr_body_is_exhausted(body);
	     step++) {
		const struct xr_coordinates place = xr_place_of_step(body, step);

		if (place.line < moment.line && xr_rows_at(body, step->address).count &&
		    xr_is_own_line(body, moment.copy, place) && writes_any(body, step, registers) &&
		    !has_mark(body, place))
			return true;
	}
	return false;
}

/* An assignment that loses its mark is lost to the list too, so the constant before it runs on over its code. */
static bool follows_lost_assignment(struct xr_function_body *body, struct xr_moment moment,
				    const xr_span_values *values)
{
	uint64_t registers = 0;

	XR_EACH (value, values)
		registers |= value->reg < XR_UNTRACKED ? UINT64_C(1) << value->reg : 0;
	XR_EACH (previous, &moment.step->previous)
		if (registers && assigns_unmarked(body, moment, *previous, registers))
			return true;
	return false;
}

/* A linker that drops jumps between sections does not shorten the ranges that end with them. */
static bool has_overlaps(const xr_span_values *values)
{
	XR_EACH (value, values)
		if (value != values->items && value[-1].code.start < value->code.start &&
		    value->code.start < value[-1].code.end)
			return true;
	return false;
}

const char *xr_why_list_misleads(struct xr_function_body *body, struct xr_moment moment,
				 const struct xr_listed_place *place)
{
	const struct xr_value_piece *piece = place->piece;
	struct xr_span_value whole = { { 0, UINT64_MAX }, .reg = xr_register_of_piece(piece) };
	const xr_span_values *values = place->values.count ? &place->values : &(xr_span_values){ &whole, 1, 1 };

	if (has_overlaps(values))
		return "has places that overlap in the DWARF; link without --optimize-bb-jumps";
	if (!place->values.count && place->is_local && may_precede_its_register(body, moment, whole.reg))
		return "has one register throughout in the DWARF, though the code below this place loads that anew; "
		       "probe a later line";
	if (is_from_pass_never_made(body, moment, values) || has_one_step_too_many(body, moment, values))
		return "may have the value here of a further pass of the loop above; probe a line in the loop";
	if (begins_in_arm_of_if(body, moment, values))
		return "has a place here that holds only if a condition above did; probe another line";
	if (awaits_earlier_line(body, moment, values) || awaits_new_place(body, moment, values))
		return "is changed by an earlier line, whose code the compiler put behind this place; probe a later "
		       "line";
	if (place->is_local && may_be_own_constant(body, moment, values))
		return "gets a constant at this line's address, and the DWARF does not say from which statement; probe "
		       "a later line";
	if (!place->has_views)
		return NULL;
	if ((piece->ends_here && xr_step_is_join(moment.step)) || is_meant_for_next_label(body, moment, values))
		return "has a place here on only one of the ways to this line; probe another line";
	if (piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word) &&
	    follows_lost_assignment(body, moment, values))
		return "may have been assigned by a line above that has lost its mark, and the DWARF still has the "
		       "constant from before; probe a later line";
	if (piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word) &&
	    is_left_from_before_loop(body, moment, values, piece->word.number + (uint64_t)piece->word.addend))
		return "changes in this loop, and the DWARF has only its value from ahead of the loop here; probe a "
		       "later line";
	return NULL;
}
