/*
 * $retval. When no caller uses a function's result and the compiler sees them all, it stops computing that result,
 * and the register holds whatever was last there. The DWARF still has the prototype of the source, so for a function
 * that may have been treated so, the proof that it was not is a caller that takes the result.
 */
#include "arch/result_use.h"
#include "args/foreign.h"
#include "args/neighbours.h"
#include "args/scope.h"
#include "flow/flow.h"
#include "location/convention.h"
#include "object/symbol_name.h"
#include "uprobe/go.h"

#include <stdlib.h>

enum {
	MOST_STEPS_AFTER_CALL = 12,
	GCC_DROPS_RESULTS = 10,
	CLANG_MARKS_CHANGES = 15,
};

enum suspicion {
	NONE,
	UNMARKED, /* its compiler would have left no sign */
	CHANGED,  /* the way in which it is called is not the source's */
};

struct search {
	struct xr_arg_scope *scope;
	struct xr_object *object;
	const struct xr_symbol *callee;
	bool is_called, is_taken;
};

/* The first number after `compiler` in the text, or 0. */
static unsigned long version_of(const char *text, const char *compiler)
{
	const char *at = text ? strstr(text, compiler) : NULL;

	while (at && *at && !(at[0] == ' ' && xr_is_digit(at[1])))
		at++;
	return at ? strtoul(at, NULL, 10) : 0;
}

static enum suspicion suspicion_of(struct xr_target *target, const struct xr_frame *frame,
				   const struct xr_symbol *symbol)
{
	const char *producer = xr_frame_producer(frame);
	unsigned long gcc = version_of(producer, "GNU ");

	if (xr_frame_is_marked_changed(frame) || xr_symbol_role(symbol->name) == XR_ROLE_PART)
		return CHANGED;
	if (strstr(symbol->name, ".isra"))
		return gcc && gcc < GCC_DROPS_RESULTS ? NONE : CHANGED;
	if (symbol->global && !strstr(symbol->name, ".llvm."))
		return NONE;
	if (!xr_frame_is_described(frame))
		return !xr_target_is_user(target) && version_of(xr_target_banner(target), "clang version") ? UNMARKED
													   : NONE;
	unsigned long clang = version_of(producer, "clang version");

	return clang && clang < CLANG_MARKS_CHANGES ? UNMARKED : NONE;
}

/* The variables, of any function around the address, that are in the result register there. */
static size_t count_in_result_register(struct xr_arena *arena, const struct search *search, uint64_t address)
{
	struct xr_frame frame = { .arena = arena,
				  .object = search->object,
				  .dwarf = search->scope->frame.dwarf,
				  .address = address,
				  .at_any_byte = true };
	xr_frames frames =
		frame.dwarf ? xr_frame_enter(&frame, (struct xr_die_place){ 0 }, XR_FRAME_INNERMOST) : (xr_frames){ 0 };
	size_t count = 0;

	if (xr_frame_is_described(&frame))
		XR_PUSH(arena, &frames, frame);
	XR_EACH (each, &frames) {
		xr_variables variables = xr_frame_variables(each);

		XR_EACH (variable, &variables) {
			const struct xr_value_piece *piece = xr_locate(each, variable).items;

			count += piece->kind == XR_PIECE_VALUE && piece->word.base == XR_WORD_REGISTER &&
				 !piece->word.read_count &&
				 piece->word.number == frame.object->arch.abi->result_register;
		}
	}
	return count;
}

/* Whether the caller has a result of its own for certain, so that what it passes on is one. */
static bool returns_value(struct xr_arena *arena, const struct search *search, const struct xr_symbol *caller)
{
	struct xr_frame frame = { .arena = arena,
				  .object = search->object,
				  .dwarf = search->scope->frame.dwarf,
				  .address = caller->address };

	if (frame.dwarf)
		xr_frame_enter(&frame, (struct xr_die_place){ 0 }, XR_FRAME_OUTERMOST);
	return xr_frame_is_described(&frame) && suspicion_of(search->scope->run->target, &frame, caller) == NONE &&
	       xr_kind_is_integral(xr_type_resolve(xr_frame_prototype(&frame).result).kind);
}

static enum xr_result_use use_at(const struct search *search, const struct xr_symbol *caller,
				 const struct xr_step *step)
{
	struct xr_bytes code = xr_slice(xr_object_bytes(search->object, step->address), 0, step->instruction.length);

	if (step->instruction.inert)
		return XR_RESULT_KEPT;
	return code.size ? xr_result_use_of(search->object->arch, code, caller->thumb) : XR_RESULT_UNKNOWN;
}

