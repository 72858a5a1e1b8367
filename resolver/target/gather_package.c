/* The pieces in a package, read as it is unpacked. */
#include "target/gather.h"

#include "base/progress.h"
#include "input/boot_image.h"
#include "input/limits.h"
#include "object/packed_kernel.h"
#include "object/strip.h"
#include "target/file_names.h"
#include "target/gatherer.h"
#include "target/module_file.h"

static void note_input(const struct xr_gatherer *gatherer, const struct xr_file *file)
{
	if (file->path)
		XR_PUSH(gatherer->arena, &gatherer->target->inputs, file->path);
}

static const struct xr_member *keep_member(const struct xr_gatherer *gatherer, const struct xr_member *member,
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
static enum xr_code add_elf_member(struct xr_gatherer *gatherer, const struct xr_member *member, struct xr_piece piece,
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
		return xr_gather_found(gatherer, piece, false, err);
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
	struct xr_gatherer *gatherer = context;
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
	if (xr_is_translation(member->path) ||
	    (!is_elf && !is_module && !is_kernel_file && !is_package && !xr_has_boot_header(head)))
		return XR_OK;
	struct xr_piece piece = xr_new_piece(gatherer, xr_strdup(gatherer->arena, member->path));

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
		return xr_gather_found(gatherer, piece, true, err);
	if (is_package)
		return xr_gather_package(gatherer, &piece.file, err);
	piece.kind = XR_PIECE_MODULE; /* it stays compressed until it is wanted */
	XR_PUSH(gatherer->arena, gatherer->pieces, piece);
	return XR_OK;
}

/* The other modules of a package in which -m names one. Only a few arguments ever need them. */
struct xr_passed_over {
	struct xr_gatherer gatherer;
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
static enum xr_code add_chosen_module(struct xr_gatherer *gatherer, const struct xr_package *package, bool *is_done,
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
		struct xr_piece piece = xr_new_piece(gatherer, rest->listing.items[i]);
		bool is_module = xr_named_like_module(xr_base_name(piece.place)) && !xr_is_translation(piece.place);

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

enum xr_code xr_gather_package(struct xr_gatherer *gatherer, const struct xr_file *file, struct xr_error *err)
{
	struct xr_gatherer inner = *gatherer;
	const struct xr_package *package;
	bool is_done = false;

	if (++inner.package_depth > XR_MAX_NESTING)
		return xr_fail(err, XR_E_LIMIT, file->name, "packages nest more than %d deep", XR_MAX_NESTING);
	inner.rank = XR_RANK_FOUND;
	if (!gatherer->package_depth)
		inner.allowance = xr_package_allowance(gatherer->arena, file->bytes.size);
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
