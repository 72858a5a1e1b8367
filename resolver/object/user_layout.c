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

/* A debug file keeps the names and links of the loaded sections, but calls them all SHT_NOBITS. */
static uint32_t type_by_name(const char *name)
{
	static const struct {
		const char *name;
		uint32_t type;
	} types[] = {
		{ ".dynsym", SHT_DYNSYM },
		{ ".dynstr", SHT_STRTAB },
		{ ".dynamic", SHT_DYNAMIC },
		{ ".gnu.version", SHT_GNU_versym },
		{ ".gnu.version_d", SHT_GNU_verdef },
	};

	for (size_t i = 0; i < XR_COUNT(types); i++)
		if (xr_equal(name, types[i].name))
			return types[i].type;
	return xr_starts_with(name, ".rela.") ? SHT_RELA : xr_starts_with(name, ".rel.") ? SHT_REL : SHT_PROGBITS;
}

static struct xr_section borrowed_section(const struct xr_elf *binary, struct xr_section section)
{
	if (!(section.flags & SHF_ALLOC))
		return (struct xr_section){ .name = "" };
	section.bytes = (struct xr_bytes){ 0 };
	if (xr_file_offset_of(binary, section.address, &section.offset)) {
		section.bytes = xr_slice(binary->file.bytes, section.offset, section.size);
		if (section.type == SHT_NOBITS && !(section.flags & SHF_TLS))
			section.type = type_by_name(section.name);
	}
	return section;
}

void xr_borrow_sections(struct xr_arena *arena, struct xr_elf *binary, const struct xr_elf *debug)
{
	const struct xr_section *text = xr_elf_section(debug, ".text");
	const struct xr_segment *code = text ? xr_segment_at_address(binary, text->address) : NULL;

	/* They are of no use if prelinking has moved the binary since. */
	if (binary->sections.count || !code || !(code->flags & PF_X))
		return;
	/* Each keeps its number, which symbols and links refer to. */
	XR_EACH (section, &debug->sections)
		XR_PUSH(arena, &binary->sections, borrowed_section(binary, *section));
	XR_EACH (section, &debug->loaded)
		XR_PUSH(arena, &binary->loaded, &binary->sections.items[*section - debug->sections.items]);
}

bool xr_is_shared_library(const struct xr_elf *elf)
{
	return elf->type == ET_DYN && !xr_elf_section(elf, ".interp");
}
