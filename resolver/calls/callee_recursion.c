/*
 * A function's last statement may call another, which ends by calling it. Once that one is inlined, its call becomes a
 * jump back into the function, and the loop has no test of the function's own.
 */
#include "body/effects.h"
#include "calls/entries.h"
#include "calls/top_test.h"
#include "dwarf/search.h"
#include "statements/layout.h"

/* Each cycle has such an edge. Looking for one spares a function without loops any search. */
static bool has_backward_edge(const struct xr_flow *flow)
{
	XR_EACH (step, &flow->steps)
		XR_EACH (next, &step->next)
			if (*next <= step)
				return true;
	return false;
}

static const struct xr_scope *last_inlined_call(struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	const struct xr_scope *last = NULL;

	body->effort += members.count;
	XR_EACH (member, &members)
		if ((*member)->kind == XR_SCOPE_INLINED &&
		    xr_same_die(xr_scope_function((*member)->parent)->die, copy->die) &&
		    (!last || (*member)->called.line > last->called.line))
			last = *member;
	return last && xr_is_own_line(body, copy, last->called) ? last : NULL;
}

/*
 * No other call comes between the last one and the jump back. One on its line ends a failed `assert`, even if the
 * callee can return, and its edge is false.
 */
static bool is_later_call(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_scope *call,
			  const struct xr_step *step)
{
	return xr_step_calls(step) && !xr_ranges_hold(&call->ranges, step->address) &&
	       xr_place_of_step_in(body, step, copy).line >= call->called.line;
}

/* Fills XR_LOOP with what the call's branches lead to, and what leads to them again. False if that is nothing. */
static bool find_cycle_through(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_scope *call)
{
	bool has_cycle = false;

	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	xr_empty(body, XR_FROM | XR_STOP | XR_LOOP);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_CALLERS) || is_later_call(body, copy, call, step))
			xr_put_in(body, step, XR_STOP);
	xr_own_code_of(body, &(xr_scopes){ &call, 1, 1 });
	XR_EACH (step, &body->flow.steps)
		xr_put_in(body, step, xr_is_in(body, step, XR_OWN) && xr_step_branches(step) ? XR_FROM : 0);
	xr_stop_at_traps(body);
	xr_spread_surely(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	xr_spread_surely(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_AHEAD) && xr_is_in(body, step, XR_BEHIND) &&
		    !xr_is_in(body, step, XR_OWN | XR_STOP)) {
			xr_put_in(body, step, XR_LOOP);
			has_cycle = true;
		}
	return has_cycle;
}

/* The first store, call or branch in XR_LOOP above the call, if it can run again; NULL too if any follows the call. */
static const struct xr_effect *repeated_effect(struct xr_function_body *body, const struct xr_scope *copy,
					       const struct xr_scope *call)
{
	const struct xr_effect *first = NULL;

	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	const xr_effects effects = xr_own_effects(body);

	XR_EACH (effect, &effects) {
		if (!xr_same_die(effect->scope->die, copy->die) || !xr_is_own_line(body, copy, effect->place))
			continue;
		if (effect->place.line > call->called.line)
			return NULL;
		if (xr_is_in(body, effect->step, XR_LOOP) && effect->place.line < call->called.line &&
		    (!first || effect->place.line < first->place.line))
			first = effect;
	}
	return first && xr_find_loop(body, first->step, XR_STOP) ? first : NULL;
}

/* In C++ a `while` has no mark on its keyword, so its block may seem to be the outermost. */
static bool is_outermost(struct xr_function_body *body, const struct xr_scope *copy, const struct xr_scope *call)
{
	if (call->called.column == XR_TAB_COLUMN || !xr_marks_statements_of(body, copy) ||
	    !xr_dwarf_unit_is_c(body->dwarf, copy->definition.unit))
		return call->called.column == XR_TAB_COLUMN;
	const struct xr_layout layout = xr_read_layout(body, copy, call->called);
	const struct xr_text_line *line = xr_layout_line(&layout, call->called.line);

	return line->column == layout.outermost && line[-1].column > 1 &&
	       layout.lines.items[1].column == layout.outermost;
}

/* No loop can begin above the line that follows the opening brace. That line has a branch if it heads one. */
static bool is_plain_first_statement(struct xr_function_body *body, const struct xr_scope *copy,
				     const struct xr_effect *effect)
{
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && xr_same_line(body, xr_place_of_step(body, step), effect->place))
			return false;
	return !copy->declared.column && effect->place.line <= xr_top_line(body, copy) &&
	       effect->kind == XR_EFFECT_CALL;
}

bool xr_recurs_through_callee(struct xr_function_body *body, const struct xr_scope *copy)
{
	const struct xr_scope *call = has_backward_edge(&body->flow) ? last_inlined_call(body, copy) : NULL;

	if (!call || xr_scope_continues_call(call) || !find_cycle_through(body, copy, call))
		return false;
	const struct xr_effect *effect = repeated_effect(body, copy, call);

	return effect && !xr_has_label_by(body, copy, call->called.line) &&
	       (is_outermost(body, copy, call) || is_plain_first_statement(body, copy, effect));
}
