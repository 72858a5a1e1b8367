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
