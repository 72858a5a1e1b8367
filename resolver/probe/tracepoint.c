#include "probe/tracepoint.h"

#include "args/args.h"
#include "base/suggest.h"
#include "probe/event_fields.h"
#include "probe/function.h"
#include "sites/search.h"

enum {
	NAMES_SHOWN = 3,
	FIELDS_SHOWN = 40,
};

/* A bare A:B is taken for an event when no module A was given, and may as well mean a function. */
static enum xr_code try_as_function(struct xr_run *run, struct xr_resolution *resolution, bool is_system)
{
	const struct xr_point *point = &resolution->spec->point;
	const char *advice = is_system ? NULL : "add the module that has it with --with";
	xr_objects objects = { 0 };

	XR_TRY(xr_target_objects(run->arena, run->target, point->function, &objects, run->err));
	XR_EACH (object, &objects)
		if (xr_function_symbol(*object, point->function))
			XR_PUSH(run->arena, &resolution->suggestions,
				xr_function_in(run->arena, *object, point->function));
	if (resolution->suggestions.count)
		advice = xr_format(run->arena, "for the function, write %s", resolution->suggestions.items[0]);
	if (advice)
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "there is no event %s:%s, and no module %s is among the files; %s", point->scope,
				   point->function, point->scope, advice);
	return XR_OK;
}

static enum xr_code fail_missing(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_suggester near = { .wanted = xr_format(run->arena, "%s:%s", point->scope, point->function) };
	struct xr_static_event *elsewhere;
	struct xr_static_events *events;
	bool is_system = false;
	enum xr_answer answer;

	XR_TRY(xr_find_event(run->target, NULL, point->function, &elsewhere, &answer, run->err));
	XR_TRY(xr_events_of(run->target, xr_vmlinux(run->target), &events, run->err));
	if (elsewhere) {
		XR_PUSH(run->arena, &resolution->suggestions,
			xr_format(run->arena, "%s:%s", elsewhere->group, elsewhere->name));
	} else {
		XR_EACH (event, &events->list)
			if (xr_equal(event->group, point->scope)) {
				is_system = true;
				xr_suggest_offer(&near, xr_format(run->arena, "%s:%s", event->group, event->name));
			}
		resolution->suggestions = xr_suggestions(run->arena, &near);
	}
	if (point->style == XR_STYLE_PLAIN && !resolution->suggestions.count)
		XR_TRY(try_as_function(run, resolution, is_system));
	xr_resolution_fail(run, resolution, XR_MISSING,
			   "there is no event %s, unless in a module that was not given%s%s", near.wanted,
			   resolution->suggestions.count ? "; near names: " : "",
			   xr_join(run->arena, &resolution->suggestions, NAMES_SHOWN));
	return XR_OK;
}

static const char *field_names(const struct xr_event_plan *plan)
{
	xr_strings names = { 0 };

	XR_EACH (field, &plan->event->fields)
		XR_PUSH(plan->run->arena, &names, field->name);
	return xr_join(plan->run->arena, &names, FIELDS_SHOWN);
}

enum xr_code xr_event_of_site(struct xr_run *run, const struct xr_site *site, struct xr_static_event **out)
{
	enum xr_answer answer;

	XR_TRY(xr_find_event(run->target, site->place->system, site->place->name, out, &answer, run->err));
	return xr_load_event_fields(run->target, *out, run->err);
}

/* The entry of the function whose name is `stem` and the event's, or NULL. */
static enum xr_code find_entry(struct xr_run *run, const struct xr_static_event *event, const char *stem,
			       struct xr_site **out)
{
	const char *name = xr_format(run->arena, "%s%s", stem, event->name);
	struct xr_spec spec = { .text = name, .point.function = name };
	struct xr_resolution found = { .spec = &spec };

	*out = NULL;
	XR_TRY(xr_search_sites(run, &found));
	XR_EACH (site, &found.sites)
		if (!*out && site->kind == XR_SITE_ENTRY && site->object == event->object)
			*out = site;
	return XR_OK;
}

enum xr_code xr_add_stub_site(struct xr_run *run, const struct xr_static_event *event, xr_sites *out)
{
	struct xr_place place = { .kind = XR_EVENT_TRACEPOINT, .name = event->name };
	struct xr_site *site = NULL, *iterator = NULL;

	if (xr_kernel_has(run->target, XR_FEATURE_FPROBE_EVENTS) == XR_YES && event->has_tracepoint)
		XR_TRY(find_entry(run, event, "__probestub_", &site));
	if (!site)
		return XR_OK;
	/* The stubs are all alike, so gcc describes only some. The iterator has the same parameters. */
	if (!site->scope.unit)
		XR_TRY(find_entry(run, event, "__traceiter_", &iterator));
	if (iterator && iterator->scope.unit)
		site = iterator;
	site->address = site->origin;
	site->function = event->name;
	site->place = xr_memdup(run->arena, &place, sizeof(place));
	XR_PUSH(run->arena, out, *site);
	return XR_OK;
}

static bool records(const struct xr_site *site, const char *expression)
{
	XR_EACH (arg, &site->args)
		if (arg->source && xr_equal(arg->source, expression))
			return true;
	return false;
}

