/* The kernel's symbols come from the best of: an ELF symbol table, System.map, the image's own table, kallsyms. */
#include "target/assemble.h"

#include "input/config.h"

#include <inttypes.h>

enum {
	SAMPLES = 2048,
	TOLERATED_UNKNOWN_NAMES = 100, /* one in so many */
};

/* ---- The architecture, where no ELF header gives it ---- */

static struct xr_arch arch_of_config(struct xr_target *target, struct xr_arch_hints hints)
{
	const char *name = target->config.size ? xr_config_arch(target->arena, target->config) : NULL;
	struct xr_arch arch = { 0 };

	if (!name)
		return arch;
	if (!hints.word_size)
		hints.word_size = xr_equal(xr_target_config(target, "64BIT"), "y") ? 8 : 4;
	if (xr_equal(xr_target_config(target, "CPU_BIG_ENDIAN"), "y"))
		xr_arch_in_order(name, hints, true, &arch);
	else if (xr_equal(xr_target_config(target, "CPU_LITTLE_ENDIAN"), "y"))
		xr_arch_in_order(name, hints, false, &arch);
	else
		xr_arch_from_name(name, hints, &arch);
	return arch;
}

static const char *describe_hints(struct xr_arch_hints hints)
{
	if (hints.has_dot_symbols)
		return "names functions with a leading dot";
	return hints.word_size == 8 ? "has 64-bit addresses" : "has 32-bit addresses";
}

static bool map_has(const void *rows, const char *name)
{
	XR_EACH (row, (const xr_symbol_list *)rows)
		if (xr_equal(row->name, name))
			return true;
	return false;
}

/* The rows are searched only where a name leaves the word size open, as "mips" does. */
static struct xr_arch_hints hints_of(const struct xr_target *target, const struct xr_symbol_map *map)
{
	struct xr_arch_hints hints = map->hints;
	struct xr_arch named;

	if (target->arch.abi ||
	    (target->opts.arch && xr_arch_from_name(target->opts.arch, hints, &named) && !named.abi->wide_witness))
		return hints;
	if (xr_symbols_show_narrow_kernel(map_has, &map->kernel))
		hints.word_size = 4;
	return hints;
}

static enum xr_code settle_arch_of_map(struct xr_target *target, const struct xr_symbol_map *map, struct xr_error *err)
{
	struct xr_arch_hints hints = hints_of(target, map);
	struct xr_arch arch = target->arch.abi ? target->arch : arch_of_config(target, hints);

	if (!target->arch.abi && arch.abi)
		XR_TRY(xr_agree_on_arch(target, arch, target->config_file, err));
	if (target->arch.abi) {
		if (xr_arch_from_name(xr_arch_name(target->arch), hints, &arch))
			return XR_OK;
		return xr_fail(err, XR_E_MISMATCH, map->name, "this map %s, but %s is for %s", describe_hints(hints),
			       target->arch_file, xr_arch_name(target->arch));
	}
	if (!target->opts.arch)
		return xr_fail(err, XR_E_USAGE, map->name,
			       "a symbol map does not say its architecture; add --arch with one of %s",
			       xr_arch_names(target->arena));
	if (!xr_arch_from_name(target->opts.arch, hints, &arch))
		return xr_fail(err, XR_E_MISMATCH, map->name, "this map %s, but --arch says %s", describe_hints(hints),
			       target->opts.arch);
	return xr_agree_on_arch(target, arch, "--arch", err);
}

/* ---- Whether two lists of symbols describe one build ---- */

static bool is_in_text(const struct xr_symbol *symbol, const struct xr_symbol *start, const struct xr_symbol *end)
{
	return !start || !end || (symbol->address >= start->address && symbol->address < end->address);
}

/* An image's table omits exit code, and so may list a name once that a map has twice. */
static bool has_row(const xr_symbol_list *rows, const char *name, uint64_t address)
{
	XR_EACH (row, rows)
		if ((row->address | 1) == (address | 1) && xr_equal(row->name, name)) /* with or without a Thumb bit */
			return true;
	return false;
}

static bool has_addresses(const xr_symbol_list *rows)
{
	return rows->count && (rows->items[rows->count / 2].address || rows->items[rows->count - 1].address);
}

/*
 * Compares a sample of the functions in `rows` with the kernel's. KASLR moves all the text by one amount, which is
 * left in `*shift`; a rebuild moves everything after the first change.
 */
