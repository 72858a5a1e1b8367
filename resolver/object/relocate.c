#include "object/relocate.h"

#include <inttypes.h>

enum {
	WIDEST_FIELD = 8,
};

/* The bytes being relocated: a whole section, or a part of one. Records are applied by their position in it. */
struct window {
	const struct xr_elf *elf;
	const struct xr_section *section;
	uint64_t start; /* within the section */
	uint8_t *data;
	size_t size;
};

static inline uint64_t load_word(const uint8_t *data, size_t word, bool big_endian)
{
	return word == 8 ? xr_load_uint(data, 8, big_endian) : xr_load_uint(data, 4, big_endian);
}

static size_t row_size_of(const struct xr_elf *elf, const struct xr_section *table)
{
	return (size_t)elf->arch.abi->word_size * (table->type == SHT_RELA ? 3 : 2);
}

static struct xr_relocation read_record(const uint8_t *row, struct xr_arch arch, bool has_addend, uint64_t position)
{
	size_t word = arch.abi->word_size;
	struct xr_relocation record = { .position = position, .has_addend = has_addend };

	if (arch.abi->split_reloc_info) {
		arch.abi->split_reloc_info(row + word, arch.big_endian, &record.symbol, &record.type);
	} else {
		uint64_t info = load_word(row + word, word, arch.big_endian);

		record.symbol = (uint32_t)(word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
		record.type = (uint32_t)(word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
	}
	if (has_addend)
		record.addend =
			(uint64_t)xr_sign_extend(load_word(row + 2 * word, word, arch.big_endian), 8 * (unsigned)word);
	return record;
}

bool xr_relocation_at(const struct xr_elf *elf, const struct xr_section *table, size_t index, struct xr_relocation *out)
{
	size_t size = row_size_of(elf, table);
	const uint8_t *row = xr_slice(table->bytes, (uint64_t)index * size, size).data;

	if (row)
		*out = read_record(row, elf->arch, table->type == SHT_RELA,
				   load_word(row, elf->arch.abi->word_size, elf->arch.big_endian));
	return row != NULL;
}

static const struct xr_reloc_rule *find_rule(const struct xr_abi *abi, uint32_t type)
{
	for (size_t i = 0; i < abi->relocation_count; i++)
		if (abi->relocations[i].type == type)
			return &abi->relocations[i];
	return NULL;
}

static uint64_t new_value(const struct window *window, const struct xr_relocation *record, enum xr_reloc_action action,
			  uint64_t symbol, uint64_t old)
{
	uint64_t addend = record->has_addend ? record->addend : old;

	switch (action) {
	case XR_RELOC_SET:
		return symbol + addend;
	case XR_RELOC_PC_RELATIVE:
		return symbol + addend - (window->section->address + window->start + record->position);
	case XR_RELOC_ADD:
		return old + symbol + addend;
	case XR_RELOC_SUBTRACT:
		return old - symbol - addend;
	case XR_RELOC_LOAD_BASE:
		return addend;
	case XR_RELOC_IGNORE:
		break;
	}
	return old;
}

/* The field keeps its length. What does not fit is cut off, which the second record of a pair makes good. */
static bool patch_uleb(const struct window *window, const struct xr_relocation *record, enum xr_reloc_action action,
		       uint64_t symbol)
{
	enum {
		LONGEST = 16
	}; /* so that many records on one endless number cannot take quadratic time */
	uint8_t *field = window->data + record->position;
	struct xr_reader reader = { .bytes = { field, (size_t)XR_MIN(window->size - record->position, LONGEST) } };
	uint64_t value = new_value(window, record, action, symbol, xr_read_uleb(&reader));

	if (reader.overrun)
		return false;
	for (size_t i = 0; i < reader.position; i++, value >>= 7)
		field[i] = (uint8_t)((field[i] & 0x80) | (value & 0x7f));
	return true;
}

/* False if the field runs past the window. */
static bool patch(const struct window *window, const struct xr_relocation *record, const struct xr_reloc_rule *rule,
		  uint64_t symbol)
{
	struct xr_arch arch = window->elf->arch;
	unsigned bits = rule->bits == XR_RELOC_WORD ? 8U * arch.abi->word_size : rule->bits;
	size_t width = (bits + 7) / 8;

	if (rule->bits == XR_RELOC_ULEB128)
		return patch_uleb(window, record, rule->action, symbol);
	if (width > window->size - record->position)
		return false;

	uint8_t *field = window->data + record->position;
	uint64_t mask = UINT64_MAX >> (64 - bits);
	uint64_t old = xr_load_uint(field, width, arch.big_endian);
	uint64_t value = new_value(window, record, rule->action, symbol, old & mask);

	xr_store_uint(field, width, arch.big_endian, (old & ~mask) | (value & mask));
	return true;
}

static enum xr_code fail_at(const struct window *window, uint64_t position, const char *fault, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, window->elf->file.name, "the relocation at offset 0x%" PRIx64 " of %s %s",
		       window->start + position, window->section->name, fault);
}

/*
 * Loaded sections have relocations for instructions, which the ABI's table leaves out, and a window may cut a
 * field in two. In a debug section either would give wrong answers with no sign, so there it is an error.
 */
static bool must_apply_all(const struct window *window)
{
	return !(window->section->flags & SHF_ALLOC);
}

static enum xr_code apply_record(const struct window *window, const struct xr_elf_symbols *symbols,
				 const struct xr_relocation *record, struct xr_error *err)
{
	const struct xr_reloc_rule *rule = find_rule(window->elf->arch.abi, record->type);
	struct xr_elf_symbol symbol = { 0 };

	/* Type 0 is "none" in every ABI. */
	if (!rule && record->type && must_apply_all(window))
		return xr_fail(err, XR_E_FORMAT, window->elf->file.name,
			       "%s has a relocation of type %" PRIu32 ", which is not known for %s",
			       window->section->name, record->type, xr_arch_name(window->elf->arch));
	if (!rule || rule->action == XR_RELOC_IGNORE)
		return XR_OK;
	/* arm64 kernels discard their dynamic symbols, and at boot skip the few records that name one. */
	if (record->symbol && rule->action != XR_RELOC_LOAD_BASE && !symbols->count && window->elf->type != ET_REL)
		return XR_OK;
	if (record->symbol && rule->action != XR_RELOC_LOAD_BASE && !xr_elf_symbol(symbols, record->symbol, &symbol))
		return fail_at(window, record->position, "names a symbol that is missing or damaged", err);
	if (!patch(window, record, rule, symbol.section || symbol.absolute ? symbol.value : 0) &&
	    must_apply_all(window))
		return fail_at(window, record->position, "runs past the end of the section", err);
	return XR_OK;
}

/*
 * Nearly all the records of DWARF put an offset into another section in a 4-byte field, and they come in long runs of
 * one type and symbol. So the last such record is remembered, and those like it are applied without being decoded.
 */
struct run {
	uint64_t info, symbol;
	bool is_known;
};

static void remember(struct run *run, const struct xr_elf_symbols *symbols, const struct xr_relocation *record,
		     uint64_t info)
{
	const struct xr_reloc_rule *rule = find_rule(symbols->elf->arch.abi, record->type);
	struct xr_elf_symbol symbol;

	if (rule && rule->action == XR_RELOC_SET && rule->bits == 32 &&
	    xr_elf_symbol(symbols, record->symbol, &symbol) && symbol.section)
		*run = (struct run){ info, symbol.value, true };
}

static inline void continue_run(const struct run *run, struct xr_arch arch, const uint8_t *row, bool has_addend,
				uint8_t *field)
{
	const size_t word = arch.abi->word_size;
	uint32_t value = (uint32_t)(run->symbol + (has_addend ? load_word(row + 2 * word, word, arch.big_endian)
							      : xr_load_uint(field, 4, arch.big_endian)));

	if (arch.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		value = __builtin_bswap32(value);
	memcpy(field, &value, sizeof(value));
}

static enum xr_code apply_table(const struct window *window, const struct xr_section *table, struct xr_error *err)
{
	const struct xr_elf *elf = window->elf;
	const struct xr_arch arch = elf->arch;
	const struct xr_bytes rows = table->bytes;
	bool has_addend = table->type == SHT_RELA, strict = must_apply_all(window);
	size_t row_size = row_size_of(elf, table);
	/* r_offset counts from the section's start in a relocatable file, and is an address in any other. */
	uint64_t origin = window->start + (elf->type == ET_REL ? 0 : window->section->address);
	bool has_symbols = table->link && table->link < elf->sections.count;
	struct xr_elf_symbols symbols = xr_elf_symbols(elf, has_symbols ? &elf->sections.items[table->link] : NULL);
	const size_t word = arch.abi->word_size, size = window->size;
	uint8_t *const data = window->data;
	struct run run = { 0 };

	for (size_t at = 0; rows.size - at >= row_size; at += row_size) {
		const uint8_t *row = rows.data + at;
		uint64_t position = load_word(row, word, arch.big_endian) - origin;

		if (position >= size && !strict)
			continue;
		uint64_t info = load_word(row + word, word, arch.big_endian);

		if (run.is_known && info == run.info && position < size && size - position >= 4) {
			continue_run(&run, arch, row, has_addend, data + position);
			continue;
		}
		struct xr_relocation record = read_record(row, arch, has_addend, position);

		remember(&run, &symbols, &record, info);
		if (position < window->size)
			XR_TRY(apply_record(window, &symbols, &record, err));
		else if (record.type)
			return fail_at(window, position, "lies outside the section", err);
	}
	return XR_OK;
}

size_t xr_apply_offsets(const struct xr_elf *elf, const struct xr_section *table, uint8_t *contents, uint8_t *rest)
{
	const struct xr_arch arch = elf->arch;
	const struct xr_elf_symbols symbols = xr_elf_symbols(elf, &elf->sections.items[table->link]);
	const size_t word = arch.abi->word_size, row_size = row_size_of(elf, table);
	const size_t size = elf->sections.items[table->info].bytes.size;
	struct run run = { 0 };
	size_t kept = 0;

	for (size_t at = 0; table->bytes.size - at >= row_size; at += row_size) {
		const uint8_t *row = table->bytes.data + at;
		uint64_t position = load_word(row, word, arch.big_endian);
		uint64_t info = load_word(row + word, word, arch.big_endian);
		struct xr_elf_symbol symbol;

		if (!run.is_known || info != run.info) {
			struct xr_relocation record = read_record(row, arch, false, position);

			if (xr_elf_symbol(&symbols, record.symbol, &symbol) && symbol.section &&
			    !(symbol.section->flags & SHF_ALLOC))
				remember(&run, &symbols, &record, info);
		}
		if (run.is_known && info == run.info && position < size && size - position >= 4) {
			continue_run(&run, arch, row, table->type == SHT_RELA, contents + position);
		} else {
			memcpy(rest + kept, row, row_size);
			kept += row_size;
		}
	}
	return kept;
}

static bool may_apply_to(const struct xr_elf *elf, const struct xr_section *table, const struct xr_section *section)
{
	if (table->type != SHT_REL && table->type != SHT_RELA)
		return false;
	if (elf->type == ET_REL)
		return table->info == (size_t)(section - elf->sections.items);
	/* What --emit-relocs leaves is not loaded, and is already applied. RELR slots hold their link-time values. */
	return table->flags & SHF_ALLOC;
}

static bool has_tables(const struct xr_elf *elf, const struct xr_section *section)
{
	XR_EACH (table, &elf->sections)
		if (may_apply_to(elf, table, section))
			return true;
	return false;
}

bool xr_needs_relocating(const struct xr_elf *elf, const struct xr_section *section)
{
	return elf->type == ET_REL && has_tables(elf, section);
}

bool xr_is_relocated(const struct xr_elf *elf, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(elf, address);
	struct xr_relocation record;

	XR_EACH (table, &elf->sections) {
		if (!section || !may_apply_to(elf, table, section))
			continue;
		for (size_t i = 0; xr_relocation_at(elf, table, i, &record); i++)
			if (record.position == address - (elf->type == ET_REL ? section->address : 0))
				return true;
	}
	return false;
}

static enum xr_code relocate(const struct window *window, struct xr_error *err)
{
	XR_EACH (table, &window->elf->sections)
		if (may_apply_to(window->elf, table, window->section))
			XR_TRY(apply_table(window, table, err));
	return XR_OK;
}

enum xr_code xr_relocate_section(const struct xr_elf *elf, const struct xr_section *section, uint8_t *contents,
				 size_t size, struct xr_error *err)
{
	struct window window = { .elf = elf, .section = section, .size = size };

	window.data = contents;
	return elf->type == ET_REL ? relocate(&window, err) : XR_OK;
}

const struct xr_section *xr_table_for_parts(const struct xr_elf *elf, const struct xr_section *section)
{
	const struct xr_section *found = NULL;

	XR_EACH (table, &elf->sections)
		if (may_apply_to(elf, table, section)) {
			if (found || table->link >= elf->sections.count)
				return NULL;
			found = table;
		}
	if (!found)
		return NULL;
	const struct xr_elf_symbols symbols = xr_elf_symbols(elf, &elf->sections.items[found->link]);
	const size_t word = elf->arch.abi->word_size, row_size = row_size_of(elf, found);
	uint64_t last_position = 0, last_info = 0;

	for (size_t at = 0; found->bytes.size - at >= row_size; at += row_size) {
		const uint8_t *row = found->bytes.data + at;
		uint64_t position = load_word(row, word, elf->arch.big_endian);
		uint64_t info = load_word(row + word, word, elf->arch.big_endian);
		struct xr_elf_symbol symbol;

		if (position < last_position ||
		    (info != last_info &&
		     xr_elf_symbol(&symbols, read_record(row, elf->arch, false, 0).symbol, &symbol) &&
		     symbol.section == section))
			return NULL;
		last_position = position;
		last_info = info;
	}
	return found;
}

/* Where in the table the first record at or above `position` lies. */
static size_t first_row_from(const struct xr_elf *elf, const struct xr_section *table, uint64_t position)
{
	size_t row_size = row_size_of(elf, table), low = 0;

	for (size_t high = table->bytes.size / row_size; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (load_word(table->bytes.data + middle * row_size, elf->arch.abi->word_size, elf->arch.big_endian) <
		    position)
			low = middle + 1;
		else
			high = middle;
	}
	return low * row_size;
}

enum xr_code xr_relocate_part(const struct xr_elf *elf, const struct xr_section *table, uint8_t *contents, size_t size,
			      struct xr_range part, struct xr_error *err)
{
	struct window window = { .elf = elf, .section = &elf->sections.items[table->info], .size = size };
	size_t first = first_row_from(elf, table, part.start);
	struct xr_section rows = *table;

	window.data = contents;
	rows.bytes = xr_slice(table->bytes, first, first_row_from(elf, table, part.end) - first);
	return apply_table(&window, &rows, err);
}

enum xr_code xr_relocated_bytes(struct xr_arena *arena, const struct xr_elf *elf, uint64_t address, uint64_t size,
				struct xr_bytes *out, struct xr_error *err)
{
	const struct xr_section *section = xr_elf_section_at(elf, address);

	*out = (struct xr_bytes){ 0 };
	if (!section)
		return XR_OK;

	uint64_t offset = address - section->address;

	*out = xr_slice(section->bytes, offset, size);
	if (!out->size || !has_tables(elf, section))
		return XR_OK;

	/* The margins take in any field that only partly lies in the range. */
	size_t before = (size_t)XR_MIN(offset, WIDEST_FIELD);
	size_t after = (size_t)XR_MIN(section->bytes.size - offset - size, WIDEST_FIELD);
	struct window window = { elf, section, offset - before, NULL, before + out->size + after };

	window.data = xr_memdup(arena, out->data - before, window.size);
	out->data = window.data + before;
	return relocate(&window, err);
}
