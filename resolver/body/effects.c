#include "body/effects.h"

#include "arch/comparisons.h"
#include "arch/vectors.h"
#include "base/search.h"
#include "dwarf/search.h"
#include "raw_dwarf/libdw_die.h"

#include <dwarf.h>

static struct xr_function_code code_at(const struct xr_function_body *body, const struct xr_step *step)
{
	return (struct xr_function_code){ xr_object_bytes(body->object, step->address), step->address,
					  body->object->arch.big_endian, .thumb = body->flow.thumb };
}

/* A kernel is built without vector registers, but for code that asks for them. */
bool xr_step_is_vector(const struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_function_code code = code_at(body, step);

	return body->object->kind == XR_OBJECT_USER &&
	       xr_is_vector_instruction(body->object->arch.abi, &code, step->instruction.length);
}

static enum xr_comparison comparison_at(const struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_function_code code = code_at(body, step);
	const enum xr_comparison comparison = xr_comparison_of(body->object->arch.abi, &code);

	return comparison && step->instruction.is_predicated ? XR_FURTHER_COMPARISON : comparison;
}

bool xr_step_compares(const struct xr_function_body *body, const struct xr_step *step)
{
	return comparison_at(body, step) != XR_NO_COMPARISON;
}

const struct xr_step *xr_first_of_joined_tests(const struct xr_function_body *body, const struct xr_step *branch)
{
	bool is_joined = false;

	for (const struct xr_step *step = branch; step && xr_step_branches(branch);
	     step = xr_step_beside(body, step, XR_BACKWARDS)) {
		const enum xr_comparison comparison = comparison_at(body, step);

		if (comparison == XR_FIRST_COMPARISON)
			return is_joined ? step : NULL;
		is_joined |= comparison == XR_FURTHER_COMPARISON;
	}
	return NULL;
}

const struct xr_operation *xr_store_of(struct xr_function_body *body, const struct xr_step *step)
{
	XR_EACH (operation, xr_operations_of(&body->values, step))
		if (operation->kind == XR_STORES)
			return operation;
	return NULL;
}

const struct xr_operation *xr_store_outside_frame(struct xr_function_body *body, const struct xr_step *step)
{
	const struct xr_operation *store = xr_store_of(body, step);

	return store && store->sum.base != body->object->arch.abi->stack_pointer ? store : NULL;
}

static bool classify(struct xr_function_body *body, struct xr_effect *effect)
{
	const struct xr_step *step = effect->step;

	if (xr_step_calls(step)) {
		effect->kind = XR_EFFECT_CALL;
		effect->destination = step->import ? (uintptr_t)step->import : step->target;
		return true;
	}
	effect->kind = xr_step_branches(step) ? XR_EFFECT_BRANCH : XR_EFFECT_STORE;
	if (effect->kind == XR_EFFECT_BRANCH)
		return !step->is_patched;
	const struct xr_operation *store = xr_store_outside_frame(body, step);

	if (!store)
		return false;
	effect->operation = store->form << 1 | store->is_multiple;
	effect->destination =
		(uint64_t)store->sum.offset ^ (uint64_t)store->sum.base << 48 ^ (uint64_t)store->sum.index << 56;
	effect->is_multiple = store->is_multiple;
	return true;
}

xr_effects xr_own_effects(struct xr_function_body *body)
{
	xr_effects effects = { 0 };

	XR_EACH (step, &body->flow.steps) {
		struct xr_effect effect = { .step = step };

		if (!xr_is_in(body, step, XR_OWN) || xr_body_is_exhausted(body) || !classify(body, &effect))
			continue;
		effect.place = xr_place_of_step(body, step);
		effect.scope = xr_copy_at(body, step);
		if (effect.place.line)
			XR_PUSH(body->arena, &effects, effect);
	}
	return effects;
}

static struct xr_deeds walk_copy(struct xr_function_body *body, const struct xr_scope *copy, bool stops_at_effect)
{
	const struct xr_flow *flow = &body->flow;
	struct xr_deeds deeds = { 0 };

	XR_EACH (range, &copy->ranges)
		for (size_t i = XR_LOWER_BOUND(&flow->steps, address, range->start);
		     i < flow->steps.count && flow->steps.items[i].address < range->end; i++, body->effort++) {
			const struct xr_step *step = &flow->steps.items[i];

			deeds.branches |= xr_step_branches(step);
			deeds.calls |= xr_step_calls(step) || xr_step_is_tail_call(step);
			deeds.stores |= xr_store_of(body, step) != NULL;
			deeds.has_effect |= step->is_patched || classify(body, &(struct xr_effect){ .step = step });
			if (deeds.has_effect && stops_at_effect)
				return deeds;
		}
	return deeds;
}

struct xr_deeds xr_deeds_of(struct xr_function_body *body, const struct xr_scope *copy)
{
	return walk_copy(body, copy, false);
}

bool xr_has_effect(struct xr_function_body *body, const struct xr_scope *copy)
{
	return walk_copy(body, copy, true).has_effect;
}

bool xr_effects_match(const struct xr_effect *a, const struct xr_effect *b)
{
	return a->kind == b->kind && a->operation == b->operation && a->place.line == b->place.line &&
	       a->place.column == b->place.column && a->place.file == b->place.file &&
	       (a->kind != XR_EFFECT_CALL || a->step->target == b->step->target);
}

/* Not so after a failed `assert`, which only other such calls follow. */
static bool may_return_after(struct xr_function_body *body, const struct xr_step *call)
{
	xr_fill_with(body, XR_FROM, call);
	xr_spread(body, XR_FROM, XR_FORWARDS, 0, XR_AHEAD);
	XR_EACH (step, &body->flow.steps)
		if (xr_is_in(body, step, XR_FROM | XR_AHEAD) &&
		    (step->instruction.transfer == XR_RETURNS || xr_step_is_tail_call(step)))
			return true;
	return false;
}

static bool has_result(struct xr_function_body *body)
{
	Dwarf_Die function;

	return xr_dwarf_die(body->dwarf, body->scope->definition, &function) && xr_dw_has(&function, DW_AT_type);
}

bool xr_may_be_pure(struct xr_function_body *body)
{
	if (body->object->kind != XR_OBJECT_USER)
		return false;
	/* Only a header says which functions of a library are pure, and those are called for their results. */
	const bool may_call_outside = has_result(body);

	XR_EACH (step, &body->flow.steps) {
		const struct xr_symbol *callee =
			xr_step_calls(step) && step->target ? xr_object_symbol_at(body->object, step->target) : NULL;
		const bool calls_outside =
			xr_step_calls(step) && !(callee && callee->address == step->target && callee->size);

		if (xr_store_outside_frame(body, step) ||
		    (calls_outside && !may_call_outside && may_return_after(body, step)))
			return false;
	}
	return true;
}
