#include "decode/events.h"

#include "args/scope.h"
#include "decode/value_text.h"
#include "probe/resolve.h"

enum {
	NEVER_MAPPED = 4096 /* the lowest bytes of memory */
};

/* What the record would show of another field if this one could not be read. */
struct witness {
	size_t field;
	bool faults; /* a string behind the same pointer, and not the pointer itself */
};

struct field {
	const struct xr_arg *arg;
	const struct xr_meaning *meaning; /* NULL if it has no C type */
	const char *key;		  /* " name=" */
	XR_VEC(struct witness) witnesses;
};

struct event {
	XR_VEC(struct field) fields;
	bool is_ambiguous; /* a trace does not print the group, which alone tells two such events apart */
};

/* ---- From the list ---- */

static bool is_string(const struct xr_arg *arg)
{
	return arg->type && (xr_equal(arg->type, "string") || xr_equal(arg->type, "ustring"));
}

/* Whether `fetch` reads memory through what the `length` bytes of `pointer` fetch. */
static bool reads_through(const char *fetch, const char *pointer, size_t length)
{
	for (const char *open = strchr(fetch, '('); open; open = strchr(open + 1, '('))
		if (!strncmp(open + 1, pointer, length) && open[1 + length] == ')')
			return true;
	return false;
}

static bool is_witness(const struct xr_arg *other, const struct xr_arg *arg, unsigned word_bits)
{
	const char *open = strchr(other->fetch, '(');
	uint64_t bits = word_bits;

	if (is_string(arg))
		return false;
	/* A page of user memory may be absent though the pointer is good. */
	if (is_string(other))
		return open && xr_equal(other->type, "string") && other->fetch[1] != 'u' &&
		       reads_through(arg->fetch, open + 1, strlen(open) - 2);
	if (other->type && !xr_parse_uint(other->type + 1, 10, &bits))
		return false;
	return bits == word_bits && reads_through(arg->fetch, other->fetch, strlen(other->fetch));
}

static unsigned word_bits_of(const struct xr_site *site)
{
	return site->object->arch.abi->word_size * 8U;
}

static const char *key_of(struct xr_arena *arena, const struct xr_site *site, size_t index)
{
	const char *name = site->args.items[index].name;

	return name ? xr_format(arena, " %s=", name) : xr_format(arena, " arg%zu=", index + 1);
}

static enum xr_code add_event(struct xr_run *run, struct xr_events *events, const struct xr_site *site)
{
	XR_SCRATCH(scratch);
	struct event *event = XR_NEW(run->arena, struct event, 1);
	struct xr_arg_scope scope = xr_bare_scope(scratch, run, site, false);

	if (site->args.count && site->kind != XR_SITE_EVENT)
		XR_TRY(xr_arg_scope_open(scratch, run, site, site->definition->is_return, &scope));
	for (size_t i = 0; i < site->args.count; i++) {
		const struct xr_arg *arg = &site->args.items[i];
		struct field field = { .arg = arg,
				       .meaning = xr_meaning_of_arg(&scope, arg),
				       .key = key_of(run->arena, site, i) };

		for (size_t other = 0; other < site->args.count; other++)
			if (is_witness(&site->args.items[other], arg, word_bits_of(site)))
				XR_PUSH(run->arena, &field.witnesses, { other, is_string(&site->args.items[other]) });
		XR_PUSH(run->arena, &event->fields, field);
	}
	xr_map_put(run->arena, &events->by_name, site->definition->event, event);
	return scope.code;
}

static bool are_alike(const char *a, const char *b)
{
	return a && b ? xr_equal(a, b) : a == b;
}

/* A record does not say which of an event's sites made it, so only what holds at all of them is kept. */
static void add_site(struct event *event, const struct xr_site *site)
{
	event->is_ambiguous |= site->args.count != event->fields.count;
	for (size_t i = 0; i < site->args.count && !event->is_ambiguous; i++) {
		struct field *field = &event->fields.items[i];
		const struct xr_arg *arg = &site->args.items[i];
		size_t kept = 0;

		event->is_ambiguous = !are_alike(arg->name, field->arg->name) ||
				      !are_alike(arg->c_type, field->arg->c_type) ||
				      !are_alike(arg->source, field->arg->source);
		XR_EACH (witness, &field->witnesses)
			if (is_witness(&site->args.items[witness->field], arg, word_bits_of(site)))
				field->witnesses.items[kept++] = *witness;
		field->witnesses.count = kept;
	}
}

/* The probes were made long ago, so what there is to say of them is of no use now. */
static enum xr_code resolve_quietly(struct xr_run *run, const struct xr_list *list, enum xr_delivery delivery,
				    xr_outcomes *out)
{
	struct xr_run quiet = *run;

	quiet.messages = &(struct xr_messages){ .arena = run->arena };
	run->target->delivery = delivery;
	enum xr_code code = xr_resolve_list(&quiet, list, out);

	run->target->delivery = XR_AS_LINES;
	return code;
}

