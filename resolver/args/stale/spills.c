/*
 * gcc gives a wrong offset to each stack slot that it learns of from an instruction:
 * - on 32-bit Arm without a frame pointer, 8 bytes too low in Arm code, and in Thumb code too by twice what the
 *   prologue adds to the caller's arguments;
 * - on MIPS and powerpc with a frame pointer, too high by an amount that depends on the frame.
 */
#include "args/stale/surroundings.h"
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

	if (cfa->number != abi->stack_pointer)
		return abi->gcc_misplaces_spills == XR_WITH_FRAME_POINTER;
	return abi->gcc_misplaces_spills == XR_WITHOUT_FRAME_POINTER &&
	       (!scope->site->symbol || !scope->site->symbol->thumb || may_extend_arguments(&scope->frame));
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

/* What has an address stays in its declared slot, which gcc describes rightly. */
static bool takes_address(struct xr_function_body *body, const struct xr_step *at, unsigned base, int64_t offset)
{
	const struct xr_held origin = xr_value_before(&body->values, at, NULL, base);

	XR_EACH (step, &body->flow.steps)
		XR_EACH (operation, xr_operations_of(&body->values, step)) {
			if (operation->kind != XR_ASSIGNS || operation->sum.base != base || operation->reg == base ||
			    xr_body_is_exhausted(body))
				continue;
			const struct xr_held address = xr_value_of_sum(&body->values, step, operation);

			if (address.unknown.source == origin.unknown.source &&
			    (uint32_t)(xr_value_offset(address) - xr_value_offset(origin)) == (uint32_t)offset)
				return true;
		}
	return false;
}

const char *xr_why_spill_is_misplaced(struct xr_arg_scope *scope, const struct xr_variable *variable,
				      struct xr_type type, const xr_location *location)
{
	const struct xr_frame *frame = &scope->frame;
	struct xr_moment moment;
	struct xr_word cfa;

	if (!scope->arch.abi->gcc_misplaces_spills || frame->at_entry || !xr_frame_is_by_gcc(frame) ||
	    xr_frame_cfa(frame, &cfa) || !has_misleading_frame(scope, &cfa))
		return NULL;
	const int64_t slot = slot_of(location, cfa.number);

	if (slot == INT64_MAX || is_where_caller_put_it(frame, variable, slot - cfa.addend))
		return NULL;
	/* One place for all the code is the declared one, unless it was a list of one entry. */
	if (!xr_variable_values(frame, variable).count && location->count == 1) {
		const struct xr_scope *copy =
			scope->site->scope.unit ? xr_scope_of_die(frame->dwarf, scope->site->scope) : NULL;

		if (xr_type_size(type) > sizeof(uint64_t) || !copy || !scope->surroundings ||
		    !xr_read_surroundings(scope, copy, 0, &moment) ||
		    xr_body_is_unoptimised(&scope->surroundings->body) ||
		    takes_address(&scope->surroundings->body, moment.step, (unsigned)cfa.number, slot))
			return NULL;
	}
	const bool has_frame_pointer = cfa.number != scope->arch.abi->stack_pointer;

	return xr_format(
		scope->arena,
		"is in a stack slot, to which gcc gives a wrong offset on this architecture %s a frame pointer; "
		"record it at the function's entry, or build with -f%somit-frame-pointer",
		has_frame_pointer ? "with" : "without", has_frame_pointer ? "" : "no-");
}
