#include "object/embedded_data.h"

#include "base/map.h"
#include "base/search.h"
#include "object/user_layout.h"

#include <inttypes.h>

/* Holds until the next one. */
struct mark {
	uint64_t address;
	bool is_data;
};

/* What one function's instructions show. */
struct inferred {
	uint64_t function;
	size_t size;
	bool *is_data;
};

struct xr_code_marks {
	XR_VEC(struct mark) sorted;
	struct xr_map by_function; /* of struct inferred, in a file that has no marks */
	const struct inferred *latest;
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
	uint64_t bias = object->kind == XR_OBJECT_USER && object->elf ? xr_prelink_bias(object->elf, elf) : 0;
	struct xr_elf_symbol row;

	for (size_t i = 1; i < rows.count; i++)
		if (xr_elf_symbol(&rows, i, &row) && row.section && row.section->flags & SHF_EXECINSTR &&
		    is_mapping_symbol(row.name))
			XR_PUSH(object->arena, &object->code_marks->sorted, { row.value + bias, row.name[1] == 'd' });
}

static struct xr_code_marks *marks_of(struct xr_object *object)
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

static const struct inferred *infer(struct xr_object *object, uint64_t function)
{
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "%" PRIx64, function);
	struct inferred *inferred = xr_map_get(&object->code_marks->by_function, key);

	if (inferred)
		return inferred;

	const struct xr_symbol *symbol = xr_object_symbol_at(object, function);
	const char *witness = object->arch.abi->kprobes.thumb_witness;
	struct xr_function_code code = {
		.bytes = xr_slice_head(xr_object_bytes(object, function),
				       symbol ? xr_object_symbol_end(object, symbol) - function : 0),
		.address = function,
		.big_endian = object->arch.big_endian,
		.thumb = (symbol && symbol->thumb) || (witness && xr_symtab_find(object->symtab, witness)),
	};

	inferred = XR_NEW(object->arena, struct inferred, 1);
	*inferred = (struct inferred){ function, code.bytes.size, XR_NEW(object->arena, bool, code.bytes.size) };
	object->arch.abi->find_data(&code, inferred->is_data);
	xr_map_put(object->arena, &object->code_marks->by_function, xr_strdup(object->arena, key), inferred);
	return inferred;
}

bool xr_is_embedded_data(struct xr_object *object, uint64_t function, uint64_t address)
{
	if (!object->arch.abi->find_data)
		return false;

	struct xr_code_marks *marks = marks_of(object);

	if (!marks->sorted.count) {
		if (!marks->latest || marks->latest->function != function)
			marks->latest = infer(object, function);
		return address - function < marks->latest->size && marks->latest->is_data[address - function];
	}

	size_t after = XR_LOWER_BOUND(&marks->sorted, address, address + 1);

	/* A mark before the function proves nothing: the function's own may have been stripped. */
	return after && marks->sorted.items[after - 1].is_data && marks->sorted.items[after - 1].address >= function;
}
