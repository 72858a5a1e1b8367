#include "target/gatherer.h"

#include "input/boot_image.h"
#include "input/config.h"
#include "input/limits.h"
#include "object/symbol_map.h"
#include "target/file_names.h"

static enum xr_piece_rank rank_of(const struct xr_gatherer *gatherer, const char *place)
{
	const char *tree = strstr(place, "/lib/modules/");

	if (gatherer->rank == XR_RANK_NAMED || !strstr(tree ? tree : place, "/updates/"))
		return gatherer->rank;
	return gatherer->rank == XR_RANK_SYSROOT ? XR_RANK_SYSROOT_UPDATE : XR_RANK_UPDATE;
}

struct xr_piece xr_new_piece(const struct xr_gatherer *gatherer, const char *place)
{
	return (struct xr_piece){
		.rank = rank_of(gatherer, place),
		.origin = gatherer->origin,
		.place = place,
		.release = xr_release_in_path(gatherer->arena, place),
		.allowance = gatherer->allowance,
	};
}

struct xr_allowance *xr_package_allowance(struct xr_arena *arena, uint64_t packed_size)
{
	struct xr_allowance *allowance = XR_NEW(arena, struct xr_allowance, 1);

	allowance->size = XR_EXPANSION_ALLOWANCE + XR_MAX_EXPANSION_RATIO * packed_size;
	return allowance;
}

/* The sizes of a folder's files are not known until each is opened. */
struct xr_allowance *xr_folder_allowance(struct xr_arena *arena)
{
	struct xr_allowance *allowance = xr_package_allowance(arena, 0);

	allowance->free_ratio = XR_MAX_EXPANSION_RATIO;
	return allowance;
}

bool xr_is_translation(const char *path_from_root)
{
	return strstr(path_from_root, "usr/share/") && xr_named_like_module(xr_base_name(path_from_root));
}

/* Source trees are full of fragments named `config`; a kernel's own has a heading. */
static bool is_worth_keeping(const struct xr_gatherer *gatherer, const struct xr_piece *piece)
{
	if (piece->kind == XR_PIECE_CONFIG)
		return xr_config_arch(gatherer->arena, piece->file.bytes);
	return piece->kind != XR_PIECE_UNKNOWN && piece->kind != XR_PIECE_SHARED_DWARF;
}

enum xr_code xr_gather_found(struct xr_gatherer *gatherer, struct xr_piece piece, bool may_be_raw, struct xr_error *err)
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
