#include "target/gather.h"

#include "base/progress.h"
#include "input/boot_image.h"
#include "input/config.h"
#include "input/decompress.h"
#include "input/folder.h"
#include "input/limits.h"
#include "input/sysroot.h"
#include "object/packed_kernel.h"
#include "object/strip.h"
#include "object/symbol_map.h"
#include "target/file_names.h"
#include "target/module_file.h"

struct gatherer {
	struct xr_target *target;
	struct xr_arena *arena;
	xr_pieces *pieces;
	const char *origin;
	enum xr_piece_rank rank;
	unsigned package_depth;
	struct xr_arena *kept; /* for the modules of a package */
	struct xr_member_store *copies;
	bool *has_more_than_documents;
	struct xr_buffer *member;	/* reused for each member that may not be kept */
	struct xr_allowance *allowance; /* of the outermost package, or else of the folder */
};

static enum xr_piece_rank rank_of(const struct gatherer *gatherer, const char *place)
{
	const char *tree = strstr(place, "/lib/modules/");

	if (gatherer->rank == XR_RANK_NAMED || !strstr(tree ? tree : place, "/updates/"))
		return gatherer->rank;
	return gatherer->rank == XR_RANK_SYSROOT ? XR_RANK_SYSROOT_UPDATE : XR_RANK_UPDATE;
}

static struct xr_piece new_piece(const struct gatherer *gatherer, const char *place)
{
	return (struct xr_piece){
		.rank = rank_of(gatherer, place),
		.origin = gatherer->origin,
		.place = place,
		.release = xr_release_in_path(gatherer->arena, place),
		.allowance = gatherer->allowance,
	};
}

static void note_input(const struct gatherer *gatherer, const struct xr_file *file)
{
	if (file->path)
		XR_PUSH(gatherer->arena, &gatherer->target->inputs, file->path);
}

static struct xr_allowance *package_allowance(struct xr_arena *arena, uint64_t packed_size)
{
	struct xr_allowance *allowance = XR_NEW(arena, struct xr_allowance, 1);

	allowance->size = XR_EXPANSION_ALLOWANCE + XR_MAX_EXPANSION_RATIO * packed_size;
	return allowance;
}

/* The sizes of a folder's files are not known until each is opened. */
static struct xr_allowance *folder_allowance(struct xr_arena *arena)
{
	struct xr_allowance *allowance = package_allowance(arena, 0);

	allowance->free_ratio = XR_MAX_EXPANSION_RATIO;
	return allowance;
}

/* Korean translations end in .ko too. */
static bool is_translation(const char *path_from_root)
{
	return strstr(path_from_root, "usr/share/") && xr_named_like_module(xr_base_name(path_from_root));
}

/* Source trees are full of fragments named `config`; a kernel's own has a heading. */
static bool is_worth_keeping(const struct gatherer *gatherer, const struct xr_piece *piece)
{
	if (piece->kind == XR_PIECE_CONFIG)
		return xr_config_arch(gatherer->arena, piece->file.bytes);
	return piece->kind != XR_PIECE_UNKNOWN && piece->kind != XR_PIECE_SHARED_DWARF;
}

/* `may_be_raw`: its name suggests a kernel, so it is searched even if it has no header. */
static enum xr_code add_found(struct gatherer *gatherer, struct xr_piece piece, bool may_be_raw, struct xr_error *err)
{
	XR_TRY(xr_piece_decompress(gatherer->arena, &piece, gatherer->target->opts.jobs, err));
	XR_TRY(xr_piece_recognise(gatherer->arena, &piece, err));
	if (piece.kind == XR_PIECE_UNKNOWN && !piece.elf && may_be_raw && !xr_is_package(piece.file.bytes) &&
	    xr_has_banner(piece.file.bytes))
		piece.kind = XR_PIECE_IMAGE;
	if (is_worth_keeping(gatherer, &piece))
		XR_PUSH(gatherer->arena, gatherer->pieces, piece);
	return XR_OK;
}

/* ---- Packages ---- */

static enum xr_code add_package(struct gatherer *gatherer, const struct xr_file *file, struct xr_error *err);