static bool takes_result(struct xr_arena *arena, const struct search *search, const struct xr_symbol *caller,
			 const struct xr_flow *flow, const struct xr_step *call)
{
	if (call->instruction.transfer == XR_JUMPS)
		return returns_value(arena, search, caller);
	const struct xr_step *step = call + 1 + call->instruction.has_delay_slot;
	const struct xr_step *end = flow->steps.items + flow->steps.count;

	/* gcc keeps other values in the registers that it knows the callee to leave alone. */
	if (step >= end || (xr_starts_with(xr_frame_producer(&search->scope->frame), "GNU ") &&
			    count_in_result_register(arena, search, step->address - 1)))
		return false;
	if (count_in_result_register(arena, search, step->address))
		return true;
	for (int steps = 0; step && steps < MOST_STEPS_AFTER_CALL; steps++) {
		enum xr_result_use use = use_at(search, caller, step);
		bool goes_on = step->instruction.transfer == XR_JUMPS && !step->instruction.is_conditional;

		if (use == XR_RESULT_READ)
			return true;
		if (step->instruction.transfer == XR_RETURNS)
			return (!step->instruction.has_delay_slot ||
				(step + 1 < end && use_at(search, caller, step + 1) == XR_RESULT_KEPT)) &&
			       returns_value(arena, search, caller);
		if (use != XR_RESULT_KEPT && !goes_on)
			break;
		step = step->next.count == 1 ? step->next.items[0] : NULL;
	}
	return false;
}

static void search_caller(struct search *search, const struct xr_symbol *caller)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, search->object, caller);

	XR_EACH (step, &flow.steps) {
		if (search->is_taken || !xr_step_calls_function(step, search->callee))
			continue;
		search->is_called = true;
		search->is_taken = takes_result(scratch, search, caller, &flow, step);
	}
}

static void search_callers(struct search *search)
{
	const xr_neighbours callers = xr_neighbours_of(search->scope->arena, search->object, search->callee);

	for (size_t i = 0; i < callers.count && !search->is_taken; i++)
		search_caller(search, callers.items[i]);
}

/* LLVM also drops one word of a struct that no caller reads, and the other then moves to the first register. */
static bool may_lose_half(const struct xr_arg_scope *scope, const struct xr_c_value *result)
{
	return result->location.count > 1 && xr_kind_has_members(xr_type_resolve(result->type).kind) &&
	       !xr_frame_is_by_gcc(&scope->frame);
}

static bool is_computed(struct xr_arg_scope *scope, const struct xr_c_value *result)
{
	const struct xr_site *site = scope->site;
	const struct xr_symbol *symbol = site->symbol;
	enum suspicion suspicion = symbol ? suspicion_of(scope->run->target, &scope->frame, symbol) : NONE;
	struct search search = { .scope = scope, .object = site->object, .callee = symbol };

	if (suspicion == NONE || xr_run_has(scope->run, XR_FORCE))
		return true;
	if (!xr_object_bytes(site->object, symbol->address).size) {
		xr_arg_note(
			scope, XR_NOTE,
			"if no caller uses the result of %s, $retval is meaningless; only the file with the code can "
			"show that",
			symbol->name);
		return true;
	}
	search_callers(&search);
	/* What is called only through pointers is never changed. */
	if (suspicion == UNMARKED && !search.is_called)
		return true;
	if (search.is_taken)
		return !may_lose_half(scope, result) ||
		       xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'$retval' may be only a part of the struct: the compiler may have changed %s to "
				   "return what its callers use; record a variable in a caller, or give --force",
				   symbol->name);
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "'$retval' may never be computed: no caller of %s is seen to use it, and then the compiler "
			   "leaves it out; record a variable at the line that returns, or give --force",
			   symbol->name);
}

/* An fprobe that the graph tracer serves takes the register as it is. */
static bool may_be_negated(const struct xr_arg_scope *scope)
{
	const struct xr_place *place = scope->site->place;

	return scope->arch.abi->retval_may_be_negated &&
	       !(place && place->kind == XR_EVENT_FPROBE &&
		 xr_kernel_has(scope->run->target, XR_FEATURE_FPROBE_ON_GRAPH) == XR_YES);
}

static bool has_own_convention(const struct xr_arg_scope *scope)
{
	const enum xr_language language = xr_frame_language(&scope->frame);

	return xr_frame_is_described(&scope->frame) && language != XR_LANGUAGE_C && language != XR_LANGUAGE_CXX &&
	       !xr_run_has(scope->run, XR_FORCE);
}

bool xr_result_value(struct xr_arg_scope *scope, struct xr_c_value *out)
{
	struct xr_word word = may_be_negated(scope) ? xr_register_word(scope->arch.abi->result_register)
						    : (struct xr_word){ .base = XR_WORD_RESULT };

	if (!scope->is_return)
		return xr_arg_fail(scope, XR_INVALID,
				   "$retval exists only in a return probe; add %%return to the function");
	*out = xr_untyped_value(scope, "$retval", word);
	if (scope->has_prototype && xr_is_go_code(scope->site->object, scope->site->address))
		return xr_type_go_result(scope, word, out);
	if (scope->has_prototype && xr_type_resolve(scope->prototype.result).kind == XR_TYPE_VOID)
		return xr_arg_unavailable(scope, "$retval", "does not exist: the function returns void");
	if (scope->has_prototype) {
		xr_note_use_of_prototype(scope);
		out->untyped = false;
		out->type = scope->prototype.result;
		out->location =
			xr_result_location(scope->arena, xr_convention_of(scope->site->object), out->type, word);
	}
	if (has_own_convention(scope) && !xr_is_returned_alike(scope->arena, out->type))
		return xr_arg_unavailable(
			scope, "$retval",
			"is a struct that this language need not return as C does; record a variable in a caller");
	return is_computed(scope, out);
}
