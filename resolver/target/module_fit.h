/* Whether a module was built for this kernel: by its vermagic, the versions of its imports, and its BTF. */
#pragma once

#include "target/target.h"

/* What a kernel's files show of the modules that it takes. */
struct xr_module_terms;

const struct xr_module_terms *xr_module_terms_of(struct xr_target *target);
/* XR_E_MISMATCH, naming both files, if it was built for another. Any thread may ask. */
enum xr_code xr_require_module_fits(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err);
/*
 * For a module that fits, as it is opened: says what could not be checked, and drops BTF that the kernel would.
 * `btf` is a file that was given for it, or NULL.
 */
enum xr_code xr_settle_module_fit(struct xr_target *target, struct xr_object *module, const struct xr_file *btf,
				  struct xr_error *err);
