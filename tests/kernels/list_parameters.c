/* Prints each out-of-line function of an ELF file with the names of its parameters, by a plain walk with libdw. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>

static void print_function(Dwarf_Die function)
{
	Dwarf_Attribute origin;
	Dwarf_Die child;

	if (dwarf_attr(&function, DW_AT_abstract_origin, &origin) && !dwarf_formref_die(&origin, &function))
		return;
	printf("%s", dwarf_diename(&function));
	for (int last = dwarf_child(&function, &child); last == 0; last = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && dwarf_diename(&child))
			printf(" %s", dwarf_diename(&child));
	printf("\n");
}

int main(int argc, char **argv)
{
	Dwarf *dwarf = argc == 2 ? dwarf_begin(open(argv[1], O_RDONLY | O_CLOEXEC), DWARF_C_READ) : NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	Dwarf_Die die;

	if (!dwarf)
		return 2;
	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
		for (int last = dwarf_child(&root, &die); last == 0; last = dwarf_siblingof(&die, &die))
			if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_diename(&die) &&
			    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
				print_function(die);
	return dwarf_end(dwarf);
}
