/*
 * list_dwarf functions FILE: each out-of-line function, with the names of its parameters.
 * list_dwarf structs FILE: each unit's structs, with their sizes and the lines that define them.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static void print_function(Dwarf_Die function)
{
	Dwarf_Attribute origin;
	Dwarf_Die child;

	if (dwarf_tag(&function) != DW_TAG_subprogram || !dwarf_diename(&function) ||
	    !(dwarf_hasattr(&function, DW_AT_low_pc) || dwarf_hasattr(&function, DW_AT_ranges)))
		return;
	if (dwarf_attr(&function, DW_AT_abstract_origin, &origin) && !dwarf_formref_die(&origin, &function))
		return;
	printf("%s", dwarf_diename(&function));
	for (int last = dwarf_child(&function, &child); last == 0; last = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && dwarf_diename(&child))
			printf(" %s", dwarf_diename(&child));
	printf("\n");
}

static void print_struct(Dwarf_Die die)
{
	int line;

	if (dwarf_tag(&die) == DW_TAG_structure_type && dwarf_diename(&die) && dwarf_bytesize(&die) > 0 &&
	    dwarf_decl_line(&die, &line) == 0)
		printf("%s %d %d\n", dwarf_diename(&die), dwarf_bytesize(&die), line);
}

int main(int argc, char **argv)
{
	Dwarf *dwarf = argc == 3 ? dwarf_begin(open(argv[2], O_RDONLY | O_CLOEXEC), DWARF_C_READ) : NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	Dwarf_Die die;

	if (!dwarf)
		return 2;
	void (*print)(Dwarf_Die) = strcmp(argv[1], "structs") == 0 ? print_struct : print_function;

	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
		for (int last = dwarf_child(&root, &die); last == 0; last = dwarf_siblingof(&die, &die))
			print(die);
	return dwarf_end(dwarf);
}