static enum xr_code add_sites(struct xr_run *run, const xr_sites *sites, struct xr_events *out)
{
	XR_EACH (site, sites) {
		/* The kernel prints its own events in words already. */
		if (!site->definition || site->definition->place.kind == XR_EVENT_STATIC)
			continue;
		struct event *event = xr_map_get(&out->by_name, site->definition->event);

		if (event)
			add_site(event, site);
		else
			XR_TRY(add_event(run, out, site));
	}
	return XR_OK;
}

/* A log does not say how its probes reached the kernel: some can only be set by a script, and others only at boot. */
enum xr_code xr_events_of_list(struct xr_run *run, const struct xr_list *list, struct xr_events *out)
{
	xr_outcomes by_script, at_boot = { 0 };

	*out = (struct xr_events){ 0 };
	XR_TRY(resolve_quietly(run, list, XR_BY_SCRIPT, &by_script));
	for (size_t i = 0; i < by_script.count; i++) {
		const struct xr_outcome *outcome = &by_script.items[i];

		if (outcome->chosen->failure == XR_REFUSED && !xr_run_has(run, XR_FORCE)) {
			if (!at_boot.count)
				XR_TRY(resolve_quietly(run, list, XR_ON_COMMAND_LINE, &at_boot));
			outcome = at_boot.items[i].chosen->failure == XR_RESOLVED ? &at_boot.items[i] : outcome;
		}
		if (outcome->chosen->failure != XR_RESOLVED && !outcome->excused &&
		    !(outcome->chosen->failure == XR_REFUSED && xr_run_has(run, XR_FORCE)))
			xr_say(run->messages, XR_WARNING, "%s: its values cannot be decoded: %s",
			       xr_entry_title(run->arena, outcome->entry), outcome->chosen->why);
		XR_TRY(add_sites(run, &outcome->chosen->sites, out));
	}
	return XR_OK;
}

/* ---- From a record ---- */

/* NULL if it cannot be told: the kernel escapes nothing in a string, which may so imitate the next field. */
static const char *end_of_value(const char *value, const struct field *next)
{
	if (!strchr("\"'", *value) && !xr_starts_with(value, "{\"") && !xr_starts_with(value, "{(") &&
	    !xr_starts_with(value, "{'")) {
		const char *key = next ? strstr(value, next->key) : NULL;

		return key ? key : value + strlen(value);
	}
	const char *key = next ? strstr(value, next->key) : value + strlen(value);

	return next && key && strstr(key + 1, next->key) ? NULL : key;
}

/* A line may end early, as when a string holds a newline. */
static enum xr_record_fit split(struct xr_arena *arena, const struct event *event, const char *text,
				struct xr_event_values *out)
{
	XR_EACH (field, &event->fields) {
		if (!xr_starts_with(text, field->key))
			return xr_starts_with(field->key, text) ? XR_RECORD_FITS : XR_RECORD_DIFFERS;
		const char *value = text + strlen(field->key);

		text = end_of_value(value, field + 1 < event->fields.items + event->fields.count ? field + 1 : NULL);
		if (!text)
			return XR_RECORD_FITS;
		const char *recorded = xr_strndup(arena, value, (size_t)(text - value));

		if (xr_is_digit(value[*value == '-']) && strchr(recorded, '='))
			return XR_RECORD_DIFFERS;
		XR_PUSH(arena, &out->list,
			{ .name = xr_strndup(arena, field->key + 1, strlen(field->key) - 2), .recorded = recorded });
	}
	return *text ? XR_RECORD_DIFFERS : XR_RECORD_FITS;
}

static bool shows_bad_pointer(const struct xr_abi *abi, const struct witness *witness, const char *recorded)
{
	uint64_t pointer;

	if (witness->faults)
		return xr_equal(recorded, "(fault)");
	return xr_parse_recorded(recorded, abi->word_size, &pointer) &&
	       (pointer < NEVER_MAPPED || xr_errno_in(pointer, abi->word_size));
}

static void mark_stale(const struct xr_abi *abi, const struct event *event, struct xr_event_values *values)
{
	for (size_t i = 0; i < values->list.count; i++)
		XR_EACH (witness, &event->fields.items[i].witnesses)
			if (witness->field < values->list.count && !values->list.items[i].stale_by &&
			    shows_bad_pointer(abi, witness, values->list.items[witness->field].recorded))
				values->list.items[i].stale_by = values->list.items[witness->field].name;
}

enum xr_code xr_read_record(struct xr_arena *arena, const struct xr_events *events,
			    const struct xr_event_record *record, struct xr_event_values *out, enum xr_record_fit *fit,
			    struct xr_error *err)
{
	const struct event *event = xr_map_get(&events->by_name, record->event);

	*out = (struct xr_event_values){ 0 };
	if (!event)
		*fit = XR_RECORD_UNLISTED;
	else
		*fit = event->is_ambiguous ? XR_RECORD_DIFFERS : split(arena, event, record->fields, out);
	if (*fit != XR_RECORD_FITS)
		return XR_OK;
	mark_stale(record->space->target->arch.abi, event, out);
	for (size_t i = 0; i < out->list.count; i++) {
		struct xr_event_value *value = &out->list.items[i];

		if (!value->stale_by)
			XR_TRY(xr_value_text(arena, record, event->fields.items[i].arg, event->fields.items[i].meaning,
					     value->recorded, &value->meaning, err));
	}
	return XR_OK;
}
