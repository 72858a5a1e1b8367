#include "probe/source_file.h"

#include <dwarf.h>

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

xr_strings xr_functions_beside(struct xr_arena *arena, const Dwarf_Die *function)
{
	Dwarf_Die copy = *function, unit, die;
	const char *file = dwarf_decl_file(&copy);
	xr_strings names = { 0 };

	if (!file || !dwarf_diecu(&copy, &unit, NULL, NULL) || dwarf_child(&unit, &die))
		return names;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		const char *name = dwarf_diename(&die), *its_file = dwarf_decl_file(&die);

		if (name && its_file && xr_equal(its_file, file))
			XR_PUSH(arena, &names, name);
	} while (!dwarf_siblingof(&die, &die));
	xr_sort_unique(&names);
	return names;
}
