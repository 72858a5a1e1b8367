#include "target/piece.h"

#include "input/boot_image.h"
#include "input/config.h"
#include "input/decompress.h"
#include "input/text_file.h"
#include "object/btf_file.h"
#include "object/symbol_map.h"

static bool is_module(const struct xr_elf *elf)
{
	return xr_elf_section(elf, ".gnu.linkonce.this_module") || xr_elf_modinfo(elf, "name") ||
	       xr_elf_modinfo(elf, "vermagic");
}

static bool has_loaded_sections(const struct xr_elf *elf)
{
	XR_EACH (section, &elf->sections)
		if (section->flags & SHF_ALLOC && section->type != SHT_NOTE && section->size)
			return true;
	return false;
}

static bool has_segment(const struct xr_elf *elf, uint32_t type)
{
	XR_EACH (segment, &elf->segments)
		if (segment->type == type)
			return true;
	return false;
}

static bool defines(const struct xr_elf *elf, const char *name)
{
	struct xr_elf_symbols symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_SYMTAB));
	struct xr_elf_symbol symbol;

	for (size_t i = 1; xr_elf_symbol(&symbols, i, &symbol); i++)
		if (symbol.section && xr_equal(symbol.name, name))
			return true;
	return false;
}

static bool is_kernel(const struct xr_elf *elf)
{
	if (xr_elf_section(elf, ".init.text") || xr_elf_section(elf, "__ksymtab") || xr_elf_section(elf, "__param"))
		return true;
	return !has_segment(elf, PT_INTERP) && defines(elf, "_stext");
}

/* A decompressor with a kernel inside, or a kernel without section headers. No program lives where they do. */
static bool is_bootable(const struct xr_elf *elf)
{
	XR_EACH (section, &elf->sections)
		if (xr_starts_with(section->name, ".kernel:"))
			return true;
	XR_EACH (segment, &elf->segments)
		if (segment->type == PT_LOAD && segment->address >> (8 * elf->arch.abi->word_size - 1))
			return true;
	return false;
}

static enum xr_piece_kind kind_of_elf(const struct xr_elf *elf)
{
	if (elf->type == ET_REL && is_module(elf))
		return XR_PIECE_MODULE;
	if (!has_loaded_sections(elf) && (xr_elf_section(elf, ".debug_str") || xr_elf_section(elf, ".debug_info.dwo")))
		return XR_PIECE_SHARED_DWARF;
	if (elf->type == ET_REL)
		return XR_PIECE_UNKNOWN;
	if (is_kernel(elf))
		return XR_PIECE_KERNEL;
	return is_bootable(elf) ? XR_PIECE_IMAGE : XR_PIECE_USER;
}

enum xr_code xr_piece_recognise(struct xr_arena *arena, struct xr_piece *piece, struct xr_error *err)
{
	struct xr_bytes bytes = piece->file.bytes;

	if (xr_is_elf(bytes)) {
		struct xr_elf *elf;

		XR_TRY(xr_elf_open(arena, &piece->file, &elf, err));
		piece->elf = elf;
		piece->kind = kind_of_elf(elf);
	} else if (xr_has_boot_header(bytes)) {
		piece->kind = XR_PIECE_IMAGE;
	} else if (xr_is_btf(bytes)) {
		piece->kind = XR_PIECE_BTF;
	} else if (bytes.size && xr_is_symbol_map(bytes)) {
		piece->kind = XR_PIECE_MAP;
	} else if (xr_is_config(bytes)) {
		piece->kind = XR_PIECE_CONFIG;
	}
	return XR_OK;
}

enum xr_code xr_piece_refuse(const struct xr_piece *piece, struct xr_error *err)
{
	struct xr_bytes bytes = piece->file.bytes;
	const char *name = piece->file.name;

	if (!bytes.size)
		return xr_fail(err, XR_E_FORMAT, name, "the file is empty");
	if (piece->elf)
		return xr_fail(
			err, XR_E_FORMAT, name,
			"this is an object file that was never linked, not a kernel, a module, a program or a library");
	if (xr_bytes_start_with(bytes, "\xff\xfe", 2) || xr_bytes_start_with(bytes, "\xfe\xff", 2))
		XR_TRY(xr_require_text(bytes, name, "a symbol map", err));
	return xr_fail(err, XR_E_FORMAT, name,
		       "this is not an ELF file, a System.map or kallsyms, a boot image, a package, a .config or BTF");
}

enum xr_code xr_piece_charge(const struct xr_piece *piece, uint64_t packed, uint64_t unpacked, struct xr_error *err)
{
	struct xr_allowance *allowance = piece->allowance;

	if (!allowance || unpacked <= allowance->free_ratio * packed)
		return XR_OK;
	/* In KiB, since a 32-bit host may have no wider atomic. */
	size_t cost = (size_t)((unpacked - allowance->free_ratio * packed) / 1024);

	if (atomic_fetch_add(&allowance->spent_kib, cost) + (uint64_t)cost > allowance->size / 1024)
		return xr_fail_expansion(piece->origin, err);
	return XR_OK;
}

enum xr_code xr_piece_decompress(struct xr_arena *arena, struct xr_piece *piece, size_t jobs, struct xr_error *err)
{
	struct xr_bytes packed = piece->file.bytes;

	if (!xr_compression_of(packed))
		return XR_OK;
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(scratch, piece->file.name, packed), jobs, &stream, err));
	enum xr_code code = xr_stream_read_all(arena, stream, &piece->file.bytes, err);

	/* Data that is damaged at its very end has cost as much as sound data. */
	if (code == XR_OK || code == XR_E_FORMAT)
		XR_TRY(xr_piece_charge(piece, packed.size, stream->produced, err));
	return code;
}

enum xr_code xr_piece_open_module(struct xr_arena *arena, const struct xr_piece *piece, struct xr_elf **out,
				  struct xr_error *err)
{
	struct xr_piece opened = *piece;

	if (!opened.elf) {
		if (opened.file.path)
			XR_TRY(xr_file_map(arena, opened.file.path, &opened.file, err));
		XR_TRY(xr_piece_decompress(arena, &opened, 1, err));
		opened.kind = XR_PIECE_UNKNOWN;
		XR_TRY(xr_piece_recognise(arena, &opened, err));
		if (opened.kind != XR_PIECE_MODULE)
			return xr_fail(err, XR_E_FORMAT, piece->file.name, "%s",
				       opened.file.bytes.size ? "this is not a kernel module" : "the file is empty");
	}
	*out = opened.elf;
	return XR_OK;
}

enum xr_code xr_piece_unpack_image(struct xr_arena *arena, struct xr_piece *piece, struct xr_error *err)
{
	struct xr_image *image;

	if (piece->image)
		return XR_OK;
	XR_TRY(xr_image_open(arena, &piece->file, piece->elf, &image, err));
	piece->image = image;
	return xr_piece_charge(piece, piece->file.bytes.size, image->bytes.size, err);
}

const char *xr_elf_banner(struct xr_arena *arena, const struct xr_elf *kernel)
{
	const struct xr_section *rodata = xr_elf_section(kernel, ".rodata");

	return rodata ? xr_find_banner(arena, rodata->bytes) : NULL;
}

const char *xr_module_release(struct xr_arena *arena, const struct xr_elf *module)
{
	const char *vermagic = xr_elf_modinfo(module, "vermagic");

	return vermagic ? xr_strndup(arena, vermagic, strcspn(vermagic, " ")) : NULL;
}
