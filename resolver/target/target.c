#include "target/target.h"

#include "input/boot_image.h"
#include "target/btf.h"
#include "target/config.h"
#include "target/debug_file.h"
#include "target/file_names.h"
#include "target/gather.h"
#include "target/modules.h"
#include "target/user_symtab.h"

static const char *const *copy_list(struct xr_arena *arena, const char *const *list)
{
	xr_strings copy = { 0 };

	for (; list && *list; list++)
		XR_PUSH(arena, &copy, xr_strdup(arena, *list));
	XR_PUSH(arena, &copy, NULL);
	return copy.items;
}

static struct xr_target_opts copy_opts(struct xr_arena *arena, const struct xr_target_opts *opts)
{
	struct xr_target_opts copy = *opts;

	copy.paths = copy_list(arena, opts->paths);
	copy.debug_dirs = copy_list(arena, opts->debug_dirs);
	copy.arch = xr_strdup(arena, opts->arch);
	copy.label = opts->label ? xr_strdup(arena, opts->label) : copy.paths[0];
	copy.module = xr_strdup(arena, opts->module);
	copy.sysroot = xr_strdup(arena, opts->sysroot);
	copy.target_path = xr_strdup(arena, opts->target_path);
	copy.cmdline = xr_strdup(arena, opts->cmdline);
	copy.baseline = xr_strdup(arena, opts->baseline);
	return copy;
}

/* ---- A user binary ---- */

static enum xr_code load_program(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	struct xr_object *program = target->main = xr_object_new(target->arena, XR_OBJECT_USER, NULL);

	if (target->opts.flags & XR_TARGET_KERNEL || target->opts.module)
		return xr_fail(err, XR_E_USAGE, pieces->items[0].file.name,
			       "this is a user program or library, not a kernel or a module; give it with -x");
	XR_EACH (piece, pieces) {
		if (piece->whole) {
			XR_TRY(xr_member_load(target->arena, piece->whole, &piece->file, err));
			XR_TRY(xr_elf_open(target->arena, &piece->file, &piece->elf, err));
		}
		XR_TRY(xr_object_add_elf(target, program, piece->elf, err));
	}
	XR_TRY(xr_verify_debug_file(target, program, err));
	XR_EACH (piece, pieces) {
		if (piece->elf != xr_object_layout(program))
			continue;
		program->name = *piece->place ? xr_base_name(piece->place) : piece->file.name;
		if (piece->whole && !target->opts.target_path)
			target->opts.target_path = piece->place;
	}
	target->symbols_file = program->file_name;
	return xr_load_user_symbols(target, program, err);
}

/* ---- A kernel ---- */

static bool has_other_symbols(const xr_pieces *pieces, const struct xr_piece *map)
{
	XR_EACH (piece, pieces)
		if (piece != map &&
		    (piece->kind == XR_PIECE_KERNEL || piece->kind == XR_PIECE_IMAGE || piece->kind == XR_PIECE_MAP))
			return true;
	return false;
}

static enum xr_code read_maps(struct xr_target *target, xr_pieces *pieces, xr_symbol_maps *maps, struct xr_error *err)
{
	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_MAP)
			continue;
		struct xr_symbol_map map;
		enum xr_code code = xr_symbol_map_read(target->arena, &piece->file, &map, err);

		if (code == XR_OK)
			XR_PUSH(target->arena, maps, map);
		else if (piece->rank == XR_RANK_NAMED || !has_other_symbols(pieces, piece))
			return code;
		else /* such as the placeholder in Debian's image package */
			xr_say(&target->messages, XR_DETAIL, "%s is ignored: %s", err->file, err->message);
		if (code != XR_OK)
			piece->kind = XR_PIECE_UNKNOWN;
	}
	return XR_OK;
}

/* A module says the architecture that a map cannot, and the release where the kernel's file does not. */
static enum xr_code open_first_module(struct xr_target *target, xr_pieces *pieces, const struct xr_elf **out,
				      struct xr_error *err)
{
	enum xr_code code = XR_OK;

	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_MODULE || piece->passed_over)
			continue;
		code = xr_piece_open_module(target->arena, piece, &piece->elf, err);
		if (code == XR_E_FORMAT || code == XR_E_IO)
			continue; /* it is reported with the rest of its tree */
		XR_TRY(code);
		*out = piece->elf;
		return xr_agree_on_arch(target, piece->elf->arch, piece->file.name, err);
	}
	return code;
}

