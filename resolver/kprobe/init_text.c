#include "kprobe/init_text.h"

#include "kernel/features.h"

/* The place of a function in the order of initcalls, or SIZE_MAX. */
static size_t initcall_index(const xr_addresses *initcalls, uint64_t address)
{
	XR_EACH (initcall, initcalls)
		if (*initcall == address)
			return (size_t)(initcall - initcalls->items);
	return SIZE_MAX;
}

/* Whether the files show that it has run by the time that `definer`, an initcall, does. */
static bool runs_before(const struct xr_function *function, const char *definer)
{
	struct xr_object *vmlinux = function->object;
	const xr_addresses *initcalls = &vmlinux->tables->initcalls.addresses;
	const struct xr_symbol *first = xr_symtab_family(vmlinux->symtab, "start_kernel");
	const struct xr_symbol *last = xr_symtab_family(vmlinux->symtab, definer);
	size_t own = initcall_index(initcalls, function->extent.start);

	if (own != SIZE_MAX)
		return last && initcall_index(initcalls, last->address) != SIZE_MAX &&
		       own <= initcall_index(initcalls, last->address);
	return first && (first->address == function->extent.start ||
			 xr_function_calls(vmlinux, first, function->symbol) == XR_YES);
}

struct xr_verdict xr_judge_init_text(const struct xr_function *function)
{
	enum xr_delivery delivery = function->target->delivery;
	const char *name = function->symbol->name;

	if (!xr_delivers_at_boot(delivery))
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_NOT_TEXT,
				     "%s is init code, which the kernel frees once it has booted; only a probe that is "
				     "defined at boot can see it, as with --format bootconfig or cmdline",
				     name);
	if (runs_before(function, delivery == XR_IN_BOOTCONFIG ? "trace_boot_init" : "init_kprobe_trace"))
		return xr_verdict_of(function->arena, XR_UNSAFE, XR_REASON_NOT_TEXT,
				     "%s is init code that has run before the kernel defines this probe, so it would "
				     "never fire%s",
				     name,
				     delivery == XR_IN_BOOTCONFIG || runs_before(function, "trace_boot_init")
					     ? ""
					     : "; --format bootconfig is early enough");
	if (initcall_index(&function->object->tables->initcalls.addresses, function->extent.start) != SIZE_MAX)
		return (struct xr_verdict){ 0 };
	return xr_verdict_of(function->arena, XR_ACCEPT, XR_REASON_NOT_TEXT,
			     "%s is init code: the probe sees only the calls that come after the kernel has defined it",
			     name);
}
