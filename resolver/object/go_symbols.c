/*
 * After eight bytes of magic and sizes come words: the count of functions, from Go 1.16 that of files, from 1.18 the
 * address that entries count from, then from 1.16 the offsets of five tables. The last table has a row for each
 * function, of its entry and the offset of its record, and ends with the last function's end.
 */
#include "object/go_symbols.h"

#include "base/map.h"
#include "object/relocate.h"

#include <inttypes.h>

static const uint32_t magic_1_2 = 0xfffffffb, magic_1_16 = 0xfffffffa, magic_1_18 = 0xfffffff0, magic_1_20 = 0xfffffff1;

enum {
	HEAD_SIZE = 8,
	FLAGS_AT_1_18 = 37, /* in a function's record */
	FLAGS_AT_1_20 = 41,
	ASSEMBLY_FLAG = 4,
};

struct table {
	const struct xr_elf *elf;
	uint64_t address;
	struct xr_bytes bytes, names, rows, records;
	uint64_t magic, count, text;
	unsigned field_size;
};

bool xr_is_go_binary(const struct xr_elf *elf)
{
	return elf && (xr_elf_section(elf, ".go.buildinfo") || xr_elf_section(elf, ".note.go.buildid") ||
		       xr_elf_section(elf, ".gopclntab"));
}

static bool has_header(const struct xr_elf *elf, struct xr_bytes bytes)
{
	uint64_t magic = xr_uint_at(bytes, 0, 4, elf->arch.big_endian);

	return (magic == magic_1_2 || magic == magic_1_16 || magic == magic_1_18 || magic == magic_1_20) &&
	       !xr_uint_at(bytes, 4, 2, false) && xr_uint_at(bytes, 7, 1, false) == elf->arch.abi->word_size;
}

/* An external linker merges the table of a position-independent program into other data. */
static bool find_table(const struct xr_elf *elf, struct table *out)
{
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro" };

	for (size_t i = 0; i < XR_COUNT(names); i++) {
		const struct xr_section *section = xr_elf_section(elf, names[i]);

		for (size_t at = 0; section && at < section->bytes.size; at += elf->arch.abi->word_size) {
			*out = (struct table){ elf, section->address + at, .bytes = xr_slice_from(section->bytes, at) };
			if (has_header(elf, out->bytes))
				return true;
		}
	}
	return false;
}

static uint64_t word_at(const struct table *table, struct xr_bytes bytes, size_t index)
{
	unsigned size = table->elf->arch.abi->word_size;

	return xr_uint_at(bytes, index * size, size, table->elf->arch.big_endian);
}

static enum xr_code read_words(struct xr_arena *arena, const struct table *table, uint64_t address, size_t count,
			       struct xr_bytes *out, struct xr_error *err)
{
	return xr_relocated_bytes(arena, table->elf, address, count * table->elf->arch.abi->word_size, out, err);
}

/* From 1.26 the header leaves the start of the code to the module's own record. */
static enum xr_code find_text(struct xr_arena *arena, struct table *table, struct xr_error *err)
{
	enum {
		TEXT_WORD = 22
	};
	const struct xr_section *module = xr_elf_section(table->elf, ".go.module");
	struct xr_bytes words = { 0 };

	if (module)
		XR_TRY(read_words(arena, table, module->address, TEXT_WORD + 1, &words, err));
	table->text = word_at(table, words, TEXT_WORD);
	return XR_OK;
}

static enum xr_code read_header(struct xr_arena *arena, struct table *table, struct xr_error *err)
{
	struct xr_bytes words;

	table->magic = xr_uint_at(table->bytes, 0, 4, table->elf->arch.big_endian);
	bool is_flat = table->magic == magic_1_2, has_text = !is_flat && table->magic != magic_1_16;
	unsigned word_size = table->elf->arch.abi->word_size;

	XR_TRY(read_words(arena, table, table->address + HEAD_SIZE, 8, &words, err));
	uint64_t rows = is_flat ? HEAD_SIZE + word_size : word_at(table, words, 6 + has_text);

