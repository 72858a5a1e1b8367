#include "image/relocations.h"

#include <elf.h>
#include <stddef.h>

/* Only 64-bit kernels leave their slots empty. */
enum {
	WORD = 8,
	ROW_SIZE = sizeof(Elf64_Rela),
	CONVINCING_ROWS = 32,
	SAMPLES = 512,
	PAGE_SIZE = 4096,
};

struct table {
	struct xr_bytes image;
	struct xr_arch arch;
	size_t start, end;
};

struct row {
	uint64_t place, addend;
	uint32_t symbol;
	const struct xr_reloc_rule *rule; /* NULL unless it fills a word */
	bool is_padding;
};

static uint64_t word_at(const struct table *table, uint64_t offset)
{
	return xr_uint_at(table->image, offset, WORD, table->arch.big_endian);
}

static bool fills_word(const struct xr_reloc_rule *rule)
{
	return rule->action == XR_RELOC_LOAD_BASE || (rule->action == XR_RELOC_SET && rule->bits == 8 * WORD);
}

static struct row row_at(const struct table *table, size_t offset)
{
	const struct xr_abi *abi = table->arch.abi;
	uint64_t info = word_at(table, offset + offsetof(Elf64_Rela, r_info));
	struct row row = { word_at(table, offset), word_at(table, offset + offsetof(Elf64_Rela, r_addend)),
			   ELF64_R_SYM(info), NULL, false };

	row.is_padding = !row.place && !info && !row.addend;
	for (size_t i = 0; i < abi->relocation_count; i++)
		if (abi->relocations[i].type == ELF64_R_TYPE(info) && fills_word(&abi->relocations[i]))
			row.rule = &abi->relocations[i];
	return row;
}

static bool is_relative(struct row row)
{
	return row.rule && row.rule->action == XR_RELOC_LOAD_BASE && !row.symbol;
}

static bool starts_table(const struct table *table, size_t offset)
{
	for (size_t i = 0; i < CONVINCING_ROWS; i++) {
		struct row row = row_at(table, offset + i * ROW_SIZE);

		if (!is_relative(row) || row.place <= row_at(table, offset).place - (i == 0))
			return false;
	}
	return offset % WORD == 0;
}

static bool belongs(struct row row)
{
	return row.rule || row.is_padding;
}

static bool find_table(struct table *table, uint32_t relative_type)
{
	uint8_t info[WORD];
	struct xr_bytes rest = xr_slice_from(table->image, WORD);

	xr_store_uint(info, WORD, table->arch.big_endian, relative_type);
	for (; (rest = xr_bytes_find(rest, info, WORD)).data; rest = xr_slice_from(rest, 1)) {
		table->start = table->end = (size_t)(rest.data - table->image.data) - WORD;
		if (!starts_table(table, table->start))
			continue;
		while (table->start >= ROW_SIZE && belongs(row_at(table, table->start - ROW_SIZE)))
			table->start -= ROW_SIZE;
		while (table->image.size - table->end >= ROW_SIZE && belongs(row_at(table, table->end)))
			table->end += ROW_SIZE;
		return true;
	}
	return false;
}

static bool fits_base(const struct table *table, uint64_t base)
{
	size_t step = ((table->end - table->start) / ROW_SIZE / SAMPLES + 1) * ROW_SIZE;

	for (size_t offset = table->start; offset < table->end; offset += step) {
		struct row row = row_at(table, offset);
		uint64_t slot = word_at(table, row.place - base);

		if (is_relative(row) &&
		    (!xr_slice(table->image, row.place - base, WORD).data || (slot && slot != row.addend)))
			return false;
	}
	return true;
}

/* The one page at which the image can be linked so that every slot is empty or already right. */
static bool find_base(const struct table *table, uint64_t *out)
{
	size_t first = table->start, found = 0;

	while (!is_relative(row_at(table, first)))
		first += ROW_SIZE;
	uint64_t highest = row_at(table, first).place / PAGE_SIZE * PAGE_SIZE;

	for (uint64_t back = 0; back < table->image.size && back <= highest && found < 2; back += PAGE_SIZE)
		if (fits_base(table, highest - back)) {
			*out = highest - back;
			found++;
		}
	return found == 1;
}

/* A kernel that has dynamic symbols links them just ahead of the table, and the first is all zeros. */
static size_t find_symbols(const struct table *table)
{
	size_t offset = table->start;

	while (offset >= sizeof(Elf64_Sym)) {
		offset -= sizeof(Elf64_Sym);
		if (row_at(table, offset).is_padding)
			return offset;
	}
	return table->start;
}

/* 0 unless the symbol is one of the image's own. */
static uint64_t value_of(const struct table *table, size_t symbols, uint32_t number, uint64_t base)
{
	uint64_t symbol = symbols + (uint64_t)number * sizeof(Elf64_Sym);
	uint64_t value = symbol < table->start ? word_at(table, symbol + offsetof(Elf64_Sym, st_value)) : 0;

	/* .bss lies past the end of the file. */
	return value - base <= UINT32_MAX ? value : 0;
}

static bool apply(const struct table *table, uint64_t base)
{
	size_t symbols = find_symbols(table), unresolved = 0;

	for (size_t offset = table->start; offset < table->end; offset += ROW_SIZE) {
		struct row row = row_at(table, offset);
		struct xr_bytes slot = xr_slice(table->image, row.place - base, WORD);
		uint64_t value = row.symbol ? value_of(table, symbols, row.symbol, base) : 0;

		if (row.symbol && !value)
			unresolved++;
		else if (row.rule && slot.data)
			xr_store_uint((uint8_t *)slot.data, WORD, table->arch.big_endian, value + row.addend);
	}
	/* Weak references to what was not built stay zero. More than a few mean that the symbols were not found. */
	return unresolved <= (table->end - table->start) / ROW_SIZE / 1000;
}

bool xr_relocate_image(struct xr_bytes image, struct xr_arch arch)
{
	struct table table = { image, arch, 0, 0 };
	uint64_t base = 0;

	if (arch.abi->word_size != WORD)
		return true;
	for (size_t i = 0; i < arch.abi->relocation_count; i++) {
		const struct xr_reloc_rule *rule = &arch.abi->relocations[i];

		if (rule->action == XR_RELOC_LOAD_BASE && find_table(&table, rule->type))
			return find_base(&table, &base) && apply(&table, base);
	}
	return true;
}