static void settle_release(struct xr_target *target, const xr_pieces *pieces, const struct xr_elf *module)
{
	target->release = xr_banner_release(target->arena, xr_target_banner(target));
	if (target->release)
		target->release_file = target->main->file_name;
	else if (module && (target->release = xr_module_release(target->arena, module)))
		target->release_file = module->file.name;
	XR_EACH (piece, pieces)
		if (!target->release)
			target->release = piece->release;
	if (!target->release && target->main && target->main->symtab->from_btf)
		target->release = xr_series_in_name(target->arena, xr_base_name(target->btf_file));
}

static enum xr_code fail_without_symbols(const struct xr_piece *piece, struct xr_error *err)
{
	if (piece->kind == XR_PIECE_SHARED_DWARF)
		return xr_fail(err, XR_E_FORMAT, piece->file.name,
			       "this holds only DWARF that other files share; give the binary that refers to it");
	return xr_fail(err, XR_E_FORMAT, piece->file.name,
		       "%s has no symbols; give it with --with, beside a vmlinux, a boot image or a System.map",
		       piece->kind == XR_PIECE_BTF ? "a module's BTF" : "a .config");
}

static enum xr_code load_kernel(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	xr_symbol_maps maps = { 0 };
	const struct xr_elf *module = NULL;

	XR_TRY(xr_take_config(target, pieces, err));
	XR_TRY(read_maps(target, pieces, &maps, err));
	XR_TRY(open_first_module(target, pieces, &module, err));
	XR_TRY(xr_assemble_kernel(target, pieces, &maps, err));
	XR_TRY(xr_take_kernel_btf(target, pieces, err));
	if (!target->arch.abi)
		return fail_without_symbols(&pieces->items[0], err);
	if (target->opts.flags & XR_TARGET_USER)
		return xr_fail(err, XR_E_USAGE, pieces->items[0].file.name,
			       "this belongs to a kernel, not to a user program or library; give it without -x");
	settle_release(target, pieces, module);
	if (target->opts.sysroot && target->main)
		XR_TRY(xr_gather_sysroot_modules(target, pieces, err));
	XR_TRY(xr_modules_load(target, pieces, &maps, err));
	return xr_require_config_fits(target, err);
}

enum xr_code xr_target_load(struct xr_arena *arena, const struct xr_target_opts *opts, struct xr_target **out,
			    struct xr_error *err)
{
	struct xr_target *target = XR_NEW(arena, struct xr_target, 1);
	xr_pieces pieces;

	*target = (struct xr_target){ .arena = arena, .opts = copy_opts(arena, opts), .messages.arena = arena };
	target->modules = XR_NEW(arena, struct xr_modules, 1);
	if (!target->opts.paths[0])
		return xr_fail(err, XR_E_USAGE, NULL, "a target needs at least one file");
	if (opts->arch && !xr_arch_name_is_known(opts->arch))
		return xr_fail(err, XR_E_USAGE, NULL, "unknown architecture `%s`; use one of %s", opts->arch,
			       xr_arch_names(arena));
	XR_TRY(xr_gather(target, &pieces, err));
	XR_TRY(xr_choose_pieces(target, &pieces, err));
	XR_EACH (piece, &pieces)
		if (piece->file.path && piece->kind != XR_PIECE_MODULE)
			XR_PUSH(arena, &target->inputs, piece->file.path);
	XR_TRY(pieces.items[0].kind == XR_PIECE_USER ? load_program(target, &pieces, err)
						     : load_kernel(target, &pieces, err));
	*out = target;
	return XR_OK;
}

/* ---- What the kernel says of itself ---- */

const char *xr_target_banner(struct xr_target *target)
{
	uint64_t address;

	if (!target->banner && target->main && target->main->kind == XR_OBJECT_KERNEL &&
	    xr_object_address_of(target->main, "linux_banner", &address)) {
		struct xr_bytes bytes = xr_object_bytes(target->main, address);

		target->banner = xr_find_banner(target->arena, xr_slice_head(bytes, XR_MAX_BANNER));
	}
	return target->banner;
}
