/* The fetches that hold another: +OFFSET(FETCH), this_cpu_read(FETCH), this_cpu_ptr(FETCH) and (STRUCT)FETCH->MEMBER.
 */
#include "tracefs/parser.h"

#include <inttypes.h>

enum {
	MAX_LEVELS = 8
};

static unsigned column_of(struct xr_token token, const char *at)
{
	return token.column + (unsigned)(at - token.text);
}

static bool parse_inner(struct xr_parser *parser, struct xr_token token, const char *start, const char *end,
			struct xr_fetch *out)
{
	struct xr_token inner = { xr_strndup(parser->arena, start, (size_t)(end - start)), column_of(token, start) };

	return xr_parse_fetch(parser, inner, out);
}

/* What lies between `open` and the last ), as an address. */
static bool parse_address(struct xr_parser *parser, struct xr_token token, const char *open, struct xr_fetch *out)
{
	const char *close = strrchr(open, ')');

	if (!close)
		return xr_parser_malformed(parser, column_of(token, strchr(open, '\0')), "a ) is missing");
	if (!parse_inner(parser, token, open + 1, close, out))
		return false;
	if (out->last == XR_FETCH_TEXT)
		return xr_parser_malformed(parser, column_of(token, open + 1),
					   "$comm and quoted text cannot be dereferenced");
	if (close[1])
		xr_parser_says(parser, XR_ACCEPT, XR_REASON_SYNTAX, column_of(token, close + 1),
			       "the kernel ignores the %s after the last )", close + 1);
	out->has_type = out->is_opaque = false;
	return true;
}

static bool parse_dereference(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	bool is_user = token.text[1] == 'u';
	const char *digits = token.text + 1 + is_user, *open = strchr(digits, '(');
	int64_t offset;

	if (is_user && !xr_parser_needs(parser, XR_FEATURE_USER_ACCESS, token.column, "+u"))
		return false;
	if (!open)
		return xr_parser_malformed(parser, token.column,
					   "a memory read is written +OFFSET(FETCH), and ( is missing");
	if (!xr_parser_signed(
		    parser,
		    xr_format(parser->arena, "%s%.*s", token.text[0] == '-' ? "-" : "", (int)(open - digits), digits),
		    &offset))
		return xr_parser_malformed(parser, token.column, "the offset before ( is not a number");
	if (!parse_address(parser, token, open, out))
		return false;
	if (offset < INT32_MIN || offset > INT32_MAX)
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_LIMIT, token.column,
			       "the kernel cuts the offset %" PRId64 " to 32 bits, and reads elsewhere", offset);
	return xr_fetch_ends_with(out, is_user ? XR_FETCH_USER_MEMORY : XR_FETCH_MEMORY, 1);
}

static bool is_per_cpu(const char *text)
{
	return xr_starts_with(text, "this_cpu_read(") || xr_starts_with(text, "this_cpu_ptr(");
}

static bool parse_per_cpu(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	const char *open = strchr(token.text, '(');
	bool reads = xr_starts_with(token.text, "this_cpu_read");

	if (parser->definition->place.kind == XR_EVENT_UPROBE || parser->definition->place.kind == XR_EVENT_EPROBE)
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, token.column,
					 "a uprobe or an event probe cannot read per-CPU variables");
	/* With @, the step to this CPU's copy replaces the read. */
	return xr_parser_needs(parser, XR_FEATURE_PER_CPU_READS, token.column, "this_cpu_read and this_cpu_ptr") &&
	       parse_address(parser, token, open, out) &&
	       xr_fetch_ends_with(out, reads ? XR_FETCH_MEMORY : XR_FETCH_SAVED, (open[1] != '@') + (unsigned)reads);
}

/* Just past the ) that closes the first (, or NULL. */
static const char *past_brackets(const char *text)
{
	size_t depth = 0;

	for (text = strchr(text, '('); text && *text; text++) {
		depth += *text == '(';
		if (*text == ')' && !--depth)
			return text + 1;
	}
	return NULL;
}

static bool parse_cast(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	const char *close = strchr(token.text, ')'), *end = strchr(token.text, '\0');

	if (parser->definition->place.kind == XR_EVENT_UPROBE)
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, token.column, "a uprobe has no casts");
	if (!xr_parser_needs(parser, XR_FEATURE_CASTS, token.column, "casts") ||
	    !xr_parser_needs(parser, XR_FEATURE_BTF_ARGS, token.column, "casts"))
		return false;
	if (!parser->at_entry)
		return xr_parser_rejects(parser, XR_REASON_NOT_ENTRY, token.column,
					 "a cast works only at a function's entry or return; write +OFFSET(FETCH)");
	if (!close)
		return xr_parser_malformed(parser, column_of(token, end), "a ) is missing");

	const char *value = close + 1, *sign = strpbrk(value, "+-");
	bool is_bracketed = *value == '(', has_brackets = is_bracketed || sign == value || is_per_cpu(value);
	const char *arrow = has_brackets ? past_brackets(value) : strchr(value, '-');

	if (*value == '@' && sign && xr_is_digit(sign[1]))
		return xr_parser_malformed(parser, column_of(token, value),
					   "after a cast, @SYMBOL+OFFSET needs brackets of its own");
	if (!arrow || !xr_starts_with(arrow, "->"))
		return xr_parser_malformed(parser, column_of(token, arrow ? arrow : end),
					   "a cast is written (STRUCT)FETCH->MEMBER");

	struct xr_token type = { xr_strndup(parser->arena, token.text + 1, (size_t)(close - token.text) - 1),
				 token.column + 1 };

	return parse_inner(parser, token, value + is_bracketed, arrow - is_bracketed, out) &&
	       xr_parse_struct_members(parser, type, (struct xr_token){ arrow, column_of(token, arrow) }, out);
}

bool xr_fetch_is_nested(const char *text)
{
	return *text == '+' || *text == '-' || *text == '(' || is_per_cpu(text);
}

static bool enter_level(struct xr_parser *parser, unsigned column, struct xr_fetch *fetch)
{
	if (++fetch->levels != MAX_LEVELS + 1)
		return true;
	switch (xr_kernel_has(parser->target, XR_FEATURE_NESTING_LIMIT)) {
	case XR_NO:
		return true;
	case XR_YES:
		parser->is_too_deep = true;
		return xr_parser_rejects(parser, XR_REASON_LIMIT, column,
					 "this kernel nests at most %d reads and casts", MAX_LEVELS);
	default:
		return xr_parser_says(
			parser, XR_UNKNOWN, XR_REASON_KERNEL_VERSION, column,
			"these files do not show whether the kernel nests more than %d reads, as %s does not",
			MAX_LEVELS, xr_feature_requirement(parser->arena, XR_FEATURE_NESTING_LIMIT));
	}
}

/* The limit on a fetch's length bounds the recursion. */
bool xr_parse_nested_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	if (!enter_level(parser, token.column, out))
		return false;
	if (token.text[0] == '(')
		return parse_cast(parser, token, out);
	return is_per_cpu(token.text) ? parse_per_cpu(parser, token, out) : parse_dereference(parser, token, out);
}
