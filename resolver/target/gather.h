/* From the paths that the user gave to the files of one kernel or one user binary. */
#pragma once

#include "target/piece.h"
#include "target/target.h"

/* Looks into files, folders and packages. Modules in a tree are listed, and not read. */
enum xr_code xr_gather(struct xr_target *target, xr_pieces *out, struct xr_error *err);
/* Fills in a module that has `passed_over`. The first one unpacks all such of its package. */
enum xr_code xr_gather_passed_over(struct xr_piece *piece, struct xr_error *err);
/* The modules of target->release under the sysroot. */
enum xr_code xr_gather_sysroot_modules(struct xr_target *target, xr_pieces *out, struct xr_error *err);

/* Drops what a folder or package holds of other kernels and programs, or asks which is meant. */
enum xr_code xr_choose_pieces(struct xr_target *target, xr_pieces *pieces, struct xr_error *err);
