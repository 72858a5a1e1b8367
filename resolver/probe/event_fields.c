#include "probe/event_fields.h"

#include "args/args.h"
#include "tracefs/filter_terms.h"

/* $argN or $arg*, as against a field such as $args. */
static bool fetches_parameter(const char *fetch)
{
	const char *at = strstr(fetch, "$arg");

	return at && (xr_is_digit(at[strlen("$arg")]) || at[strlen("$arg")] == '*');
}

static void pick_field(struct xr_event_plan *plan, const char *text, const struct xr_choice *choice)
{
	size_t passed_before = plan->passed_over.count;
	bool is_bare_name = true;

	XR_EACH (request, &choice->requests) {
		bool is_bare = request->form == XR_ARG_EXPRESSION && !request->steps.count;
		struct xr_field_pick pick = { request,
					      is_bare ? xr_record_field_named(&plan->event->fields, request->root)
						      : NULL };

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

bool xr_pick_fields(struct xr_event_plan *plan)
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
static bool suits_event_probe(const struct xr_event_plan *plan, const struct xr_field_pick *pick)
{
	const struct xr_record_field *field = pick->field;

	if (xr_field_is_string_pointer(field))
		return pick->request->store.text &&
		       xr_kernel_has(plan->run->target, XR_FEATURE_EVENT_PROBE_POINTERS) == XR_YES;
	return is_text(field) || (!xr_field_is_array(field) && field->size <= plan->run->target->arch.abi->word_size &&
				  field->size && !(field->size & (field->size - 1)));
}

static bool wants_event_probe(const struct xr_event_plan *plan)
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
static bool is_raw_text(const struct xr_event_plan *plan, const char *fetch)
{
	const struct xr_record_field *field =
		*fetch == '$' ? xr_record_field_named(&plan->event->fields, fetch + 1) : NULL;

	if (field)
		return is_text(field);
	return xr_equal(fetch, "$comm") || xr_equal(fetch, "$COMM") || xr_starts_with(fetch, "\\\"");
}

static const char *stored_type(const struct xr_event_plan *plan, const struct xr_field_pick *pick)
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

	char format = field->is_signed || field->has_lost_sign ? 's' : 'x';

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

static struct xr_arg arg_of(const struct xr_event_plan *plan, const struct xr_field_pick *pick)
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

static bool changes_number(const struct xr_field_pick *pick)
{
	const struct xr_store *store = &pick->request->store;

	return store->format && ((store->bits && store->bits != pick->field->size * 8) ||
				 (store->format == 's') != pick->field->is_signed);
}

/* By its name, or as $NAME in the kernel's syntax; or NULL. */
static const struct xr_record_field *field_read_by(const struct xr_event_plan *plan, const struct xr_field_pick *pick)
{
	const char *name = strchr(pick->request->expression, '$');

	if (pick->field || !name)
		return pick->field;
	return xr_record_field_named(&plan->event->fields,
				     xr_strndup(plan->run->arena, name + 1, xr_name_length(name + 1)));
}

/* Why this way of recording would not give what the argument asks for, or NULL. */
static const char *pick_problem(const struct xr_event_plan *plan, const struct xr_field_pick *pick,
				enum xr_event_kind kind)
{
	const struct xr_store *store = &pick->request->store;
	const char *text = pick->request->expression, *name = xr_request_name(plan->run->arena, pick->request);
	const char *filter = plan->resolution->spec->filter;
	bool asks_more = !pick->field || store->count || (store->is_string && !is_text(pick->field)) ||
			 (store->text && !store->is_string && !store->format);
	const struct xr_record_field *read = field_read_by(plan, pick);

	if (read && read->is_displaced)
		return xr_format(
			plan->run->arena,
			"the event gives each parameter one word, so it has a false value for '%s', which is or "
			"follows one of 64 bits; probe sys_%s, or name only the fields before that",
			read->name, plan->event->name + strlen("sys_enter_"));
	if (read && !pick->field && xr_equal(text, "$comm"))
		return "the event has a field comm, which the kernel would take $comm for; write comm for that, or "
		       "$COMM "
		       "for the running task's name";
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
static void pick_every_field(struct xr_event_plan *plan)
{
	XR_EACH (field, &plan->event->fields) {
		struct xr_request *request = XR_NEW(plan->run->arena, struct xr_request, 1);

		if (!xr_request_parse(plan->run->arena, field->name, request))
			XR_PUSH(plan->run->arena, &plan->picks, { request, field });
	}
}

void xr_add_event_site(struct xr_event_plan *plan)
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
