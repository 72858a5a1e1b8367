/* A line's first word: p:GROUP/EVENT, r10:EVENT, -:GROUP/EVENT. */
#include "events/events.h"
#include "kernel/limits.h"
#include "tracefs/parser.h"

#include <limits.h>

bool xr_parse_maxactive(struct xr_parser *parser)
{
	struct xr_token head = parser->parsed->tokens.items[0];
	uint64_t count;

	if (head.text[1] && head.text[1] != ':' && xr_kernel_has(parser->target, XR_FEATURE_MAXACTIVE) == XR_NO)
		return xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, head.column + 1,
				      "this kernel ignores %s, since MAXACTIVE takes %s; write %c:EVENT", head.text + 1,
				      xr_feature_requirement(parser->arena, XR_FEATURE_MAXACTIVE), head.text[0]);
	if (!xr_is_digit(head.text[1]))
		return true;

	const char *digits = xr_strndup(parser->arena, head.text + 1, strcspn(head.text + 1, ":"));

	if (!parser->definition->is_return)
		return xr_parser_malformed(parser, head.column + 1, "only a return probe takes MAXACTIVE: write r%s",
					   digits);
	if (strlen(digits) > XR_MAX_EVENT_NAME || !xr_parse_uint(digits, 0, &count) || !count || count > XR_MAX_ACTIVE)
		return xr_parser_malformed(parser, head.column + 1, "MAXACTIVE must be a number from 1 to %d",
					   XR_MAX_ACTIVE);
	parser->definition->maxactive = (unsigned)count;
	return xr_parser_needs(parser, XR_FEATURE_MAXACTIVE, head.column + 1, "MAXACTIVE");
}

static bool check_name(struct xr_parser *parser, const char *what, const char *name, unsigned column)
{
	bool is_group = xr_equal(what, "group");

	if (!*name)
		return xr_parser_malformed(parser, column, "the %s name is empty", what);

	bool slips_by = !is_group && strlen(name) == XR_MAX_EVENT_NAME + 1 &&
			!xr_kernel_follows(parser->target, XR_FEATURE_COUNTS_NAMES_END);

	if (strlen(name) > XR_MAX_EVENT_NAME &&
	    (strlen(name) > NAME_MAX || xr_kernel_follows(parser->target, XR_FEATURE_LIMITS_NAMES)) &&
	    !xr_parser_says(parser, slips_by ? XR_UNSAFE : XR_REJECT, XR_REASON_LIMIT, column,
			    "the %s name has %zu characters, and at most %d fit", what, strlen(name),
			    XR_MAX_EVENT_NAME))
		return false;
	for (const char *at = name; *at; at++)
		if (xr_is_digit(*name) || !(xr_is_name_char(*at) || (is_group && *at == '-')))
			return xr_parser_malformed(
				parser, column, "the %s name may hold only letters, digits%s and _, and no digit first",
				what, is_group ? ", -" : "");
	return !strchr(name, '-') ||
	       xr_parser_needs(parser, XR_FEATURE_DASH_IN_GROUP, column, "- in a group's name (_ works everywhere)");
}

static bool check_builtin_clash(struct xr_parser *parser, unsigned column)
{
	const struct xr_definition *definition = parser->definition;
	enum xr_answer answer;

	if (!xr_parser_read(parser, xr_kernel_has_event(parser->target, definition->group, definition->event, &answer,
							parser->err)))
		return false;
	if (answer == XR_CANNOT_TELL)
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column,
				      "the kernel has an event %s of its own, and these files do not show its group; "
				      "add vmlinux with --with",
				      definition->event);
	if (answer == XR_NO)
		return true;

	/* An older kernel takes the line, but can give the event no folder. */
	bool is_checked = xr_kernel_follows(parser->target, XR_FEATURE_REFUSES_BUILTIN_NAMES);

	return xr_parser_says(parser, is_checked ? XR_REJECT : XR_UNSAFE, XR_REASON_NAME_CLASH, column,
			      "the kernel has an event %s/%s of its own; choose another group", definition->group,
			      definition->event);
}

static const char *made_up_name(struct xr_arena *arena, const char *fallback)
{
	char *name = xr_strndup(arena, fallback, XR_MIN(strlen(fallback), (size_t)XR_MAX_EVENT_NAME));

	for (char *at = name; (at = strpbrk(at, ":.*"));)
		*at = '_';
	return name;
}

bool xr_parse_event_name(struct xr_parser *parser, const char *fallback)
{
	struct xr_definition *definition = parser->definition;
	struct xr_token head = parser->parsed->tokens.items[0];
	const char *colon = strchr(head.text, ':');

	definition->group = xr_event_rules_of(definition->place.kind)->default_group;
	definition->event = made_up_name(parser->arena, fallback);
	/* The uprobe parser looks for the colon nowhere else. */
	if (!colon || (definition->place.kind == XR_EVENT_UPROBE && colon != head.text + 1))
		return true;

	const char *name = colon + 1, *slash = strchr(name, '/') ? strchr(name, '/') : strchr(name, '.');
	unsigned column = head.column + (unsigned)(name - head.text);

	if (slash && *slash == '.' &&
	    !xr_parser_needs(parser, XR_FEATURE_DOTTED_EVENTS, column, "GROUP.EVENT (GROUP/EVENT works everywhere)"))
		return false;
	if (slash) {
		definition->group = xr_strndup(parser->arena, name, (size_t)(slash - name));
		if (!check_name(parser, "group", definition->group, column))
			return false;
		column += (unsigned)(slash + 1 - name);
		name = slash + 1;
		if (!*name)
			return xr_parser_needs(parser, XR_FEATURE_UNNAMED_EVENTS, column,
					       "a group without an event name");
	}
	definition->event = name;
	return check_name(parser, "event", name, column) && (!slash || check_builtin_clash(parser, column));
}

bool xr_parse_removal(struct xr_parser *parser)
{
	struct xr_definition *definition = parser->definition;
	struct xr_token head = parser->parsed->tokens.items[0];

	parser->parsed->effect = XR_REMOVES;
	if (head.text[1] != ':' || !head.text[2])
		return xr_parser_malformed(parser, head.column + 1, "a removal is written -:[GROUP/]EVENT");

	const char *name = head.text + 2, *slash = strchr(name, '/');

	definition->group = slash ? xr_strndup(parser->arena, name, (size_t)(slash - name)) : NULL;
	definition->event = slash ? slash + 1 : name;
	if (*definition->event)
		return true;
	definition->event = NULL;
	return xr_parser_needs(parser, XR_FEATURE_UNNAMED_EVENTS, head.column + 2, "the removal of a whole group");
}
