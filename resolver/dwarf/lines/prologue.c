#include "dwarf/lines/prologue.h"

#include "dwarf/lines/source.h"
#include "dwarf/options.h"
#include "raw_dwarf/libdw_die.h"

/* clang records no options, but describes calls only when it optimises. */
static bool is_known_optimised(Dwarf_Die *function, Dwarf_Die *unit)
{
	const char *producer = xr_dw_string(unit, DW_AT_producer);

	if (strstr(producer, "clang"))
		return xr_dw_describes_calls(function);
	return xr_options_optimise(producer);
}

static bool has_one_stack_slot(Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	/* This fails for a location list. */
	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &attribute), &operations, &count) != 0 || !count)
		return false;
	return operations->atom == DW_OP_fbreg || (operations->atom >= DW_OP_breg0 && operations->atom <= DW_OP_breg31);
}

/* Whether some parameter has one stack slot throughout, or else whether some has another location. */
static bool has_parameter(Dwarf_Die *function, bool on_stack)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, function)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && dwarf_hasattr(&child, DW_AT_location) &&
		    has_one_stack_slot(&child) == on_stack)
			return true;
	return false;
}

/* With no parameters there is nothing to wait for, and nothing to show that the code is unoptimised. */
static bool keeps_parameters_on_stack(Dwarf_Die *function)
{
	return has_parameter(function, true) && !has_parameter(function, false);
}

/* Up to the end of the function's part that holds `entry`. */
static struct xr_range code_from(struct xr_dwarf *dwarf, Dwarf_Die *function, uint64_t entry)
{
	uint64_t bias = xr_dwarf_bias(dwarf);
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		if (xr_range_holds((struct xr_range){ start + bias, end + bias }, entry))
			return (struct xr_range){ entry, end + bias };
	return (struct xr_range){ 0 };
}

/* gcc marks no row, but gives the prologue one of its own. Several rows may lie at the entry. */
bool xr_prologue_end(struct xr_dwarf *dwarf, Dwarf_Die *function, uint64_t entry, uint64_t *out)
{
	XR_SCRATCH(scratch);
	xr_source_rows rows = { 0 };
	struct xr_error ignored;
	bool found = false;

	if (xr_dwarf_rows_in(scratch, dwarf, entry, code_from(dwarf, function, entry), &rows, &ignored) != XR_OK)
		return false;
	XR_EACH (row, &rows) {
		if (row->ends_prologue || (!found && row->code.start > entry)) {
			*out = row->code.start;
			found = true;
		}
		if (row->ends_prologue)
			break;
	}
	return found;
}

/* The out-of-line function at `entry`, unless it is known to be optimised; or NULL. */
static Dwarf_Die *find_plain_function(struct xr_arena *arena, struct xr_dwarf *dwarf, uint64_t entry, Dwarf_Die **unit)
{
	xr_dies scopes = xr_dwarf_scopes_at(arena, dwarf, entry);

	XR_EACH (scope, &scopes) {
		*unit = &scopes.items[scopes.count - 1];
		if (dwarf_tag(scope) == DW_TAG_subprogram)
			return is_known_optimised(scope, *unit) ? NULL : scope;
	}
	return NULL;
}

bool xr_unoptimised_body(struct xr_dwarf *dwarf, uint64_t entry, uint64_t *out)
{
	XR_SCRATCH(scratch);
	Dwarf_Die *unit, *function = find_plain_function(scratch, dwarf, entry, &unit);

	return function && keeps_parameters_on_stack(function) && xr_prologue_end(dwarf, function, entry, out);
}

bool xr_is_unoptimised(struct xr_dwarf *dwarf, uint64_t entry)
{
	XR_SCRATCH(scratch);
	Dwarf_Die *unit, *function = find_plain_function(scratch, dwarf, entry, &unit);
	const char *producer = function ? xr_dw_string(unit, DW_AT_producer) : "";

	/* gcc has recorded its options if -g is among them, but not those of a pragma. */
	return (xr_starts_with(producer, "GNU C") && strstr(producer, " -g") && !has_parameter(function, false)) ||
	       xr_options_keep_go_plain(producer) || (function && keeps_parameters_on_stack(function));
}