static enum xr_code compare_rows(const struct xr_target *target, const xr_symbol_list *rows, const char *file,
				 uint64_t *shift, struct xr_error *err)
{
	const struct xr_symtab *symtab = target->main->symtab;
	const struct xr_symbol *start = xr_symtab_find(symtab, "_stext"), *end = xr_symtab_find(symtab, "_etext");
	const struct xr_symbol *first = NULL;
	bool compares_addresses = symtab->has_addresses && has_addresses(rows);
	size_t sampled = 0, missing = 0;

	*shift = 0;
	for (size_t i = 0; i < rows->count; i += rows->count / SAMPLES + 1) {
		const struct xr_symbol *row = &rows->items[i], *known = xr_symtab_find(symtab, row->name);

		if (!xr_symbol_is_code(row))
			continue;
		sampled++;
		missing += !known;
		if (!known || !compares_addresses || xr_symtab_find_next(symtab, known) ||
		    !is_in_text(known, start, end))
			continue;
		uint64_t address = target->arch.abi->code_address
					   ? target->arch.abi->code_address(row->address, 0).address
					   : row->address;

		if (first && address - known->address != *shift && has_row(rows, row->name, known->address + *shift))
			continue;
		if (first && address - known->address != *shift)
			return xr_fail(err, XR_E_MISMATCH, file,
				       "this is from another build than %s: from %s to %s is %" PRId64
				       " bytes here and %" PRId64 " there",
				       target->symbols_file, first->name, known->name,
				       (int64_t)(address - *shift - first->address),
				       (int64_t)(known->address - first->address));
		first = first ? first : known;
		*shift = address - known->address;
	}
	/* A map has names that an image's table omits. Without addresses, names are all there is to go by. */
	if (missing > sampled / (has_addresses(rows) && symtab->has_addresses ? 2 : TOLERATED_UNKNOWN_NAMES))
		return xr_fail(err, XR_E_MISMATCH, file,
			       "this is from another kernel than %s, which lacks %zu of %zu of its functions",
			       target->symbols_file, missing, sampled);
	return XR_OK;
}

static void use_rows(struct xr_target *target, xr_symbol_list rows, bool is_kallsyms, const char *file)
{
	target->main->symtab = xr_symtab_of_rows(target->arena, target->arch, rows, is_kallsyms);
	target->symbols_file = file;
}

/* ---- Maps ---- */

static bool is_better_map(const struct xr_symbol_map *map, const struct xr_symbol_map *best)
{
	if (has_addresses(&map->kernel) != has_addresses(&best->kernel))
		return has_addresses(&map->kernel);
	return map->is_kallsyms != best->is_kallsyms ? best->is_kallsyms : map->kernel.count > best->kernel.count;
}

static const struct xr_symbol_map *best_map(const xr_symbol_maps *maps)
{
	const struct xr_symbol_map *best = NULL;

	XR_EACH (map, maps)
		if (map->kernel.count && (!best || is_better_map(map, best)))
			best = map;
	return best;
}

static bool symtab_has(const void *symtab, const char *name)
{
	return xr_symtab_find(symtab, name);
}

enum xr_code xr_require_symbols_of_arch(const struct xr_target *target, struct xr_error *err)
{
	const char *shown = xr_kernel_arch_shown_by(symtab_has, target->main->symtab);

	if (!shown || xr_equal(shown, target->arch.abi->kernel_arch))
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, target->symbols_file,
		       "these are the symbols of a kernel for %s, but %s says %s", shown, target->arch_file,
		       xr_arch_name(target->arch));
}

static void narrow_addresses(struct xr_arch arch, const xr_symbol_list *rows)
{
	if (arch.abi->sign_extends_addresses)
		XR_EACH (row, rows)
			row->address = xr_arch_address(arch, row->address);
}

/* Only a running kernel has shifted addresses, whatever else its map lacks. */
static void note_if_saved(struct xr_target *target, const struct xr_symbol_map *map, uint64_t shift)
{
	if ((!map->is_kallsyms && !shift) || !has_addresses(&map->kernel))
		return;
	target->saved_kallsyms = map;
	target->saved_shift = target->arch.abi->word_size == 4 ? (uint32_t)shift : shift;
}

static enum xr_code add_maps(struct xr_target *target, const xr_symbol_maps *maps, struct xr_error *err)
{
	const struct xr_symbol_map *best = best_map(maps), *used = NULL;
	uint64_t shift, best_shift = 0;

	XR_EACH (map, maps) {
		XR_TRY(settle_arch_of_map(target, map, err));
		narrow_addresses(target->arch, &map->kernel);
		XR_EACH (module, &map->modules)
			narrow_addresses(target->arch, &module->symbols);
	}
	if (!best)
		return XR_OK;
	if (!target->main->symtab) {
		used = best;
		use_rows(target, best->kernel, best->is_kallsyms, best->name);
		XR_TRY(xr_require_symbols_of_arch(target, err));
	}
	XR_EACH (map, maps) {
		shift = 0;
		if (map != used)
			XR_TRY(compare_rows(target, &map->kernel, map->name, &shift, err));
		note_if_saved(target, map, shift);
		best_shift = map == best ? shift : best_shift;
	}
	/* System.map has the data symbols that an image's own table may lack. */
	if (!used && !target->main->symtab->from_elf && !best->is_kallsyms && !best_shift &&
	    best->kernel.count >= target->main->symtab->symbols.count)
		use_rows(target, best->kernel, false, best->name);
	return XR_OK;
}

