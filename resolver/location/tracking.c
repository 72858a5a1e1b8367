/* Whether gcc followed a function's variables. A pragma or its limit on size stops that, and is not recorded. */
#include "dwarf/options.h"
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	TELLING_LISTS = 16, /* so many that some entry would be computed, had gcc followed assignments */
	MOST_NEIGHBOURS = 16,
	MOST_DIES = 400,
	MOST_DEPTH = 16,
};

struct survey {
	const struct xr_calling_convention *convention;
	uint64_t size; /* of the function's code */
	size_t dies, lists;
	bool has_settled_parameter, has_lost_parameter;
	bool follows_values; /* one is computed, or an argument of a call is described */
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
	uint64_t covered = 0;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &attribute))
		return;
	/* This fails for a location list. */
	const bool is_list = dwarf_getlocation(&attribute, &operations, &count) != 0;

	survey->has_settled_parameter |= !is_list && is_own_parameter && has_settled(survey, operations, count);
	for (ptrdiff_t at = 0; !survey->follows_values && (at = dwarf_getlocations(&attribute, at, &base, &start, &end,
										   &operations, &count)) > 0;) {
		survey->follows_values = is_computed(operations, count);
		covered += end - start;
	}
	survey->lists += is_list;
	survey->has_lost_parameter |= is_list && is_own_parameter && covered < survey->size;
}

static void survey_scope(struct survey *survey, const Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope) {
		const int tag = xr_dw_tag(&child);

		if (survey->follows_values || ++survey->dies > MOST_DIES)
			return;
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			survey_variable(survey, &child, !depth && tag == DW_TAG_formal_parameter);
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			survey->follows_values = dwarf_haschildren(&child) > 0;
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

static struct survey survey_function(const struct xr_frame *frame, const Dwarf_Die *function)
{
	struct survey survey = { xr_convention_of(frame->object), .size = 0 };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges((Dwarf_Die *)function, at, &base, &start, &end)) > 0;)
		survey.size += end - start;
	if (survey.size)
		survey_scope(&survey, function, 0);
	return survey;
}

/* Had gcc followed assignments, it would mostly give a lost parameter as its value at the entry. */
static bool is_telling(const struct survey *survey)
{
	return survey->follows_values || survey->has_lost_parameter || survey->lists >= TELLING_LISTS;
}

/* That of the nearest function that is telling, as a pragma covers a stretch of the file. Zeros if there is none. */
static struct survey survey_neighbours(const struct xr_frame *frame)
{
	Dwarf_Die die = frame->function, unit;
	bool has_wrapped = false;

	for (int surveyed = 0; surveyed < MOST_NEIGHBOURS;) {
		if (dwarf_siblingof(&die, &die) != 0) {
			if (has_wrapped || !dwarf_diecu((Dwarf_Die *)&frame->function, &unit, NULL, NULL) ||
			    dwarf_child(&unit, &die) != 0)
				break;
			has_wrapped = true;
		}
		if (xr_dw_tag(&die) != DW_TAG_subprogram)
			continue;
		const struct survey survey = survey_function(frame, &die);

		if (is_telling(&survey))
			return survey;
		surveyed += survey.size != 0;
	}
	return (struct survey){ 0 };
}

static enum xr_tracking tracking_by_locations(const struct xr_frame *frame, const char *producer)
{
	const struct survey own = survey_function(frame, &frame->function);

	if (is_telling(&own))
		return own.follows_values ? XR_TRACKS_ASSIGNMENTS : XR_TRACKS_REGISTERS;
	if (!own.lists && own.has_settled_parameter)
		return XR_TRACKS_NOTHING;
	if (!own.lists && !xr_options_optimise(producer))
		return XR_TRACKING_UNRECORDED;
	/* It is the tracking that describes calls. */
	if (!own.lists && !xr_dw_describes_calls(&frame->function))
		return XR_TRACKS_NOTHING;
	const struct survey near = survey_neighbours(frame);

	return near.follows_values || !is_telling(&near) ? XR_TRACKING_PRESUMED : XR_TRACKS_REGISTERS;
}

static enum xr_tracking find_tracking(const struct xr_frame *frame)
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

enum xr_tracking xr_frame_tracking(const struct xr_frame *frame)
{
	if (!frame->tracking)
		return XR_TRACKS_ASSIGNMENTS;
	if (!frame->tracking->is_known)
		*frame->tracking = (struct xr_known_tracking){ true, find_tracking(frame) };
	return frame->tracking->value;
}
