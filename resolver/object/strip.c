#include "object/strip.h"

#include "object/relocate.h"

#include <stddef.h>

enum {
	ALIGNMENT = 16
};

/* Where the fields that change lie, for one class of ELF. A section's size follows its offset. */
struct layout {
	size_t header_size, table_offset_at, section_header_size, offset_at, word_size;
};

static const struct layout layout32 = {
	sizeof(Elf32_Ehdr), offsetof(Elf32_Ehdr, e_shoff), sizeof(Elf32_Shdr), offsetof(Elf32_Shdr, sh_offset), 4,
};
static const struct layout layout64 = {
	sizeof(Elf64_Ehdr), offsetof(Elf64_Ehdr, e_shoff), sizeof(Elf64_Shdr), offsetof(Elf64_Shdr, sh_offset), 8,
};

/* .debug_info, .zdebug_info and .rela.debug_info alike. */
static bool is_dwarf(const struct xr_section *section)
{
	return !(section->flags & SHF_ALLOC) && (strstr(section->name, ".debug_") || strstr(section->name, ".zdebug_"));
}

static bool is_plain_dwarf(const struct xr_section *section)
{
	return is_dwarf(section) && section->bytes.size && !(section->flags & SHF_COMPRESSED) &&
	       !strstr(section->name, ".zdebug_");
}

static bool is_table(const struct xr_section *section)
{
	return section->type == SHT_REL || section->type == SHT_RELA;
}

/* Its section has been copied by the time that its own turn comes. */
static bool can_be_condensed(const struct xr_elf *elf, const struct xr_section *table)
{
	return is_table(table) && is_plain_dwarf(table) && table->link < elf->sections.count &&
	       table->info < (size_t)(table - elf->sections.items) &&
	       is_plain_dwarf(&elf->sections.items[table->info]) && !is_table(&elf->sections.items[table->info]);
}

static size_t aligned(size_t size)
{
	return size + -size % ALIGNMENT;
}

static struct xr_bytes copy_of(struct xr_arena *arena, const struct xr_elf *elf, bool keeps_dwarf)
{
	XR_SCRATCH(scratch);
	struct xr_bytes file = elf->file.bytes;
	const struct layout *layout = file.data[EI_CLASS] == ELFCLASS64 ? &layout64 : &layout32;
	bool big_endian = elf->arch.big_endian;
	uint64_t table_offset = xr_load_uint(file.data + layout->table_offset_at, layout->word_size, big_endian);
	struct xr_bytes table =
		xr_slice(file, table_offset, (uint64_t)elf->sections.count * layout->section_header_size);
	size_t position = sizeof(Elf64_Ehdr) + aligned(table.size);
	uint64_t room = position;

	XR_EACH (section, &elf->sections)
		room += keeps_dwarf || !is_dwarf(section) ? aligned(section->bytes.size) : 0;
	/* Sections that overlap could make the copy any size. */
	if (!table.size || room > file.size + (uint64_t)ALIGNMENT * elf->sections.count || room > SIZE_MAX / 2)
		return (struct xr_bytes){ xr_memdup(arena, file.data, file.size), file.size };
	uint8_t *copy = xr_alloc(arena, (size_t)room, 1), **homes = XR_NEW(scratch, uint8_t *, elf->sections.count);
	uint8_t *header = memcpy(copy + sizeof(Elf64_Ehdr), table.data, table.size);

	memcpy(copy, file.data, layout->header_size);
	xr_store_uint(copy + layout->table_offset_at, layout->word_size, big_endian, sizeof(Elf64_Ehdr));
	for (size_t i = 0; i < elf->sections.count; i++, header += layout->section_header_size) {
		const struct xr_section *section = &elf->sections.items[i];
		size_t size = section->bytes.size;

		if (!keeps_dwarf && is_dwarf(section)) {
			memset(header, 0, layout->section_header_size);
			continue;
		}
		homes[i] = copy + position;
		if (section->type != SHT_NULL)
			xr_store_uint(header + layout->offset_at, layout->word_size, big_endian, position);
		if (can_be_condensed(elf, section)) {
			size = xr_apply_offsets(elf, section, homes[section->info], homes[i]);
			xr_store_uint(header + layout->offset_at + layout->word_size, layout->word_size, big_endian,
				      size);
		} else if (size) {
			memcpy(homes[i], section->bytes.data, size);
		}
		position += aligned(size);
	}
	return (struct xr_bytes){ copy, position };
}

struct xr_bytes xr_strip_dwarf(struct xr_arena *arena, const struct xr_elf *elf)
{
	return copy_of(arena, elf, false);
}

struct xr_bytes xr_condense_dwarf(struct xr_arena *arena, const struct xr_elf *elf)
{
	return copy_of(arena, elf, true);
}
