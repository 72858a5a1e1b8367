#include "probe/tracepoint.h"

#include "args/args.h"
#include "base/suggest.h"
#include "probe/function.h"
#include "sites/search.h"
#include "spec/choice.h"
#include "tracefs/filter.h"

enum {
	NAMES_SHOWN = 3,
	FIELDS_SHOWN = 40,
};

/* An argument that is one of the event's fields, or is in the kernel's own syntax. */
struct pick {
	const struct xr_request *request;
	const struct xr_record_field *field; /* NULL for the latter */
};

struct plan {
	struct xr_run *run;
	struct xr_resolution *resolution;
	struct xr_static_event *event;
	XR_VEC(struct pick) picks;
	const char *stranger;	/* the first argument that is no field, or NULL */
	bool is_bare_name;	/* that one has no members */
	xr_strings passed_over; /* alternatives with members, ahead of one that is a field */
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

static const char *field_names(const struct plan *plan)
{
	xr_strings names = { 0 };

	XR_EACH (field, &plan->event->fields)
		XR_PUSH(plan->run->arena, &names, field->name);
	return xr_join(plan->run->arena, &names, FIELDS_SHOWN);
}

/* $argN or $arg*, as against a field such as $args. */
static bool fetches_parameter(const char *fetch)
{
	const char *at = strstr(fetch, "$arg");

	return at && (xr_is_digit(at[strlen("$arg")]) || at[strlen("$arg")] == '*');
}

static void pick_field(struct plan *plan, const char *text, const struct xr_choice *choice)
{
	size_t passed_before = plan->passed_over.count;
	bool is_bare_name = true;

	XR_EACH (request, &choice->requests) {
		bool is_bare = request->form == XR_ARG_EXPRESSION && !request->steps.count;
		struct pick pick = { request,
				     is_bare ? xr_record_field_named(&plan->event->fields, request->root) : NULL };

		if (pick.field || (request->form == XR_ARG_RAW && !fetches_parameter(request->expression))) {
			XR_PUSH(plan->run->arena, &plan->picks, pick);
			return;
		}
		is_bare_name &= is_bare;
		if (!is_bare)
			XR_PUSH(plan->run->arena, &plan->passed_over, request->expression);
	}
	plan->passed_over.count = passed_before;
	if (xr_may_leave_out(plan->run->arena, plan->resolution->spec, choice) && is_bare_name &&
	    plan->event->has_all_fields) {
		xr_resolution_note(plan->run, plan->resolution, XR_NOTE, "left out %s, which is no field here", text);
	} else if (!plan->stranger) {
		plan->stranger = text;
		plan->is_bare_name = is_bare_name;
	}
}

static bool pick_fields(struct plan *plan)
{
	XR_EACH (text, &plan->resolution->spec->args) {
		struct xr_choice choice;
		const char *problem = xr_choice_parse(plan->run->arena, *text, &choice);

		if (problem) {
			xr_resolution_fail(plan->run, plan->resolution, XR_INVALID, "bad argument '%s': %s", *text,
					   problem);
			return false;
		}
		pick_field(plan, *text, &choice);
	}
	return true;
}

static bool is_text(const struct xr_record_field *field)
{
	return xr_field_is_array(field) && xr_field_is_string(field) && !field->is_unterminated;
}

/* An event probe gets an array's or a wide number's address for its value, and older ones misread a `char *`. */
static bool suits_event_probe(const struct plan *plan, const struct pick *pick)
{
	const struct xr_record_field *field = pick->field;

	if (xr_field_is_string_pointer(field))
		return pick->request->store.text &&
		       xr_kernel_has(plan->run->target, XR_FEATURE_EVENT_PROBE_POINTERS) == XR_YES;
	return is_text(field) || (!xr_field_is_array(field) && field->size <= plan->run->target->arch.abi->word_size &&
				  field->size && !(field->size & (field->size - 1)));
}

static bool wants_event_probe(const struct plan *plan)
{
	/* With no arguments, a filter tests all the fields. */
	if (xr_kernel_has(plan->run->target, XR_FEATURE_EVENT_PROBES) != XR_YES ||
	    !xr_delivery_takes_all_kinds(plan->run->target) ||
	    (plan->resolution->spec->filter && !plan->resolution->spec->args.count))
		return false;
	XR_EACH (pick, &plan->picks)
		if (pick->field && !suits_event_probe(plan, pick))
			return false;
	return true;
}

/* Whether an argument in the kernel's syntax is text, of which an event probe would record the address. */
static bool is_raw_text(const struct plan *plan, const char *fetch)
{
	const struct xr_record_field *field =
		*fetch == '$' ? xr_record_field_named(&plan->event->fields, fetch + 1) : NULL;

	if (field)
		return is_text(field);
	return xr_equal(fetch, "$comm") || xr_equal(fetch, "$COMM") || xr_starts_with(fetch, "\\\"");
}

static const char *stored_type(const struct plan *plan, const struct pick *pick)
{
	const struct xr_store *store = &pick->request->store;
	const struct xr_record_field *field = pick->field;

	if (!field && !store->text && is_raw_text(plan, pick->request->expression))
		return "string";
	/* All that a system call's parameters point at is the program's. */
	if (field && (plan->event->call || pick->request->user) && !is_text(field) && store->is_string && !store->count)
		return "ustring";
	if (!field || (store->text && (!store->format || store->bits)))
		return store->text;
	if (is_text(field))
		return "string";
	if (xr_field_is_array(field))
		return NULL;

	char format = field->is_signed || field->is_widened_int ? 's' : 'x';

	return xr_format(plan->run->arena, "%c%u", store->format ? store->format : format,
			 field->is_widened_int ? 32 : field->size * 8);
}

/* Releases spell one bound as 16, (16) or TASK_COMM_LEN, which `check` must not take for a change. */
static const char *c_type_of(struct xr_arena *arena, const struct xr_record_field *field)
{
	const char *bound = xr_field_bound(field);
	bool has_bytes = bound && (xr_field_is_string(field) || strstr(field->type, "8["));
	unsigned length = has_bytes ? field->size : field->length;

	return bound && length ? xr_format(arena, "%.*s[%u]", (int)(bound - field->type), field->type, length)
			       : field->type;
}

static struct xr_arg arg_of(const struct plan *plan, const struct pick *pick)
{
	struct xr_arena *arena = plan->run->arena;
	const struct xr_record_field *field = pick->field;
	struct xr_arg arg = { .source = pick->request->expression,
			      .name = xr_request_name(arena, pick->request),
			      .fetch = field ? xr_format(arena, "$%s", field->name) : pick->request->expression,
			      .type = stored_type(plan, pick),
			      .c_type = field ? c_type_of(arena, field) : NULL,
			      .is_swapped = field && field->is_swapped };

