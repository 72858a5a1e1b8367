/*
 * gcc gives a wrong offset to each stack slot that it learns of from an instruction:
 * - on 32-bit Arm without a frame pointer, 8 bytes too low in Arm code, and in Thumb code too by twice what the
 *   prologue adds to the caller's arguments;
 * - where the CFA is counted from a frame pointer that lies below the locals, too high by an amount that depends on the
 *   frame. That is so in Thumb code, and on arm64, MIPS, powerpc and s390x;
 * - on those, as if there were no frame, if that is so large that its size is taken from a register.
 */
#include "args/stale/surroundings.h"
#include "body/effects.h"
#include "dwarf/search.h"

static bool may_extend_arguments(const struct xr_frame *frame)
{
	const struct xr_prototype prototype =
		xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->function));

	XR_EACH (parameter, &prototype.parameters)
		if (xr_kind_has_members(xr_type_resolve(parameter->type).kind) &&
		    xr_type_size(parameter->type) > frame->object->arch.abi->word_size)
			return true;
	return prototype.variadic;
}

static bool has_misleading_frame(const struct xr_arg_scope *scope, const struct xr_word *cfa)
{
	const struct xr_abi *abi = scope->arch.abi;
	const bool is_thumb = scope->site->symbol && scope->site->symbol->thumb;

	if (cfa->number != abi->stack_pointer)
		return abi->gcc_misplaces_spills == XR_WITH_FRAME_POINTER || is_thumb;
	return abi->gcc_misplaces_spills == XR_WITHOUT_FRAME_POINTER &&
	       (!is_thumb || may_extend_arguments(&scope->frame));
}

/* The lowest offset from the register at which a piece lies, or from which one is reached; else INT64_MAX. */
static int64_t slot_of(const xr_location *location, uint64_t base)
{
	int64_t lowest = INT64_MAX;

	XR_EACH (piece, location)
		if ((piece->kind == XR_PIECE_VALUE || piece->kind == XR_PIECE_MEMORY) &&
		    piece->word.base == XR_WORD_REGISTER && piece->word.number == base)
			lowest =
				XR_MIN(lowest, piece->word.read_count ? piece->word.reads->offset : piece->word.addend);
	return lowest;
}

/* That place is known without any instruction. */
static bool is_where_caller_put_it(const struct xr_frame *frame, const struct xr_variable *variable, int64_t from_cfa)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	struct xr_frame entry = *frame;

	entry.at_entry = true;
	entry.view = (struct xr_view){ 0 };
	if (!variable->is_parameter || variable->owner.addr != frame->function.addr ||
	    !xr_frame_entry(frame, &entry.address))
		return false;
	const xr_location passed = xr_described_location(&entry, variable);

	return slot_of(&passed, abi->stack_pointer) == from_cfa + abi->entry_cfa_offset;
}

/* Whether the function works out the slot's address, or with `counts_access` also loads or stores there. */
static bool refers_to(struct xr_function_body *body, const struct xr_step *at, unsigned base, int64_t offset,
		      bool counts_access)
{
	const struct xr_held origin = xr_value_before(&body->values, at, NULL, base);
	const unsigned word = body->object->arch.abi->word_size;

	XR_EACH (step, &body->flow.steps)
		XR_EACH (operation, xr_operations_of(&body->values, step)) {
			const bool is_access = operation->kind == XR_LOADS || operation->kind == XR_STORES;

			if (is_access ? !counts_access : operation->kind != XR_ASSIGNS || operation->reg == base)
				continue;
			if (xr_body_is_exhausted(body))
				return false;
			const struct xr_held address = xr_value_of_sum(&body->values, step, operation);
			const uint32_t within =
				(uint32_t)(xr_value_offset(origin) + (uint64_t)offset - xr_value_offset(address));

			if (address.unknown.source == origin.unknown.source &&
			    within < (is_access ? XR_MAX(operation->size, 2 * word) : 1))
				return true;
		}
	return false;
}

static struct xr_function_body *body_at_site(struct xr_arg_scope *scope, struct xr_moment *moment)
{
	const struct xr_scope *copy = scope->site->scope.unit && scope->surroundings
					      ? xr_scope_of_die(scope->frame.dwarf, scope->site->scope)
					      : NULL;

	return copy && xr_read_surroundings(scope, copy, 0, moment) ? &scope->surroundings->body : NULL;
}

/* gcc then takes one slot for another too, where a register points at it. */
static bool is_in_frame_by_pointer(struct xr_arg_scope *scope, const xr_location *location)
{
	const struct xr_word *word = &location->items->word;
	struct xr_moment moment;
	struct xr_function_body *body = location->items->kind == XR_PIECE_MEMORY && word->base == XR_WORD_REGISTER &&
							word->number < XR_UNTRACKED
						? body_at_site(scope, &moment)
						: NULL;

	return body &&
	       xr_value_before(&body->values, moment.step, NULL, (unsigned)word->number).unknown.source ==
		       xr_value_before(&body->values, moment.step, NULL, scope->arch.abi->stack_pointer).unknown.source;
}

const char *xr_why_spill_is_misplaced(struct xr_arg_scope *scope, const struct xr_variable *variable,
				      struct xr_type type, const xr_location *location)
{
	const struct xr_frame *frame = &scope->frame;
	const struct xr_abi *abi = scope->arch.abi;
	struct xr_function_body *body;
	struct xr_moment moment;
	struct xr_word cfa;

	if (!abi->gcc_misplaces_spills || frame->at_entry || !xr_frame_is_by_gcc(frame) || xr_frame_cfa(frame, &cfa))
		return NULL;
	const unsigned base = slot_of(location, cfa.number) != INT64_MAX ? (unsigned)cfa.number : abi->stack_pointer;
	const int64_t slot = slot_of(location, base);
	const bool misleads = has_misleading_frame(scope, &cfa), is_above = base == cfa.number && slot >= cfa.addend;
	/* One place for all the code is the declared one, unless it was a list of one entry. */
	const bool is_listed = xr_variable_values(frame, variable).count || location->count > 1;

