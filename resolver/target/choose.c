/* A folder or package may hold several kernels, leftovers of a build, and programs. */
#include "target/gather.h"

#include "input/boot_image.h"

enum {
	MOST_LISTED = 12
};

static bool is_named(const struct xr_piece *piece)
{
	return piece->rank == XR_RANK_NAMED;
}

static void drop(struct xr_piece *piece)
{
	piece->kind = XR_PIECE_UNKNOWN;
}

static bool has_kind(const xr_pieces *pieces, enum xr_piece_kind kind)
{
	XR_EACH (piece, pieces)
		if (piece->kind == kind)
			return true;
	return false;
}

/* ---- Programs ---- */

static const char *build_id_of(struct xr_arena *arena, const struct xr_piece *piece)
{
	return piece->elf ? xr_hex(arena, piece->elf->build_id) : piece->build_id;
}

/* A named one, or else the only one: a program and its debug file count once. */
static enum xr_code find_program(struct xr_target *target, xr_pieces *pieces, struct xr_piece **out,
				 struct xr_error *err)
{
	struct xr_map seen = { 0 };
	xr_strings names = { 0 };

	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_USER)
			continue;
		const char *id = build_id_of(target->arena, piece);

		/* With --target-path, the user has said which of a package's programs is meant. */
		if (is_named(piece) || (target->opts.target_path && xr_equal(piece->place, target->opts.target_path))) {
			*out = piece;
			return XR_OK;
		}
		if (xr_set_add(target->arena, &seen, *id ? id : piece->file.name)) {
			XR_PUSH(target->arena, &names, piece->place);
			*out = piece;
		}
	}
	if (names.count > 1)
		return xr_fail(err, XR_E_USAGE, (*out)->origin,
			       "it holds no kernel, and %zu programs or libraries: %s; %s", names.count,
			       xr_join(target->arena, &names, MOST_LISTED),
			       (*out)->whole ? "pick one with --target-path" : "name one");
	return XR_OK;
}

static enum xr_code choose_program(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	struct xr_piece *program = NULL;

	XR_TRY(find_program(target, pieces, &program, err));
	if (!program)
		return XR_OK;
	const char *id = build_id_of(target->arena, program);

	XR_EACH (piece, pieces) {
		if (piece->kind == XR_PIECE_USER && piece != program && !is_named(piece) &&
		    (!*id || !xr_equal(id, build_id_of(target->arena, piece))))
			drop(piece);
		if (piece->kind != XR_PIECE_USER && piece->kind != XR_PIECE_SHARED_DWARF && is_named(piece))
			return xr_fail(err, XR_E_MISMATCH, piece->file.name,
				       "this belongs to a kernel, but %s is a user program or library",
				       program->file.name);
	}
	return XR_OK;
}

static bool is_user_target(const struct xr_target *target, const xr_pieces *pieces)
{
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_USER && (is_named(piece) || target->opts.flags & XR_TARGET_USER))
			return true;
	return has_kind(pieces, XR_PIECE_USER) && !has_kind(pieces, XR_PIECE_KERNEL) &&
	       !has_kind(pieces, XR_PIECE_IMAGE) && !has_kind(pieces, XR_PIECE_MODULE) &&
	       !has_kind(pieces, XR_PIECE_MAP);
}

/* ---- Kernels ---- */

static bool is_kernel(const struct xr_piece *piece)
{
	return piece->kind == XR_PIECE_KERNEL || piece->kind == XR_PIECE_IMAGE;
}

static bool is_whole_vmlinux(const struct xr_piece *piece)
{
	return piece->kind == XR_PIECE_KERNEL && xr_elf_has_code(piece->elf) &&
	       xr_elf_section_of_type(piece->elf, SHT_SYMTAB);
}

static const char *origin_and_release(struct xr_arena *arena, const char *origin, const char *release)
{
	return xr_format(arena, "%p %s", (const void *)origin, release ? release : "");
}

/* An image that lies beside its vmlinux has nothing to add, and is slow to unpack. */
static void drop_images_beside_vmlinux(xr_pieces *pieces)
{
	XR_SCRATCH(scratch);
	struct xr_map places = { 0 };

	XR_EACH (vmlinux, pieces) {
		if (!is_whole_vmlinux(vmlinux))
			continue;
		xr_set_add(scratch, &places, origin_and_release(scratch, vmlinux->origin, NULL));
		xr_set_add(scratch, &places, origin_and_release(scratch, vmlinux->origin, vmlinux->release));
	}
	XR_EACH (image, pieces)
		if (image->kind == XR_PIECE_IMAGE &&
		    xr_map_get(&places, origin_and_release(scratch, image->origin, image->release)))
			drop(image);
}

/* Names are only a hint, so a kernel's own word counts where it can be had. */
static enum xr_code learn_release(struct xr_arena *arena, struct xr_piece *piece, struct xr_error *err)
{
	const char *release = NULL;

	if (piece->kind == XR_PIECE_IMAGE) {
		XR_TRY(xr_piece_unpack_image(arena, piece, err));
		release = xr_banner_release(arena, piece->image->banner);
	} else if (piece->kind == XR_PIECE_KERNEL) {
		release = xr_banner_release(arena, xr_elf_banner(arena, piece->elf));
	} else if (piece->kind == XR_PIECE_MODULE && is_named(piece)) {
		release = xr_module_release(arena, piece->elf);
	}
	piece->release = release ? release : piece->release;
	return XR_OK;
}