/* ---- Images ---- */

static enum xr_code check_image_against_vmlinux(const struct xr_object *kernel, const struct xr_image *image,
						struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_bytes id = kernel->build_id;
	const char *banner = id.size ? NULL : xr_elf_banner(scratch, xr_object_layout(kernel));

	if (id.size && !xr_bytes_find(image->bytes, id.data, id.size).data)
		return xr_fail(err, XR_E_MISMATCH, image->name,
			       "this is from another build than %s, whose build id %s it lacks", kernel->file_name,
			       xr_hex(scratch, id));
	if (banner && !xr_equal(banner, image->banner))
		return xr_fail(err, XR_E_MISMATCH, image->name, "this is \"%s\", but %s is \"%s\"", image->banner,
			       kernel->file_name, banner);
	return XR_OK;
}

/* `*out` is the first image, whose bytes serve if no ELF file has the code. */
static enum xr_code add_images(struct xr_target *target, xr_pieces *pieces, struct xr_image **out, struct xr_error *err)
{
	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_IMAGE)
			continue;
		XR_TRY(xr_piece_unpack_image(target->arena, piece, err));
		struct xr_image *image = piece->image;

		if (*out && !xr_equal((*out)->banner, image->banner))
			return xr_fail(err, XR_E_MISMATCH, image->name, "this is \"%s\", but %s is \"%s\"",
				       image->banner, (*out)->name, (*out)->banner);
		*out = *out ? *out : image;
		if (image->elf && image->elf->sections.count)
			XR_TRY(xr_object_add_elf(target, target->main, image->elf, err));
		else if (xr_object_layout(target->main))
			XR_TRY(check_image_against_vmlinux(target->main, image, err));
	}
	return XR_OK;
}

static enum xr_code recover_symbols(struct xr_target *target, struct xr_image *image, struct xr_error *err)
{
	XR_TRY(xr_image_recover(target->arena, image, target->arch.abi ? xr_arch_name(target->arch) : target->opts.arch,
				err));
	if (image->arch.abi)
		XR_TRY(xr_agree_on_arch(target, image->arch, image->name, err));
	if (!target->main->symtab && image->symbols.count)
		use_rows(target, image->symbols, true, image->name);
	return XR_OK;
}

static enum xr_code place_image(struct xr_target *target, const struct xr_image *image, struct xr_error *err)
{
	if (!xr_image_place(target->arena, image, target->main))
		return xr_fail(err, XR_E_MISMATCH, image->name, "the addresses in %s do not fit this image",
			       target->symbols_file);
	if (!xr_object_has_code(target->main))
		xr_say(&target->messages, XR_NOTE,
		       "%s: nothing shows where this image is loaded, so only its symbols are used", image->name);
	return XR_OK;
}

/* ---- All together ---- */

static bool describes_kernel(const xr_pieces *pieces, const xr_symbol_maps *maps)
{
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_KERNEL || piece->kind == XR_PIECE_IMAGE)
			return true;
	return best_map(maps);
}

enum xr_code xr_assemble_kernel(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
				struct xr_error *err)
{
	if (!describes_kernel(pieces, maps))
		return add_maps(target, maps, err);
	struct xr_object *kernel = target->main = xr_object_new(target->arena, XR_OBJECT_KERNEL, "vmlinux");
	struct xr_image *image = NULL;

	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_KERNEL)
			XR_TRY(xr_object_add_elf(target, kernel, piece->elf, err));
	XR_TRY(add_images(target, pieces, &image, err));
	if (xr_object_layout(kernel))
		XR_TRY(xr_object_load_symbols(target, kernel, &target->symbols_file, err));
	if (!image && !kernel->symtab && kernel->elf)
		image = xr_image_of_elf(target->arena, kernel->elf);
	bool needs_image = image && (!kernel->symtab || !kernel->elf);

	if (needs_image)
		XR_TRY(recover_symbols(target, image, err));
	XR_TRY(add_maps(target, maps, err));
	if (!kernel->file_name)
		kernel->file_name = image ? image->name : target->symbols_file;
	if (!kernel->symtab)
		return xr_fail(err, XR_E_FORMAT, kernel->file_name,
			       "this kernel has no symbol table, and no kallsyms table could be recovered from it; "
			       "add its System.map or vmlinux with --with");
	kernel->arch = target->arch;
	if (image) {
		target->image_file = image->name;
		target->image_format = image->format;
		target->banner = image->banner;
	}
	return needs_image ? place_image(target, image, err) : XR_OK;
}
