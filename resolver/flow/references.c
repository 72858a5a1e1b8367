#include "flow/references.h"

#include "flow/values.h"
#include "object/user_cache.h"

/* From the cheapest search of a function's code to the dearest. */
enum depth {
	UNSEARCHED,
	CALLS,
	ADDRESSES,
};

/* By the index of the first symbol at each address. */
struct xr_references {
	bool *is_referred_to;
	uint8_t *depths;
	enum depth least;		      /* to which every function was searched */
	bool *is_low_half;		      /* by 16 bits that MIPS code adds to a page from its offset table */
	uint64_t offset_table;		      /* from which code that can be moved counts addresses */
	const struct xr_section *descriptors; /* or NULL */
	bool is_opaque;			      /* its relocations are packed */
};

enum {
	LOW_WORD = 4, /* bytes of an address that are compared */
	SHT_ANDROID_REL = 0x60000001,
	SHT_ANDROID_RELA,
};

static size_t index_of(const struct xr_object *object, const struct xr_symbol *symbol)
{
	return xr_symtab_lower_bound(object->symtab, symbol->address);
}

/* These hold the address of every function, called or not. */
static bool lists_functions(const struct xr_section *section)
{
	return section &&
	       (xr_starts_with(section->name, ".eh_frame") || xr_equal(section->name, ".opd") ||
		xr_equal(section->name, "__patchable_function_entries") || xr_equal(section->name, "__mcount_loc"));
}

/* On ppc64 ELFv1, a pointer to a function is one to its descriptor. */
static uint64_t past_descriptor(const struct xr_object *object, uint64_t address)
{
	const struct xr_section *descriptors = object->user->references->descriptors;

	return descriptors && address - descriptors->address < descriptors->bytes.size
		       ? xr_uint_at(descriptors->bytes, address - descriptors->address, 8, object->arch.big_endian)
		       : address;
}

/* `from` may be NULL. */
static void add_reference(struct xr_object *object, const struct xr_symbol *from, uint64_t address)
{
	address = past_descriptor(object, address);
	const struct xr_symbol *to = xr_symtab_containing(object->symtab, address);

	if (to && address - to->address <= (uint64_t)to->local_entry + to->thumb &&
	    !(from && from->address == to->address))
		object->user->references->is_referred_to[index_of(object, to)] = true;
}

/* `near` gives the upper half of each address. */
static void search_words(struct xr_object *object, struct xr_bytes bytes, size_t stride, uint64_t near)
{
	for (size_t offset = 0; offset + LOW_WORD <= bytes.size; offset += stride)
		add_reference(object, NULL,
			      near >> 32 << 32 | xr_uint_at(bytes, offset, LOW_WORD, object->arch.big_endian));
}

/* Each has three words: where it applies, its kind, and the address. */
static void search_relocations(struct xr_object *object, const struct xr_section *section)
{
	const size_t word = object->arch.abi->word_size;
	const bool big_endian = object->arch.big_endian;

	for (size_t offset = 0; offset + 3 * word <= section->bytes.size; offset += 3 * word)
		if (!lists_functions(
			    xr_elf_section_at(object->elf, xr_uint_at(section->bytes, offset, word, big_endian))))
			add_reference(object, NULL, xr_uint_at(section->bytes, offset + 2 * word, word, big_endian));
}

/* Those of sections come first, and one may have a function's address. */
static struct xr_bytes exported_symbols(const struct xr_object *object, const struct xr_section *table)
{
	const uint64_t start =
		(uint64_t)table->info * (object->arch.abi->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));

	return xr_slice(table->bytes, start, table->bytes.size - XR_MIN(start, table->bytes.size));
}

/* That takes in the dynamic symbols and relocations. Code that can be moved holds no address. */
static void search_sections(struct xr_object *object)
{
	const struct xr_section *table = xr_elf_section(object->elf, ".got.plt");

	table = table ? table : xr_elf_section(object->elf, ".got");
	object->user->references->offset_table = table ? table->address : 0;
	object->user->references->descriptors = xr_elf_section(object->elf, ".opd");
	add_reference(object, NULL, object->elf->entry);
	XR_EACH (section, &object->elf->sections) {
		const bool is_code = section->flags & SHF_EXECINSTR;

		object->user->references->is_opaque |=
			section->type == SHT_ANDROID_REL || section->type == SHT_ANDROID_RELA;
		if (!(section->flags & SHF_ALLOC) || lists_functions(section))
			continue;
		if (section->type == SHT_RELA)
			search_relocations(object, section);
		else if (section->type == SHT_DYNSYM)
			search_words(object, exported_symbols(object, section), LOW_WORD, section->address);
		else if (!is_code || object->elf->type == ET_EXEC)
			search_words(object, section->bytes, is_code ? object->arch.abi->instruction_align : LOW_WORD,
				     section->address);
	}
}

