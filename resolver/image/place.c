/*
 * Without CONFIG_KALLSYMS_ALL a kernel may list no data symbol at all, so where an image is linked, its BTF and
 * its build id all have to be found by sight.
 */
#include "image/image.h"

enum {
	PAGE_SIZE = 4096,
	CONVINCING_LEAD = 32,
	MAX_CANDIDATES = 64,
	BTF_HEADER_SIZE = 24,
	NOTE_HEADER_SIZE = 16, /* with the owner "GNU" */
	BUILD_ID_SIZE = 20,
	NOTES_SPAN = 512,
};

/*
 * An empty list is two pointers to itself, and a kernel's data has thousands. Each votes for the address of the
 * image's first byte, until one address is far enough ahead of all others together.
 */
static bool find_link_address(struct xr_bytes bytes, size_t word, bool big_endian, uint64_t *out)
{
	size_t lead = 0;

	for (size_t end = bytes.size / word * word; end >= 2 * word && lead < CONVINCING_LEAD; end -= word) {
		size_t offset = end - 2 * word;
		const uint8_t *next = bytes.data + offset, *previous = next + word;

		if (next[big_endian ? word - 1 : 0] != (uint8_t)offset || memcmp(next, previous, word) != 0)
			continue;
		uint64_t pointer = xr_load_uint(next, word, big_endian);

		if (!pointer || pointer < offset || (pointer - offset) % PAGE_SIZE)
			continue;
		if (!lead)
			*out = pointer - offset;
		lead = *out == pointer - offset ? lead + 1 : lead - 1;
	}
	return lead == CONVINCING_LEAD;
}

uint8_t xr_image_word_size(struct xr_bytes bytes, bool big_endian)
{
	uint64_t address = 0;

	if (find_link_address(bytes, 8, big_endian, &address))
		return 8;
	return find_link_address(bytes, 4, big_endian, &address) ? 4 : 0;
}

bool xr_image_link_address(const struct xr_image *image, struct xr_arch arch, uint64_t *out)
{
	return !image->lacks_relocations && find_link_address(image->bytes, arch.abi->word_size, arch.big_endian, out);
}

static void add_regions(struct xr_arena *arena, const struct xr_image *image, struct xr_object *kernel)
{
	uint64_t address = 0;

	if (image->elf) {
		XR_EACH (segment, &image->elf->segments)
			if (segment->type == PT_LOAD)
				XR_PUSH(arena, &kernel->regions,
					{ segment->address,
					  xr_slice(image->bytes, segment->offset, segment->file_size) });
	} else if (xr_image_link_address(image, kernel->arch, &address)) {
		XR_PUSH(arena, &kernel->regions, { address, image->bytes });
	}
}

static bool symbols_fit_bytes(const struct xr_object *kernel)
{
	uint64_t address;

	if (xr_object_address_of(kernel, "linux_banner", &address))
		return xr_bytes_start_with(xr_object_bytes(kernel, address), "Linux version ", 14);
	return xr_object_address_of(kernel, "_stext", &address) && xr_object_bytes(kernel, address).size;
}

/* A kernel may also hold the BTF of built-in BPF programs, which knows none of its functions. */
static struct xr_bytes find_btf(struct xr_bytes bytes, bool big_endian)
{
	static const char function[] = "\0kallsyms_lookup_name";
	uint8_t start[4] = { [2] = 1 }; /* magic, version and flags */

	xr_store_uint(start, 2, big_endian, 0xeb9f);
	for (unsigned i = 0; i < MAX_CANDIDATES && (bytes = xr_bytes_find(bytes, start, sizeof(start))).data; i++) {
		struct xr_reader header = { .bytes = bytes, .big_endian = big_endian, .position = sizeof(start) };
		uint64_t header_size = xr_read_uint(&header, 4), types_at = xr_read_uint(&header, 4);
		uint64_t types_size = xr_read_uint(&header, 4), strings_at = xr_read_uint(&header, 4);
		struct xr_bytes strings = xr_slice(bytes, header_size + strings_at, xr_read_uint(&header, 4));

		/* From 7.3 the header is longer, and a section of layouts may follow the types. */
		if (header_size >= BTF_HEADER_SIZE && !types_at && strings_at >= types_size &&
		    xr_bytes_find(strings, function, sizeof(function)).data)
			return xr_slice(bytes, 0, header_size + strings_at + strings.size);
		bytes = xr_slice_from(bytes, 1);
	}
	return (struct xr_bytes){ 0 };
}

/* The one build id that stands among Linux's notes and is not a vDSO's, which is on the page of its ELF header. */
static struct xr_bytes find_build_id(struct xr_bytes image, bool big_endian)
{
	uint8_t header[NOTE_HEADER_SIZE] = { [12] = 'G', 'N', 'U' };
	struct xr_bytes rest = image, found = { 0 };

	xr_store_uint(header, 4, big_endian, sizeof("GNU"));
	xr_store_uint(header + 4, 4, big_endian, BUILD_ID_SIZE);
	xr_store_uint(header + 8, 4, big_endian, NT_GNU_BUILD_ID);
	for (; (rest = xr_bytes_find(rest, header, sizeof(header))).data; rest = xr_slice_from(rest, 1)) {
		size_t offset = (size_t)(rest.data - image.data);
		struct xr_bytes near = xr_slice(image, offset - NOTES_SPAN, 2 * (uint64_t)NOTES_SPAN);

		if (xr_is_elf(xr_slice_from(image, offset - offset % PAGE_SIZE)) ||
		    !xr_bytes_find(near, "Linux", 6).data)
			continue;
		if (found.size)
			return (struct xr_bytes){ 0 };
		found = xr_slice(rest, sizeof(header), BUILD_ID_SIZE);
	}
	return found;
}

bool xr_image_place(struct xr_arena *arena, const struct xr_image *image, struct xr_object *kernel)
{
	if (!kernel->elf) {
		add_regions(arena, image, kernel);
		if (!kernel->btf.size)
			kernel->btf = find_btf(image->bytes, kernel->arch.big_endian);
		if (!kernel->build_id.size)
			kernel->build_id = image->elf ? image->elf->build_id
						      : find_build_id(image->bytes, kernel->arch.big_endian);
	}
	return !xr_object_has_code(kernel) || symbols_fit_bytes(kernel);
}
