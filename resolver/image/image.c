#include "image/image.h"

#include "image/packed_kallsyms.h"
#include "image/relocations.h"
#include "input/boot_image.h"
#include "input/config.h"
#include "object/relocate.h"

#include <stddef.h>

enum {
	PAGE_SIZE = 4096,
};

/* ---- Opening ---- */

enum xr_code xr_image_open(struct xr_arena *arena, const struct xr_file *file, const struct xr_elf *elf,
			   struct xr_image **out, struct xr_error *err)
{
	struct xr_image *image = XR_NEW(arena, struct xr_image, 1);
	struct xr_boot_image boot;

	XR_TRY(xr_boot_image_unwrap(arena, file, &boot, err));
	*image = (struct xr_image){
		.name = file->name, .format = boot.format, .bytes = boot.kernel, .arch_name = boot.arch
	};
	image->banner = xr_find_banner(arena, boot.kernel);
	if (elf && boot.format)
		image->format = xr_format(arena, "ELF, %s", boot.format);
	if (xr_is_elf(boot.kernel)) {
		XR_TRY(xr_elf_open(arena, &(struct xr_file){ file->name, file->path, .bytes = boot.kernel },
				   &image->elf, err));
		image->arch = image->elf->arch;
	} else if (elf) {
		image->arch_name = elf->arch.abi->kernel_arch; /* a decompressor may be narrower than its kernel */
	}
	*out = image;
	return XR_OK;
}

struct xr_image *xr_image_of_elf(struct xr_arena *arena, struct xr_elf *elf)
{
	struct xr_image *image = XR_NEW(arena, struct xr_image, 1);

	*image = (struct xr_image){ .name = elf->file.name, .bytes = elf->file.bytes, .elf = elf, .arch = elf->arch };
	image->banner = xr_find_banner(arena, image->bytes);
	return image;
}

/* ---- The architecture of a copy of memory ---- */

/* The vDSO is an ELF file on a page of its own. A 64-bit kernel may have a 32-bit one as well. */
static struct xr_arch arch_of_vdso(struct xr_bytes bytes)
{
	struct xr_arch widest = { 0 }, arch;

	for (size_t at = 0; xr_slice(bytes, at, sizeof(Elf64_Ehdr)).data; at += PAGE_SIZE) {
		const uint8_t *header = bytes.data + at;
		bool is_wide = header[EI_CLASS] == ELFCLASS64, big_endian = header[EI_DATA] == ELFDATA2MSB;
		size_t flags_at = is_wide ? offsetof(Elf64_Ehdr, e_flags) : offsetof(Elf32_Ehdr, e_flags);

		if (xr_is_elf(xr_slice_from(bytes, at)) &&
		    xr_arch_from_elf((uint16_t)xr_load_uint(header + offsetof(Elf32_Ehdr, e_machine), 2, big_endian),
				     is_wide ? 8 : 4, big_endian,
				     (uint32_t)xr_load_uint(header + flags_at, 4, big_endian), &arch) &&
		    (!widest.abi || arch.abi->word_size > widest.abi->word_size))
			widest = arch;
	}
	return widest;
}

/* 0 for a name such as "mips", which leaves it open. */
static uint8_t word_size_of_name(const char *name)
{
	struct xr_arch narrow, wide;

	if (!xr_arch_from_name(name, (struct xr_arch_hints){ .word_size = 4 }, &narrow))
		return 8;
	return xr_arch_from_name(name, (struct xr_arch_hints){ .word_size = 8 }, &wide) && wide.abi != narrow.abi ? 0
														  : 4;
}

static bool list_has(const void *list, const char *name)
{
	XR_EACH (symbol, (const xr_symbol_list *)list)
		if (xr_equal(symbol->name, name))
			return true;
	return false;
}

