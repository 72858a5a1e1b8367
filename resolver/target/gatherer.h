/* What the walks of folders and of packages share while they gather pieces. */
#pragma once

#include "target/piece.h"
#include "target/target.h"

struct xr_gatherer {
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

struct xr_piece xr_new_piece(const struct xr_gatherer *gatherer, const char *place);
struct xr_allowance *xr_package_allowance(struct xr_arena *arena, uint64_t packed_size);
struct xr_allowance *xr_folder_allowance(struct xr_arena *arena);
/* Korean translations end in .ko too. */
bool xr_is_translation(const char *path_from_root);
/* `may_be_raw`: its name suggests a kernel, so it is searched even if it has no header. */
enum xr_code xr_gather_found(struct xr_gatherer *gatherer, struct xr_piece piece, bool may_be_raw,
			     struct xr_error *err);
enum xr_code xr_gather_package(struct xr_gatherer *gatherer, const struct xr_file *file, struct xr_error *err);
