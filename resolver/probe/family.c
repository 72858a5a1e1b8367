#include "probe/family.h"

#include "args/args.h"
#include "events/events.h"
#include "probe/function.h"
#include "probe/tracepoint.h"
#include "sites/place.h"
#include "sites/settle.h"
#include "user/branches.h"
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
	.find_sites = xr_find_kernel_sites,
	.settle_site = xr_settle_kernel_site,
	.resolve_args = xr_resolve_args,
	.place_site = xr_place_kernel_site,
	.default_group = kernel_group,
};

static enum xr_code resolve_user_args(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_TRY(xr_resolve_args(run, resolution));
	xr_step_off_branches(run, resolution);
	return XR_OK;
}

static const struct xr_family uprobes = {
	.kind = XR_EVENT_UPROBE,
	.find_sites = xr_find_user_sites,
	.settle_site = xr_settle_user_site,
	.probe_exits = xr_probe_user_exits,
	.resolve_args = resolve_user_args,
	.place_site = xr_place_user_site,
	.default_group = xr_user_group,
};

static const struct xr_family fprobes = {
	.kind = XR_EVENT_FPROBE,
	.find_sites = xr_find_kernel_sites,
	.settle_site = xr_settle_fprobe_site,
	.resolve_args = xr_resolve_args,
};

static const struct xr_family tracepoints = {
	.kind = XR_EVENT_TRACEPOINT,
	.names_event = true,
	.find_sites = xr_find_tracepoint,
	.resolve_args = xr_resolve_tracepoint_args,
};

const struct xr_family *xr_family_of(const struct xr_target *target)
{
	return xr_target_is_user(target) ? &uprobes : &kprobes;
}

/* A bare A:B is an event if there is one, or no such module; and else a module's function. */
static enum xr_code read_bare_scope(struct xr_run *run, struct xr_resolution *resolution, const struct xr_family **out)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_static_event *event;
	struct xr_object *module;
	enum xr_answer answer;

	XR_TRY(xr_find_event(run->target, point->scope, point->function, &event, &answer, run->err));
	XR_TRY(xr_module_in_scope(run, point, &module));
	if (event || (!module && answer == XR_NO))
		*out = &tracepoints;
	else if (!module)
		xr_resolution_note(run, resolution, XR_NOTE,
				   "if it is an event, these files do not show those; add vmlinux with --with");
	if (event && module && xr_symtab_family(module->symtab, point->function))
		xr_resolution_fail(
			run, resolution, XR_INVALID,
			"it names both an event and a module's function; write tracepoint:%s:%s or kprobe:%s:%s",
			point->scope, point->function, point->scope, point->function);
	return XR_OK;
}

enum xr_code xr_choose_family(struct xr_run *run, struct xr_resolution *resolution, const struct xr_family **out)
{
	const struct xr_point *point = &resolution->spec->point;

	*out = xr_family_of(run->target);
	if (*out == &uprobes && (point->style || point->scope || point->maxactive))
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "only a kernel's probes take a prefix, a module or a maxactive; a marker is "
				   "%%sdt_PROVIDER:NAME");
	else if (point->style == XR_STYLE_FPROBE)
		*out = &fprobes;
	else if (point->style == XR_STYLE_TRACEPOINT)
		*out = &tracepoints;
	else if (point->style == XR_STYLE_PLAIN && xr_point_may_be_event(point))
		return read_bare_scope(run, resolution, out);
	return XR_OK;
}
