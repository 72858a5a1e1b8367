#include "probe/family.h"

#include "sites/place.h"
#include "sites/search.h"
#include "sites/settle.h"
#include "user/place.h"
#include "user/returns.h"
#include "user/settle.h"
#include "user/sites.h"

static const char *kernel_group(struct xr_run *run, const struct xr_site *site)
{
	(void)run, (void)site;
	return "probe";
}

static const struct xr_family kprobes = {
	.kind = XR_EVENT_KPROBE,
	.find_sites = xr_search_sites,
	.settle_site = xr_settle_kernel_site,
	.place_site = xr_place_kernel_site,
	.default_group = kernel_group,
};

static const struct xr_family uprobes = {
	.kind = XR_EVENT_UPROBE,
	.find_sites = xr_find_user_sites,
	.settle_site = xr_settle_user_site,
	.probe_exits = xr_probe_user_exits,
	.place_site = xr_place_user_site,
	.default_group = xr_user_group,
};

const struct xr_family *xr_family_of(const struct xr_target *target)
{
	return xr_target_is_user(target) ? &uprobes : &kprobes;
}
