/*
 * libdw takes only an ELF file, and neither relocates it nor (in 0.188) inflates zstd. So it gets a made-up
 * file of headers alone, whose sections are then pointed at ours. That file has no link to a dwz file, which
 * keeps libdw from searching this machine for one.
 */
#include "raw_dwarf/file.h"

struct image {
	uint8_t *bytes;
	size_t size, word;
	bool big_endian;
};

enum {
	IMAGE_SIZE = 4096,
	IMAGE_NAMES = 2048, /* where the section names begin */
};

static void put(struct image *image, size_t width, uint64_t value)
{
	xr_store_uint(image->bytes + image->size, width, image->big_endian, value);
	image->size += width;
}

static void put_file_header(struct image *image, const struct xr_elf *elf, size_t section_count)
{
	bool is_64 = image->word == 8;
	size_t header_size = is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);

	memcpy(image->bytes, elf->file.bytes.data, EI_NIDENT);
	image->size = EI_NIDENT;
	put(image, 2, ET_EXEC);
	put(image, 2, elf->arch.abi->machine);
	put(image, 4, EV_CURRENT);
	image->size += 2 * image->word; /* no entry point and no segments */
	put(image, image->word, header_size);
	put(image, 4, elf->flags);
	put(image, 2, header_size);
	image->size += 4;
	put(image, 2, is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	put(image, 2, section_count);
	put(image, 2, section_count - 1);
}

static void put_section_header(struct image *image, size_t name, uint32_t type, size_t size)
{
	put(image, 4, name);
	put(image, 4, type);
	image->size += 2 * image->word; /* no flags and no address */
	put(image, image->word, IMAGE_NAMES);
	put(image, image->word, size);
	image->size += 8 + 2 * image->word;
}

static struct image make_image(struct xr_arena *arena, const struct xr_dwarf_file *file)
{
	struct image image = { xr_alloc(arena, IMAGE_SIZE, 1), 0, xr_elf_word_size(file->elf), file->big_endian };
	size_t names_size = 1;

	put_file_header(&image, file->elf, XR_DEBUG_SECTION_COUNT + 2);
	put_section_header(&image, 0, SHT_NULL, 0);
	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++) {
		size_t size = strlen(xr_debug_section_names[i]) + 1;

		put_section_header(&image, names_size, file->sections[i].size ? SHT_PROGBITS : SHT_NOBITS, 1);
		memcpy(image.bytes + IMAGE_NAMES + names_size, xr_debug_section_names[i], size);
		names_size += size;
	}
	put_section_header(&image, 0, SHT_STRTAB, names_size);
	return image;
}

static void point_at(Elf_Data *data, struct xr_bytes bytes)
{
	if (data && bytes.size) {
		data->d_buf = (void *)bytes.data;
		data->d_size = bytes.size;
	}
}

static void end_elf(void *elf)
{
	elf_end(elf);
}

static void end_dwarf(void *dwarf)
{
	dwarf_end(dwarf);
}

/* libdw's own handler prints and exits. */
__attribute__((noreturn)) static void libdw_out_of_memory(void)
{
	xr_out_of_memory();
}

enum xr_code xr_dwarf_file_begin(struct xr_arena *arena, struct xr_dwarf_file *file, struct xr_error *err)
{
	Elf *elf = elf_memory((char *)make_image(arena, file).bytes, IMAGE_SIZE);

	if (!elf)
		xr_out_of_memory();
	xr_arena_defer(arena, end_elf, elf);
	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++) {
		Elf_Scn *section = elf_getscn(elf, i + 1);

		/* Which of the two libdw asks for depends on its version. */
		point_at(elf_getdata(section, NULL), file->sections[i]);
		point_at(elf_rawdata(section, NULL), file->sections[i]);
	}
	file->handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!file->handle)
		return xr_fail(err, XR_E_FORMAT, file->elf->file.name, "cannot read its DWARF: %s", dwarf_errmsg(-1));
	xr_arena_defer(arena, end_dwarf, file->handle);
	dwarf_new_oom_handler(file->handle, libdw_out_of_memory);
	return XR_OK;
}

struct xr_bytes xr_section_of_handle(Dwarf *handle, enum xr_debug_section wanted)
{
	const char *stem = xr_debug_section_names[wanted];
	Elf *elf = dwarf_getelf(handle);
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
		const char *rest = name && xr_starts_with(name, stem) ? name + strlen(stem) : NULL;
		const Elf_Data *data = rest && (!*rest || xr_equal(rest, ".dwo")) ? elf_getdata(section, NULL) : NULL;

		if (data && data->d_buf)
			return (struct xr_bytes){ data->d_buf, data->d_size };
	}
	return (struct xr_bytes){ 0 };
}
