#include "probe/role.h"

#include "args/scope.h"
#include "probe/tracepoint.h"

static enum xr_code role_in_event(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
				  const char *name, const char **out)
{
	struct xr_static_event *event;
	xr_sites stubs = { 0 };

	XR_TRY(xr_event_of_site(run, site, &event));
	if (xr_record_field_named(&event->fields, name)) {
		*out = "a field";
		return XR_OK;
	}
	XR_TRY(xr_add_stub_site(run, event, &stubs));
	return stubs.count ? xr_role_of_name(run, point, stubs.items, name, out) : XR_OK;
}

enum xr_code xr_role_of_name(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
			     const char *name, const char **out)
{
	XR_SCRATCH(scratch);
	struct xr_arg_scope scope;

	*out = NULL;
	if (site->kind == XR_SITE_EVENT)
		return role_in_event(run, point, site, name, out);
	XR_TRY(xr_arg_scope_open(scratch, run, site, point->is_return, &scope));
	const struct xr_binding *binding = xr_find_binding(&scope, name);

	if (binding && binding->is_listed && (binding->is_parameter || point->kind == XR_POINT_LINE))
		*out = binding->is_parameter ? "a parameter" : "a variable";
	return XR_OK;
}
