/* BTF that was given as a file of its own: the kernel that it describes, and whether that is this one. */
#pragma once

#include "target/piece.h"
#include "target/target.h"

/* Gives target->main the kernel's BTF among `pieces`, and refuses that of another build. Without a `main`, makes one.
 */
enum xr_code xr_take_kernel_btf(struct xr_target *target, const xr_pieces *pieces, struct xr_error *err);
/* XR_E_MISMATCH unless the symbols have its functions. `first_string` is the size of the base's strings, or 0. */
enum xr_code xr_require_btf_fits(const struct xr_file *btf, size_t first_string, const struct xr_object *object,
				 struct xr_error *err);
