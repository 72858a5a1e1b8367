/*
 * A function's last call of itself becomes a jump, and the DWARF has no word for that. It shows only in that the
 * first statement runs again, where the source has no loop to make it.
 */
#include "calls/effects.h"
#include "calls/passes.h"
#include "calls/study.h"
#include "dwarf/search.h"

/* ---- With gcc's marks ---- */

/* Another function that was inlined here may be declared between this one and the line. */
static uint32_t next_declaration(const struct xr_function_body *body, const struct xr_scope *copy)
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

struct marked {
	struct xr_function_body *body;
	const struct xr_scope *copy;
	struct xr_coordinates first;
	xr_steps firsts;
};

/* A statement in the first one's column comes after any loop that the first one is. Fills XR_FROM with them. */
static void find_later_statements(const struct marked *marked, uint32_t end_line)
{
	struct xr_function_body *body = marked->body;

	xr_empty(body, XR_FROM);
	XR_EACH (row, &body->rows) {
		const struct xr_coordinates place = row->place;

		if (!row->is_statement || place.column != marked->first.column || place.line <= marked->first.line ||
		    place.line >= end_line || !xr_is_own_line(body, marked->copy, place))
			continue;
		const struct xr_step *step = xr_flow_step_at(&body->flow, row->code.start);

		if (step)
			xr_put_in(body, step, XR_FROM);
	}
}

/* Whether the first statement runs between two later ones, with no entry in XR_STOP ahead of it. */
static bool comes_round(const struct marked *marked, uint32_t end_line)
{
	struct xr_function_body *body = marked->body;

	find_later_statements(marked, end_line);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &marked->firsts)
		if (!xr_is_in(body, *step, XR_STOP) && xr_is_in(body, *step, XR_AHEAD) &&
		    xr_is_in(body, *step, XR_BEHIND | XR_FROM))
			return true;
	return false;
}

/* A macro's statements all have one place, and its unlikely branches lie among those of later statements. */
static bool has_one_mark(const struct marked *marked)
{
	const struct xr_function_body *body = marked->body;
	bool was_first = false;

	XR_EACH (row, &body->rows) {
		if (!row->is_statement)
			continue;
		bool is_first = xr_same_place(body, row->place, marked->first);

		if (is_first && was_first)
			return false;
		was_first = is_first;
	}
	return true;
}

bool xr_follow_marked_recursion(struct xr_study *study, const struct xr_scope *copy)
{
	struct xr_function_body *body = study->body;
	struct marked marked = { body, copy, xr_first_statement(body, copy), { 0 } };

	/* Without indentation, columns tell nothing. */
	if (marked.first.column < 2)
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (row, &body->rows) {
		bool is_first = row->is_statement && xr_same_place(body, row->place, marked.first);
		bool is_entry = row->is_statement && xr_same_place(body, row->place, copy->declared) &&
				(copy->parent || row->code.start != copy->entry);
		const struct xr_step *step =
			is_first || is_entry ? xr_flow_step_at(&body->flow, row->code.start) : NULL;

		if (step && is_first)
			XR_PUSH(body->arena, &marked.firsts, step);
		else if (step)
			xr_put_in(body, step, XR_STOP);
	}
	if (!has_one_mark(&marked) || !comes_round(&marked, UINT32_MAX) ||
	    !comes_round(&marked, next_declaration(body, copy)) ||
	    xr_dwarf_first_label(body->dwarf, copy) <= marked.first.line)
		return false;
	if (!xr_may_move(study, true, XR_DOUBT_RECURSION))
		return true;
	xr_fill(body, XR_CHOSEN, &marked.firsts);
	XR_EACH (step, &marked.firsts)
		if (!xr_only_leads_to_chosen(body, *step))
			xr_add_posts(study, &(xr_steps){ step, 1, 1 }, copy);
	return true;
}

/* ---- Without ---- */

/* A loop's test lies on its first or last line. That of a recursion lies between what a call does and passes on. */
static bool is_tested_midway(const struct xr_function_body *body, const xr_effects *effects,
			     const struct xr_scope *copy, uint32_t first_line)
{
	uint32_t last_line = 0, test = UINT32_MAX;

	XR_EACH (effect, effects)
		if (effect->kind == XR_EFFECT_BRANCH && xr_is_in(body, effect->step, XR_LOOP) &&
		    xr_same_die(effect->scope->definition, copy->definition))
			test = XR_MIN(test, effect->place.line);
	XR_EACH (step, &body->flow.steps) {
		struct xr_coordinates place = xr_place_of_step(body, step);

		if (xr_is_in(body, step, XR_OWN) && place.line > last_line && xr_is_own_line(body, copy, place) &&
		    xr_is_in(body, step, XR_LOOP))
			last_line = place.line;
	}
	return test > first_line && test < last_line;
}

/* `do {` and `for (;;) {` leave no trace, so only code that has no room above it for them is evidence. */
bool xr_looks_recursive(struct xr_function_body *body, const struct xr_scope *copy)
{
	enum {
		LINES_TO_BODY = 2 /* from the declaration, if the brace has a line of its own */
	};
	xr_own_code_of(body, &(xr_scopes){ &copy, 1, 1 });
	xr_effects effects = xr_own_effects(body);
	const struct xr_effect *first = NULL;
	size_t repeats = 0;

	XR_EACH (effect, &effects) {
		if (effect->kind == XR_EFFECT_BRANCH || !xr_same_die(effect->scope->definition, copy->definition) ||
		    effect->place.line <= copy->declared.line ||
		    effect->place.line > copy->declared.line + LINES_TO_BODY ||
		    (first && !xr_effects_match(first, effect)) || xr_body_is_exhausted(body))
			continue;
		first = first ? first : effect;
		if (xr_find_loop(body, effect->step, XR_CALLERS))
			return is_tested_midway(body, &effects, copy, effect->place.line);
		repeats += effect->kind == XR_EFFECT_STORE && effect->destination == first->destination;
	}
	/* The repeats of an inlined copy may be the caller's doing. */
	return repeats > 1 && !copy->parent;
}
