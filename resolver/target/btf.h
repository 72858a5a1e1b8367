/* BTF that was given as a file of its own: the kernel that it describes, and whether that is this one. */
#pragma once

#include "object/btf_file.h"
#include "target/piece.h"
#include "target/target.h"

/* Gives target->main the kernel's BTF among `pieces`, and refuses that of another build. Without a `main`, makes one.
 */
enum xr_code xr_take_kernel_btf(struct xr_target *target, const xr_pieces *pieces, struct xr_error *err);
/* XR_E_MISMATCH unless the symbols have its functions. `base` is NULL unless it is a module's. */
enum xr_code xr_require_btf_fits(const struct xr_file *btf, const struct xr_btf_file *base,
				 const struct xr_object *object, struct xr_error *err);
