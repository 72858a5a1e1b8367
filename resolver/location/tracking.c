/* Whether gcc followed a function's variables. A pragma or its limit on size stops that, and is not recorded. */
#include "dwarf/options.h"
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	TELLING_LISTS = 16, /* so many that some entry would be computed, had gcc followed assignments */
	MOST_DIES = 400,
	MOST_DEPTH = 16,
};

struct survey {
	const struct xr_calling_convention *convention;
	size_t dies, lists;
	bool has_computed_value, has_settled_parameter;
};

static bool is_computed(const Dwarf_Op *operations, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (operations[i].atom == DW_OP_stack_value || operations[i].atom == DW_OP_implicit_value ||
		    operations[i].atom == DW_OP_implicit_pointer || operations[i].atom == DW_OP_GNU_implicit_pointer)
			return true;
	return false;
}

/* One register throughout, and none in which a parameter can have arrived. */
static bool has_settled(const struct survey *survey, const Dwarf_Op *operations, size_t count)
{
	return count == 1 && operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg15 &&
	       survey->convention->argument_register_count &&
	       !xr_argument_register_number(survey->convention, operations->atom - DW_OP_reg0);
}

static void survey_variable(struct survey *survey, Dwarf_Die *variable, bool is_own_parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &attribute))
		return;
	/* This fails for a location list. */
	if (dwarf_getlocation(&attribute, &operations, &count) == 0)
		survey->has_settled_parameter |= is_own_parameter && has_settled(survey, operations, count);
	else
		survey->lists++;
	for (ptrdiff_t at = 0; !survey->has_computed_value &&
			       (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &operations, &count)) > 0;)
		survey->has_computed_value = is_computed(operations, count);
}

static void survey_scope(struct survey *survey, const Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope) {
		const int tag = xr_dw_tag(&child);

		if (survey->has_computed_value || ++survey->dies > MOST_DIES)
			return;
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			survey_variable(survey, &child, !depth && tag == DW_TAG_formal_parameter);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && depth < MOST_DEPTH)
			survey_scope(survey, &child, depth + 1);
	}
}

static enum xr_tracking tracking_by_options(const char *producer)
{
	if (!xr_starts_with(producer, "GNU ") || !xr_options_optimise(producer))
		return XR_TRACKS_ASSIGNMENTS;
	if (xr_options_turn_off(producer, "var-tracking"))
		return XR_TRACKS_NOTHING;
	return xr_options_turn_off(producer, "var-tracking-assignments") || strstr(producer, "assignments-toggle") ||
			       strstr(producer, " -fselective-scheduling")
		       ? XR_TRACKS_REGISTERS
		       : XR_TRACKS_ASSIGNMENTS;
}

static enum xr_tracking tracking_by_locations(const struct xr_frame *frame, const char *producer)
{
	struct survey survey = { xr_convention_of(frame->object), .dies = 0 };

	survey_scope(&survey, &frame->function, 0);
	if (survey.has_computed_value)
		return XR_TRACKS_ASSIGNMENTS;
	if (survey.lists)
		return survey.lists >= TELLING_LISTS && !strstr(producer, "-gstrict-dwarf") ? XR_TRACKS_REGISTERS
											    : XR_TRACKS_ASSIGNMENTS;
	if (survey.has_settled_parameter)
		return XR_TRACKS_NOTHING;
	if (!xr_options_optimise(producer))
		return XR_TRACKING_UNRECORDED;
	/* It is the tracking that describes calls. */
	return xr_dw_has(&frame->function, DW_AT_call_all_calls) ||
			       xr_dw_has(&frame->function, DW_AT_GNU_all_call_sites)
		       ? XR_TRACKS_ASSIGNMENTS
		       : XR_TRACKS_NOTHING;
}

enum xr_tracking xr_frame_tracking(const struct xr_frame *frame)
{
	if (!xr_frame_is_by_gcc(frame))
		return XR_TRACKS_ASSIGNMENTS;
	/* After link-time optimisation a function keeps the options of its source. */
	Dwarf_Die source = xr_dw_source(&frame->function), unit;
	const char *producer = xr_frame_producer(frame);
	enum xr_tracking tracking = tracking_by_options(producer);

	if (dwarf_diecu(&source, &unit, NULL, NULL))
		tracking = XR_MAX(tracking, tracking_by_options(xr_dw_string(&unit, DW_AT_producer)));
	return tracking ? tracking : tracking_by_locations(frame, producer);
}
