#include "object/user_markers.h"

#include "base/search.h"
#include "object/user_cache.h"

#define NOTES ".note.stapsdt"

enum {
	NOTE_TYPE = 3
};

static bool read_marker(const struct xr_elf *layout, const struct xr_section *base, struct xr_bytes body,
			struct xr_marker *out)
{
	struct xr_reader reader = { .bytes = body, .big_endian = layout->arch.big_endian };
	size_t word = layout->arch.abi->word_size;

	out->address = xr_read_uint(&reader, word);
	uint64_t linked_base = xr_read_uint(&reader, word);

	out->semaphore = xr_read_uint(&reader, word);
	out->provider = xr_read_string(&reader);
	out->name = xr_read_string(&reader);
	out->args = xr_read_string(&reader);
	if (reader.overrun || !out->address)
		return false;

	/* prelink leaves the notes alone, so each says where the section `base` was when it was written. */
	uint64_t bias = base && linked_base ? base->address - linked_base : 0;

	out->address += bias;
	if (out->semaphore)
		out->semaphore += bias;
	const struct xr_section *section = xr_elf_section_at(layout, out->address);

	return section && (section->flags & SHF_EXECINSTR);
}

/* Markers share an address where the linker has folded their functions, and then keep the order of their notes. */
static int by_address(const void *left, const void *right)
{
	const struct xr_marker *a = left, *b = right;

	return a->address != b->address ? XR_ORDER(a->address, b->address) : XR_ORDER(a->provider, b->provider);
}

const struct xr_markers *xr_markers_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (cache->markers)
		return cache->markers;
	struct xr_markers *markers = XR_NEW(object->arena, struct xr_markers, 1);
	const struct xr_elf *layout = xr_object_layout(object);
	const struct xr_section *section = xr_elf_section(layout, NOTES);

	if (!section && object->debug)
		section = xr_elf_section(object->debug, NOTES);
	struct xr_reader notes = { .bytes = section ? section->bytes : (struct xr_bytes){ 0 },
				   .big_endian = layout->arch.big_endian };
	const struct xr_section *base = xr_elf_section(layout, ".stapsdt.base");
	struct xr_marker marker;

	for (struct xr_note note; xr_next_note(&notes, &note);)
		if (note.type == NOTE_TYPE && xr_equal(note.owner, "stapsdt") &&
		    read_marker(layout, base, note.body, &marker))
			XR_PUSH(object->arena, &markers->list, marker);
	XR_SORT(&markers->list, by_address);
	return cache->markers = markers;
}

const struct xr_marker *xr_marker_at(struct xr_object *object, uint64_t address)
{
	const struct xr_markers *markers = xr_markers_of(object);
	size_t index = XR_LOWER_BOUND(&markers->list, address, address);

	return index < markers->list.count && markers->list.items[index].address == address
		       ? &markers->list.items[index]
		       : NULL;
}
