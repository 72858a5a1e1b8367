#include "object/packed_kernel.h"

#include "input/limits.h"
#include "object/elf.h"

enum {
	/* At each end of the file: room for its headers, and for the names of its sections. */
	MARGIN = 64 << 10,
	FEWEST_BLOCKS = 4,
};

enum xr_code xr_unpack_part(struct xr_packed_part *part, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_xz *xz = part->package->xz;
	const struct xr_range range = part->range;
	const struct xr_xz_block *first = XR_FIND_RANGE(&xz->blocks, range.start);
	struct xr_stream *stream;

	if (!first || range.start == range.end)
		return XR_OK;
	/* Threads would read ahead in vain. */
	XR_TRY(xr_xz_open(scratch, xz, range.start, range.end > first->range.end ? part->package->jobs : 1, &stream,
			  err));
	xr_xz_forgo(stream, (struct xr_range){ range.end, xz->size });
	XR_TRY(xr_stream_read(stream, part->home, (size_t)(range.end - range.start), err));
	XR_TRY(xr_xz_finish(stream, err));
	part->range.end = range.start;
	return XR_OK;
}

/* A look at its end costs a block. The size is only the package's word so far, and must not be a bomb's. */
static bool is_worth_a_look(const struct xr_member *member)
{
	const struct xr_xz *xz = member->package->xz;
	const struct xr_xz_block *first = xz ? XR_FIND_RANGE(&xz->blocks, member->body.start) : NULL;
	const struct xr_xz_block *last = xz ? XR_FIND_RANGE(&xz->blocks, member->body.end - 1) : NULL;
	uint64_t size = member->body.end - member->body.start;

	return first && last && last - first >= FEWEST_BLOCKS && size > 2ULL * MARGIN &&
	       size <= XR_MIN(XR_MAX_UNPACKED_SIZE, SIZE_MAX / 2) &&
	       size / XR_MAX_EXPANSION_RATIO <= (size_t)(last->packed.data + last->packed.size - first->packed.data);
}

static bool is_debug_section(const struct xr_section *section)
{
	return !(section->flags & SHF_ALLOC) && strstr(section->name, ".debug_");
}

/* Where the table of sections reaches beyond the margins, some of its rows are still zeros. */
static bool shows_its_layout(const struct xr_elf *elf)
{
	XR_EACH (section, &elf->sections)
		if (section->type == SHT_NULL && section != elf->sections.items)
			return false;
	return elf->type != ET_REL && xr_elf_section(elf, ".debug_info");
}

/* Adds the parts of the file to unpack now, and returns what holds the DWARF. */
static struct xr_range choose_parts(struct xr_arena *arena, const struct xr_elf *elf, bool defers_dwarf,
				    xr_ranges *parts)
{
	struct xr_range dwarf = { 0 };

	XR_EACH (segment, &elf->segments)
		XR_PUSH(arena, parts, { segment->offset, segment->offset + segment->file_size });
	XR_EACH (section, &elf->sections) {
		const struct xr_range range = { section->offset, section->offset + section->bytes.size };
		bool is_table = section->type == SHT_REL || section->type == SHT_RELA;

		if (!section->bytes.size || (is_debug_section(section) && is_table))
			continue;
		if (defers_dwarf && is_debug_section(section) && !xr_equal(section->name, ".debug_sup"))
			dwarf = (struct xr_range){ dwarf.end ? XR_MIN(dwarf.start, range.start) : range.start,
						   XR_MAX(dwarf.end, range.end) };
		else
			XR_PUSH(arena, parts, range);
	}
	return dwarf;
}

/* Sorted and apart, within the file. */
static void merge_parts(xr_ranges *parts, uint64_t size)
{
	size_t count = 0;

	XR_SORT(parts, xr_compare_ranges);
	XR_EACH (part, parts) {
		const struct xr_range range = { part->start, XR_MIN(part->end, size) };

		if (count && range.start <= parts->items[count - 1].end)
			parts->items[count - 1].end = XR_MAX(parts->items[count - 1].end, range.end);
		else if (range.start < range.end)
			parts->items[count++] = range;
	}
	parts->count = count;
}

enum xr_code xr_read_packed_kernel(struct xr_arena *arena, const struct xr_member *member, struct xr_stream *contents,
				   bool defers_dwarf, struct xr_file *file, struct xr_error *err)
{
	if (!is_worth_a_look(member))
		return xr_stream_read_all(arena, contents, &file->bytes, err);
	XR_SCRATCH(scratch);
	const struct xr_range body = member->body;
	size_t size = (size_t)(body.end - body.start);
	uint8_t *bytes = xr_alloc(arena, size, 1);
	struct xr_packed_part tail = { member->package, { body.end - MARGIN, body.end }, bytes + size - MARGIN };
	xr_ranges parts = { 0 };
	struct xr_elf *elf;

	file->bytes = (struct xr_bytes){ bytes, size };
	XR_TRY(xr_stream_read(contents, bytes, MARGIN, err));
	XR_TRY(xr_unpack_part(&tail, err));
	if (xr_elf_open(scratch, file, &elf, err) != XR_OK || !shows_its_layout(elf))
		return xr_stream_read(contents, bytes + MARGIN, size - MARGIN, err);
	XR_PUSH(scratch, &parts, { 0, MARGIN });
	XR_PUSH(scratch, &parts, { size - MARGIN, size });
	const struct xr_range dwarf = choose_parts(scratch, elf, defers_dwarf, &parts);

	merge_parts(&parts, size);
	parts.items[0].start = MARGIN;
	for (size_t i = 1; i < parts.count; i++)
		xr_member_forgo(member, contents, (struct xr_range){ parts.items[i - 1].end, parts.items[i].start });
	XR_EACH (part, &parts) {
		XR_TRY(xr_stream_skip(contents, part == parts.items ? 0 : part->start - part[-1].end, err));
		XR_TRY(xr_stream_read(contents, bytes + part->start, (size_t)(part->end - part->start), err));
	}
	const struct xr_packed_part later = { member->package,
					      { body.start + dwarf.start, body.start + dwarf.end },
					      bytes + dwarf.start };

	file->packed_part = xr_memdup(arena, &later, sizeof(later));
	return XR_OK;
}
