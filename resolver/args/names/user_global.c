#include "args/names/user_global.h"

#include "object/relocate.h"
#include "object/user_cache.h"
#include "object/user_layout.h"

#include <inttypes.h>

/* A word of the GOT that the loader points at a variable, or at the program's copy of it. */
struct slot {
	uint64_t address;
	uint64_t variable, size;
	uint64_t addend;
};

struct xr_got_slots {
	XR_VEC(struct slot) list;
};

static void add_slot(struct xr_arena *arena, const struct xr_elf_symbols *symbols, size_t index, uint64_t address,
		     uint64_t addend, struct xr_got_slots *out)
{
	struct xr_elf_symbol symbol;

	if (index && xr_elf_symbol(symbols, index, &symbol) && symbol.section && symbol.type == STT_OBJECT &&
	    symbol.binding != STB_LOCAL && GELF_ST_VISIBILITY(symbol.other) == STV_DEFAULT)
		XR_PUSH(arena, &out->list, (struct slot){ address, symbol.value, XR_MAX(symbol.size, 1), addend });
}

static bool is_in_got(const struct xr_elf *elf, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(elf, address);

	return section && (xr_equal(section->name, ".got") || xr_equal(section->name, ".toc"));
}

static void add_relocated_slots(struct xr_arena *arena, const struct xr_elf_symbols *symbols,
				const struct xr_section *table, struct xr_got_slots *out)
{
	struct xr_relocation row;

	for (size_t i = 0; xr_relocation_at(symbols->elf, table, i, &row); i++)
		if (row.symbol && is_in_got(symbols->elf, row.position))
			add_slot(arena, symbols, row.symbol, row.position, row.addend, out);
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

/* Where the ABI has no relocations for them, the last dynamic symbols have the last slots, in their order. */
static void add_implicit_slots(struct xr_arena *arena, const struct xr_elf_symbols *symbols, struct xr_got_slots *out)
{
	const struct xr_elf *elf = symbols->elf;
	const struct xr_abi *abi = elf->arch.abi;
	uint64_t got, local_slots, first;

	if (!abi->first_got_symbol_tag || !dynamic_value(elf, abi->first_got_symbol_tag, &first) ||
	    !dynamic_value(elf, abi->local_got_slots_tag, &local_slots) || !dynamic_value(elf, DT_PLTGOT, &got))
		return;
	for (uint64_t i = first; i < symbols->count; i++)
		add_slot(arena, symbols, (size_t)i, got + (local_slots + i - first) * abi->word_size, 0, out);
}

static const struct xr_got_slots *got_slots_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (cache->got_slots)
		return cache->got_slots;
	struct xr_got_slots *slots = XR_NEW(object->arena, struct xr_got_slots, 1);
	struct xr_elf_symbols symbols = xr_elf_symbols(object->elf, xr_elf_section_of_type(object->elf, SHT_DYNSYM));

	XR_EACH (table, &object->elf->sections)
		if ((table->type == SHT_REL || table->type == SHT_RELA) && (table->flags & SHF_ALLOC))
			add_relocated_slots(object->arena, &symbols, table, slots);
	add_implicit_slots(object->arena, &symbols, slots);
	return cache->got_slots = slots;
}

static const struct slot *slot_pointing_at(struct xr_object *object, uint64_t address)
{
	XR_EACH (slot, &got_slots_of(object)->list)
		if (address - slot->variable < slot->size)
			return slot;
	return NULL;
}

const char *xr_fetch_address(struct xr_arena *arena, const struct xr_object *object, uint64_t probe, bool is_return,
			     uint64_t address)
{
	const char *program_counter = object->arch.abi->program_counter;
	int64_t distance = (int64_t)(address - probe);
	uint64_t probe_offset;

	if (!object->elf || !xr_file_offset_of(object->elf, probe, &probe_offset))
		return NULL;
	if (object->elf->type == ET_EXEC)
		return xr_format(arena, "@0x%" PRIx64, address);
	/* In a return probe the program counter is already the caller's. */
	if (program_counter && !is_return && distance >= INT32_MIN && distance <= INT32_MAX)
		return xr_format(arena, "%+" PRId64 "(%%%s)", distance, program_counter);
	/* The kernel takes the whole file to be mapped as the probe's own segment is. Placing refuses this form. */
	return xr_format(arena, "@+%" PRId64, (int64_t)(address - probe + probe_offset));
}

const char *xr_fetch_variable(struct xr_arena *arena, struct xr_object *object, uint64_t probe, bool is_return,
			      uint64_t address)
{
	const struct slot *slot = object->elf && object->elf->type == ET_DYN ? slot_pointing_at(object, address) : NULL;
	const char *fetch = xr_fetch_address(arena, object, probe, is_return, slot ? slot->address : address);

	if (!slot || !fetch)
		return fetch;
	return xr_format(arena, "%+" PRId64 "(%s)", (int64_t)(address - slot->variable - slot->addend), fetch);
}

bool xr_may_have_unseen_copy(struct xr_object *object, uint64_t address)
{
	const struct xr_elf *elf = object->elf;
	const struct xr_section *section = elf ? xr_elf_section_at(elf, address) : NULL;

	if (!section || !(section->flags & SHF_WRITE) || !xr_is_shared_library(elf) ||
	    slot_pointing_at(object, address))
		return false;
	const struct xr_elf_symbols symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_DYNSYM));
	struct xr_elf_symbol symbol;

	for (size_t i = 1; xr_elf_symbol(&symbols, i, &symbol); i++)
		if (symbol.section && symbol.type == STT_OBJECT && address - symbol.value < symbol.size)
			return true;
	return false;
}
