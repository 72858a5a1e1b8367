/* What sets the kinds of event apart. */
#include "tracefs/parser.h"

#include <inttypes.h>

static void write_symbol_and_offset(struct xr_text *out, const struct xr_place *place)
{
	if (!place->name)
		xr_text_format(out, "0x%" PRIx64, place->offset);
	else
		xr_text_format(out, "%s%s%s+%" PRIu64, place->module ? place->module : "", place->module ? ":" : "",
			       place->name, place->offset);
}

static void write_path_and_offset(struct xr_text *out, const struct xr_place *place)
{
	xr_text_format(out, "%s:%" PRIu64, place->name, place->offset);
	if (place->semaphore)
		xr_text_format(out, "(%" PRIu64 ")", place->semaphore);
}

static void write_name(struct xr_text *out, const struct xr_place *place)
{
	xr_text_add(out, place->name);
}

static void write_dotted_event(struct xr_text *out, const struct xr_place *place)
{
	xr_text_format(out, "%s.%s", place->system, place->name);
}

static void write_event(struct xr_text *out, const struct xr_place *place)
{
	xr_text_format(out, "%s:%s", place->system, place->name);
}

static bool is_path_and_offset(const char *place)
{
	return strchr(place, '/') && strchr(place, ':');
}

static const struct xr_event_rules kinds[XR_EVENT_KIND_COUNT] = {
	[XR_EVENT_KPROBE] = {
		.title = "kprobe events",
		.letter = 'p',
		.return_letter = 'r',
		.default_group = "kprobes",
		.events_file = "kprobe_events",
		.feature = XR_FEATURE_KPROBE_EVENTS,
		.has_registers = true,
		.can_share = true,
		.parse = xr_parse_kprobe,
		.write_place = write_symbol_and_offset,
	},
	[XR_EVENT_UPROBE] = {
		.title = "uprobe events",
		.letter = 'p',
		.return_letter = 'r',
		.default_group = "uprobes",
		.events_file = "uprobe_events",
		.feature = XR_FEATURE_UPROBE_EVENTS,
		.has_registers = true,
		.claims = is_path_and_offset,
		.can_share = true,
		.parse = xr_parse_uprobe,
		.write_place = write_path_and_offset,
	},
	[XR_EVENT_FPROBE] = {
		.title = "f: and t: events",
		.letter = 'f',
		.default_group = "fprobes",
		.events_file = "dynamic_events",
		.feature = XR_FEATURE_FPROBE_EVENTS,
		.can_share = true,
		.parse = xr_parse_fprobe,
		.write_place = write_name,
	},
	[XR_EVENT_TRACEPOINT] = {
		.title = "f: and t: events",
		.letter = 't',
		.default_group = "tracepoints",
		.events_file = "dynamic_events",
		.feature = XR_FEATURE_FPROBE_EVENTS,
		.can_share = true,
		.parse = xr_parse_fprobe,
		.write_place = write_name,
	},
	[XR_EVENT_EPROBE] = {
		.title = "e: events",
		.letter = 'e',
		.default_group = "eprobes",
		.events_file = "dynamic_events",
		.feature = XR_FEATURE_EVENT_PROBES,
		.parse = xr_parse_eprobe,
		.write_place = write_dotted_event,
	},
	[XR_EVENT_STATIC] = {
		.title = "static events",
		.events_file = "set_event",
		.write_place = write_event,
	},
};

const struct xr_event_rules *xr_event_rules_of(enum xr_event_kind kind)
{
	return &kinds[kind];
}

const char *xr_event_letters(struct xr_arena *arena)
{
	struct xr_text text = { .arena = arena };

	for (size_t i = 0; i < 2 * XR_COUNT(kinds); i++) {
		const char *letter = i % 2 ? &kinds[i / 2].return_letter : &kinds[i / 2].letter,
			   *known = xr_text_string(&text);

		if (*letter && !strchr(known, *letter))
			xr_text_format(&text, "%s%c", *known ? ", " : "", *letter);
	}
	return xr_text_string(&text);
}

bool xr_event_kind_of(char letter, const char *place, enum xr_event_kind *out)
{
	bool found = false;

	for (enum xr_event_kind kind = 0; kind < XR_EVENT_KIND_COUNT; kind++) {
		const struct xr_event_rules *rules = &kinds[kind];

		if ((letter == rules->letter || letter == rules->return_letter) &&
		    (rules->claims ? rules->claims(place) : !found)) {
			*out = kind;
			found = true;
		}
	}
	return found;
}
