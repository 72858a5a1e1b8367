#include "object/strip.h"

#include <stddef.h>

enum {
	ALIGNMENT = 16
};

/* Where the fields that change lie, for one class of ELF. */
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

static uint64_t kept_size(const struct xr_section *section)
{
	return is_dwarf(section) ? 0 : section->bytes.size + -section->bytes.size % ALIGNMENT;
}

struct xr_bytes xr_strip_dwarf(struct xr_arena *arena, const struct xr_elf *elf)
{
	struct xr_bytes file = elf->file.bytes;
	const struct layout *layout = file.data[EI_CLASS] == ELFCLASS64 ? &layout64 : &layout32;
	bool big_endian = elf->arch.big_endian;
	uint64_t table_offset = xr_load_uint(file.data + layout->table_offset_at, layout->word_size, big_endian);
	struct xr_bytes table =
		xr_slice(file, table_offset, (uint64_t)elf->sections.count * layout->section_header_size);
	size_t position = sizeof(Elf64_Ehdr) + table.size + -table.size % ALIGNMENT;
	uint64_t size = position;

	XR_EACH (section, &elf->sections)
		size += kept_size(section);
	/* Sections that overlap could make the copy any size. */
	if (!table.size || size >= file.size)
		return (struct xr_bytes){ xr_memdup(arena, file.data, file.size), file.size };
	uint8_t *copy = xr_alloc(arena, (size_t)size, 1);
	uint8_t *header = memcpy(copy + sizeof(Elf64_Ehdr), table.data, table.size);

	memcpy(copy, file.data, layout->header_size);
	xr_store_uint(copy + layout->table_offset_at, layout->word_size, big_endian, sizeof(Elf64_Ehdr));
	XR_EACH (section, &elf->sections) {
		if (is_dwarf(section)) {
			memset(header, 0, layout->section_header_size);
		} else if (section->type != SHT_NULL) {
			xr_store_uint(header + layout->offset_at, layout->word_size, big_endian, position);
			if (section->bytes.size)
				memcpy(copy + position, section->bytes.data, section->bytes.size);
		}
		position += (size_t)kept_size(section);
		header += layout->section_header_size;
	}
	return (struct xr_bytes){ copy, (size_t)size };
}
