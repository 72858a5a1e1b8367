#include "calls/vanishing.h"

#include "body/effects.h"
#include "calls/entry_marks.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "object/demangle.h"
#include "object/symbol_name.h"
#include "raw_dwarf/libdw_die.h"

enum {
	SURELY_INLINED = 8 /* instructions, of a C++ function */
};

static bool has_store(struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (xr_store_outside_frame(body, step))
			return true;
	return false;
}

/* It makes no call, and only computes or only stores. */
static bool is_simple_leaf(struct xr_function_body *body)
{
	bool branches = false;

	XR_EACH (step, &body->flow.steps) {
		if (xr_step_calls(step) || step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return false;
		branches |= xr_step_branches(step);
	}
	return !branches || !has_store(body);
}

static bool begin_together(const struct xr_function_body *body, const struct xr_scope *a, const struct xr_scope *b)
{
	const struct xr_step *first = xr_flow_step_at(&body->flow, a->entry),
			     *second = xr_flow_step_at(&body->flow, b->entry);

	return first && second && xr_end_of_block(body, first) == xr_end_of_block(body, second);
}

/* As a macro that loops does. Calls that are left side by side have different arguments, or would have been merged. */
static bool is_repeated_by_macro(struct xr_function_body *body, const struct xr_scope *copy)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);

	body->effort += members.count;
	XR_EACH (other, &members)
		if (!xr_same_die((*other)->die, copy->die) && xr_same_die((*other)->definition, copy->definition) &&
		    (*other)->parent &&
		    xr_same_die(xr_scope_function((*other)->parent)->die, xr_scope_function(copy->parent)->die) &&
		    xr_same_place(body, (*other)->called, copy->called) && !begin_together(body, *other, copy))
			return true;
	return false;
}

/* gcc says so of a function that it only split, too. That is rare in the accessors of C++, and common in C. */
static bool was_inlined(struct xr_function_body *body, const struct xr_scope *function, const struct xr_symbol *symbol)
{
	Dwarf_Word inlining;
	Dwarf_Die die;

	return function->declared.column && xr_symbol_role(symbol->name) == XR_ROLE_WHOLE &&
	       xr_variant_of(symbol->name) == XR_VARIANT_UNIFIED && xr_dwarf_die(body->dwarf, function->die, &die) &&
	       xr_dw_number(&die, DW_AT_inline, &inlining) &&
	       (inlining == DW_INL_inlined || inlining == DW_INL_declared_inlined);
}

static enum xr_vanishing vanishing_out_of_line(struct xr_function_body *body, const struct xr_scope *function)
{
	const struct xr_symbol *symbol = xr_scope_symbol(body->object, function);
	const bool is_mangled = symbol && xr_is_mangled(symbol->name);

	if (is_mangled && was_inlined(body, function, symbol))
		return xr_has_effect(body, function) ? XR_CALLS_MAY_VANISH : XR_CALLS_WERE_INLINED;
	/* With no branch it cannot have been split. A weak one is never inlined, but may have been folded. */
	if (symbol && !symbol->weak && was_inlined(body, function, symbol) && !xr_has_effect(body, function))
		return XR_CALLS_WERE_INLINED_IF_NO_COPY;
	/* The calls of an accessor are often those of an `assert`, or of a pure function. */
	return is_simple_leaf(body) || xr_may_be_pure(body) || (is_mangled && !has_store(body)) ? XR_CALLS_MAY_VANISH
												: XR_CALLS_STAY;
}

/* A kernel's reads are mostly volatile, and so stay. */
static bool may_be_merged(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (body->object->kind != XR_OBJECT_USER)
		return !xr_has_effect(body, copy);
	const struct xr_deeds deeds = xr_deeds_of(body, copy);

	return !deeds.has_effect || (!deeds.calls && !deeds.stores);
}

static bool calls_outlined_code(const struct xr_function_body *body)
{
	XR_EACH (step, &body->flow.steps) {
		const struct xr_symbol *callee =
			xr_step_calls(step) && step->target ? xr_object_symbol_at(body->object, step->target) : NULL;

		if (callee && xr_starts_with(callee->name, "OUTLINED_FUNCTION_"))
			return true;
	}
	return false;
}

/* clang outlines only code without a branch. Each unit numbers that from 0. */
static bool may_be_outlined(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (copy->declared.column || !xr_symtab_find(body->object->symtab, "OUTLINED_FUNCTION_0") ||
	    xr_deeds_of(body, copy).branches)
		return false;
	return copy->parent ||
	       (copy->linkage_name && body->flow.steps.count <= SURELY_INLINED && calls_outlined_code(body));
}

enum xr_vanishing xr_vanishing_of(struct xr_function_body *body, const struct xr_scope *copy)
{
	if (may_be_outlined(body, copy))
		return XR_CALLS_WERE_OUTLINED;
	if (!copy->parent) {
		const enum xr_vanishing vanishing = vanishing_out_of_line(body, copy);

		return vanishing && !xr_body_is_unoptimised(body) ? vanishing : XR_CALLS_STAY;
	}
	if (xr_body_is_unoptimised(body))
		return XR_CALLS_STAY;
	if (!may_be_merged(body, copy))
		return XR_CALLS_MAY_VANISH;
	bool is_marked = xr_entry_mark_at(body, copy->entry, copy) && copy->declared.column;

	if (!xr_dwarf_unit_is_c(body->dwarf, copy->definition.unit) ||
	    (!is_marked && copy->declared.column && xr_marks_statements_of(body, body->scope)))
		return XR_CALLS_VANISH;
	return is_marked && !xr_body_is_exhausted(body) && !is_repeated_by_macro(body, copy)
		       ? XR_CALLS_VANISH_IF_ALL_INLINED
		       : XR_CALLS_VANISH_IF_MANY;
}
