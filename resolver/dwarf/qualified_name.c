#include "dwarf/qualified_name.h"

#include "dwarf/search.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MAX_ORIGIN_CHAIN = 8
};

bool xr_dwarf_function_names(struct xr_dwarf *dwarf, struct xr_die_place place, struct xr_function_names *out)
{
	Dwarf_Die die;

	if (!xr_dwarf_die(dwarf, place, &die))
		return false;
	const char *linkage_name = xr_dw_string(&die, DW_AT_linkage_name);

	*out = (struct xr_function_names){ .linkage_name = *linkage_name ? linkage_name : NULL,
					   .is_inlined = xr_dw_tag(&die) != DW_TAG_subprogram,
					   .is_external = xr_dw_has(&die, DW_AT_external) };
	return true;
}

/* The child of `scope` that is, or holds, the entry at `offset`. Children lie in order of their offsets. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off offset)
{
	Dwarf_Die child;
	bool found = false;

	for (int end = dwarf_child(scope, &child); !end && dwarf_dieoffset(&child) <= offset;
	     end = dwarf_siblingof(&child, &child)) {
		*scope = child;
		found = true;
	}
	return found;
}

const char *xr_dwarf_qualified_name(struct xr_arena *arena, struct xr_dwarf *dwarf, struct xr_die_place place)
{
	struct xr_text text = { .arena = arena };
	Dwarf_Attribute attribute;
	Dwarf_Die die, scope;

	if (!xr_dwarf_die(dwarf, place, &die))
		return NULL;
	const char *name = dwarf_diename(&die);

	for (int i = 0; i < MAX_ORIGIN_CHAIN; i++)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die) &&
		    !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &die))
			break;
	if (!name || !dwarf_diecu(&die, &scope, NULL, NULL))
		return name;
	while (step_towards(&scope, dwarf_dieoffset(&die)) && dwarf_dieoffset(&scope) != dwarf_dieoffset(&die))
		if (dwarf_diename(&scope))
			xr_text_format(&text, "%s::", dwarf_diename(&scope));
	xr_text_add(&text, name);
	return xr_text_string(&text);
}