static const struct xr_member *keep_member(const struct gatherer *gatherer, const struct xr_member *member,
					   const struct xr_piece *piece)
{
	XR_SCRATCH(scratch);
	struct xr_member *kept = xr_memdup(gatherer->kept, member, sizeof(*member));

	xr_arena_be_frugal(scratch);
	kept->path = piece->place;
	/* Without -m, a search looks into every module, and going back to the package for each would take hours. */
	if (piece->kind == XR_PIECE_MODULE && !gatherer->target->opts.module)
		xr_member_keep_copy(gatherer->copies, kept, xr_condense_dwarf(scratch, piece->elf));
	return kept;
}

/*
 * The modules of a debug package hold gigabytes of DWARF, of which a run needs little. Each is kept without it, and
 * read again if its DWARF is wanted. Programs are only remembered, since they rarely belong to the target at all.
 */
static enum xr_code add_elf_member(struct gatherer *gatherer, const struct xr_member *member, struct xr_piece piece,
				   struct xr_stream *contents, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_buffer *buffer = gatherer->member;

	buffer->size = 0;
	XR_TRY(xr_stream_append_to(contents, buffer, err));
	XR_TRY(xr_piece_charge(&piece, 0, buffer->size, err));
	piece.file.bytes = (struct xr_bytes){ buffer->data, buffer->size };
	enum xr_code code = xr_piece_recognise(scratch, &piece, err);

	if (code != XR_OK)
		return xr_named_like_module(xr_base_name(member->path)) ? code : XR_OK; /* such as firmware */
	if (piece.kind == XR_PIECE_KERNEL || piece.kind == XR_PIECE_IMAGE) {
		gatherer->member = xr_buffer_new(gatherer->arena);
		return add_found(gatherer, piece, false, err);
	}
	if (piece.kind != XR_PIECE_MODULE && piece.kind != XR_PIECE_USER)
		return XR_OK;
	if (piece.kind == XR_PIECE_USER || xr_elf_has_dwarf(piece.elf))
		piece.whole = keep_member(gatherer, member, &piece);
	piece.file.bytes =
		piece.kind == XR_PIECE_MODULE ? xr_strip_dwarf(gatherer->kept, piece.elf) : (struct xr_bytes){ 0 };
	piece.build_id = xr_hex(gatherer->arena, piece.elf->build_id);
	piece.elf = NULL;
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
	return XR_OK;
}

static enum xr_code add_member(void *context, const struct xr_member *member, struct xr_stream *contents,
			       struct xr_error *err)
{
	struct gatherer *gatherer = context;
	const char *name = xr_base_name(member->path);
	bool is_module = xr_named_like_module(name), is_kernel_file = xr_named_like_kernel_file(name);

	xr_report_progress(&gatherer->target->opts, (size_t)(xr_package_progress(contents) / XR_MIB),
			   (size_t)(member->package->payload.size / XR_MIB), "MiB of the package read");
	XR_TRY(xr_stream_peek(contents, XR_PACKAGE_HEADER_SIZE, err));
	struct xr_bytes head = contents->pending;
	bool is_elf = xr_is_elf(head) && !xr_ends_with(name, ".o");
	bool is_package = xr_named_like_package(name) && xr_is_package(head);

	if (!xr_starts_with(member->path, "/usr/share/"))
		*gatherer->has_more_than_documents = true;
	if (is_translation(member->path) ||
	    (!is_elf && !is_module && !is_kernel_file && !is_package && !xr_has_boot_header(head)))
		return XR_OK;
	struct xr_piece piece = new_piece(gatherer, xr_strdup(gatherer->arena, member->path));

