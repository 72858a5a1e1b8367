#include "object/embedded_data.h"

#include "base/search.h"

/* Holds until the next one. */
struct mark {
	uint64_t address;
	bool is_data;
};

struct xr_code_marks {
	XR_VEC(struct mark) sorted;
};

/* Of two at one address the later counts, and that is the one for code. */
static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return a->address != b->address ? XR_ORDER(a->address, b->address) : XR_ORDER(b->is_data, a->is_data);
}

/* $a, $t or $d, to which an assembler may add a dot and a number. */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && name[1] && strchr("atd", name[1]) && (!name[2] || name[2] == '.');
}

static void collect(struct xr_object *object, const struct xr_elf *elf)
{
	struct xr_elf_symbols rows = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_SYMTAB));
	struct xr_elf_symbol row;

	for (size_t i = 1; i < rows.count; i++)
		if (xr_elf_symbol(&rows, i, &row) && row.section && row.section->flags & SHF_EXECINSTR &&
		    is_mapping_symbol(row.name))
			XR_PUSH(object->arena, &object->code_marks->sorted, { row.value, row.name[1] == 'd' });
}

static const struct xr_code_marks *marks_of(struct xr_object *object)
{
	if (object->code_marks)
		return object->code_marks;
	object->code_marks = XR_NEW(object->arena, struct xr_code_marks, 1);
	if (object->elf)
		collect(object, object->elf);
	if (object->debug && !object->code_marks->sorted.count)
		collect(object, object->debug);
	XR_SORT(&object->code_marks->sorted, compare_marks);
	return object->code_marks;
}

bool xr_is_embedded_data(struct xr_object *object, uint64_t function, uint64_t address)
{
	if (!object->arch.abi->embeds_data)
		return false;

	const struct xr_code_marks *marks = marks_of(object);
	size_t after = XR_LOWER_BOUND(&marks->sorted, address, address + 1);

	/* A mark before the function proves nothing: the function's own may have been stripped. */
	return after && marks->sorted.items[after - 1].is_data && marks->sorted.items[after - 1].address >= function;
}