	if (field)
		XR_PUSH(arena, &arg.members,
			(struct xr_member_step){
				.owner = xr_format(arena, "%s:%s", plan->event->group, plan->event->name),
				.name = field->name,
				.c_type = arg.c_type,
				.bit_offset = field->offset * UINT64_C(8) });
	return arg;
}

static bool changes_number(const struct pick *pick)
{
	const struct xr_store *store = &pick->request->store;

	return store->format && ((store->bits && store->bits != pick->field->size * 8) ||
				 (store->format == 's') != pick->field->is_signed);
}

/* Why this way of recording would not give what the argument asks for, or NULL. */
static const char *pick_problem(const struct plan *plan, const struct pick *pick, enum xr_event_kind kind)
{
	const struct xr_store *store = &pick->request->store;
	const char *text = pick->request->expression, *name = xr_request_name(plan->run->arena, pick->request);
	const char *filter = plan->resolution->spec->filter;
	bool asks_more = !pick->field || store->count || (store->is_string && !is_text(pick->field)) ||
			 (store->text && !store->is_string && !store->format);

	if (kind == XR_EVENT_STATIC && asks_more && store->is_string && plan->event->call && *plan->event->call)
		return xr_format(
			plan->run->arena,
			"only the static event can be had here, which records '%s' as an address; for its text, "
			"probe sys_%s",
			text, plan->event->call);
	if (kind == XR_EVENT_STATIC && asks_more)
		return xr_format(plan->run->arena,
				 "only the static event can be had here, which records its fields as they are; ask "
				 "for '%s' without a type, or probe a function",
				 text);
	if (kind == XR_EVENT_STATIC && filter && xr_filter_tests(filter, name) && changes_number(pick))
		return xr_format(plan->run->arena,
				 "only the static event can be had here, whose filter takes '%s' as %s of %u bits; "
				 "ask for it without a type",
				 text, pick->field->is_signed ? "a signed number" : "an unsigned number",
				 pick->field->size * 8);
	if (pick->field && is_text(pick->field) && store->text && !xr_equal(store->text, "string"))
		return xr_format(plan->run->arena, "'%s' is text in the event's record, so its type is string", text);
	return NULL;
}

/* They are what it records, and so what `check` compares. */
static void pick_every_field(struct plan *plan)
{
	XR_EACH (field, &plan->event->fields) {
		struct xr_request *request = XR_NEW(plan->run->arena, struct xr_request, 1);

		if (!xr_request_parse(plan->run->arena, field->name, request))
			XR_PUSH(plan->run->arena, &plan->picks, { request, field });
	}
}

static void add_event_site(struct plan *plan)
{
	struct xr_run *run = plan->run;
	struct xr_place place = { .kind = wants_event_probe(plan) ? XR_EVENT_EPROBE : XR_EVENT_STATIC,
				  .system = plan->event->group,
				  .name = plan->event->name };
	struct xr_site site = { .kind = XR_SITE_EVENT,
				.object = plan->event->object,
				.function = plan->event->name,
				.place = xr_memdup(run->arena, &place, sizeof(place)) };
	const struct xr_spec *spec = plan->resolution->spec;
	struct xr_map own_names = { 0 }, taken = { 0 };
	bool retypes = false;

	if (place.kind == XR_EVENT_STATIC && !spec->args.count)
		pick_every_field(plan);
	XR_EACH (pick, &plan->picks) {
		struct xr_arg arg = arg_of(plan, pick);

		if (!site.args_problem)
			site.args_problem = pick_problem(plan, pick, place.kind);
		if (place.kind == XR_EVENT_STATIC && pick->field) {
			if (!xr_set_add(run->arena, &taken, arg.name) && spec->args.count)
				site.args_problem = xr_format(run->arena, "two arguments are named %s", arg.name);
			if (!xr_equal(arg.name, pick->field->name))
				xr_map_put(run->arena, &own_names, arg.name, (void *)pick->field->name);
			retypes |= changes_number(pick);
			arg.name = pick->field->name;
		}
		XR_PUSH(run->arena, &site.args, arg);
	}
	if (spec->filter && own_names.count)
		site.filter = xr_filter_renamed(run->arena, spec->filter, &own_names);
	if (place.kind == XR_EVENT_STATIC && !site.args_problem && (spec->event || own_names.count || retypes))
		xr_resolution_note(
			run, plan->resolution, XR_NOTE,
			"this is the static event, which keeps its own name, and its fields' names and types");
	if (site.object->kind == XR_OBJECT_MODULE)
		xr_resolution_note(run, plan->resolution, XR_NOTE, "the event exists only once module %s has loaded",
				   site.object->name);
	XR_PUSH(run->arena, &plan->resolution->sites, site);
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
static enum xr_code prefers_parameters(const struct plan *plan, bool *out)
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

static void fail_for_stranger(const struct plan *plan)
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
	struct plan plan = { .run = run, .resolution = resolution };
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
	if (!pick_fields(&plan))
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
		add_event_site(&plan);
	return XR_OK;
}

/* An optional argument that a t: line has left out, though it is there as a field; or NULL. */
static const char *lost_field(const struct plan *plan)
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
	struct plan plan = { .run = run, .resolution = resolution };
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
