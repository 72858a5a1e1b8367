#include "target/gather.h"

#include "input/decompress.h"
#include "input/folder.h"
#include "input/sysroot.h"
#include "target/file_names.h"
#include "target/gatherer.h"

static enum xr_code check_for_package(const struct xr_file *file, bool *is_package, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(scratch, file->name, file->bytes), 1, &stream, err));
	XR_TRY(xr_stream_peek(stream, XR_PACKAGE_HEADER_SIZE, err));
	*is_package = xr_is_package(stream->pending);
	return XR_OK;
}

/* ---- Folders ---- */

static bool is_module_name(const char *name, unsigned depth)
{
	(void)depth;
	return xr_named_like_module(name);
}

/* The folder's own files are few enough to be told by content alone. */
static bool is_candidate_name(const char *name, unsigned depth)
{
	return xr_named_like_module(name) || xr_named_like_kernel_file(name) ||
	       (!depth && name[0] != '.' && !xr_ends_with(name, ".o") && !xr_ends_with(name, ".old"));
}

static void list_module(struct xr_gatherer *gatherer, const struct xr_folder_entry *entry)
{
	struct xr_piece piece = xr_new_piece(gatherer, entry->path);

	piece.kind = XR_PIECE_MODULE;
	piece.file = (struct xr_file){ .name = entry->path, .path = entry->file };
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
}

/* Packages and compressed files with unknown names, such as an initramfs, go to `packed`. */
static enum xr_code add_folder_file(struct xr_gatherer *gatherer, const char *path, xr_pieces *packed,
				    struct xr_error *err)
{
	struct xr_piece piece = xr_new_piece(gatherer, path);
	bool is_kernel_file = xr_named_like_kernel_file(xr_base_name(path));
	enum xr_code code = xr_file_map(gatherer->arena, path, &piece.file, err);

	if (code == XR_OK && !is_kernel_file &&
	    (xr_compression_of(piece.file.bytes) || xr_is_package(piece.file.bytes)))
		XR_PUSH(gatherer->arena, packed, piece);
	else if (code == XR_OK)
		code = xr_gather_found(gatherer, piece, is_kernel_file, err);
	/* A stray file must not spoil the folder, but a kernel's must not be passed over. */
	return is_kernel_file && code != XR_E_IO ? code : XR_OK;
}

static bool holds_kernel(const xr_pieces *pieces, size_t first)
{
	for (size_t i = first; i < pieces->count; i++)
		if (pieces->items[i].kind == XR_PIECE_KERNEL || pieces->items[i].kind == XR_PIECE_IMAGE ||
		    pieces->items[i].kind == XR_PIECE_MODULE)
			return true;
	return false;
}

static enum xr_code add_folder(struct xr_gatherer *gatherer, const char *folder, struct xr_error *err)
{
	size_t first = gatherer->pieces->count;
	xr_folder_entries entries;
	xr_pieces packed = { 0 };
	struct xr_map seen = { 0 };

	gatherer->rank = XR_RANK_FOUND;
	gatherer->allowance = xr_folder_allowance(gatherer->arena);
	XR_TRY(xr_folder_list(gatherer->arena, folder, is_candidate_name, &entries, err));
	XR_EACH (entry, &entries) {
		if (xr_is_translation(entry->path + strlen(folder)))
			continue;
		if (xr_named_like_module(xr_base_name(entry->path)))
			list_module(gatherer, entry);
		else if (xr_set_add_file(gatherer->arena, &seen, entry->file)) /* Debian links to vmlinux twice */
			XR_TRY(add_folder_file(gatherer, entry->file, &packed, err));
	}
	if (holds_kernel(gatherer->pieces, first))
		return XR_OK;
	XR_EACH (piece, &packed) {
		bool is_package;

		XR_TRY(check_for_package(&piece->file, &is_package, err));
		XR_TRY(is_package ? xr_gather_package(gatherer, &piece->file, err)
				  : xr_gather_found(gatherer, *piece, true, err));
	}
	return XR_OK;
}

/* ---- The paths given ---- */

/* With no header to go by, only unpacking tells. */
static enum xr_code try_as_image(struct xr_gatherer *gatherer, struct xr_piece *piece, struct xr_error *err)
{
	enum xr_code code = xr_piece_unpack_image(gatherer->arena, piece, err);

	if (code == XR_OK)
		piece->kind = XR_PIECE_IMAGE;
	return code == XR_E_FORMAT ? xr_piece_refuse(piece, err) : code;
}

