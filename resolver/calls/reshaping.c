#include "calls/reshaping.h"

#include "arch/vectors.h"

/* The mark of a loop's test follows those of its block. */
static bool heads_loop(struct xr_layout *layout, const struct xr_text_line *head)
{
	XR_EACH (step, &layout->body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, step)) {
			xr_text_lines before = *mark == head && !xr_body_is_exhausted(layout->body)
						       ? xr_lines_before(layout, step, mark)
						       : (xr_text_lines){ 0 };

			XR_EACH (previous, &before)
				if ((*previous)->line > head->line && (*previous)->line <= head->last_line)
					return true;
		}
	return false;
}

static bool lies_in_loop(struct xr_layout *layout, const struct xr_text_line *line)
{
	for (; line->guard && line->guard->column > 1; line = line->guard)
		if (line->is_nested && heads_loop(layout, line->guard))
			return true;
	return false;
}

/* Whether a loop within one call of the function holds the step. */
static bool is_in_cycle(const struct xr_layout *layout, const struct xr_step *step)
{
	struct xr_function_body *body = layout->body;

	xr_empty(body, XR_STOP);
	XR_EACH (other, &body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, other))
			if (*mark == layout->lines.items && other != step)
				xr_put_in(body, other, XR_STOP);
	return xr_find_loop(body, step, XR_STOP);
}

bool xr_is_vectorised(struct xr_layout *layout, const struct xr_text_line *line)
{
	const struct xr_function_body *body = layout->body;
	const struct xr_object *object = body->object;

	/* A kernel is built without vector registers, but for code that asks for them. */
	if (object->kind != XR_OBJECT_USER)
		return false;
	XR_EACH (step, &body->flow.steps) {
		const struct xr_function_code code = { xr_object_bytes(object, step->address), step->address,
						       object->arch.big_endian, .thumb = body->thumb };

		if (xr_step_has_line(layout, step, line) &&
		    xr_is_vector_instruction(object->arch.abi, &code, step->instruction.length))
			return lies_in_loop(layout, line) || (line->column > 2 && is_in_cycle(layout, step));
	}
	return false;
}

bool xr_is_unrolled(struct xr_layout *layout, const struct xr_text_line *line, const struct xr_step *step)
{
	return !is_in_cycle(layout, step) && lies_in_loop(layout, line);
}

/* Whether the code from `step` on computes the test, and comes to a later statement without a branch. */
static bool runs_past(const struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *test)
{
	bool is_computed = false;

	for (; step && !xr_step_branches(step); step = step->next.count == 1 ? *step->next.items : NULL) {
		XR_EACH (mark, xr_marks_on(layout, step))
			if ((*mark)->line > test->last_line)
				return is_computed;
		is_computed |= xr_step_has_line(layout, step, test);
		layout->body->effort++;
		if (step->instruction.transfer == XR_JUMPS)
			break;
	}
	return false;
}

bool xr_is_selected(const struct xr_layout *layout, const struct xr_text_line *line)
{
	while (line->guard && !line->is_nested)
		line = line->guard;
	const struct xr_text_line *test = line->guard;

	XR_EACH (step, &layout->body->flow.steps)
		XR_EACH (mark, xr_marks_on(layout, step))
			if (test && *mark == test && test->column > 1 && !xr_body_is_exhausted(layout->body) &&
			    runs_past(layout, step, test))
				return true;
	return false;
}
