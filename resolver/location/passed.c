/* Where a caller put a parameter: the DWARF's place if it can be that, else the convention's if that is certain. */
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

/* C++ passes some classes by reference, however small; other languages have conventions of their own. */
static bool language_follows_abi(const struct xr_frame *frame, const struct xr_prototype *prototype)
{
	Dwarf_Die source = xr_dw_source(&frame->function);
	Dwarf_Die unit;

	if (!dwarf_diecu(&source, &unit, NULL, NULL))
		return false;
	if (xr_dw_is_c(&unit))
		return true;
	if (!xr_language_is_cxx((uint64_t)dwarf_srclang(&unit)))
		return false;
	XR_EACH (parameter, &prototype->parameters)
		if (xr_kind_has_members(xr_type_resolve(parameter->type).kind))
			return false;
	return !xr_kind_has_members(xr_type_resolve(prototype->result).kind);
}

static bool same_register(const xr_location *a, const xr_location *b)
{
	return b->items->kind == XR_PIECE_VALUE && !b->items->word.read_count &&
	       a->items->word.number == b->items->word.number;
}

/*
 * The other parameters bear witness to the convention. clang also drops parameters without renaming the function,
 * and leaves them no location: from callers alone if it is external, else from the function too.
 */
static bool parameters_follow_abi(const struct xr_frame *frame, const struct xr_prototype *prototype)
{
	const struct xr_calling_convention *convention = xr_convention_of(frame->object);
	bool may_lose_parameters = !xr_frame_is_by_gcc(frame) && !xr_dw_has(&frame->function, DW_AT_external);
	xr_variables variables = xr_frame_variables(frame);
	bool seen_in_register = false;

	XR_EACH (other, &variables) {
		if (!other->is_parameter)
			continue;
		if (may_lose_parameters && !xr_dw_has(&other->die, DW_AT_location))
			return false;
		xr_location described = xr_described_location(frame, other);
		xr_location expected = xr_parameter_location(frame->arena, convention, prototype, other->position);
		const struct xr_value_piece *first = described.items;

		if (xr_register_of_piece(first) == UINT64_MAX || xr_location_why_missing(&expected))
			continue;
		if (!same_register(&described, &expected))
			return false;
		seen_in_register = true;
	}
	return seen_in_register || (!convention->stack_only_variants && !xr_frame_may_follow_rival(frame));
}

static bool abi_is_certain(const struct xr_frame *frame, const struct xr_variable *variable,
			   const struct xr_prototype *prototype)
{
	Dwarf_Word convention = DW_CC_normal;

	xr_dw_number(&frame->function, DW_AT_calling_convention, &convention);
	if (variable->position >= prototype->parameters.count)
		return false;
	if (frame->is_clone || convention != DW_CC_normal || !language_follows_abi(frame, prototype))
		return false;
	if (!xr_frame_is_by_gcc(frame) && !xr_dw_has(&variable->die, DW_AT_location))
		return false;
	/* Without tracking, no parameter bears witness against an attribute or option that changes the convention. */
	if (xr_frame_tracking(frame) == XR_TRACKS_NOTHING && !xr_convention_of(frame->object)->argument_register_count)
		return false;
	/* Where the ABI uses no registers, compilers do so all the same for a static function. */
	if (!xr_convention_of(frame->object)->argument_register_count && !xr_dw_has(&frame->function, DW_AT_external))
		return false;
	return parameters_follow_abi(frame, prototype);
}

static bool is_whole(const xr_location *location, uint64_t size)
{
	uint64_t bits = 0;

	XR_EACH (piece, location) {
		if (piece->kind == XR_PIECE_MISSING)
			return false;
		bits += piece->bits;
	}
	return bits >= size * 8;
}

/* clang's callers do not pass what a function of their own unit never reads, unless the linker may replace it. */
static bool may_be_left_out(const struct xr_frame *frame)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(frame->object, frame->address);

	return xr_frame_is_by_clang(frame) && xr_dw_describes_calls(&frame->function) && !(symbol && symbol->weak);
}

/* Marks the pieces whose use only the whole function shows. */
static bool may_be_read(const struct xr_frame *frame, xr_location *passed)
{
	XR_EACH (piece, passed) {
		const uint64_t reg = xr_register_of_piece(piece);
		const enum xr_first_use use = reg == UINT64_MAX ? XR_USE_UNSEEN : xr_first_use_of(frame, reg);

		if (use == XR_WRITTEN_FIRST)
			return false;
		piece->is_passed_if_read = use == XR_USE_UNSEEN;
	}
	return true;
}

static xr_location by_convention(const struct xr_frame *frame, const struct xr_variable *variable,
				 xr_location otherwise)
{
	const struct xr_prototype prototype =
		xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->function));

	if (!abi_is_certain(frame, variable, &prototype))
		return otherwise;
	xr_location passed =
		xr_parameter_location(frame->arena, xr_convention_of(frame->object), &prototype, variable->position);

	return xr_location_why_missing(&passed) || (may_be_left_out(frame) && !may_be_read(frame, &passed)) ? otherwise
													    : passed;
}

/* The statements above a line may have changed it with no instruction, and then the caller's value is an old one. */
static bool is_listed_for_line(const struct xr_frame *frame, const struct xr_variable *variable)
{
	const xr_span_values values = frame->at_line ? xr_variable_values(frame, variable) : (xr_span_values){ 0 };

	XR_EACH (value, &values)
		if (value->code.start == frame->address || xr_range_holds(value->code, frame->address))
			return true;
	return false;
}

xr_location xr_locate_passed(const struct xr_frame *frame, const struct xr_variable *variable)
{
	const struct xr_type_info type = xr_type_resolve(xr_type_of_die(frame->object->arch, &variable->die));
	xr_location location = xr_described_location(frame, variable);
	const bool is_described = !xr_location_why_missing(&location);

	if (is_described && xr_is_assigned_at_entry(frame, variable, &type, &location))
		location =
			xr_location_missing(frame->arena, "is described only as the function's first statements leave "
							  "it; record it in a caller, or fetch its register");
	/* What the DWARF leaves out of a parameter, or has overwritten, is not read. */
	if (is_whole(&location, xr_type_size(type.self)) || (is_described && may_be_left_out(frame)) ||
	    is_listed_for_line(frame, variable))
		return location;
	return by_convention(frame, variable, location);
}
