#include "probe/function.h"

#include "kernel/kallsyms.h"
#include "object/symbol_name.h"
#include "sites/search.h"

enum xr_code xr_module_in_scope(struct xr_run *run, const struct xr_point *point, struct xr_object **out)
{
	char *name = xr_strdup(run->arena, point->scope);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	*out = xr_equal(name, "vmlinux") ? xr_vmlinux(run->target) : NULL;
	return *out ? XR_OK : xr_target_module(run->target, name, out, run->err);
}

const char *xr_function_in(struct xr_arena *arena, const struct xr_object *object, const char *function)
{
	return object->kind == XR_OBJECT_MODULE ? xr_format(arena, "%s:%s", object->name, function) : function;
}

static void fail_in_other_object(struct xr_run *run, struct xr_resolution *resolution, const struct xr_object *module,
				 const struct xr_object *other)
{
	const char *function = resolution->spec->point.function;

	if (!function) {
		xr_resolution_fail(run, resolution, XR_MISSING, "%s has no function there", module->name);
		return;
	}
	const char *elsewhere = xr_function_in(run->arena, other, function);

	XR_PUSH(run->arena, &resolution->suggestions, elsewhere);
	xr_resolution_fail(run, resolution, XR_MISSING, "%s has no function %s, but %s has; write %s", module->name,
			   function, other->name, elsewhere);
}

enum xr_code xr_find_kernel_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_object *module;
	size_t kept = 0;

	if (!point->scope)
		return xr_search_sites(run, resolution);
	XR_TRY(xr_module_in_scope(run, point, &module));
	if (!module) {
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "no module %s is among the files; add it with --with, or if it is built in, leave "
				   "its name out",
				   point->scope);
		return XR_OK;
	}
	XR_TRY(xr_search_sites(run, resolution));
	XR_EACH (site, &resolution->sites)
		if (site->object == module)
			resolution->sites.items[kept++] = *site;
	if (!kept && resolution->sites.count && resolution->failure == XR_RESOLVED)
		fail_in_other_object(run, resolution, module, resolution->sites.items->object);
	resolution->sites.count = kept;
	return XR_OK;
}

enum xr_code xr_settle_fprobe_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site)
{
	struct xr_name_match match;

	(void)purpose;
	site->address = site->origin;
	if (site->kind != XR_SITE_ENTRY || !site->symbol || xr_symbol_role(site->symbol->name) == XR_ROLE_COLD) {
		site->verdict = xr_verdict_of(run->arena, XR_REJECT, XR_REASON_NOT_ENTRY,
					      "an fprobe sees no inlined copy; use a kprobe, or --no-inlines");
		return XR_OK;
	}

	struct xr_place place = { .kind = XR_EVENT_FPROBE, .name = site->symbol->name };

	site->address = site->origin = site->symbol->address;
	site->place = xr_memdup(run->arena, &place, sizeof(place));
	/* A kernel that seeks a kprobe's name in vmlinux first still gives an fprobe those of the modules too. */
	XR_TRY(xr_kallsyms_find_all(run->arena, run->target, place.name, &match, run->err));
	if (match.count > 1)
		site->verdict = xr_verdict_of(run->arena, XR_UNSAFE, XR_REASON_NOT_UNIQUE,
					      "an fprobe takes all %zu functions named %s alike; use a kprobe",
					      match.count, place.name);
	else if (site->object->kind == XR_OBJECT_MODULE)
		site->verdict = xr_verdict_of(run->arena, XR_ACCEPT, XR_REASON_NONE,
					      "an fprobe is refused until module %s has loaded", site->object->name);
	return XR_OK;
}
