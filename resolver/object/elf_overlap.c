#include "object/elf_overlap.h"

#include "input/limits.h"

enum {
	/* Symbols whose names are all under twice this cost too little to be worth adding up. */
	SHORT_NAME = 512
};

static uint64_t allowance_of(const struct xr_elf *elf)
{
	return XR_MAX_ELF_OVERLAP * (uint64_t)elf->file.bytes.size;
}

static bool sections_fit(const struct xr_elf *elf)
{
	uint64_t total = 0;

	XR_EACH (section, &elf->sections)
		if ((total += section->bytes.size + (uint64_t)strlen(section->name)) > allowance_of(elf))
			return false;
	return true;
}

static bool segments_fit(const struct xr_elf *elf)
{
	uint64_t total = 0;

	XR_EACH (segment, &elf->segments)
		if ((total += xr_slice(elf->file.bytes, segment->offset, segment->file_size).size) > allowance_of(elf))
			return false;
	return true;
}

static bool has_long_name(struct xr_bytes names)
{
	for (size_t at = 0; names.size - at >= SHORT_NAME; at += SHORT_NAME)
		if (!memchr(names.data + at, 0, SHORT_NAME))
			return true;
	return false;
}

static bool symbol_names_fit(const struct xr_elf *elf, uint32_t table_type)
{
	struct xr_elf_symbols symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, table_type));
	size_t row_size = elf->arch.abi->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint64_t total = 0;

	if (!has_long_name(symbols.names))
		return true;
	for (size_t i = 0; i < symbols.count && total <= allowance_of(elf); i++) {
		/* Read raw, since a name that never ends is searched to the table's end too. st_name comes first. */
		uint64_t start = xr_load_uint(symbols.rows.data + i * row_size, 4, elf->arch.big_endian);
		struct xr_bytes name = xr_slice_from(symbols.names, start);

		total += name.data ? strnlen((const char *)name.data, name.size) : 0;
	}
	return total <= allowance_of(elf);
}

static enum xr_code refuse(const struct xr_elf *elf, const char *what, struct xr_error *err)
{
	return xr_fail(err, XR_E_LIMIT, elf->file.name,
		       "its %s overlap, and add up to over %d times the size of the file, which no linker makes", what,
		       XR_MAX_ELF_OVERLAP);
}

enum xr_code xr_elf_check_overlap(const struct xr_elf *elf, struct xr_error *err)
{
	if (!sections_fit(elf))
		return refuse(elf, "sections or their names", err);
	if (!segments_fit(elf))
		return refuse(elf, "segments", err);
	if (!symbol_names_fit(elf, SHT_SYMTAB) || !symbol_names_fit(elf, SHT_DYNSYM))
		return refuse(elf, "symbols' names", err);
	return XR_OK;
}