	piece.file.name = xr_member_name(gatherer->arena, member);
	if (is_elf && !is_kernel_file)
		return add_elf_member(gatherer, member, piece, contents, err);
	if (is_elf)
		XR_TRY(xr_read_packed_kernel(gatherer->arena, member, contents, gatherer->target->opts.module,
					     &piece.file, err));
	else
		XR_TRY(xr_stream_read_all(gatherer->arena, contents, &piece.file.bytes, err));
	XR_TRY(xr_piece_charge(&piece, 0, piece.file.bytes.size, err));
	if (!is_package && !is_module)
		return add_found(gatherer, piece, true, err);
	if (is_package)
		return add_package(gatherer, &piece.file, err);
	piece.kind = XR_PIECE_MODULE; /* it stays compressed until it is wanted */
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
	return XR_OK;
}

/* The other modules of a package in which -m names one. Only a few arguments ever need them. */
struct xr_passed_over {
	struct gatherer gatherer;
	const struct xr_package *package;
	xr_strings listing;
	bool *is_passed_over; /* for each of the listing; NULL once they are unpacked */
	xr_pieces pieces;
	struct xr_map by_place;
};

enum xr_code xr_gather_passed_over(struct xr_piece *piece, struct xr_error *err)
{
	struct xr_passed_over *rest = piece->passed_over;

	if (rest->is_passed_over) {
		rest->gatherer.pieces = &rest->pieces;
		rest->gatherer.has_more_than_documents = XR_NEW(rest->gatherer.arena, bool, 1);
		XR_TRY(xr_package_visit(rest->package, &rest->listing, rest->is_passed_over, add_member,
					&rest->gatherer, err));
		XR_EACH (found, &rest->pieces)
			xr_map_put(rest->gatherer.arena, &rest->by_place, found->place, found);
		rest->is_passed_over = NULL;
	}
	const struct xr_piece *found = xr_map_get(&rest->by_place, piece->place);

	if (found && found->kind == XR_PIECE_MODULE)
		*piece = *found;
	piece->passed_over = NULL;
	return XR_OK;
}

static bool is_of_no_use_to_module(const char *path)
{
	return xr_starts_with(path, "/usr/share/") || xr_ends_with(path, ".so") || xr_ends_with(path, ".so.dbg");
}

/* Sets `*is_done` unless the package does not list its files, or has none by the module's name. */
static enum xr_code add_chosen_module(struct gatherer *gatherer, const struct xr_package *package, bool *is_done,
				      struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_passed_over *rest = XR_NEW(gatherer->arena, struct xr_passed_over, 1);
	const char *chosen = xr_module_name_as_loaded(scratch, gatherer->target->opts.module);
	xr_pieces others = { 0 };

	XR_TRY(xr_package_listing(gatherer->arena, package, &rest->listing, err));
	bool *wanted = XR_NEW(scratch, bool, rest->listing.count);

	rest->is_passed_over = XR_NEW(gatherer->arena, bool, rest->listing.count);
	for (size_t i = 0; i < rest->listing.count; i++) {
		struct xr_piece piece = new_piece(gatherer, rest->listing.items[i]);
		bool is_module = xr_named_like_module(xr_base_name(piece.place)) && !is_translation(piece.place);

		rest->is_passed_over[i] = is_module && !xr_equal(xr_module_name_by_place(scratch, &piece), chosen);
		wanted[i] = !rest->is_passed_over[i] && !is_of_no_use_to_module(piece.place);
		*is_done |= is_module && wanted[i];
		piece.kind = XR_PIECE_MODULE;
		piece.file.name = xr_member_name(gatherer->arena, &(struct xr_member){ package, .path = piece.place });
		piece.passed_over = rest;
		if (rest->is_passed_over[i])
			XR_PUSH(scratch, &others, piece);
	}
	if (!*is_done)
		return XR_OK;
	XR_TRY(xr_package_visit(package, &rest->listing, wanted, add_member, gatherer, err));
	XR_EACH (piece, &others)
		XR_PUSH(gatherer->arena, gatherer->pieces, *piece);
	rest->gatherer = *gatherer;
	rest->package = package;
	return XR_OK;
}

static enum xr_code add_package(struct gatherer *gatherer, const struct xr_file *file, struct xr_error *err)
{
	struct gatherer inner = *gatherer;
	const struct xr_package *package;
	bool is_done = false;

