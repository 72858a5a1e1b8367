/* Which function a frame is in, and what the DWARF says of that function as a whole. */
#include "dwarf/search.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

static bool is_function_scope(const Dwarf_Die *die)
{
	return xr_dw_tag(die) == DW_TAG_subprogram || xr_dw_tag(die) == DW_TAG_inlined_subroutine;
}

/* From the out-of-line one inwards. */
static xr_dies functions_around(const struct xr_frame *frame, struct xr_die_place meant)
{
	xr_dies functions = { 0 };
	xr_dies scopes = { 0 };
	Dwarf_Die die;

	if (frame->at_any_byte || !xr_dwarf_die(frame->dwarf, meant, &die))
		scopes = xr_dwarf_scopes_at(frame->arena, frame->dwarf, frame->address);
	else if (xr_dw_tag(&die) == DW_TAG_subprogram)
		XR_PUSH(frame->arena, &scopes, die);
	else
		scopes = xr_dwarf_scopes_of(frame->arena, frame->dwarf, &die);

	for (size_t i = scopes.count; i > 0; i--) {
		if (xr_dw_tag(&scopes.items[i - 1]) == DW_TAG_subprogram)
			functions.count = 0;
		if (is_function_scope(&scopes.items[i - 1]))
			XR_PUSH(frame->arena, &functions, scopes.items[i - 1]);
	}
	return functions;
}

xr_frames xr_frame_enter(struct xr_frame *frame, struct xr_die_place meant, enum xr_frame_choice choice)
{
	xr_dies functions = functions_around(frame, meant);
	xr_frames others = { 0 };

	if (!functions.count)
		return others;
	frame->function = functions.items[0];
	frame->tracking = XR_NEW(frame->arena, struct xr_known_tracking, 1);
	if (!xr_dwarf_die(frame->dwarf, meant, &frame->scope))
		frame->scope = functions.items[choice == XR_FRAME_OUTERMOST ? 0 : functions.count - 1];
	XR_EACH (function, &functions) {
		struct xr_frame other = *frame;

		other.scope = *function;
		if (frame->at_any_byte && function->addr != frame->scope.addr)
			XR_PUSH(frame->arena, &others, other);
	}
	return others;
}

struct xr_prototype xr_frame_prototype(const struct xr_frame *frame)
{
	return xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->scope));
}

Dwarf_Die xr_frame_source_unit(const struct xr_frame *frame)
{
	Dwarf_Die source = xr_dw_source(&frame->scope), scope = frame->scope, unit = { 0 };

	/* dwz moves what several units share to one that is no source file. */
	if (!dwarf_diecu(&source, &unit, NULL, NULL) || xr_dw_tag(&unit) == DW_TAG_partial_unit)
		dwarf_diecu(&scope, &unit, NULL, NULL);
	return unit;
}

struct xr_type_scope xr_frame_types(const struct xr_frame *frame, struct xr_target *target)
{
	return (struct xr_type_scope){ .target = target, .object = frame->object, .unit = xr_frame_source_unit(frame) };
}

enum xr_language xr_frame_language(const struct xr_frame *frame)
{
	if (!frame->scope.addr)
		return XR_LANGUAGE_OTHER;
	Dwarf_Die unit = xr_frame_source_unit(frame);
	uint64_t language = unit.addr ? (uint64_t)dwarf_srclang(&unit) : 0;

	if (xr_language_is_c(language))
		return XR_LANGUAGE_C;
	if (xr_language_is_cxx(language))
		return XR_LANGUAGE_CXX;
	return language == DW_LANG_Rust ? XR_LANGUAGE_RUST : XR_LANGUAGE_OTHER;
}

bool xr_frame_is_assembly(const struct xr_frame *frame)
{
	Dwarf_Die unit = xr_frame_source_unit(frame);

	return unit.addr && dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

bool xr_frame_entry(const struct xr_frame *frame, uint64_t *out)
{
	Dwarf_Die function = frame->function;

	if (!function.addr || dwarf_entrypc(&function, out) != 0)
		return false;
	*out += xr_dwarf_bias(frame->dwarf);
	return true;
}

bool xr_frame_is_marked_changed(const struct xr_frame *frame)
{
	Dwarf_Word convention;

	return frame->function.addr && xr_dw_number(&frame->function, DW_AT_calling_convention, &convention) &&
	       convention == DW_CC_nocall;
}

const char *xr_frame_producer(const struct xr_frame *frame)
{
	Dwarf_Die function = frame->function;
	Dwarf_Die unit;

	return function.addr && dwarf_diecu(&function, &unit, NULL, NULL) ? xr_dw_string(&unit, DW_AT_producer) : "";
}