/* In `prev->state|prev_state` the field is second best, if a t: line can have the first and all the rest. */
static enum xr_code prefers_parameters(const struct xr_event_plan *plan, bool *out)
{
	struct xr_resolution trial = { .spec = plan->resolution->spec };

	*out = false;
	if (!plan->passed_over.count || !xr_delivery_takes_all_kinds(plan->run->target))
		return XR_OK;
	XR_TRY(xr_add_stub_site(plan->run, plan->event, &trial.sites));
	if (!trial.sites.count)
		return XR_OK;
	XR_TRY(xr_resolve_args(plan->run, &trial));
	XR_EACH (expression, &plan->passed_over)
		*out |= trial.sites.items->args.count >= plan->picks.count && records(trial.sites.items, *expression);
	return XR_OK;
}

static void fail_for_stranger(const struct xr_event_plan *plan)
{
	struct xr_run *run = plan->run;
	bool can_probe = xr_kernel_has(run->target, XR_FEATURE_FPROBE_EVENTS) == XR_YES;

	if (!plan->event->has_all_fields)
		xr_resolution_fail(run, plan->resolution, XR_INVALID,
				   "these files do not show the event's fields, as its DWARF or BTF would; without "
				   "arguments it records them all");
	else
		xr_resolution_fail(
			run, plan->resolution, plan->is_bare_name ? XR_MISSING : XR_ARG_UNAVAILABLE,
			"'%s' is none of the event's fields, which are %s; %s%s", plan->stranger, field_names(plan),
			can_probe ? "it has no tracepoint with parameters" : "a tracepoint's parameters take ",
			can_probe ? "" : xr_feature_requirement(run->arena, XR_FEATURE_FPROBE_EVENTS));
}

enum xr_code xr_find_tracepoint(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_event_plan plan = { .run = run, .resolution = resolution };
	enum xr_answer answer;
	bool wants_parameters = true;

	XR_TRY(xr_find_event(run->target, point->scope, point->function, &plan.event, &answer, run->err));
	if (answer == XR_NO)
		return fail_missing(run, resolution);
	if (!plan.event) {
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "these files do not show the kernel's events; add vmlinux with --with");
		return XR_OK;
	}
	if (xr_equal(plan.event->group, "ftrace")) {
		xr_resolution_fail(run, resolution, XR_REFUSED, "it is a tracer's own record, which cannot be enabled");
		return XR_OK;
	}
	if (plan.event->misses_own_abi && *plan.event->call) {
		xr_resolution_fail(
			run, resolution, XR_REFUSED,
			"this kernel fires it only for programs of another ABI, such as n32; probe sys_%s, or "
			"filter raw_syscalls by id",
			plan.event->call);
		return XR_OK;
	}
	XR_TRY(xr_load_event_fields(run->target, plan.event, run->err));
	if (!xr_pick_fields(&plan))
		return XR_OK;
	if (!plan.stranger)
		XR_TRY(prefers_parameters(&plan, &wants_parameters));
	/* Optional names that are no fields may be parameters. */
	if (wants_parameters ||
	    (resolution->spec->args.count && !plan.picks.count && xr_delivery_takes_all_kinds(run->target)))
		XR_TRY(xr_add_stub_site(run, plan.event, &resolution->sites));
	if (resolution->sites.count)
		resolution->notes.count = 0;
	else if (plan.stranger)
		fail_for_stranger(&plan);
	else
		xr_add_event_site(&plan);
	return XR_OK;
}

/* An optional argument that a t: line has left out, though it is there as a field; or NULL. */
static const char *lost_field(const struct xr_event_plan *plan)
{
	XR_EACH (text, &plan->resolution->spec->args) {
		bool is_field = false, is_recorded = false;
		struct xr_choice choice;

		if (xr_choice_parse(plan->run->arena, *text, &choice) || !choice.optional)
			continue;
		XR_EACH (request, &choice.requests) {
			is_field |= xr_record_field_named(&plan->event->fields, request->expression) != NULL;
			is_recorded |= records(plan->resolution->sites.items, request->expression);
		}
		if (is_field && !is_recorded)
			return *text;
	}
	return NULL;
}

enum xr_code xr_resolve_tracepoint_args(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_event_plan plan = { .run = run, .resolution = resolution };
	enum xr_answer answer;

	if (resolution->sites.items->kind == XR_SITE_EVENT)
		return XR_OK;
	XR_TRY(xr_resolve_args(run, resolution));
	XR_TRY(xr_find_event(run->target, point->scope, point->function, &plan.event, &answer, run->err));
	if (resolution->failure == XR_MISSING)
		resolution->why = xr_format(run->arena, "%s; or else use only the event's fields: %s", resolution->why,
					    field_names(&plan));
	if (resolution->failure != XR_RESOLVED || resolution->sites.items->args_problem)
		return XR_OK;

	const char *lost = lost_field(&plan);

	if (lost) {
		resolution->notes.count = 0;
		xr_resolution_fail(
			run, resolution, XR_ARG_UNAVAILABLE,
			"'%s' is one of the event's fields, which no line records along with the tracepoint's "
			"parameters; give it a spec of its own",
			lost);
	}
	return XR_OK;
}
