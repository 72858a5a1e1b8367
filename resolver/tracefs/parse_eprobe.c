/* e: lines: SYSTEM.EVENT ARGS [if FILTER]. Their fetches start from the fields of that event. */
#include "tracefs/filter.h"
#include "tracefs/parser.h"

static bool find_source(struct xr_parser *parser, unsigned column)
{
	const struct xr_place *place = &parser->definition->place;
	enum xr_answer answer;

	if (!xr_parser_read(parser, xr_find_event(parser->target, place->system, place->name, &parser->source, &answer,
						  parser->err)))
		return false;
	if (xr_equal(place->system, "ftrace"))
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, column,
					 "nothing can attach to the tracers' own events");
	if (parser->source)
		return xr_parser_read(parser, xr_load_event_fields(parser->target, parser->source, parser->err));
	if (xr_equal(place->system, "synthetic"))
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_UNSUPPORTED, column,
				      "synthetic events are not judged");
	if (answer == XR_CANNOT_TELL)
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column,
				      "these files do not show the kernel's events; add vmlinux with --with");
	return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column,
				 "there is no static event %s:%s, unless in a module that was not given", place->system,
				 place->name);
}

/* Takes `if` and what follows it off the tokens. */
static bool parse_filter(struct xr_parser *parser)
{
	xr_tokens *tokens = &parser->parsed->tokens;
	struct xr_text text = { .arena = parser->arena };
	size_t count = tokens->count, keyword = 2;

	while (keyword < count && !xr_equal(tokens->items[keyword].text, "if"))
		keyword++;
	if (keyword == count)
		return true;
	tokens->count = keyword;

	unsigned column = tokens->items[keyword].column;

	if (!xr_parser_needs(parser, XR_FEATURE_EVENT_PROBE_FILTERS, column, "filters in e: lines"))
		return false;
	if (keyword + 1 == count)
		return xr_parser_malformed(parser, column, "a filter must follow if");
	for (size_t i = keyword + 1; i < count; i++)
		xr_text_format(&text, "%s%s", i > keyword + 1 ? " " : "", tokens->items[i].text);

	const struct xr_static_event *source = parser->source;
	struct xr_filtered event = source ? xr_recorded_by_static(source) : (struct xr_filtered){ 0 };
	struct xr_verdict verdict;

	parser->definition->source_filter = xr_text_string(&text);
	return xr_parser_read(parser, xr_judge_filter(parser->arena, parser->target, xr_text_string(&text), &event,
						      NULL, &verdict, parser->err)) &&
	       xr_parser_takes(parser, verdict, tokens->items[keyword + 1].column + verdict.column - 1);
}

bool xr_parse_eprobe(struct xr_parser *parser)
{
	struct xr_place *place = &parser->definition->place;
	struct xr_token token = parser->parsed->tokens.items[1];
	const char *mark = strchr(token.text, '/') ? strchr(token.text, '/') : strchr(token.text, '.');

	if (!mark || mark == token.text || !mark[1])
		return xr_parser_malformed(parser, token.column, "an event probe's place is SYSTEM.EVENT");
	place->system = xr_strndup(parser->arena, token.text, (size_t)(mark - token.text));
	place->name = mark + 1;
	parser->at_entry = true; /* for casts */
	parser->parsed->identity = parser->parsed->listed_place = xr_place_text(parser->arena, place);
	return xr_parse_event_name(parser, place->name) && find_source(parser, token.column) && parse_filter(parser) &&
	       xr_parse_arguments(parser);
}

bool xr_parse_event_field(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	const struct xr_static_event *source = parser->source;
	const char *name = token.text + (*token.text == '$');
	xr_strings names = { 0 };

	if (name == token.text &&
	    !xr_parser_needs(parser, XR_FEATURE_BARE_EVENT_FIELDS, token.column, "fields without their $"))
		return false;
	if (source && xr_record_field_named(&source->fields, name))
		return xr_fetch_ends_with(out, XR_FETCH_FIELD, 1);
	if (name != token.text && (xr_equal(name, "comm") || xr_equal(name, "COMM")))
		return xr_fetch_ends_with(out, XR_FETCH_TEXT, 1);
	if (!source || !source->has_all_fields)
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, token.column,
				      "these files do not show the event's fields; add vmlinux with --with") &&
		       xr_fetch_ends_with(out, XR_FETCH_FIELD, 1);
	XR_EACH (field, &source->fields)
		XR_PUSH(parser->arena, &names, field->name);
	return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column, "%s:%s has no field %s; it has %s",
				 source->group, source->name, name, xr_join(parser->arena, &names, 12));
}
