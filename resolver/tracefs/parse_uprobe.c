/* A uprobe line: PATH:OFFSET[%return][(SEMAPHORE)]. */
#include "tracefs/parser.h"
#include "uprobe/verdict.h"

#include <inttypes.h>

/* Cuts the semaphore off `text`. */
static bool take_semaphore(struct xr_parser *parser, char *text, unsigned column, uint64_t *out)
{
	char *open = strchr(text, '('), *close = open ? strchr(open, ')') : NULL;

	if (!open)
		return true;
	if (!close)
		return xr_parser_malformed(parser, column + (unsigned)strlen(text),
					   "the semaphore's offset lacks its )");
	if (close[1])
		return xr_parser_malformed(parser, column + (unsigned)(close + 1 - text),
					   "nothing may follow the semaphore; %%return goes before it");
	*open = *close = '\0';
	column += (unsigned)(open + 1 - text);
	if (!xr_parser_unsigned(parser, open + 1, 0, out))
		return xr_parser_malformed(parser, column, "the semaphore's offset is not a number");
	return xr_parser_needs(parser, XR_FEATURE_SEMAPHORES, column, "uprobe semaphores");
}

static bool split_place(struct xr_parser *parser, struct xr_token token, struct xr_uprobe_place *place)
{
	const char *colon = strrchr(token.text, ':');
	unsigned column = token.column + (unsigned)(colon + 1 - token.text);
	char *offset = xr_strdup(parser->arena, colon + 1);

	place->path = xr_strndup(parser->arena, token.text, (size_t)(colon - token.text));
	if (!take_semaphore(parser, offset, column, &place->semaphore))
		return false;

	char *suffix = strchr(offset, '%');

	if (suffix) {
		unsigned suffix_column = column + (unsigned)(suffix - offset);

		if (!xr_equal(suffix, "%return"))
			return xr_parser_malformed(parser, suffix_column, "only %%return may follow the offset");
		if (!xr_parser_needs(parser, XR_FEATURE_RETURN_SUFFIX, suffix_column, "%return (r: does the same)"))
			return false;
		*suffix = '\0';
		place->is_return = true;
	}
	if (!xr_is_digit(*offset) || !xr_parser_unsigned(parser, offset, 0, &place->offset))
		return xr_parser_malformed(parser, column,
					   "a file offset must follow the path, not a name; `xresolve BINARY FUNCTION` "
					   "finds it");
	return true;
}

bool xr_parse_uprobe(struct xr_parser *parser)
{
	struct xr_definition *definition = parser->definition;
	struct xr_token token = parser->parsed->tokens.items[1];
	struct xr_uprobe_place place = { .is_return = definition->is_return };

	if (!split_place(parser, token, &place))
		return false;
	definition->is_return = parser->has_retval = place.is_return;
	definition->place.name = place.path;
	definition->place.offset = place.offset;
	definition->place.semaphore = place.semaphore;
	parser->parsed->identity = xr_format(parser->arena, "%s:0x%" PRIx64, place.path, place.offset);
	parser->parsed->listed_place = xr_format(
		parser->arena, "%s:0x%0*" PRIx64 "%s", place.path, parser->target->arch.abi->word_size * 2,
		place.offset, place.semaphore ? xr_format(parser->arena, "(0x%" PRIx64 ")", place.semaphore) : "");

	const char *base = xr_base_name(place.path);

	return xr_parse_event_name(parser, xr_format(parser->arena, "p_%.*s_0x%" PRIx64, (int)strcspn(base, ".-_"),
						     base, place.offset)) &&
	       xr_parser_takes(parser, xr_judge_uprobe_place(parser->arena, parser->target, &place), token.column) &&
	       xr_parse_arguments(parser);
}
