#include "object/user_layout.h"

const struct xr_segment *xr_segment_at_address(const struct xr_elf *elf, uint64_t address)
{
	XR_EACH (segment, &elf->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

const struct xr_segment *xr_segment_at_offset(const struct xr_elf *elf, uint64_t offset)
{
	XR_EACH (segment, &elf->segments)
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size)
			return segment;
	return NULL;
}

bool xr_file_offset_of(const struct xr_elf *elf, uint64_t address, uint64_t *out)
{
	const struct xr_segment *segment = xr_segment_at_address(elf, address);

	if (segment)
		*out = address - segment->address + segment->offset;
	return segment != NULL;
}

/* Not by segments: prelink lowers a program's first one to make room, and leaves its code where it was. */
uint64_t xr_prelink_bias(const struct xr_elf *binary, const struct xr_elf *debug)
{
	const struct xr_section *now = xr_elf_section(binary, ".text");
	const struct xr_section *then = xr_elf_section(debug, ".text");

	return now && then ? now->address - then->address : 0;
}

/* The dynamic symbol, which a program's own definition or copy would override, that holds `address`. */
static bool is_overridable(const struct xr_elf_symbol *symbol, uint64_t address)
{
	return symbol->section && symbol->type == STT_OBJECT && symbol->binding != STB_LOCAL &&
	       GELF_ST_VISIBILITY(symbol->other) == STV_DEFAULT && address - symbol->value < XR_MAX(symbol->size, 1);
}

static uint32_t symbol_of_relocation(const struct xr_elf *elf, const uint8_t *info)
{
	const struct xr_abi *abi = elf->arch.abi;
	uint32_t symbol, type;

	if (!abi->split_reloc_info)
		return (uint32_t)(xr_load_uint(info, abi->word_size, elf->arch.big_endian) >>
				  (abi->word_size == 8 ? 32 : 8));
	abi->split_reloc_info(info, elf->arch.big_endian, &symbol, &type);
	return symbol;
}

static bool is_in_got(const struct xr_elf *elf, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(elf, address);

	return section && (xr_equal(section->name, ".got") || xr_equal(section->name, ".toc"));
}

/* The slot that one of these relocations fills with the variable's address, and the address that it gets. */
static bool find_relocated_slot(const struct xr_elf_symbols *symbols, const struct xr_section *table, uint64_t address,
				uint64_t *slot, uint64_t *content)
{
	const struct xr_elf *elf = symbols->elf;
	size_t word = elf->arch.abi->word_size;
	struct xr_reader rows = { .bytes = table->bytes, .big_endian = elf->arch.big_endian };

	while (xr_reader_has_more(&rows)) {
		*slot = xr_read_uint(&rows, word);
		struct xr_bytes info = xr_read_bytes(&rows, word);
		uint64_t addend = table->type == SHT_RELA ? xr_read_uint(&rows, word) : 0;
		struct xr_elf_symbol symbol;

		if (!rows.overrun && xr_elf_symbol(symbols, symbol_of_relocation(elf, info.data), &symbol) &&
		    is_overridable(&symbol, address) && is_in_got(elf, *slot)) {
			*content = symbol.value + addend;
			return true;
		}
	}
	return false;
}

static bool dynamic_value(const struct xr_elf *elf, uint64_t tag, uint64_t *out)
{
	const struct xr_section *dynamic = xr_elf_section_of_type(elf, SHT_DYNAMIC);
	struct xr_reader rows = { .bytes = dynamic ? dynamic->bytes : (struct xr_bytes){ 0 },
				  .big_endian = elf->arch.big_endian };

	while (xr_reader_has_more(&rows)) {
		uint64_t found = xr_read_uint(&rows, elf->arch.abi->word_size);

		*out = xr_read_uint(&rows, elf->arch.abi->word_size);
		if (found == tag)
			return !rows.overrun;
	}
	return false;
}

/* The same where the ABI has no relocations for it: the last dynamic symbols have the last slots, in their order. */
static bool find_implicit_slot(const struct xr_elf_symbols *symbols, uint64_t address, uint64_t *slot,
			       uint64_t *content)
{
	const struct xr_elf *elf = symbols->elf;
	const struct xr_abi *abi = elf->arch.abi;
	uint64_t got, local_slots, first;
	struct xr_elf_symbol symbol;

	if (!abi->first_got_symbol_tag || !dynamic_value(elf, abi->first_got_symbol_tag, &first) ||
	    !dynamic_value(elf, abi->local_got_slots_tag, &local_slots) || !dynamic_value(elf, DT_PLTGOT, &got))
		return false;
	for (uint64_t i = first; i < symbols->count; i++) {
		if (xr_elf_symbol(symbols, (size_t)i, &symbol) && is_overridable(&symbol, address)) {
			*slot = got + (local_slots + i - first) * abi->word_size;
			*content = symbol.value;
			return true;
		}
	}
	return false;
}

static bool find_got_slot(const struct xr_elf *elf, uint64_t address, uint64_t *slot, uint64_t *content)
{
	struct xr_elf_symbols symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_DYNSYM));

	if (elf->type != ET_DYN)
		return false;
	XR_EACH (table, &elf->sections)
		if ((table->type == SHT_REL || table->type == SHT_RELA) && (table->flags & SHF_ALLOC) &&
		    find_relocated_slot(&symbols, table, address, slot, content))
			return true;
	return find_implicit_slot(&symbols, address, slot, content);
}

bool xr_user_global_at(const struct xr_object *object, uint64_t probe, uint64_t address, struct xr_user_global *out)
{
	uint64_t probe_offset, slot, content;

	if (!object->elf || !xr_file_offset_of(object->elf, probe, &probe_offset))
		return false;
	*out = (struct xr_user_global){ 0 };
	if (find_got_slot(object->elf, address, &slot, &content)) {
		out->indirect = true;
		out->offset = address - content;
		address = slot;
	}
	/* The kernel takes the whole file to be mapped as the probe's own segment is. */
	out->file_offset = (int64_t)(address - probe + probe_offset);
	return true;
}
