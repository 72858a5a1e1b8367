/* Splits a definition line into tokens, and hands it to the parser for its kind. */
#include "kernel/limits.h"
#include "kprobe/parameter.h"
#include "tracefs/parser.h"

enum {
	MAX_SHORT_LINE = 126
};

bool xr_parser_takes(struct xr_parser *parser, struct xr_verdict verdict, unsigned column)
{
	verdict.column = verdict.text && verdict.judgement != XR_UNKNOWN ? column : 0;
	xr_verdict_merge(&parser->verdict, verdict);
	return parser->verdict.judgement != XR_REJECT;
}

bool xr_parser_says(struct xr_parser *parser, enum xr_judgement judgement, enum xr_reason reason, unsigned column,
		    const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const char *text = xr_vformat(parser->arena, format, args);

	va_end(args);
	return xr_parser_takes(parser, (struct xr_verdict){ .judgement = judgement, .reason = reason, .text = text },
			       column);
}

bool xr_parser_needs(struct xr_parser *parser, enum xr_feature feature, unsigned column, const char *what)
{
	enum xr_answer answer = xr_kernel_has(parser->target, feature);

	if (answer == XR_NO)
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, column, "this kernel lacks %s, which takes %s",
					 what, xr_feature_requirement(parser->arena, feature));
	if (answer == XR_YES || xr_feature_is_assumed(parser->target, feature))
		return true;
	return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column,
			      "these files do not show whether the kernel has %s, which takes %s%s", what,
			      xr_feature_requirement(parser->arena, feature),
			      xr_target_is_user(parser->target) ? "" : "; add vmlinux with --with");
}

static uint64_t largest_word(const struct xr_parser *parser)
{
	return parser->target->arch.abi->word_size == 4 ? UINT32_MAX : UINT64_MAX;
}

bool xr_parser_unsigned(const struct xr_parser *parser, const char *text, int base, uint64_t *out)
{
	return xr_parse_uint(text + (*text == '+'), base, out) && *out <= largest_word(parser);
}

bool xr_parser_signed(const struct xr_parser *parser, const char *text, int64_t *out)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	if (!xr_parse_uint(text + (negative || *text == '+'), 0, &magnitude) ||
	    magnitude > largest_word(parser) / 2 + negative)
		return false;
	*out = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

bool xr_parser_symbol_offset(const struct xr_parser *parser, const char *text, const char **symbol, int64_t *offset)
{
	size_t length = strcspn(text, "+-");

	*symbol = xr_strndup(parser->arena, text, length);
	*offset = 0;
	return !text[length] || xr_parser_signed(parser, text + length, offset);
}

/* There is no quoting, and a comment may start anywhere. */
static xr_tokens split(struct xr_arena *arena, const char *text)
{
	const char *end = text + strcspn(text, "#");
	xr_tokens tokens = { 0 };

	for (const char *at = text; at < end; at++) {
		const char *start = at;

		while (at < end && !xr_is_space(*at))
			at++;
		if (at > start)
			XR_PUSH(arena, &tokens,
				{ xr_strndup(arena, start, (size_t)(at - start)), (unsigned)(start - text) + 1 });
	}
	return tokens;
}

static bool parse(struct xr_parser *parser)
{
	const xr_tokens *tokens = &parser->parsed->tokens;
	struct xr_token head = tokens->items[0];
	char letter = head.text[0];
	bool is_letter_alone = head.text[1] == ':' || !head.text[1];

	if (letter == '-')
		return xr_parse_removal(parser);
	if (strchr("su", letter) && is_letter_alone)
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_UNSUPPORTED, 0,
				      "synthetic events and user events are not judged");
	/* The kernel would take echo for an event probe. */
	if ((letter == 'e' && !is_letter_alone) ||
	    !xr_event_kind_of(letter, tokens->count > 1 ? tokens->items[1].text : "", &parser->definition->place.kind))
		return xr_parser_malformed(parser, head.column,
					   "a definition begins with %s or -; lint reads the lines that are "
					   "written to tracefs, not specs or shell commands",
					   xr_event_letters(parser->arena));
	if (tokens->count < 2)
		return xr_parser_malformed(parser, head.column + (unsigned)strlen(head.text),
					   "the place to probe is missing");

	const struct xr_event_rules *rules = xr_event_rules_of(parser->definition->place.kind);

	parser->parsed->effect = XR_DEFINES;
	parser->definition->is_return = letter == rules->return_letter;
	return xr_parser_needs(parser, rules->feature, head.column, rules->title) && rules->parse(parser) &&
	       (parser->definition->place.kind != XR_EVENT_KPROBE ||
		xr_parser_takes(parser, xr_judge_parameters(parser->target), 0));
}

enum xr_code xr_parse_definition(struct xr_arena *arena, struct xr_target *target, const char *text,
				 size_t *searches_left, struct xr_parsed *parsed, struct xr_verdict *out,
				 struct xr_error *err)
{
	struct xr_parser parser = { .arena = arena,
				    .target = target,
				    .err = err,
				    .parsed = parsed,
				    .definition = &parsed->definition,
				    .searches_left = searches_left };
	/* The limit for what is printed keeps one in hand. */
	size_t longest = xr_kernel_follows(target, XR_FEATURE_LONG_LINES) ? XR_MAX_LINE + 1 : MAX_SHORT_LINE;

	*parsed = (struct xr_parsed){ 0 };
	if (strlen(text) > longest) {
		xr_parser_says(
			&parser, XR_REJECT, XR_REASON_LIMIT, (unsigned)longest + 1,
			"the line has %zu characters, and the kernel reads at most %zu; split its arguments over "
			"two events",
			strlen(text), longest);
	} else {
		parsed->tokens = split(arena, text);
		if (parsed->tokens.count)
			parse(&parser);
	}
	*out = parser.verdict;
	/* A fault may lie in what the kernel expands a word to, which is longer. */
	out->column = (unsigned)XR_MIN((size_t)out->column, strlen(text) + 1);
	return parser.code;
}

enum xr_code xr_judge_definition(struct xr_arena *arena, struct xr_target *target, const char *text,
				 struct xr_verdict *out, struct xr_error *err)
{
	/* A list has thousands of lines, and only the text is worth keeping of each. */
	XR_SCRATCH(scratch);
	struct xr_parsed parsed;

	XR_TRY(xr_parse_definition(scratch, target, text, NULL, &parsed, out, err));
	out->text = xr_strdup(arena, out->text);
	return XR_OK;
}