	table->count = word_at(table, words, 0);
	table->text = has_text ? word_at(table, words, 2) : 0;
	table->names = xr_slice_from(table->bytes, is_flat ? 0 : word_at(table, words, 2 + has_text));
	table->rows = xr_slice_from(table->bytes, rows);
	table->records = is_flat ? table->bytes : table->rows;
	table->field_size = has_text ? 4 : word_size;
	if (!has_text && table->rows.size) /* its entries are addresses */
		return xr_relocated_bytes(arena, table->elf, table->address + rows, table->rows.size, &table->rows,
					  err);
	return has_text && !table->text ? find_text(arena, table, err) : XR_OK;
}

static uint64_t field_at(const struct table *table, uint64_t index)
{
	return xr_uint_at(table->rows, index * table->field_size, table->field_size, table->elf->arch.big_endian);
}

static bool read_function(const struct table *table, uint64_t index, struct xr_symbol *out)
{
	uint64_t entry = field_at(table, 2 * index), end = field_at(table, 2 * index + 2);
	struct xr_bytes record = xr_slice_from(table->records, field_at(table, 2 * index + 1));
	uint64_t name = xr_uint_at(record, table->field_size, 4, table->elf->arch.big_endian);
	const struct xr_section *section = xr_elf_section_at(table->elf, table->text + entry);

	*out = (struct xr_symbol){ .name = xr_string_at(table->names, name),
				   .address = table->text + entry,
				   .size = (uint32_t)(end - entry),
				   .global = true };
	if (table->magic == magic_1_18 || table->magic == magic_1_20)
		out->go_assembly =
			xr_uint_at(record, table->magic == magic_1_18 ? FLAGS_AT_1_18 : FLAGS_AT_1_20, 1, false) &
			ASSEMBLY_FLAG;
	return record.size && out->name && end >= entry && end - entry <= UINT32_MAX && section &&
	       section->flags & SHF_EXECINSTR;
}

/*
 * A function and the wrapper that gives it the other calling convention have one name here. In ELF's table the one
 * that takes its arguments on the stack ends in .abi0: the assembly, or else the wrapper, which comes later.
 */
static void tell_wrappers_apart(struct xr_arena *arena, xr_symbol_list functions)
{
	XR_SCRATCH(scratch);
	struct xr_map by_name = { 0 };

	XR_EACH (function, &functions) {
		struct xr_symbol *earlier = xr_map_get(&by_name, function->name);

		if (!earlier)
			xr_map_put(scratch, &by_name, function->name, function);
		else if (!strchr(function->name, '['))
			(earlier->go_assembly ? earlier : function)->name = xr_format(arena, "%s.abi0", function->name);
	}
}

enum xr_code xr_add_go_symbols(struct xr_arena *arena, const struct xr_elf *elf, xr_symbol_list *symbols,
			       struct xr_error *err)
{
	struct table table;
	struct xr_symbol symbol;

	if (!xr_is_go_binary(elf) || !find_table(elf, &table))
		return XR_OK;
	XR_TRY(read_header(arena, &table, err));
	if (table.count >= table.rows.size / table.field_size / 2)
		return xr_fail(err, XR_E_FORMAT, elf->file.name, "Go's table of functions is cut short");
	for (uint64_t i = 0; i < table.count; i++) {
		if (!read_function(&table, i, &symbol))
			return xr_fail(err, XR_E_FORMAT, elf->file.name,
				       "row %" PRIu64 " of Go's table of functions is damaged", i);
		XR_PUSH(arena, symbols, symbol);
	}
	if (table.count)
		tell_wrappers_apart(arena, (xr_symbol_list){ symbols->items + symbols->count - table.count,
							     .count = (size_t)table.count });
	XR_PUSH(arena, symbols,
		{ .name = "runtime.text", .address = table.text + field_at(&table, 0), .kind = XR_SYMBOL_ABSOLUTE });
	XR_PUSH(arena, symbols,
		{ .name = "runtime.etext",
		  .address = table.text + field_at(&table, 2 * table.count),
		  .kind = XR_SYMBOL_ABSOLUTE });
	return XR_OK;
}
