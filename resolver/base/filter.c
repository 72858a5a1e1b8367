#include "base/filter.h"

enum {
	MAX_FILTER_DEPTH = 64
};

struct xr_filter {
	char operation; /* one of ! & |, or 0 for a glob */
	const char *glob;
	XR_VEC(const struct xr_filter *) operands;
};

struct parser {
	struct xr_arena *arena;
	const char *rest;
	unsigned depth;
};

static bool take(struct parser *parser, char wanted)
{
	while (xr_is_space(*parser->rest))
		parser->rest++;
	if (*parser->rest != wanted)
		return false;
	parser->rest += wanted != '\0';
	return true;
}

static const struct xr_filter *parse_chain(struct parser *parser, char operation);

static const struct xr_filter *parse_glob(struct parser *parser)
{
	struct xr_filter *filter = XR_NEW(parser->arena, struct xr_filter, 1);
	const char *start = parser->rest, *end = start;

	while (*end && !xr_is_space(*end) && !strchr("!&|()", *end))
		end += end[1] && (*end == '\\' || *end == '[') ? 2 : 1; /* [!a] is a glob's own negation */
	parser->rest = end;
	filter->glob = xr_strndup(parser->arena, start, (size_t)(end - start));
	return end > start ? filter : NULL;
}

static const struct xr_filter *parse_term(struct parser *parser)
{
	const struct xr_filter *term;

	if (++parser->depth > MAX_FILTER_DEPTH)
		return NULL;
	if (take(parser, '!')) {
		struct xr_filter *negation = XR_NEW(parser->arena, struct xr_filter, 1);

		negation->operation = '!';
		XR_PUSH(parser->arena, &negation->operands, parse_term(parser));
		term = negation->operands.items[0] ? negation : NULL;
	} else if (take(parser, '(')) {
		term = parse_chain(parser, '|');
		term = take(parser, ')') ? term : NULL;
	} else {
		term = parse_glob(parser);
	}
	parser->depth -= term != NULL; /* after a failure it stays, and tells the cause */
	return term;
}

static const struct xr_filter *parse_chain(struct parser *parser, char operation)
{
	struct xr_filter *chain = XR_NEW(parser->arena, struct xr_filter, 1);

	chain->operation = operation;
	do {
		const struct xr_filter *operand = operation == '|' ? parse_chain(parser, '&') : parse_term(parser);

		if (!operand)
			return NULL;
		XR_PUSH(parser->arena, &chain->operands, operand);
	} while (take(parser, operation));
	return chain;
}

enum xr_code xr_filter_parse(struct xr_arena *arena, const char *text, const struct xr_filter **out,
			     struct xr_error *err)
{
	struct parser parser = { .arena = arena, .rest = text };

	*out = text ? parse_chain(&parser, '|') : NULL;
	if (parser.depth > MAX_FILTER_DEPTH)
		return xr_fail(err, XR_E_USAGE, NULL, "the filter nests more than %d deep", MAX_FILTER_DEPTH);
	if (text && (!*out || !take(&parser, '\0')))
		return xr_fail(err, XR_E_USAGE, NULL,
			       "bad filter '%s' at column %td: expected globs joined by !, &, | and parentheses", text,
			       parser.rest - text + 1);
	return XR_OK;
}

bool xr_filter_takes(const struct xr_filter *filter, const char *name)
{
	if (!filter)
		return true;
	if (filter->glob)
		return xr_glob_matches(filter->glob, name);
	if (filter->operation == '!')
		return !xr_filter_takes(filter->operands.items[0], name);
	bool decisive = filter->operation == '|';

	XR_EACH (operand, &filter->operands)
		if (xr_filter_takes(*operand, name) == decisive)
			return decisive;
	return !decisive;
}
