#include "posts/lost_loops.h"

#include "flow/far_calls.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	LIBDW_EFFORT = 2000 /* of reading one variable, in instructions visited */
};

/* ---- Counters: the variable of a loop that is gone holds nothing but constants ---- */

struct hunt {
	struct xr_range code;
	bool takes_only_parameters;
	bool takes_first_value; /* a variable that is 0 as far as the code, and is lost from there on */
	uint32_t header;	/* if not 0, also one that is declared on this line and has no location */
};

static bool are_constants(const xr_span_values *values)
{
	XR_EACH (value, values)
		if (!value->is_constant)
			return false;
	return true;
}

/* Statuses that are set on separate paths lie apart. */
static bool steps_within(const xr_span_values *values, struct xr_range code)
{
	for (size_t i = 1; i < values->count; i++) {
		const struct xr_span_value *value = &values->items[i];

		if (value->code.start == value[-1].code.end && value->constant != value[-1].constant &&
		    value->code.start > code.start && value->code.start < code.end)
			return true;
	}
	return false;
}

static xr_variables variables_of(struct xr_frame *frame, const struct xr_scope *function)
{
	xr_frame_enter(frame, function->die, XR_FRAME_INNERMOST);
	return xr_frame_is_described(frame) ? xr_frame_variables(frame) : (xr_variables){ 0 };
}

static bool is_declared_on(const struct xr_variable *variable, uint32_t line)
{
	Dwarf_Word declared;

	return xr_dw_number(&variable->die, DW_AT_decl_line, &declared) && declared == line;
}

static bool is_counter(const struct xr_frame *frame, const struct xr_variable *variable, const struct hunt *hunt)
{
	xr_span_values values = xr_variable_values(frame, variable);
	const struct xr_span_value *first = values.items;

	if (!are_constants(&values))
		return false;
	if (variable->is_parameter || values.count > 1)
		return steps_within(&values, hunt->code);
	if (values.count)
		return hunt->takes_first_value && !first->constant && first->code.start < hunt->code.end &&
		       first->code.end > hunt->code.start;
	return hunt->header && !xr_dw_has(&variable->die, DW_AT_location) && is_declared_on(variable, hunt->header) &&
	       variable->is_in_block;
}

static bool has_counter(struct xr_function_body *body, const struct xr_scope *function, struct hunt hunt)
{
	XR_SCRATCH(scratch);
	struct xr_frame frame = { scratch, body->object, body->dwarf, .address = hunt.code.start };
	xr_variables variables = variables_of(&frame, function);

	XR_EACH (variable, &variables) {
		body->effort += LIBDW_EFFORT;
		if (!xr_body_is_exhausted(body) && (variable->is_parameter || !hunt.takes_only_parameters) &&
		    is_counter(&frame, variable, &hunt))
			return true;
	}
	return false;
}

static bool caller_has_counter(struct xr_function_body *body, const struct xr_scope *copy, struct xr_range code)
{
	for (copy = xr_scope_function(copy->parent); copy; copy = xr_scope_function(copy->parent))
		if (has_counter(body, copy, (struct hunt){ .code = code }))
			return true;
	return false;
}

static struct xr_range extent_of(const struct xr_scope *copy)
{
	struct xr_range extent = { UINT64_MAX, 0 };

	XR_EACH (range, &copy->ranges)
		extent = (struct xr_range){ XR_MIN(extent.start, range->start), XR_MAX(extent.end, range->end) };
	return extent;
}

bool xr_is_in_unrolled_caller(struct xr_function_body *body, const struct xr_scope *copy)
{
	return copy->ranges.count && caller_has_counter(body, copy, extent_of(copy));
}

bool xr_has_stepping_parameter(struct xr_function_body *body, const struct xr_scope *copy)
{
	return has_counter(body, copy, (struct hunt){ extent_of(copy), .takes_only_parameters = true });
}

bool xr_has_constant_parameter(struct xr_function_body *body, const struct xr_scope *copy)
{
	XR_SCRATCH(scratch);
	struct xr_frame frame = { scratch, body->object, body->dwarf, .address = copy->entry };
	xr_variables variables = variables_of(&frame, copy);

	XR_EACH (variable, &variables) {
		xr_span_values values = xr_variable_values(&frame, variable);

		body->effort += LIBDW_EFFORT;
		if (variable->is_parameter &&
		    (values.count ? values.items->is_constant : xr_variable_has_one_constant(variable)))
			return true;
	}
	return false;
}

/* ---- Code that works on many elements at once ---- */

/* What the copy has of a line. */
struct line_shape {
	struct xr_range code;
	uint32_t first_column, last_column;
	uint32_t branch_column; /* 0 if it has no branch */
	bool has_loop;
	const struct xr_step *vector; /* one such instruction, or NULL */
};

static struct line_shape shape_of(struct xr_function_body *body, const struct xr_line_in_copy *subject, uint32_t line)
{
	struct line_shape shape = { .first_column = UINT32_MAX };

