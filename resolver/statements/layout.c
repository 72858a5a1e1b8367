#include "statements/layout.h"

#include "base/search.h"
#include "dwarf/search.h"

static int compare_lines(const void *a, const void *b)
{
	const struct xr_text_line *first = a, *second = b;

	return first->line != second->line ? XR_ORDER(first->line, second->line)
					   : XR_ORDER(first->column, second->column);
}

const struct xr_text_line *xr_layout_line(const struct xr_layout *layout, uint32_t line)
{
	size_t index = XR_LOWER_BOUND(&layout->lines, line, line);

	return index < layout->lines.count && layout->lines.items[index].line == line ? &layout->lines.items[index]
										      : NULL;
}

bool xr_step_has_line(const struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *line)
{
	struct xr_coordinates place = xr_place_of_step(layout->body, step);

	return place.line == line->line && xr_same_file(layout->body, place, layout->copy->declared);
}

uint32_t xr_line_of_code(const struct xr_layout *layout, const struct xr_step *step)
{
	return xr_place_in(layout->copy, xr_copy_at(layout->body, step), xr_place_of_step(layout->body, step)).line;
}

bool xr_has_branch(const struct xr_layout *layout, const struct xr_text_line *line)
{
	XR_EACH (step, &layout->body->flow.steps)
		if (xr_test_at(layout, step) == line)
			return true;
	return false;
}

bool xr_has_label_in(const struct xr_layout *layout, const struct xr_text_line *above, const struct xr_text_line *line)
{
	XR_EACH (label, &layout->labels)
		if (*label > above->line && *label <= line->line)
			return true;
	return false;
}

bool xr_is_else_if(const struct xr_text_line *line, uint32_t if_column)
{
	return line->column == if_column + strlen("else ") || line->column == if_column + strlen("} else ");
}

/* Unless it is in the outermost block, a line without a mark above it may be an `else` or a `case`. */
static void find_guard(struct xr_layout *layout, struct xr_text_line *line)
{
	const uint32_t outermost = layout->outermost;
	const struct xr_text_line *guard = line - 1;
	bool may_follow = true;

	for (; guard != layout->lines.items; guard--, layout->body->effort++) {
		may_follow &= guard[1].line == guard->line + 1 || line->column == outermost;
		may_follow &= line->column == outermost || !xr_is_else_if(guard, line->column - layout->indent);
		if (guard->column < line->column || (guard->column == line->column && may_follow))
			break;
	}
	line->is_nested = guard->column < line->column;
	/* What lies much further right continues its line, as in `} while (x)` and `else if (x)`. */
	const uint32_t margin = outermost - layout->indent;

	if (line->column - XR_MAX(guard->column, margin) <= 2 * layout->indent && !xr_has_label_in(layout, guard, line))
		line->guard = guard;
}

static void find_blocks(struct xr_layout *layout, uint32_t margin)
{
	struct xr_text_line *first = layout->lines.items, *end = first + layout->lines.count;
	uint32_t outermost = UINT32_MAX;

	/* The first column has braces and labels. */
	for (const struct xr_text_line *line = first + 1; line < end; line++)
		outermost = XR_MIN(outermost, line->column);
	layout->outermost = outermost;
	layout->indent = outermost > margin ? outermost - margin : 1;
	for (struct xr_text_line *line = first; line < end && !xr_body_is_exhausted(layout->body); line++) {
		const struct xr_text_line *last = line;

		for (; last + 1 < end && last[1].column > line->column; layout->body->effort++)
			last++;
		line->last_line = last->line;
		if (line != first)
			find_guard(layout, line);
	}
}

/* The column of an opening brace that begins its line, as far in as its class or namespace puts it; else 1. */
static uint32_t margin_of(const struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_source_rows rows = xr_rows_at(body, body->flow.entry->address);
	struct xr_coordinates brace = { 0 };

	XR_EACH (row, &rows)
		brace = !brace.line && row->is_statement ? row->place : brace;
	if (!xr_same_die(body->scope->definition, copy->definition) || brace.line <= copy->declared.line ||
	    brace.column > copy->declared.column)
		return 1;
	XR_EACH (row, &body->rows)
		if (row->is_statement && row->place.line > brace.line && row->place.column < brace.column &&
		    xr_is_own_line(body, copy, row->place))
			return 1;
	return XR_MAX(brace.column, 1);
}

static void list_lines(struct xr_layout *layout, const struct xr_scope *copy, struct xr_coordinates wanted,
		       uint32_t margin)
{
	struct xr_function_body *body = layout->body;
	const uint32_t end_line = xr_next_declaration(body, copy);
	size_t kept = 0;

	XR_PUSH(body->arena, &layout->lines, (struct xr_text_line){ .line = copy->declared.line, .column = 1 });
	XR_PUSH(body->arena, &layout->lines, (struct xr_text_line){ .line = wanted.line, .column = wanted.column });
	XR_EACH (row, &body->rows)
		if (row->is_statement && row->place.column > margin && row->place.line > copy->declared.line &&
		    row->place.line < end_line && xr_same_file(body, row->place, copy->declared))
			XR_PUSH(body->arena, &layout->lines,
				(struct xr_text_line){ .line = row->place.line, .column = row->place.column });
	XR_SORT(&layout->lines, compare_lines);
	XR_EACH (line, &layout->lines)
		if (!kept || layout->lines.items[kept - 1].line != line->line)
			layout->lines.items[kept++] = *line;
	layout->lines.count = kept;
}

static const struct xr_text_line *line_at(const struct xr_layout *layout, const struct xr_scope *copy,
					  struct xr_coordinates place)
{
	const struct xr_text_line *line = xr_layout_line(layout, place.line);

