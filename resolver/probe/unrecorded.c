#include "probe/unrecorded.h"

#include "kernel/features.h"

/* A return is recorded from a trampoline, and an ftrace site needs no trap. */
static bool is_recorded_in_trap(struct xr_run *run, const struct xr_resolution *resolution, const struct xr_site *site)
{
	return xr_site_is_usable(site) && site->place->kind == XR_EVENT_KPROBE && !resolution->spec->point.is_return &&
	       (site->kind != XR_SITE_ENTRY || xr_kernel_has(run->target, XR_FEATURE_KPROBES_ON_FTRACE) == XR_NO);
}

void xr_report_unrecorded(struct xr_run *run, struct xr_resolution *resolution)
{
	if (!run->target->arch.abi->kprobes.trap_may_be_nmi || xr_target_is_user(run->target) ||
	    !xr_kernel_follows(run->target, XR_FEATURE_TRAPS_AS_NMI) ||
	    xr_kernel_follows(run->target, XR_FEATURE_RECORDS_IN_NMI))
		return;
	XR_EACH (site, &resolution->sites) {
		if (!is_recorded_in_trap(run, resolution, site))
			continue;
		xr_resolution_add_gap(
			run, resolution,
			(struct xr_gap){
				XR_STATUS_UNRECORDED,
				"without CONFIG_ARCH_HAVE_NMI_SAFE_CMPXCHG this kernel counts a kprobe's hits, but "
				"writes none to the trace; use a tracepoint, or give its .config if it has that" });
		return;
	}
}