static enum xr_code add_named_file(struct xr_gatherer *gatherer, const char *path, struct xr_error *err)
{
	struct xr_piece piece = xr_new_piece(gatherer, xr_equal(path, "-") ? "" : path);
	bool is_package;

	XR_TRY(xr_file_map(gatherer->arena, path, &piece.file, err));
	XR_TRY(check_for_package(&piece.file, &is_package, err));
	if (is_package)
		return xr_gather_package(gatherer, &piece.file, err);
	XR_TRY(xr_piece_decompress(gatherer->arena, &piece, gatherer->target->opts.jobs, err));
	XR_TRY(xr_piece_recognise(gatherer->arena, &piece, err));
	if (piece.kind == XR_PIECE_UNKNOWN)
		XR_TRY(piece.elf ? xr_piece_refuse(&piece, err) : try_as_image(gatherer, &piece, err));
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
	return XR_OK;
}

static bool names_user_binary(const xr_pieces *pieces)
{
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_USER && piece->rank == XR_RANK_NAMED)
			return true;
	return false;
}

static void add_debug_dir(struct xr_target *target, const char *folder)
{
	xr_strings folders = { 0 };

	for (const char *const *given = target->opts.debug_dirs; given && *given; given++)
		XR_PUSH(target->arena, &folders, *given);
	XR_PUSH(target->arena, &folders, folder);
	XR_PUSH(target->arena, &folders, NULL);
	target->opts.debug_dirs = folders.items;
}

static enum xr_code add_path(struct xr_target *target, const char *typed, xr_pieces *pieces, struct xr_error *err)
{
	bool has_more_than_documents = false;
	struct xr_gatherer gatherer = { .target = target,
					.arena = target->arena,
					.pieces = pieces,
					.origin = typed,
					.has_more_than_documents = &has_more_than_documents };
	const char *path = xr_sysroot_locate(target->arena, target->opts.sysroot, typed);
	size_t first = pieces->count;

	if (!path)
		return xr_fail(err, XR_E_IO, typed, "cannot open: there is no such file inside the sysroot");
	bool is_folder = xr_is_folder(path);

	if (is_folder && names_user_binary(pieces)) {
		add_debug_dir(target, path);
		return XR_OK;
	}
	XR_TRY(is_folder ? add_folder(&gatherer, path, err) : add_named_file(&gatherer, path, err));
	/* A package that only depends on others does no harm beside them. */
	if (pieces->count == first && (is_folder || has_more_than_documents))
		return xr_fail(err, XR_E_FORMAT, typed,
			       "this %s holds nothing usable: no vmlinux, boot image, System.map, module or program",
			       is_folder ? "folder" : "package");
	return XR_OK;
}

enum xr_code xr_gather(struct xr_target *target, xr_pieces *out, struct xr_error *err)
{
	*out = (xr_pieces){ 0 };
	for (const char *const *path = target->opts.paths; *path; path++)
		XR_TRY(add_path(target, *path, out, err));
	if (!out->count)
		return xr_fail(
			err, XR_E_FORMAT, target->opts.paths[0],
			"this package holds nothing usable, and only stands for others; for Debian's newer kernels "
			"give linux-binary-*, linux-modules-* and linux-base-*, or a folder that holds them");
	return XR_OK;
}

enum xr_code xr_gather_sysroot_modules(struct xr_target *target, xr_pieces *out, struct xr_error *err)
{
	static const char *const trees[] = { "/lib/modules", "/usr/lib/modules" };
	struct xr_gatherer gatherer = {
		.target = target, .arena = target->arena, .pieces = out, .rank = XR_RANK_SYSROOT
	};

	gatherer.origin = target->opts.sysroot;
	gatherer.allowance = xr_folder_allowance(target->arena);
	for (size_t i = 0; target->release && i < XR_COUNT(trees); i++) {
		const char *tree = xr_format(target->arena, "%s/%s", trees[i], target->release);
		const char *folder = xr_sysroot_resolve(target->arena, target->opts.sysroot, tree);
		xr_folder_entries entries;

		if (!folder || !xr_is_folder(folder))
			continue;
		XR_TRY(xr_folder_list(target->arena, folder, is_module_name, &entries, err));
		XR_EACH (entry, &entries)
			list_module(&gatherer, entry);
		break;
	}
	return XR_OK;
}