	return line && xr_same_file(layout->body, place, copy->declared) ? line : NULL;
}

/* The rest of a function that was split begins with a mark of the declaration too, though no call begins there. */
static void add_mark(struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *line)
{
	const struct xr_text_line *declaration = layout->lines.items;
	xr_text_lines *marks = xr_marks_on(layout, step);

	if (line > declaration + 1 && marks->count && marks->items[marks->count - 1] == declaration &&
	    layout->is_split && step != layout->body->flow.entry)
		marks->count--;
	XR_PUSH(layout->body->arena, marks, line);
}

static bool is_split(const struct xr_function_body *body, const struct xr_scope *copy)
{
	xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED && xr_same_die((*member)->definition, copy->definition) &&
		    xr_scope_continues_call(*member))
			return true;
	return false;
}

struct xr_layout xr_read_layout(struct xr_function_body *body, const struct xr_scope *copy,
				struct xr_coordinates wanted)
{
	const struct xr_flow *flow = &body->flow;
	struct xr_layout layout = {
		.body = body,
		.copy = copy,
		.labels = xr_dwarf_labels(body->arena, body->dwarf, copy),
		.is_split = is_split(body, copy),
		.marks = XR_NEW(body->arena, xr_text_lines, flow->steps.count),
		.tests = XR_NEW(body->arena, const struct xr_text_line *, flow->steps.count),
		.visits = XR_NEW(body->arena, uint32_t, flow->steps.count),
	};

	body->effort += flow->steps.count + body->rows.count;
	const uint32_t margin = margin_of(body, copy);

	list_lines(&layout, copy, wanted, margin);
	find_blocks(&layout, margin);
	if (xr_same_die(body->scope->definition, copy->definition))
		XR_PUSH(body->arena, xr_marks_on(&layout, flow->entry), layout.lines.items);
	XR_EACH (row, &body->rows) {
		const struct xr_text_line *line = row->is_statement ? line_at(&layout, copy, row->place) : NULL;
		const struct xr_step *step = line ? xr_flow_step_at(flow, row->code.start) : NULL;

		if (step)
			add_mark(&layout, step, line);
	}
	XR_EACH (step, &flow->steps)
		if (xr_step_branches(step))
			layout.tests[step - flow->steps.items] = line_at(&layout, copy, xr_place_of_step(body, step));
	return layout;
}

xr_text_lines xr_lines_up_to(struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *test)
{
	struct xr_function_body *body = layout->body;
	static const struct xr_text_line outside = { 0 };
	const struct xr_step *steps = body->flow.steps.items;
	xr_text_lines found = { 0 };
	size_t count = 0;

	body->pending[count++] = step;
	layout->visits[step - steps] = ++layout->visit;
	for (; count; body->effort++) {
		step = body->pending[--count];
		const xr_text_lines *marks = xr_marks_on(layout, step);

		if (test && layout->tests[step - steps] == test) {
			XR_PUSH(body->arena, &found, test);
			continue;
		}
		if (marks->count) {
			XR_PUSH(body->arena, &found, marks->items[marks->count - 1]);
			continue;
		}
		if (step == body->flow.entry)
			XR_PUSH(body->arena, &found, &outside);
		XR_EACH (previous, &step->previous)
			if (layout->visits[*previous - steps] != layout->visit && !xr_may_end_before(*previous, step)) {
				layout->visits[*previous - steps] = layout->visit;
				body->pending[count++] = *previous;
			}
	}
	return found;
}

xr_text_lines xr_lines_before(struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line **mark)
{
	xr_text_lines found = { 0 };

	if (mark != xr_marks_on(layout, step)->items)
		return (xr_text_lines){ mark - 1, 1, 1 };
	XR_EACH (previous, &step->previous) {
		xr_text_lines some = xr_lines_up_to(layout, *previous, NULL);

		XR_EACH (line, &some)
			XR_PUSH(layout->body->arena, &found, *line);
	}
	return found;
}

/* Of two tests in a row, the first may decide the second on the way that skips its own block. */
static bool decides_guard(const struct xr_text_line *test, const struct xr_text_line *line)
{
	return line->is_nested && line->guard->guard == test && !line->guard->is_nested && test->last_line > test->line;
}

bool xr_may_follow(const struct xr_text_line *line, const struct xr_text_line *previous)
{
	const struct xr_text_line *guard = line->guard;

	if (!guard)
		return true;
	/* The mark of an inlined function's entry may be lost where that of its first statement is not. */
	if (previous->line < line->line)
		return previous->line >= guard->line || guard->column == 1 || decides_guard(previous, line);
	/* The guard may be a loop that has no test of its own. Then its last statement leads to its first. */
	return line->is_nested && line == guard + 1 && previous->line <= guard->last_line &&
	       (previous->line > line->last_line || (previous != line && line->last_line == guard->last_line));
}

bool xr_is_guarded_by(const struct xr_text_line *line, const struct xr_text_line *guard)
{
	while (line && line->line > guard->line)
		line = line->guard;
	return line == guard;
}

const struct xr_text_line *xr_head_of_block(const struct xr_text_line *line)
{
	while (line->guard && !line->is_nested)
		line = line->guard;
	return line->guard;
}

bool xr_has_statement_between(const struct xr_text_line *previous, const struct xr_text_line *line)
{
	for (const struct xr_text_line *between = previous + 1; between < line; between++)
		if ((between->column <= previous->column && between->column <= line->column) ||
		    xr_is_else_if(between, line->guard->column))
			return true;
	return false;
}
