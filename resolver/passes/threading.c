#include "passes/threading.h"

#include "dwarf/search.h"
#include "posts/detours.h"

struct search {
	struct xr_function_body *body;
	const struct xr_line_in_copy *subject;
	const struct xr_step *post;
};

static struct xr_coordinates place_of(const struct search *search, const struct xr_step *step)
{
	return xr_is_in(search->body, step, XR_OWN) ? search->subject->places[step - search->body->flow.steps.items]
						    : (struct xr_coordinates){ 0 };
}

/* That of its condition, which tells its depth; UINT32_MAX if the line has no branch. */
static uint32_t test_column(const struct search *search, uint32_t line)
{
	uint32_t column = UINT32_MAX;

	search->body->effort += search->subject->effects->count;
	XR_EACH (effect, search->subject->effects)
		if (effect->kind == XR_EFFECT_BRANCH && effect->scope == search->subject->copy &&
		    effect->place.line == line)
			column = XR_MIN(column, effect->place.column);
	return column;
}

/* The first code of a later statement that runs straight on from `step`; or NULL. A closing brace is none. */
static const struct xr_step *outcome_from(const struct search *search, const struct xr_step *step)
{
	for (size_t i = 0; i < XR_LONGEST_BLOCK; i++, step = *step->next.items) {
		struct xr_coordinates place = place_of(search, step);

		if (place.line && place.line != search->subject->line)
			return place.line > search->subject->line && place.column > 1 ? step : NULL;
		if (step->next.count != 1)
			break;
	}
	return NULL;
}

static bool has_label_up_to(const struct search *search, uint32_t line)
{
	xr_line_numbers labels = xr_dwarf_labels(search->body->arena, search->body->dwarf, search->subject->copy);

	XR_EACH (label, &labels)
		if (*label > search->subject->line && *label <= line)
			return true;
	return false;
}

/* Fills XR_AHEAD with where the earlier branches lead, without the post. They lie at `column`, unless that is 0. */
static void spread_from_earlier_tests(const struct search *search, uint32_t column)
{
	struct xr_function_body *body = search->body;

	xr_fill_with(body, XR_CHOSEN, search->post);
	xr_spread(body, XR_CHOSEN, XR_BACKWARDS, XR_CHOSEN | XR_CALLERS, XR_BEHIND);
	xr_empty(body, XR_FROM);
	XR_EACH (effect, search->subject->effects) {
		struct xr_coordinates place = place_of(search, effect->step);

		/* A branch of a function that an earlier line calls has no block that could hold the line. */
		if (effect->kind == XR_EFFECT_BRANCH && place.line && place.line < search->subject->line &&
		    xr_is_in(body, effect->step, XR_BEHIND) && !xr_body_is_exhausted(body) &&
		    (effect->scope == search->subject->copy ? !column || test_column(search, place.line) == column
							    : test_column(search, place.line) == UINT32_MAX))
			xr_put_in(body, effect->step, XR_FROM);
	}
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_CHOSEN | XR_CALLERS, XR_AHEAD);
}

/* A statement that is no test, and not the body of one, always leads on to the next line. */
static bool skips_from_line_above(const struct search *search)
{
	uint32_t line = search->subject->line;

	if (test_column(search, line) == UINT32_MAX || test_column(search, line - 1) != UINT32_MAX ||
	    test_column(search, line - 2) != UINT32_MAX)
		return false;
	xr_find_detours(search->body, &(xr_steps){ (const struct xr_step **)&search->post, 1, 1 });
	XR_EACH (effect, search->subject->effects)
		if (place_of(search, effect->step).line == line - 1 && xr_is_in(search->body, effect->step, XR_LOOP))
			return true;
	return false;
}

bool xr_is_decided_earlier(struct xr_function_body *body, const struct xr_line_in_copy *subject,
			   const struct xr_step *post)
{
	const struct search search = { body, subject, post };
	const struct xr_step *nearest = NULL;
	xr_steps outcomes = { 0 };
	bool has_two = false;

	if (skips_from_line_above(&search))
		return true;
	XR_EACH (effect, subject->effects) {
		if (effect->kind != XR_EFFECT_BRANCH || effect->scope != subject->copy ||
		    effect->place.line != subject->line)
			continue;
		XR_EACH (next, &xr_fork_of(effect->step)->next) {
			const struct xr_step *outcome = outcome_from(&search, *next);

			if (!outcome || has_label_up_to(&search, place_of(&search, outcome).line))
				continue;
			has_two |= nearest && place_of(&search, outcome).line != place_of(&search, nearest).line;
			XR_PUSH(body->arena, &outcomes, outcome);
			if (!nearest || place_of(&search, outcome).line < place_of(&search, nearest).line)
				nearest = outcome;
		}
	}
	if (!nearest)
		return false;
	spread_from_earlier_tests(&search, 0);
	if (has_two && xr_is_in(body, nearest, XR_AHEAD))
		return true;
	/* The further outcome may be the end of a loop, which any `break` leads to. */
	bool is_in_loop = xr_find_loop(body, post, XR_CALLERS);

	spread_from_earlier_tests(&search, test_column(&search, subject->line));
	XR_EACH (outcome, &outcomes)
		if (xr_is_in(body, *outcome, XR_AHEAD) && (!is_in_loop || xr_is_in(body, *outcome, XR_LOOP)))
			return true;
	return false;
}
