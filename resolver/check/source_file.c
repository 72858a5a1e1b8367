#include "check/source_file.h"

#include "dwarf/libdw_die.h"
#include "dwarf/search.h"

const char *xr_path_tail(const char *path)
{
	const char *tail = xr_base_name(path);

	if (tail > path)
		tail--;
	while (tail > path && tail[-1] != '/')
		tail--;
	return tail;
}

const char *xr_single_spaced(struct xr_arena *arena, const char *text)
{
	char *spaced = xr_alloc(arena, strlen(text) + 1, 1), *end = spaced;

	for (; *text; text++)
		if (!xr_is_space(*text))
			*end++ = *text;
		else if (end > spaced && text[1] && !xr_is_space(text[1]))
			*end++ = ' ';
	return spaced;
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
