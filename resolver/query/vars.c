#include "query/vars.h"

#include "args/scope.h"
#include "base/filter.h"
#include "location/globals.h"
#include "probe/family.h"
#include "probe/tracepoint.h"

/* What EXPORT_SYMBOL leaves in every unit. */
static const char default_filter[] = "!__k???tab_* & !__crc_* & !__UNIQUE_ID_* & !__addressable_*";

struct listing {
	struct xr_run *run;
	const struct xr_filter *filter;
	struct xr_vars_result *out;
	struct xr_variable_site site; /* the current one */
};

static void add_spans(struct xr_arena *arena, struct xr_arg_scope *scope, const struct xr_binding *binding,
		      struct xr_listed_variable *variable)
{
	xr_ranges spans = xr_readable_spans(scope, binding);

	XR_EACH (span, &spans) {
		const struct xr_symbol *symbol = xr_object_symbol_at(scope->site->object, span->start);

		if (symbol)
			XR_PUSH(arena, &variable->spans,
				{ symbol->name, symbol->address, span->start - symbol->address,
				  span->end - symbol->address });
	}
}

/* `binding` is NULL for a global. */
static void list_value(struct listing *listing, struct xr_arg_scope *scope, const struct xr_c_value *value,
		       const struct xr_binding *binding)
{
	bool with_ranges = xr_run_has(listing->run, XR_RANGES);
	bool readable = xr_value_is_readable(scope, value) || (binding && binding->marker && !binding->marker->problem);
	struct xr_arena *arena = listing->run->arena;

	if (!xr_filter_takes(listing->filter, value->text) || (!readable && !(with_ranges && binding)))
		return;
	struct xr_listed_variable variable = { .name = xr_strdup(arena, value->text),
					       .type = xr_strdup(arena, xr_type_text(scope->arena, value->type)),
					       .is_global = !binding,
					       .is_readable = readable };

	if (with_ranges && binding && !scope->is_return)
		add_spans(arena, scope, binding, &variable);
	XR_PUSH(arena, &listing->site.variables, variable);
}

static void list_result(struct listing *listing, struct xr_arg_scope *scope)
{
	static const struct xr_binding unplaced;
	struct xr_request request = { .form = XR_ARG_EXPRESSION, .expression = "$retval", .root = "$retval" };
	struct xr_c_value value;

	if (xr_evaluate_request(scope, &request, &value))
		list_value(listing, scope, &value, &unplaced);
}

static void list_globals(struct listing *listing, struct xr_arg_scope *scope)
{
	xr_variables globals = xr_frame_globals(&scope->frame);

	XR_EACH (global, &globals)
		if (!xr_binding_hides_globals(scope, xr_find_binding(scope, global->name)) &&
		    xr_filter_takes(listing->filter, global->name)) {
			struct xr_c_value value = xr_unit_global_value(scope, global);

			list_value(listing, scope, &value, NULL);
		}
}

static enum xr_code list_site(struct listing *listing, struct xr_resolution *resolution, const struct xr_site *site)
{
	XR_SCRATCH(scratch);
	struct xr_run *run = listing->run;
	struct xr_arg_scope scope;

	XR_TRY(xr_arg_scope_open(scratch, run, site, resolution->spec->point.is_return, &scope));
	if (!scope.has_prototype && site->kind != XR_SITE_MARKER) {
		xr_arg_fail_undescribed(&scope);
		xr_resolution_fail(run, resolution, scope.failure, "%s", scope.why);
		return XR_OK;
	}
	listing->site =
		(struct xr_variable_site){ .place = xr_object_describe(run->arena, site->object, site->address) };
	if (scope.is_return)
		list_result(listing, &scope);
	XR_EACH (binding, &scope.bindings) {
		if (binding->is_listed && xr_find_binding(&scope, binding->name) == binding) {
			struct xr_c_value value = xr_binding_value(&scope, binding);
			const char *doubt = xr_why_name_is_in_doubt(&scope, binding);

			value.location = doubt ? xr_location_missing(scratch, doubt) : value.location;
			list_value(listing, &scope, &value, binding);
		}
	}
	if (xr_run_has(run, XR_EXTERNS))
		list_globals(listing, &scope);
	XR_PUSH(run->arena, &listing->out->sites, listing->site);
	return scope.code;
}

/* A spec can record an event's fields, or where the kernel has t: lines its tracepoint's parameters. */
static enum xr_code list_event(struct listing *listing, struct xr_resolution *resolution)
{
	struct xr_run *run = listing->run;
	struct xr_static_event *event;
	xr_sites stubs = { 0 };

	XR_TRY(xr_event_of_site(run, resolution->sites.items, &event));
	if (!event->has_all_fields) {
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "these files do not show the event's fields, as its DWARF or BTF would");
		return XR_OK;
	}
	struct xr_variable_site fields = { .place = xr_format(run->arena, "%s:%s", event->group, event->name) };

	XR_EACH (field, &event->fields)
		if (xr_filter_takes(listing->filter, field->name))
			XR_PUSH(run->arena, &fields.variables,
				{ .name = field->name, .type = field->type, .is_readable = true });
	XR_PUSH(run->arena, &listing->out->sites, fields);
	XR_TRY(xr_add_stub_site(run, event, &stubs));
	return stubs.count ? list_site(listing, resolution, stubs.items) : XR_OK;
}

static enum xr_code list_sites(struct listing *listing, const struct xr_family *family,
			       struct xr_resolution *resolution)
{
	struct xr_run *run = listing->run;
	struct xr_purpose purpose = xr_purpose_of(resolution->spec);

	/* A probe that wants variables may be placed later than one that does not. */
	purpose.reads_variables = true;
	XR_EACH (site, &resolution->sites) {
		XR_TRY(family->settle_site(run, &purpose, site));
		if (xr_verdict_refuses(&site->verdict))
			xr_say(run->messages, XR_WARNING, "%s cannot be probed: %s",
			       xr_object_describe(run->arena, site->object, site->address), site->verdict.text);
		XR_TRY(list_site(listing, resolution, site));
	}
	return XR_OK;
}

enum xr_code xr_query_vars(struct xr_run *run, const char *point, struct xr_vars_result *out)
{
	struct listing listing = { .run = run, .out = out };
	struct xr_spec spec;
	struct xr_resolution resolution = { .spec = &spec };
	const struct xr_family *family;

	XR_TRY(xr_filter_parse(run->arena, run->opts->filter ? run->opts->filter : default_filter, &listing.filter,
			       run->err));
	const char *problem = xr_spec_parse(run->arena, point, &spec);

	if (problem || spec.args.count || spec.filter)
		return xr_fail(run->err, XR_E_USAGE, NULL, "%s: %s", point,
			       problem ? problem : "vars takes a point without arguments or a filter");
	*out = (struct xr_vars_result){ .point = xr_point_text(run->arena, &spec.point) };
	XR_TRY(xr_choose_family(run, &resolution, &family));
	if (resolution.failure == XR_RESOLVED)
		XR_TRY(family->find_sites(run, &resolution));
	if (resolution.failure == XR_RESOLVED)
		XR_TRY(family->names_event ? list_event(&listing, &resolution)
					   : list_sites(&listing, family, &resolution));
	if (resolution.failure == XR_RESOLVED)
		return XR_OK;
	out->suggestions = resolution.suggestions;
	out->failed = !out->sites.count;
	xr_say(run->messages, out->failed ? XR_ERROR : XR_NOTE, "%s: %s", point, resolution.why);
	return XR_OK;
}
