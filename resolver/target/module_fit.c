#include "target/module_fit.h"

#include "target/assemble.h"

enum xr_code xr_require_module_fits(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	return xr_require_same_arch(target, module->arch, module->file.name, err);
}