	if (slot == INT64_MAX && misleads && is_listed && is_in_frame_by_pointer(scope, location))
		return "is said to be in a stack slot that a register points at, and gcc confuses those on this "
		       "architecture; record it at the function's entry";
	if (slot == INT64_MAX || (!misleads && !is_above) || (!is_listed && xr_type_size(type) > sizeof(uint64_t)) ||
	    (base == cfa.number && is_where_caller_put_it(frame, variable, slot - cfa.addend)))
		return NULL;
	/* What has an address stays in its declared slot. One in the caller's frame is right if the code uses it. */
	if ((!is_listed || !misleads) && (!(body = body_at_site(scope, &moment)) || xr_body_is_unoptimised(body) ||
					  refers_to(body, moment.step, base, slot, !misleads)))
		return NULL;
	if (!misleads)
		return "is said to lie in the caller's frame, where the code does not go, as gcc writes for a very "
		       "large frame; record it at the function's entry";
	return cfa.number == abi->stack_pointer
		       ? "is in a stack slot, to which gcc gives a wrong offset on this architecture without a frame "
			 "pointer; record it at the function's entry, or build with -marm -fno-omit-frame-pointer"
		       : "is in a stack slot, to which gcc gives a wrong offset on this architecture where the frame "
			 "is counted from its pointer, as with alloca; record it at the function's entry";
}

static bool is_volatile(struct xr_type type)
{
	const struct xr_type_info info = xr_type_describe(type);

	return info.kind == XR_TYPE_QUALIFIER && info.name && xr_equal(info.name, "volatile");
}

/*
 * clang may give a slot to another value, and not end the place of the first. A listed place begins behind its own
 * store. One for all the code has just that store, unless the variable lives in memory.
 */
bool xr_is_spill_overwritten(struct xr_function_body *body, struct xr_moment moment, struct xr_type type,
			     const struct xr_value_piece *piece, const xr_span_values *values)
{
	const struct xr_span_value *own = xr_span_value_at(values, moment.step->address);
	const unsigned base = (unsigned)piece->word.number;
	size_t stores = 0;
	int64_t slot;

	if (moment.copy->declared.column || !xr_find_stack_offset(body->object->arch.abi, piece, &slot) ||
	    (piece->kind == XR_PIECE_VALUE) != piece->word.read_count ||
	    (!own && (values->count || is_volatile(type) || xr_kind_has_members(xr_type_resolve(type).kind) ||
		      xr_type_resolve(type).kind == XR_TYPE_ARRAY || xr_body_is_unoptimised(body))))
		return false;
	xr_empty(body, XR_STOP);
	XR_EACH (step, &body->flow.steps)
		xr_put_in(body, step, !own || xr_range_holds(own->code, step->address) ? 0 : XR_STOP);
	xr_fill_with(body, XR_FROM, moment.step);
	xr_spread(body, XR_FROM, XR_BACKWARDS, XR_STOP, XR_BEHIND);
	XR_EACH (step, &body->flow.steps) {
		const struct xr_operation *store = xr_is_in(body, step, XR_BEHIND) && !xr_is_in(body, step, XR_STOP)
							   ? xr_store_of(body, step)
							   : NULL;

		stores += store && store->sum.base == base && store->sum.index == XR_NO_REGISTER &&
			  store->sum.offset == slot;
	}
	return own ? stores > 0 : stores > 1 && !refers_to(body, moment.step, base, slot, false);
}

static bool has_store_up_to(struct xr_function_body *body, const struct xr_step *at, unsigned base, int64_t end)
{
	const struct xr_held origin = xr_value_before(&body->values, at, NULL, base);

	XR_EACH (step, &body->flow.steps) {
		const struct xr_operation *store = xr_body_is_exhausted(body) ? NULL : xr_store_of(body, step);
		const struct xr_held address =
			store ? xr_value_of_sum(&body->values, step, store) : (struct xr_held){ 0 };

		if (store && address.unknown.source == origin.unknown.source &&
		    (uint32_t)(xr_value_offset(address) + store->size - xr_value_offset(origin)) == (uint32_t)end)
			return true;
	}
	return false;
}

/* A listed place is refused when it is read. One for all the code may be a spill too, of another width than it says. */
const char *xr_why_spill_is_misread(struct xr_arg_scope *scope, const struct xr_variable *variable, struct xr_type type,
				    const xr_location *location)
{
	const struct xr_value_piece *piece = location->items;
	const uint64_t size = xr_type_size(type), word = scope->arch.abi->word_size;
	const unsigned base = (unsigned)piece->word.number;
	const int64_t slot = slot_of(location, base);
	struct xr_function_body *body;
	struct xr_moment moment;

	if (!scope->arch.big_endian || scope->frame.at_entry || size >= word || slot == INT64_MAX ||
	    (piece->kind == XR_PIECE_VALUE) != piece->word.read_count ||
	    !xr_kind_is_integral(xr_type_resolve(type).kind) ||
	    (variable->is_parameter && variable->owner.addr == scope->frame.function.addr) ||
	    !xr_frame_is_by_clang(&scope->frame) || !(body = body_at_site(scope, &moment)) ||
	    xr_body_is_unoptimised(body) || refers_to(body, moment.step, base, slot, false) ||
	    has_store_up_to(body, moment.step, base, slot + (int64_t)(piece->word.read_count ? word : size)))
		return NULL;
	return "is narrower than the stack slot that it was spilled to, and clang does not say which end it is at";
}
