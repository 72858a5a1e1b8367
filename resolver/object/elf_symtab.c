#include "object/elf_symtab.h"

#include "base/map.h"
#include "object/relocate.h"
#include "object/symbol_name.h"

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

static bool is_listed(const struct xr_elf_symbol *row)
{
	if (row->type == STT_SECTION || row->type == STT_FILE || row->type == STT_TLS)
		return false;
	if (!row->absolute && !(row->section && row->section->flags & SHF_ALLOC))
		return false;
	return *row->name && !xr_kallsyms_omits(row->name);
}

static bool is_function(const struct xr_elf_symbol *row)
{
	return row->type == STT_FUNC || row->type == STT_GNU_IFUNC;
}

static struct xr_symbol convert(const struct xr_abi *abi, const struct xr_elf_symbol *row)
{
	struct xr_symbol symbol = {
		.name = row->name,
		.address = row->value,
		.size = (uint32_t)XR_MIN(row->size, (uint64_t)UINT32_MAX),
		.kind = row->section ? XR_SYMBOL_DATA : XR_SYMBOL_ABSOLUTE,
		.global = row->binding != STB_LOCAL,
		.weak = row->binding == STB_WEAK,
		.label = row->type == STT_NOTYPE,
	};

	if (!row->section || !(row->section->flags & SHF_EXECINSTR) || row->type == STT_OBJECT)
		return symbol;
	symbol.kind = row->type == STT_GNU_IFUNC ? XR_SYMBOL_IFUNC : XR_SYMBOL_CODE;
	if (abi->code_address && is_function(row)) {
		struct xr_code_address code = abi->code_address(row->value, row->other);

		symbol.address = code.address;
		symbol.local_entry = code.local_entry;
		symbol.thumb = code.thumb;
	}
	return symbol;
}

/* Most compilers emit no symbol for the code behind a descriptor; the kernel's build makes one up, as this does. */
static enum xr_code add_descriptor_code(struct xr_arena *arena, const struct xr_elf_symbols *rows,
					const struct xr_elf *code, size_t first, xr_symbol_list *out,
					struct xr_error *err)
{
	const struct xr_abi *abi = code->arch.abi;
	const struct xr_section *descriptors = xr_elf_section(code, abi->descriptor_section);
	const struct xr_section *named = xr_elf_section(rows->elf, abi->descriptor_section);
	struct xr_reader contents = { .big_endian = code->arch.big_endian };
	struct xr_map real = { 0 };
	struct xr_elf_symbol row;

	if (!descriptors || !named)
		return XR_OK;
	XR_SCRATCH(scratch);
	XR_TRY(xr_relocated_bytes(scratch, code, descriptors->address, descriptors->size, &contents.bytes, err));
	for (size_t i = first; i < out->count; i++) {
		const struct xr_symbol *symbol = &out->items[i];

		if (xr_symbol_is_code(symbol) && xr_starts_with(symbol->name, abi->code_prefix))
			*xr_map_slot(scratch, &real, &symbol->address, sizeof(symbol->address)) = &real;
	}
	for (size_t i = 1; i < rows->count; i++) {
		if (!xr_elf_symbol(rows, i, &row) || row.section != named || !is_function(&row) || !is_listed(&row))
			continue;
		struct xr_symbol symbol = convert(abi, &row);

		contents.position = row.value - named->address;
		contents.overrun = false;
		/* A debug file made before prelinking has its own addresses. */
		symbol.address = xr_read_uint(&contents, abi->word_size) + named->address - descriptors->address;
		if (contents.overrun || xr_map_find(&real, &symbol.address, sizeof(symbol.address)))
			continue;
		symbol.name = xr_format(arena, "%s%s", abi->code_prefix, row.name);
		symbol.kind = row.type == STT_GNU_IFUNC ? XR_SYMBOL_IFUNC : XR_SYMBOL_CODE;
		if (symbol.size == 3U * abi->word_size) /* the descriptor's own */
			symbol.size = 0;
		if (!xr_kallsyms_omits(symbol.name))
			XR_PUSH(arena, out, symbol);
	}
	return XR_OK;
}

enum xr_code xr_elf_collect_symbols(struct xr_arena *arena, const struct xr_elf *elf, const struct xr_section *table,
				    const struct xr_elf *code, xr_symbol_list *out, struct xr_error *err)
{
	struct xr_elf_symbols rows = xr_elf_symbols(elf, table);
	size_t first = out->count;
	struct xr_elf_symbol row;

	XR_RESERVE(arena, out, rows.count);
	for (size_t i = 1; i < rows.count; i++) {
		if (!xr_elf_symbol(&rows, i, &row))
			return xr_fail(err, XR_E_FORMAT, elf->file.name,
				       "damaged ELF file: symbol %zu of %s has no valid name or section", i,
				       table->name);
		if (is_listed(&row))
			XR_PUSH(arena, out, convert(elf->arch.abi, &row));
	}
	if (!elf->arch.abi->descriptor_section)
		return XR_OK;
	return add_descriptor_code(arena, &rows, code ? code : elf, first, out, err);
}