static const char *name_of_arch(struct xr_arena *arena, const struct xr_image *image, const xr_symbol_list *symbols,
				const char *given)
{
	struct xr_arch vdso = arch_of_vdso(image->bytes), own;
	const char *name = image->arch_name && xr_arch_name_is_known(image->arch_name) ? image->arch_name : NULL;

	if (vdso.abi && (!name || xr_arch_has_name(vdso, name) || xr_equal(vdso.abi->kernel_arch, name)))
		return xr_arch_name(vdso);
	if (!name)
		name = xr_config_arch(arena, xr_embedded_config(arena, image->bytes));
	if (!name)
		name = xr_kernel_arch_shown_by(list_has, symbols);
	if (!name || !xr_arch_name_is_known(name))
		return given;
	/* The user's name may settle what the image's leaves open. */
	return given && xr_arch_from_name(given, (struct xr_arch_hints){ 0 }, &own) && xr_arch_has_name(own, name)
		       ? given
		       : name;
}

/* ---- Symbols ---- */

static enum xr_code recover_from_elf(struct xr_image *image, struct xr_packed_kallsyms table, xr_symbol_list symbols,
				     struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_arch_hints hints = { .word_size = image->arch.abi->word_size };

	XR_EACH (segment, &image->elf->segments) {
		if (segment->type != PT_LOAD || table.names_at - segment->offset >= segment->file_size)
			continue;
		table.has_address = true;
		table.address = segment->address - segment->offset;
	}
	XR_EACH (section, &image->elf->sections) {
		struct xr_bytes relocated;

		if (!(section->flags & SHF_ALLOC) || table.names_at - section->offset >= section->bytes.size)
			continue;
		XR_TRY(xr_relocated_bytes(scratch, image->elf, section->address, section->size, &relocated, err));
		if (!xr_packed_kallsyms_find(relocated, &table))
			return XR_OK;
		table.has_address = true;
		table.address = section->address;
		break;
	}
	if (xr_packed_kallsyms_addresses(&table, &hints, &symbols))
		image->symbols = symbols;
	return XR_OK;
}

static enum xr_code recover_from_memory(struct xr_arena *arena, struct xr_image *image, struct xr_packed_kallsyms table,
					xr_symbol_list symbols, const char *name, struct xr_error *err)
{
	if (!name)
		return xr_fail(err, XR_E_USAGE, image->name,
			       "this image does not say its architecture; add --arch with one of %s",
			       xr_arch_names(arena));
	struct xr_arch_hints hints = { .word_size = xr_image_word_size(image->bytes, table.big_endian) };
	struct xr_arch arch;

	if (!hints.word_size) /* its pointers may await relocation */
		hints.word_size = word_size_of_name(name);
	if (xr_arch_in_order(name, hints, table.big_endian, &arch)) {
		image->lacks_relocations = !xr_relocate_image(image->bytes, arch);
		table.has_address = xr_image_link_address(image, arch, &table.address);
	}
	bool has_addresses = xr_packed_kallsyms_addresses(&table, &hints, &symbols);

	if (!hints.word_size)
		return XR_OK;
	/* A base of zero that was never relocated reads as well as a real one. */
	if (has_addresses && (!image->lacks_relocations || symbols.items[0].address))
		image->symbols = symbols;
	if (!xr_arch_in_order(name, hints, table.big_endian, &image->arch))
		return xr_fail(err, XR_E_MISMATCH, image->name,
			       "this is a %u-bit %s-endian kernel, so it is not for %s", 8U * hints.word_size,
			       table.big_endian ? "big" : "little", name);
	return XR_OK;
}

enum xr_code xr_image_recover(struct xr_arena *arena, struct xr_image *image, const char *arch_name,
			      struct xr_error *err)
{
	struct xr_packed_kallsyms table;
	xr_symbol_list symbols = { 0 };
	bool has_table =
		xr_packed_kallsyms_find(image->bytes, &table) && xr_packed_kallsyms_names(arena, &table, &symbols);

	if (image->elf)
		return has_table ? recover_from_elf(image, table, symbols, err) : XR_OK;
	if (has_table)
		return recover_from_memory(arena, image, table, symbols,
					   name_of_arch(arena, image, &symbols, arch_name), err);
	image->arch = arch_of_vdso(image->bytes);
	if (image->arch.abi)
		image->lacks_relocations = !xr_relocate_image(image->bytes, image->arch);
	return XR_OK;
}
