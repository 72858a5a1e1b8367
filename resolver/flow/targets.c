#include "flow/targets.h"

#include "base/search.h"
#include "object/relocate.h"

struct code_relocation {
	uint64_t address, addend;
	uint32_t symbol;
	bool has_addend;
};

struct xr_code_relocations {
	XR_VEC(struct code_relocation) sorted;
	struct xr_elf_symbols symbols;
};

static int compare_relocations(const void *left, const void *right)
{
	const struct code_relocation *a = left, *b = right;

	return XR_ORDER(a->address, b->address);
}

static const struct xr_code_relocations *relocations_of(struct xr_object *object)
{
	const struct xr_elf *elf = object->elf;
	struct xr_relocation row;

	if (object->code_relocations)
		return object->code_relocations;
	XR_SCRATCH(scratch);
	struct xr_code_relocations *all = XR_NEW(object->arena, struct xr_code_relocations, 1);

	all->symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_SYMTAB));
	XR_EACH (table, &elf->sections) {
		if ((table->type != SHT_REL && table->type != SHT_RELA) || table->info >= elf->sections.count)
			continue;
		const struct xr_section *code = &elf->sections.items[table->info];

		for (size_t i = 0; code->flags & SHF_EXECINSTR && xr_relocation_at(elf, table, i, &row); i++)
			if (row.symbol)
				XR_PUSH(scratch, &all->sorted,
					{ code->address + row.position, row.addend, row.symbol, row.has_addend });
	}
	XR_SORT(&all->sorted, compare_relocations);
	XR_KEEP(object->arena, &all->sorted);
	return object->code_relocations = all;
}

/* The first relocation from `start` to the step's end. */
static bool find_reference(struct xr_object *object, const struct xr_step *step, uint64_t start,
			   struct xr_reference *out)
{
	if (!object->elf || object->elf->type != ET_REL)
		return false;
	const struct xr_code_relocations *all = relocations_of(object);
	size_t index = XR_LOWER_BOUND(&all->sorted, address, start);
	struct xr_elf_symbol symbol;

	if (index == all->sorted.count)
		return false;
	const struct code_relocation *found = &all->sorted.items[index];

	if (found->address >= step->address + step->instruction.length ||
	    !xr_elf_symbol(&all->symbols, found->symbol, &symbol))
		return false;
	if (object->arch.abi->code_address && symbol.section && symbol.section->flags & SHF_EXECINSTR)
		symbol.value = object->arch.abi->code_address(symbol.value, symbol.other).address;
	*out = (struct xr_reference){ symbol.value + found->addend, found->address - step->address, found->has_addend,
				      symbol.section ? NULL : symbol.name };
	return true;
}

bool xr_find_reference(struct xr_object *object, const struct xr_step *step, struct xr_reference *out)
{
	return find_reference(object, step, step->address, out);
}

static void relocate(struct xr_object *object, struct xr_step *step)
{
	const struct xr_instruction *instruction = &step->instruction;
	struct xr_reference found;

	/* The second of a pair, such as auipc and jalr, counts from the first, which has the relocation. */
	if (!find_reference(object, step, step->address + (uint64_t)XR_MIN(instruction->branch_bias, 0), &found))
		return;
	step->import = found.import;
	step->target = found.import ? 0
				    : found.address - found.field +
					      (uint64_t)(found.has_addend ? instruction->branch_bias
									  : instruction->branch_offset);
}

/* Mitigations of speculation, and shared epilogues, turn these transfers into direct ones. */
static void see_through_thunk(struct xr_instruction *instruction, const char *name)
{
	static const struct {
		const char *prefix;
		enum xr_transfer jump;
	} thunks[] = {
		{ "__x86_return_thunk", XR_RETURNS },
		{ "__s390_indirect_jump_r14", XR_RETURNS },
		{ "_restgpr", XR_RETURNS },
		{ "_restfpr", XR_RETURNS },
		{ "__riscv_restore_", XR_RETURNS },
		{ "__x86_indirect_", XR_JUMPS_INDIRECTLY },
		{ "__llvm_retpoline_", XR_JUMPS_INDIRECTLY },
		{ "__s390_indirect_jump_", XR_JUMPS_INDIRECTLY },
		/* For an erratum, the linker moves one instruction out of line. */
		{ "e843419@", XR_FALLS_THROUGH },
		{ "__CortexA53843419_", XR_FALLS_THROUGH },
	};

	for (size_t i = 0; i < XR_COUNT(thunks); i++) {
		if (*name != *thunks[i].prefix || !xr_starts_with(name, thunks[i].prefix))
			continue;
		if (instruction->transfer == XR_JUMPS)
			instruction->transfer = thunks[i].jump;
		else if (instruction->transfer == XR_CALLS && thunks[i].jump == XR_JUMPS_INDIRECTLY)
			instruction->transfer = XR_CALLS_INDIRECTLY;
		return;
	}
}

void xr_find_target(struct xr_object *object, struct xr_range part, struct xr_step *step)
{
	struct xr_instruction *instruction = &step->instruction;
	const struct xr_symtab *symtab = object->symtab;

	if (instruction->transfer != XR_JUMPS && instruction->transfer != XR_CALLS)
		return;
	step->target = (step->address >> instruction->region_bits << instruction->region_bits) +
		       (uint64_t)instruction->branch_offset;
	if (object->arch.abi->word_size == 4)
		step->target = (uint32_t)step->target;
	relocate(object, step);
	if (step->import) {
		see_through_thunk(instruction, step->import);
		return;
	}
	if (xr_range_holds(part, step->target))
		return;
	for (size_t i = xr_symtab_lower_bound(symtab, step->target);
	     i < symtab->symbols.count && symtab->symbols.items[i].address == step->target; i++)
		see_through_thunk(instruction, symtab->symbols.items[i].name);
}
