#include "object/elf_symtab.h"

#include "base/map.h"
#include "base/parallel.h"
#include "object/relocate.h"
#include "object/symbol_name.h"

enum {
	PREFETCHED_ROWS = 16
};

static size_t row_size(const struct xr_elf *elf)
{
	return elf->arch.abi->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct xr_elf_symbols xr_elf_symbols(const struct xr_elf *elf, const struct xr_section *table)
{
	struct xr_elf_symbols symbols = { .elf = elf };

	if (!table || table->link >= elf->sections.count)
		return symbols;
	symbols.rows = table->bytes;
	symbols.names = elf->sections.items[table->link].bytes;
	symbols.count = table->bytes.size / row_size(elf);
	if (elf->sections.count < SHN_LORESERVE)
		return symbols;
	XR_EACH (section, &elf->sections)
		if (section->type == SHT_SYMTAB_SHNDX && section->link == (size_t)(table - elf->sections.items))
			symbols.section_numbers = section->bytes;
	return symbols;
}

/* Read in place: libelf would first copy the whole table of a file in the other byte order. */
static Elf64_Sym load_row(const struct xr_elf_symbols *symbols, size_t index)
{
	const uint8_t *row = symbols->rows.data + index * row_size(symbols->elf);
	bool big_endian = symbols->elf->arch.big_endian;

#define FIELD(type, name) .name = xr_load_uint(row + offsetof(type, name), sizeof(((type *)0)->name), big_endian)
#define ROW(type)                                                                                                      \
	(Elf64_Sym)                                                                                                    \
	{                                                                                                              \
		FIELD(type, st_name), FIELD(type, st_info), FIELD(type, st_other), FIELD(type, st_shndx),              \
			FIELD(type, st_value), FIELD(type, st_size)                                                    \
	}
	return symbols->elf->arch.abi->word_size == 8 ? ROW(Elf64_Sym) : ROW(Elf32_Sym);
#undef ROW
#undef FIELD
}

bool xr_elf_symbol(const struct xr_elf_symbols *symbols, size_t index, struct xr_elf_symbol *out)
{
	if (index >= symbols->count)
		return false;
	const struct xr_elf *elf = symbols->elf;
	Elf64_Sym row = load_row(symbols, index);
	uint64_t number = row.st_shndx < SHN_LORESERVE ? row.st_shndx : SHN_UNDEF;

	if (row.st_shndx == SHN_XINDEX) {
		struct xr_reader numbers = { symbols->section_numbers, elf->arch.big_endian, false, index * 4ULL };

		number = xr_read_uint(&numbers, 4);
	}
	if (number >= elf->sections.count)
		return false;
	*out = (struct xr_elf_symbol){
		.name = xr_string_at(symbols->names, row.st_name),
		.value = row.st_value,
		.size = row.st_size,
		.section = number ? &elf->sections.items[number] : NULL,
		.absolute = row.st_shndx == SHN_ABS,
		.type = ELF64_ST_TYPE(row.st_info),
		.binding = ELF64_ST_BIND(row.st_info),
		.other = row.st_other,
	};
	if (out->section && elf->type == ET_REL)
		out->value += out->section->address;
	return out->name != NULL;
}

enum xr_code xr_symbol_converter_for(struct xr_arena *arena, const struct xr_elf *code, struct xr_symbol_converter *out,
				     struct xr_error *err)
{
	const char *name = code->arch.abi->descriptor_section;
	const struct xr_section *descriptors = name ? xr_elf_section(code, name) : NULL;

	*out = (struct xr_symbol_converter){ .arena = arena, .arch = code->arch };
	if (!descriptors)
		return XR_OK;
	out->descriptors_address = descriptors->address;
	return xr_relocated_bytes(arena, code, descriptors->address, descriptors->size, &out->descriptors, err);
}

static bool is_function(const struct xr_elf_symbol *row)
{
	return row->type == STT_FUNC || row->type == STT_GNU_IFUNC;
}

static enum xr_symbol_kind code_kind(const struct xr_elf_symbol *row)
{
	return row->type == STT_GNU_IFUNC ? XR_SYMBOL_IFUNC : XR_SYMBOL_CODE;
}

bool xr_convert_symbol(const struct xr_symbol_converter *converter, const struct xr_elf_symbol *row,
		       struct xr_symbol *out)
{
	const struct xr_abi *abi = converter->arch.abi;

	if (row->type == STT_SECTION || row->type == STT_FILE || row->type == STT_TLS || !*row->name)
		return false;
	if (!row->absolute && !(row->section && row->section->flags & SHF_ALLOC))
		return false;
	*out = (struct xr_symbol){
		.name = row->name,
		.address = row->value,
		.size = (uint32_t)XR_MIN(row->size, (uint64_t)UINT32_MAX),
		.kind = row->section ? XR_SYMBOL_DATA : XR_SYMBOL_ABSOLUTE,
		.global = row->binding != STB_LOCAL,
		.weak = row->binding == STB_WEAK,
		.label = row->type == STT_NOTYPE,
	};
	if (!row->section || !(row->section->flags & SHF_EXECINSTR) || row->type == STT_OBJECT)
		return true;
	out->kind = code_kind(row);
	if (abi->code_address && is_function(row)) {
		struct xr_code_address code = abi->code_address(row->value, row->other);

		out->address = code.address;
		out->local_entry = code.local_entry;
		out->thumb = code.thumb;
	}
	return true;
}

bool xr_convert_descriptor(const struct xr_symbol_converter *converter, const struct xr_elf_symbol *row,
			   struct xr_symbol *out)
{
	const struct xr_abi *abi = converter->arch.abi;
	struct xr_bytes entry =
		xr_slice(converter->descriptors, row->value - converter->descriptors_address, abi->word_size);

	if (!entry.data || !is_function(row) || !xr_convert_symbol(converter, row, out))
		return false;
	out->name = xr_format(converter->arena, "%s%s", abi->code_prefix, row->name);
	out->address = xr_load_uint(entry.data, entry.size, converter->arch.big_endian);
	out->kind = code_kind(row);
	if (out->size == 3U * abi->word_size) /* the descriptor's own */
		out->size = 0;
	return true;
}

/* Most compilers emit no symbol for the code behind a descriptor; the kernel's build makes one up, as this does. */
static void add_descriptor_code(const struct xr_symbol_converter *converter, const struct xr_elf_symbols *rows,
				xr_symbol_list *out)
{
	XR_SCRATCH(scratch);
	struct xr_map named = { 0 };
	struct xr_elf_symbol row;
	struct xr_symbol code;

	XR_EACH (symbol, out)
		if (xr_symbol_is_code(symbol) && xr_starts_with(symbol->name, converter->arch.abi->code_prefix))
			*xr_map_slot(scratch, &named, &symbol->address, sizeof(symbol->address)) = &named;
	for (size_t i = 1; i < rows->count; i++)
		if (xr_elf_symbol(rows, i, &row) && xr_convert_descriptor(converter, &row, &code) &&
		    !xr_map_find(&named, &code.address, sizeof(code.address)) && !xr_kallsyms_omits(code.name))
			XR_PUSH(converter->arena, out, code);
}

/* For prefetching, as linkers do not keep names in the order of their rows. Either class has st_name first. */
static const uint8_t *name_of_row(const struct xr_elf_symbols *rows, size_t index)
{
	const uint8_t *row = rows->rows.data + XR_MIN(index, rows->count - 1) * row_size(rows->elf);

	return xr_slice_from(rows->names, xr_load_uint(row, 4, rows->elf->arch.big_endian)).data;
}

/* Each batch of rows fills its own part of `symbols`, and the gaps are closed afterwards. */
struct collection {
	struct xr_elf_symbols rows;
	struct xr_symbol_converter converter;
	struct xr_symbol *symbols;
	size_t batches;
	size_t *kept; /* by each batch */
};

/* Tasks take turns between the two halves, or two threads would each clear a huge page for the same place. */
__attribute__((flatten)) static enum xr_code collect_batch(void *context, size_t task, size_t worker,
							   struct xr_error *err)
{
	const struct collection local = *(const struct collection *)context, *collection = &local;
	size_t batch = task / 2 + (task % 2 ? (collection->batches + 1) / 2 : 0);
	size_t first = batch * XR_SYMBOLS_FOR_A_THREAD;
	struct xr_symbol *next = collection->symbols + first;
	struct xr_elf_symbol row;

	(void)worker;
	for (size_t i = XR_MAX(first, (size_t)1); i < XR_MIN(first + XR_SYMBOLS_FOR_A_THREAD, collection->rows.count);
	     i++) {
		__builtin_prefetch(name_of_row(&collection->rows, i + PREFETCHED_ROWS));
		if (!xr_elf_symbol(&collection->rows, i, &row))
			return xr_fail(err, XR_E_FORMAT, collection->rows.elf->file.name,
				       "damaged ELF file: symbol %zu has no valid name or section", i);
		next += xr_convert_symbol(&collection->converter, &row, next) && !xr_kallsyms_omits(row.name);
	}
	collection->kept[batch] = (size_t)(next - (collection->symbols + first));
	return XR_OK;
}

enum xr_code xr_elf_collect_symbols(struct xr_arena *arena, const struct xr_elf *elf, const struct xr_section *table,
				    const struct xr_elf *code, size_t jobs, xr_symbol_list *out, struct xr_error *err)
{
	struct collection collection = { .rows = xr_elf_symbols(elf, table) };
	size_t batches = (collection.rows.count + XR_SYMBOLS_FOR_A_THREAD - 1) / XR_SYMBOLS_FOR_A_THREAD;

	XR_TRY(xr_symbol_converter_for(arena, code ? code : elf, &collection.converter, err));
	XR_RESERVE(arena, out, collection.rows.count);
	collection.symbols = out->items + out->count;
	collection.batches = batches;
	collection.kept = XR_NEW(arena, size_t, batches);
	XR_TRY(xr_parallel(jobs, batches, collect_batch, &collection, err));
	for (size_t batch = 0; batch < batches; batch++) {
		memmove(out->items + out->count, collection.symbols + batch * XR_SYMBOLS_FOR_A_THREAD,
			collection.kept[batch] * sizeof(*out->items));
		out->count += collection.kept[batch];
	}
	if (collection.converter.descriptors.size)
		add_descriptor_code(&collection.converter, &collection.rows, out);
	return XR_OK;
}