	if (++inner.package_depth > XR_MAX_NESTING)
		return xr_fail(err, XR_E_LIMIT, file->name, "packages nest more than %d deep", XR_MAX_NESTING);
	inner.rank = XR_RANK_FOUND;
	if (!gatherer->package_depth)
		inner.allowance = package_allowance(gatherer->arena, file->bytes.size);
	inner.member = xr_buffer_new(gatherer->arena);
	inner.kept = xr_arena_child(gatherer->arena);
	xr_arena_be_frugal(inner.kept);
	inner.copies = XR_NEW(gatherer->arena, struct xr_member_store, 1);
	inner.copies->arena = gatherer->arena;
	note_input(gatherer, file);
	XR_TRY(xr_package_begin(gatherer->arena, file, gatherer->target->opts.jobs, &package, err));
	if (gatherer->target->opts.module)
		XR_TRY(add_chosen_module(&inner, package, &is_done, err));
	if (!is_done)
		XR_TRY(xr_package_walk(package, 0, add_member, &inner, NULL, err));
	xr_buffer_release(inner.member);
	return XR_OK;
}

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

static void list_module(struct gatherer *gatherer, const struct xr_folder_entry *entry)
{
	struct xr_piece piece = new_piece(gatherer, entry->path);

	piece.kind = XR_PIECE_MODULE;
	piece.file = (struct xr_file){ .name = entry->path, .path = entry->file };
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
}

/* Packages and compressed files with unknown names, such as an initramfs, go to `packed`. */
static enum xr_code add_folder_file(struct gatherer *gatherer, const char *path, xr_pieces *packed,
				    struct xr_error *err)
{
	struct xr_piece piece = new_piece(gatherer, path);
	bool is_kernel_file = xr_named_like_kernel_file(xr_base_name(path));
	enum xr_code code = xr_file_map(gatherer->arena, path, &piece.file, err);

	if (code == XR_OK && !is_kernel_file &&
	    (xr_compression_of(piece.file.bytes) || xr_is_package(piece.file.bytes)))
		XR_PUSH(gatherer->arena, packed, piece);
	else if (code == XR_OK)
		code = add_found(gatherer, piece, is_kernel_file, err);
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

static enum xr_code add_folder(struct gatherer *gatherer, const char *folder, struct xr_error *err)
{
	size_t first = gatherer->pieces->count;
	xr_folder_entries entries;
	xr_pieces packed = { 0 };
	struct xr_map seen = { 0 };

	gatherer->rank = XR_RANK_FOUND;
	gatherer->allowance = folder_allowance(gatherer->arena);
	XR_TRY(xr_folder_list(gatherer->arena, folder, is_candidate_name, &entries, err));
	XR_EACH (entry, &entries) {
		if (is_translation(entry->path + strlen(folder)))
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
		XR_TRY(is_package ? add_package(gatherer, &piece->file, err) : add_found(gatherer, *piece, true, err));
	}
	return XR_OK;
}

/* ---- The paths given ---- */

/* With no header to go by, only unpacking tells. */
static enum xr_code try_as_image(struct gatherer *gatherer, struct xr_piece *piece, struct xr_error *err)
{
	enum xr_code code = xr_piece_unpack_image(gatherer->arena, piece, err);

	if (code == XR_OK)
		piece->kind = XR_PIECE_IMAGE;
	return code == XR_E_FORMAT ? xr_piece_refuse(piece, err) : code;
}

static enum xr_code add_named_file(struct gatherer *gatherer, const char *path, struct xr_error *err)
{
	struct xr_piece piece = new_piece(gatherer, xr_equal(path, "-") ? "" : path);
	bool is_package;

	XR_TRY(xr_file_map(gatherer->arena, path, &piece.file, err));
	XR_TRY(check_for_package(&piece.file, &is_package, err));
	if (is_package)
		return add_package(gatherer, &piece.file, err);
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
	struct gatherer gatherer = { .target = target,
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
	struct gatherer gatherer = { .target = target, .arena = target->arena, .pieces = out, .rank = XR_RANK_SYSROOT };

	gatherer.origin = target->opts.sysroot;
	gatherer.allowance = folder_allowance(target->arena);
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