static bool any_found_piece_has_release(const xr_pieces *pieces)
{
	XR_EACH (piece, pieces)
		if (piece->kind != XR_PIECE_UNKNOWN && !is_named(piece) && piece->release)
			return true;
	return false;
}

/* Who has the say on which release is meant; lower goes first. */
static unsigned precedence(const struct xr_piece *piece)
{
	if (is_kernel(piece))
		return is_named(piece) ? 0 : 2;
	return is_named(piece) ? 1 : 3;
}

static enum xr_code fail_several(struct xr_arena *arena, const char *origin, xr_strings *kernels, struct xr_error *err)
{
	xr_sort_unique(kernels);
	return xr_fail(
		err, XR_E_USAGE, origin,
		"it holds %zu kernels: %s; name the one that you mean, and add this with --with for its other files",
		kernels->count, xr_join(arena, kernels, MOST_LISTED));
}

static enum xr_code require_one_release(struct xr_arena *arena, const xr_pieces *pieces, const struct xr_piece *decider,
					struct xr_error *err)
{
	struct xr_map seen = { 0 };
	xr_strings kernels = { 0 };

	XR_EACH (piece, pieces) {
		if (piece->kind == XR_PIECE_UNKNOWN || !piece->release || piece->origin != decider->origin ||
		    precedence(piece) != precedence(decider) || !xr_set_add(arena, &seen, piece->release))
			continue;
		XR_PUSH(arena, &kernels,
			piece->kind == XR_PIECE_MODULE ? piece->release
						       : xr_format(arena, "%s (%s)", piece->release, piece->file.name));
	}
	return kernels.count > 1 ? fail_several(arena, decider->origin, &kernels, err) : XR_OK;
}

static bool origin_has_release(const xr_pieces *pieces, const char *origin, const char *release)
{
	XR_EACH (piece, pieces)
		if (piece->kind != XR_PIECE_UNKNOWN && piece->origin == origin && piece->release &&
		    xr_equal(piece->release, release))
			return true;
	return false;
}

static enum xr_code choose_release(struct xr_arena *arena, xr_pieces *pieces, struct xr_error *err)
{
	const struct xr_piece *decider = NULL;
	const char *checked_origin = NULL;

	XR_EACH (piece, pieces) {
		XR_TRY(learn_release(arena, piece, err));
		if (piece->kind != XR_PIECE_UNKNOWN && piece->release &&
		    (!decider || precedence(piece) < precedence(decider)))
			decider = piece;
	}
	if (!decider)
		return XR_OK;
	XR_TRY(require_one_release(arena, pieces, decider, err));
	XR_EACH (piece, pieces) {
		if (piece->kind == XR_PIECE_UNKNOWN || is_named(piece) || !piece->release ||
		    xr_equal(piece->release, decider->release))
			continue;
		if (piece->origin != checked_origin && !origin_has_release(pieces, piece->origin, decider->release))
			return xr_fail(err, XR_E_MISMATCH, piece->file.name, "this is of release %s, but %s is of %s",
				       piece->release, decider->file.name, decider->release);
		checked_origin = piece->origin;
		drop(piece);
	}
	return XR_OK;
}

/* What tells two builds of one release apart. */
static enum xr_code identity_of(struct xr_arena *arena, struct xr_piece *piece, const char **out, struct xr_error *err)
{
	if (piece->kind == XR_PIECE_IMAGE)
		XR_TRY(xr_piece_unpack_image(arena, piece, err));
	*out = piece->kind == XR_PIECE_IMAGE ? piece->image->banner : xr_hex(arena, piece->elf->build_id);
	return XR_OK;
}

static enum xr_code require_one_build(struct xr_arena *arena, xr_pieces *pieces, enum xr_piece_kind kind,
				      struct xr_error *err)
{
	struct xr_map seen = { 0 };
	xr_strings kernels = { 0 };
	const char *origin = NULL, *identity;

	XR_EACH (piece, pieces) {
		if (piece->kind != kind || (origin && piece->origin != origin))
			continue;
		origin = piece->origin;
		XR_TRY(identity_of(arena, piece, &identity, err));
		if (xr_set_add(arena, &seen, identity))
			XR_PUSH(arena, &kernels, piece->file.name);
	}
	return kernels.count > 1 ? fail_several(arena, origin, &kernels, err) : XR_OK;
}

static enum xr_code choose_kernel(struct xr_arena *arena, xr_pieces *pieces, struct xr_error *err)
{
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_USER)
			drop(piece);
	drop_images_beside_vmlinux(pieces);
	if (any_found_piece_has_release(pieces))
		XR_TRY(choose_release(arena, pieces, err));
	XR_TRY(require_one_build(arena, pieces, XR_PIECE_KERNEL, err));
	return require_one_build(arena, pieces, XR_PIECE_IMAGE, err);
}

enum xr_code xr_choose_pieces(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	bool is_user = is_user_target(target, pieces);
	size_t kept = 0;

	XR_TRY(is_user ? choose_program(target, pieces, err) : choose_kernel(target->arena, pieces, err));
	XR_EACH (piece, pieces)
		if (piece->kind != XR_PIECE_UNKNOWN && (!is_user || piece->kind == XR_PIECE_USER))
			pieces->items[kept++] = *piece;
	pieces->count = kept;
	return XR_OK;
}