static struct xr_references *references_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);
	const size_t count = object->symtab->symbols.count;

	if (!cache->references) {
		const struct xr_references none = { XR_NEW(object->arena, bool, count),
						    XR_NEW(object->arena, uint8_t, count), UNSEARCHED,
						    .is_low_half = XR_NEW(object->arena, bool, UINT16_MAX + 1) };

		cache->references = xr_memdup(object->arena, &none, sizeof(none));
		search_sections(object);
	}
	return cache->references;
}

static void add_parts_of_addresses(struct xr_object *object, struct xr_sum sum)
{
	struct xr_references *known = object->user->references;

	if (sum.is_relative)
		return;
	if (object->arch.abi->addressing.entry_register)
		known->is_low_half[(uint16_t)sum.offset] = true;
	if (known->offset_table)
		add_reference(object, NULL, known->offset_table + (uint64_t)sum.offset);
}

/* As far as the next symbol, since local functions may have lost theirs. */
static void search_code(struct xr_object *object, const struct xr_symbol *function, enum depth depth)
{
	XR_SCRATCH(scratch);
	struct xr_range code = { function->address, xr_object_symbol_end(object, function) };
	const struct xr_section *section = xr_elf_section_at(object->elf, code.start);

	if (section && xr_symtab_lower_bound(object->symtab, section->address) == index_of(object, function))
		code.start = section->address;
	const struct xr_flow flow = xr_flow_in(scratch, object, (xr_ranges){ &code, 1, 1 }, function->thumb);
	struct xr_values values = xr_new_values(scratch, object, &flow);

	values.is_hasty = true;
	XR_EACH (step, &flow.steps) {
		if (step->target)
			add_reference(object, step->address - function->address < function->size ? function : NULL,
				      step->target);
		if (depth == CALLS)
			continue;
		XR_EACH (operation, xr_operations_of(&values, step)) {
			if (operation->kind != XR_ASSIGNS)
				continue;
			add_parts_of_addresses(object, operation->sum);
			const struct xr_held value = xr_values_are_exhausted(&values) || !flow.entry
							     ? (struct xr_held){ 0 }
							     : xr_value_of_sum(&values, step, operation);

			if (!value.unknown.source)
				add_reference(object, function, value.constant);
		}
	}
}

static void search_symbol(struct xr_object *object, size_t index, enum depth depth)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;

	if (index >= symbols->count || !xr_symbol_is_code(&symbols->items[index]))
		return;
	uint8_t *searched = &object->user->references->depths[index_of(object, &symbols->items[index])];

	if (*searched < depth)
		search_code(object, &symbols->items[index], depth);
	*searched = XR_MAX(*searched, depth);
}

/* GNU ld's veneer for a jump from Thumb code changes the instruction set half way. */
static bool has_veneer(const struct xr_object *object, const struct xr_symbol *function)
{
	XR_SCRATCH(scratch);

	return xr_symtab_find(object->symtab, xr_format(scratch, "__%s_from_thumb", function->name)) != NULL;
}

bool xr_is_referred_to(struct xr_object *object, const struct xr_symbol *function)
{
	const size_t count = object->symtab->symbols.count, index = index_of(object, function);

	if (!object->elf)
		return true;
	struct xr_references *known = references_of(object);

	if (known->is_opaque || has_veneer(object, function))
		return true;
	/* Most functions are called from nearby. */
	for (; known->least < ADDRESSES; known->least++)
		for (size_t distance = 0; distance < count; distance++) {
			if (known->is_referred_to[index])
				return true;
			search_symbol(object, index + distance, known->least + 1);
			search_symbol(object, index - distance, known->least + 1);
		}
	return known->is_referred_to[index] || known->is_low_half[(uint16_t)function->address];
}
