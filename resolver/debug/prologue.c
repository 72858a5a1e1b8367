#include "debug/prologue.h"

#include "debug/libdw_die.h"

/* gcc records its options, of which the last -O counts. clang describes calls only when it optimises. */
static bool is_known_optimised(Dwarf_Die *function, Dwarf_Die *unit)
{
	const char *producer = xr_dw_string(unit, DW_AT_producer);
	bool optimised = false;

	if (strstr(producer, "clang"))
		return dwarf_hasattr(function, DW_AT_call_all_calls) ||
		       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
	for (const char *option = strstr(producer, " -O"); option; option = strstr(option + 1, " -O"))
		optimised = option[3] != '0';
	return optimised;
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

/* With no parameters there is nothing to wait for, and nothing to show that the code is unoptimised. */
static bool keeps_parameters_on_stack(Dwarf_Die *function)
{
	Dwarf_Die child;
	bool any = false;

	XR_EACH_CHILD (child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || !dwarf_hasattr(&child, DW_AT_location))
			continue;
		if (!has_one_stack_slot(&child))
			return false;
		any = true;
	}
	return any;
}

/* The index of the first row at or above `address`. libdw sorts them. */
static size_t first_row_from(Dwarf_Lines *rows, size_t count, Dwarf_Addr address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;
		Dwarf_Addr found = 0;

		dwarf_lineaddr(dwarf_onesrcline(rows, middle), &found);
		if (found < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The row that the compiler marked, or else the function's second: gcc gives the prologue one row of its own. */
static bool find_body(Dwarf_Die *function, Dwarf_Die *unit, Dwarf_Addr entry, Dwarf_Addr *out)
{
	Dwarf_Lines *rows;
	size_t count;
	bool found = false;

	if (!xr_dw_rows(unit, &rows, &count))
		return false;
	for (size_t i = first_row_from(rows, count, entry); i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		Dwarf_Addr address;
		bool marked = false;

		if (dwarf_lineaddr(row, &address) != 0 || dwarf_haspc(function, address) != 1)
			break;
		dwarf_lineprologueend(row, &marked);
		if (marked || (!found && address > entry)) {
			*out = address;
			found = true;
		}
		if (marked)
			break;
	}
	return found;
}

bool xr_unoptimised_body(struct xr_dwarf *dwarf, uint64_t entry, uint64_t *out)
{
	XR_SCRATCH(scratch);
	xr_dies scopes = xr_dwarf_scopes_at(scratch, dwarf, entry);
	Dwarf_Addr body = 0;

	XR_EACH (scope, &scopes) {
		if (dwarf_tag(scope) != DW_TAG_subprogram)
			continue;
		Dwarf_Die *unit = &scopes.items[scopes.count - 1];

		if (is_known_optimised(scope, unit) || !keeps_parameters_on_stack(scope) ||
		    !find_body(scope, unit, entry - xr_dwarf_bias(dwarf), &body))
			return false;
		*out = body + xr_dwarf_bias(dwarf);
		return true;
	}
	return false;
}