	body->effort += body->flow.steps.count;
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = subject->places[step - body->flow.steps.items];

		if (!xr_is_in(body, step, XR_OWN) || place.line != line)
			continue;
		shape.code.start = shape.code.end ? shape.code.start : step->address;
		shape.code.end = step->address + step->instruction.length;
		shape.first_column = XR_MIN(shape.first_column, place.column);
		shape.last_column = XR_MAX(shape.last_column, place.column);
		shape.branch_column = xr_step_branches(step) ? place.column : shape.branch_column;
		shape.has_loop |= step->instruction.transfer == XR_JUMPS &&
				  xr_same_place(body, place, xr_place_of_step(body, step)) &&
				  step->target >= shape.code.start && step->target <= step->address;
		shape.vector = xr_step_is_vector(body, step) ? step : shape.vector;
	}
	return shape;
}

static bool is_own_effect(const struct xr_line_in_copy *subject, const struct xr_effect *effect)
{
	return xr_same_scope(effect->scope, subject->copy) && effect->place.line == subject->line;
}

/* A stub has no name here, nor has a call through the offset table, so those may be any of them. */
static bool calls_block_routine(struct xr_function_body *body, const struct xr_line_in_copy *subject)
{
	XR_EACH (effect, subject->effects) {
		const struct xr_step *step = effect->step;

		if (effect->kind != XR_EFFECT_CALL || !is_own_effect(subject, effect) ||
		    !(step->target || step->import || xr_calls_through_offset_table(&body->values, step)))
			continue;
		const struct xr_symbol *symbol = step->import ? NULL : xr_object_symbol_at(body->object, step->target);
		const char *name = symbol && xr_step_calls_function(step, symbol) ? symbol->name : step->import;

		if (!name || strstr(name, "memset") || strstr(name, "memcpy") || strstr(name, "memmove"))
			return true;
	}
	return false;
}

static size_t count_stores(const struct xr_line_in_copy *subject)
{
	size_t count = 0;

	XR_EACH (effect, subject->effects)
		count +=
			effect->kind == XR_EFFECT_STORE && is_own_effect(subject, effect) ? 1 + effect->is_multiple : 0;
	return count;
}

/* As memset does, called or expanded. */
static bool works_on_block(struct xr_function_body *body, const struct xr_line_in_copy *subject,
			   const struct line_shape *own)
{
	return own->first_column == own->last_column && (own->has_loop || calls_block_routine(body, subject));
}

/* An initialiser stores many values too. */
static bool declares_variable(const struct xr_function_body *body, const struct xr_line_in_copy *subject,
			      const struct line_shape *own)
{
	XR_SCRATCH(scratch);
	struct xr_frame frame = { scratch, body->object, body->dwarf, .address = own->code.start };
	xr_variables variables = variables_of(&frame, subject->copy);

	XR_EACH (variable, &variables)
		if (is_declared_on(variable, subject->line))
			return true;
	return false;
}

/* That of its branch, or else of its arithmetic; none if it does more. */
static uint32_t header_column(const struct xr_line_in_copy *subject, const struct line_shape *above)
{
	if (above->branch_column)
		return above->branch_column;
	XR_EACH (effect, subject->effects)
		if (effect->step->address >= above->code.start && effect->step->address < above->code.end &&
		    effect->place.line != subject->line)
			return UINT32_MAX;
	return above->first_column;
}

/*
 * The line above is the loop's. It has no code left, or only what prepares or skips the loop. That lies on the keyword,
 * and so to the left of the body; the test of an `if` does not.
 */
static bool follows_lost_header(struct xr_function_body *body, const struct xr_line_in_copy *subject,
				const struct line_shape *own, const struct line_shape *above)
{
	if (above->code.end)
		return (works_on_block(body, subject, own) || (own->vector && count_stores(subject) > 1)) &&
		       header_column(subject, above) < own->first_column;
	return subject->line > subject->copy->declared.line + 1 && own->first_column > 2 &&
	       (own->vector || count_stores(subject) > 1 || works_on_block(body, subject, own)) &&
	       !declares_variable(body, subject, own);
}

static bool is_vectorised(struct xr_function_body *body, const struct line_shape *own)
{
	return own->vector && xr_find_loop(body, own->vector, XR_CALLERS);
}

bool xr_stands_for_loop(struct xr_function_body *body, const struct xr_line_in_copy *subject)
{
	struct line_shape own = shape_of(body, subject, subject->line),
			  above = shape_of(body, subject, subject->line - 1);
	const struct hunt hunt = { own.code,
				   .takes_first_value = count_stores(subject) || calls_block_routine(body, subject),
				   .header = !above.code.end || works_on_block(body, subject, &own) ? subject->line - 1
												    : 0 };

	return own.code.end &&
	       (follows_lost_header(body, subject, &own, &above) || is_vectorised(body, &own) ||
		has_counter(body, subject->copy, hunt) || caller_has_counter(body, subject->copy, own.code));
}
