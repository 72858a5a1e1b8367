#include "dwarf/outline.h"

#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MAX_BLOCK_DEPTH = 64
};

struct survey {
	struct xr_arena *arena;
	struct xr_dwarf *dwarf;
	const char *file;
	struct xr_outline *outline;
	struct xr_error *err;
};

static void add_item(struct survey *survey, const char *name, uint64_t line)
{
	if (name)
		XR_PUSH(survey->arena, &survey->outline->items, (struct xr_outline_item){ name, line });
}

static enum xr_code add_call(struct survey *survey, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr after;
	Dwarf_Die callee;
	struct xr_source_line source;

	if (!dwarf_attr(call, DW_AT_call_origin, &attribute) && !dwarf_attr(call, DW_AT_abstract_origin, &attribute))
		return XR_OK;
	if (!dwarf_formref_die(&attribute, &callee))
		return XR_OK;
	if (!dwarf_attr(call, DW_AT_call_return_pc, &attribute) && !dwarf_attr(call, DW_AT_low_pc, &attribute))
		return XR_OK;
	if (dwarf_formaddr(&attribute, &after) != 0)
		return XR_OK;
	XR_TRY(xr_dwarf_line_at(survey->dwarf, after - 1 + xr_dwarf_bias(survey->dwarf), &source, survey->err));
	if (source.path && survey->file && xr_equal(xr_base_name(source.path), xr_base_name(survey->file)))
		add_item(survey, dwarf_diename(&callee), source.line);
	return XR_OK;
}

static enum xr_code add_items(struct survey *survey, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die die;

	XR_EACH_CHILD (die, scope) {
		const char *name = dwarf_diename(&die);
		int tag = dwarf_tag(&die);
		bool is_variable = tag == DW_TAG_variable && name && name[0] != '_'; /* not a macro's temporary */
		Dwarf_Word line;

		if (tag == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			XR_TRY(add_items(survey, &die, depth + 1));
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			XR_TRY(add_call(survey, &die));
		else if ((is_variable || tag == DW_TAG_inlined_subroutine) &&
			 xr_dw_number(&die, is_variable ? DW_AT_decl_line : DW_AT_call_line, &line))
			add_item(survey, name, line);
	}
	return XR_OK;
}

enum xr_code xr_outline_of(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place, const char *file,
			   struct xr_outline *out, struct xr_error *err)
{
	struct survey survey = { arena, dwarf, file, out, err };
	Dwarf_Die function, unit;
	int first_line;

	*out = (struct xr_outline){ 0 };
	if (!xr_dwarf_die(dwarf, place, &function) || !dwarf_diecu(&function, &unit, NULL, NULL) ||
	    dwarf_decl_line(&function, &first_line))
		return XR_OK;
	out->function = dwarf_diename(&function);
	out->first_line = (unsigned)first_line;
	out->marks_statements = xr_starts_with(xr_dw_string(&unit, DW_AT_producer), "GNU");
	return add_items(&survey, &function, 0);
}

/* Files are compared by their numbers in the unit, since their names would cost libdw a whole line table. */
xr_strings xr_functions_beside(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place)
{
	Dwarf_Die function, unit, die;
	Dwarf_Word file, its_file;
	xr_strings names = { 0 };

	if (!xr_dwarf_die(dwarf, place, &function))
		return names;
	Dwarf_Die source = xr_dw_source(&function);

	if (!xr_dw_number(&source, DW_AT_decl_file, &file) || !dwarf_diecu(&source, &unit, NULL, NULL))
		return names;
	XR_EACH_CHILD (die, &unit)
		if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration) &&
		    xr_dw_number(&die, DW_AT_decl_file, &its_file) && its_file == file && dwarf_diename(&die))
			XR_PUSH(arena, &names, dwarf_diename(&die));
	xr_sort_unique(&names);
	return names;
}
