#include "spec/spec.h"

#include "kernel/limits.h"

#include <inttypes.h>

static const char marker_prefix[] = "sdt_";

static const char *skip_spaces(const char *text)
{
	while (xr_is_space(*text))
		text++;
	return text;
}

static bool is_operator_sign(const char *start, const char *at)
{
	for (size_t signs = 1; signs < strlen("<<=") && at > start && strchr("<>=-", at[-1]); signs++)
		at--;
	return (size_t)(at - start) >= strlen("operator") && xr_starts_with(at - strlen("operator"), "operator");
}

/*
 * The first of `stops` in a point, or its end. C++ and Rust names keep their meaning: `::`, an operator's
 * sign and whatever stands in brackets or double quotes stop nothing. Nor does an escaped character.
 */
static const char *find_in_point(const char *text, const char *stops)
{
	unsigned depth = 0;
	bool quoted = false;
	const char *at = text;

	for (; *at; at++) {
		if ((*at == '\\' && at[1]) || (at[0] == ':' && at[1] == ':'))
			at++;
		else if (*at == '"')
			quoted = !quoted;
		else if (quoted || (strchr("<>=", *at) && is_operator_sign(text, at)))
			continue;
		else if (*at == '(' || *at == '<')
			depth++;
		else if (depth)
			depth -= *at == ')' || *at == '>';
		else if (strchr(stops, *at))
			break;
	}
	return at;
}

static const char *unescape(struct xr_arena *arena, const char *start, const char *end)
{
	char *plain = xr_alloc(arena, (size_t)(end - start) + 1, 1), *next = plain;

	for (; start < end; start++) {
		if (*start == '"')
			continue;
		start += *start == '\\' && start + 1 < end;
		*next++ = *start;
	}
	return plain;
}

/* Whether a word can only be source text, never an argument. */
static bool is_pattern_word(const char *start, const char *end)
{
	if (strchr("*;{},?", end[-1]))
		return true;
	return end[-1] == ')' && !memchr(start, '%', (size_t)(end - start)) &&
	       !memchr(start, '$', (size_t)(end - start)) && !memchr(start, '@', (size_t)(end - start));
}

static const char *word_end(const char *text)
{
	for (; *text && !xr_is_space(*text); text++)
		text += *text == '\\' && text[1];
	return text;
}

/* A pattern takes its first word, and later ones up to the last that cannot be an argument. */
static const char *pattern_end(const char *pattern)
{
	const char *end = word_end(pattern);
	int depth = 0;

	for (const char *word = pattern; *word;) {
		const char *stop = word_end(word);

		if (depth <= 0 && stop - word == 2 && xr_starts_with(word, "||"))
			break;
		for (const char *at = word; at < stop; at++)
			depth += (*at == '(') - (*at == ')');
		if (stop > word && is_pattern_word(word, stop))
			end = stop;
		word = skip_spaces(stop);
	}
	return end;
}

const char *xr_spec_point_end(const char *text)
{
	const char *end = find_in_point(skip_spaces(text), "; \t\v\f\r\n");

	return *end == ';' ? pattern_end(end + 1) : end;
}

static const char *check_name(struct xr_arena *arena, const char *kind, const char *name, bool may_have_dashes)
{
	char *plain = xr_strdup(arena, name);

	for (char *dash = plain; may_have_dashes && (dash = strchr(dash, '-')) && dash != plain;)
		*dash = '_';
	if (!xr_is_identifier(plain))
		return xr_format(arena, "the %s name '%s' must be letters, digits and _, and not start with a digit",
				 kind, name);
	if (strlen(name) > XR_MAX_EVENT_NAME)
		return xr_format(arena, "the %s name '%s' is longer than the kernel's limit of %d characters", kind,
				 name, XR_MAX_EVENT_NAME);
	return NULL;
}

const char *xr_group_problem(struct xr_arena *arena, const char *group)
{
	return check_name(arena, "group", group, true);
}

static const char *parse_event(struct xr_arena *arena, const char *start, const char *end, struct xr_spec *spec)
{
	const char *colon = memchr(start, ':', (size_t)(end - start));

	spec->event = unescape(arena, colon ? colon + 1 : start, end);
	spec->group = colon ? unescape(arena, start, colon) : NULL;
	const char *problem = spec->group ? xr_group_problem(arena, spec->group) : NULL;

	return problem ? problem : check_name(arena, "event", spec->event, false);
}

static bool is_marker(const char *text)
{
	const char *colon = strchr(text, ':');

	return text[0] == '%' ||
	       (xr_starts_with(text, marker_prefix) && colon && !xr_is_digit(colon[1]) && colon[1] != ':');
}

static const char *parse_marker(struct xr_arena *arena, const char *text, struct xr_point *point)
{
	text += text[0] == '%';
	const char *colon = strchr(text, ':');

	if (!xr_starts_with(text, marker_prefix) || !colon || !colon[1] || colon == text + strlen(marker_prefix))
		return "a point that starts with % must be a marker: %sdt_PROVIDER:NAME";
	point->kind = XR_POINT_MARKER;
	point->provider = unescape(arena, text + strlen(marker_prefix), colon);
	point->function = colon + 1;
	return NULL;
}

/* return, or return(MAXACTIVE) */
static const char *parse_return(struct xr_arena *arena, const char *value, struct xr_point *point)
{
	const char *digits = value + strcspn(value, "(");
	uint64_t count;

	point->is_return = true;
	if (xr_equal(value, "return"))
		return NULL;
	if (!xr_starts_with(value, "return("))
		return xr_format(arena, "unknown suffix %%%s; there is only %%return", value);
	if (!xr_ends_with(digits, ")") ||
	    !xr_parse_uint(xr_strndup(arena, digits + 1, strlen(digits) - 2), 10, &count) || !count ||
	    count > XR_MAX_ACTIVE)
		return xr_format(arena, "%%return(N) takes how many calls may be under way at once, from 1 to %d",
				 XR_MAX_ACTIVE);
	point->maxactive = (unsigned)count;
	return NULL;
}

static const char *parse_suffix(struct xr_arena *arena, char sign, const char *value, struct xr_point *point)
{
	if (sign == '@') {
		if (point->file)
			return "a point takes one source file";
		point->file = value;
		return *value ? NULL : "a source file must follow @";
	}
	if (point->kind != XR_POINT_ENTRY || point->is_return)
		return "a line, an offset, a pattern and %return exclude one another";
	switch (sign) {
	case '%':
		return parse_return(arena, value, point);
	case ';':
		point->kind = XR_POINT_PATTERN;
		point->pattern = value;
		return *value ? NULL : "a pattern must follow ;";
	case '+':
		if (!xr_parse_uint(value, 0, &point->number) || point->number > UINT32_MAX)
			return xr_format(arena, "'%s' is not an offset from 0 to %" PRIu32, value, UINT32_MAX);
		point->kind = point->number ? XR_POINT_OFFSET : XR_POINT_ENTRY;
		return NULL;
	default:
		if (!xr_parse_uint(value, 10, &point->number) || point->number > INT32_MAX)
			return xr_format(arena, "'%s' is not a line number", value);
		point->kind = point->number ? XR_POINT_LINE : XR_POINT_ENTRY;
		return NULL;
	}
}

static const char *parse_address(struct xr_arena *arena, struct xr_point *point)
{
	if (point->kind != XR_POINT_ENTRY || point->file)
		return "an address takes no file, line, offset or pattern";
	if (!xr_parse_uint(point->function, 16, &point->number))
		return xr_format(arena, "'%s' is not an address", point->function);
	point->kind = XR_POINT_ADDRESS;
	point->function = NULL;
	return NULL;
}

static const char *parse_point(struct xr_arena *arena, const char *text, struct xr_point *point)
{
	static const char signs[] = ";:+@%";
	const char *sign = find_in_point(text, signs);
	const char *head = unescape(arena, text, sign);
	/* A word with a dot is a file if only a line or a pattern follows. */
	bool is_file =
		strchr(head + (head[0] == '.'), '.') && (*sign == ';' || (*sign == ':' && !strpbrk(sign, "+@%")));

	if (!*head)
		return "it names no function, file or address";
	*(is_file ? &point->file : &point->function) = head;
	while (*sign) {
		/* `name@@VERSION` is a default symbol version. */
		const char *end =
			*sign == ';' ? sign + strlen(sign) : find_in_point(sign + 1 + (sign[1] == '@'), signs);
		const char *value = *sign == ';' ? sign + 1 : unescape(arena, sign + 1, end);
		const char *problem = parse_suffix(arena, *sign, value, point);

		if (problem)
			return problem;
		sign = end;
	}
	if (is_file && point->kind == XR_POINT_ENTRY)
		return "a file's lines are counted from 1";
	if (!is_file && point->kind == XR_POINT_ENTRY && (xr_ends_with(head, ".c") || xr_ends_with(head, ".h")) &&
	    strchr(head, '/'))
		return "a file alone is no point: add :LINE or ;PATTERN, or write FUNCTION@FILE";
	return !is_file && (xr_starts_with(head, "0x") || xr_starts_with(head, "0X")) ? parse_address(arena, point)
										      : NULL;
}

/* The NAME of `NAME:REST`, which it steps past; NULL if the colon is a line number's, or C++'s. */
static const char *take_prefix(struct xr_arena *arena, const char **text)
{
	const char *start = *text, *colon = start;

	while (xr_is_name_char(*colon) || (*colon == '-' && colon > start))
		colon++;
	/* An event's name may begin with a digit, as 9p's do. */
	const char *after_digits = *colon ? colon + 1 + strspn(colon + 1, "0123456789") : colon;

	if (colon == start || *colon != ':' ||
	    !(xr_is_name_char(*after_digits) ||
	      (after_digits == colon + 1 && *after_digits && strchr("*?[.", *after_digits))) ||
	    xr_starts_with(colon + 1, "0x"))
		return NULL;
	*text = colon + 1;
	return xr_strndup(arena, start, (size_t)(colon - start));
}

/* [kprobe:|kretprobe:|fprobe:|tracepoint:][SCOPE:]POINT */
static const char *parse_prefixed_point(struct xr_arena *arena, const char *text, struct xr_point *point)
{
	static const struct {
		const char *word;
		enum xr_point_style style;
		bool is_return;
	} styles[] = {
		{ "kprobe", XR_STYLE_KPROBE, false },
		{ "kretprobe", XR_STYLE_KPROBE, true },
		{ "fprobe", XR_STYLE_FPROBE, false },
		{ "tracepoint", XR_STYLE_TRACEPOINT, false },
	};
	bool is_return = false;

	point->scope = take_prefix(arena, &text);
	for (size_t i = 0; point->scope && !point->style && i < XR_COUNT(styles); i++) {
		if (!xr_equal(point->scope, styles[i].word))
			continue;
		point->style = styles[i].style;
		is_return = styles[i].is_return;
		point->scope = take_prefix(arena, &text);
	}

	const char *problem = parse_point(arena, text, point);

	if (problem)
		return problem;
	point->is_return |= is_return;
	if (point->style == XR_STYLE_TRACEPOINT && !xr_point_may_be_event(point))
		return "a tracepoint is written tracepoint:SYSTEM:EVENT, with no glob or suffix";
	if ((is_return || point->style == XR_STYLE_FPROBE) && point->kind != XR_POINT_ENTRY)
		return "kretprobe: and fprobe: take a function, with no line, offset or pattern";
	return NULL;
}

/* A raw argument is printed as typed, and must stay text. */
static bool has_control_character(const char *arg)
{
	for (; *arg; arg++)
		if (((unsigned char)*arg < ' ' && *arg != '\t') || *arg == 0x7f)
			return true;
	return false;
}

bool xr_starts_filter(const char *word)
{
	return xr_starts_with(word, "if") && (!word[2] || xr_is_space(word[2]) || word[2] == '(');
}

static const char *parse_filter(const char *text, struct xr_spec *spec)
{
	spec->filter = text;
	if (!*text)
		return "a filter must follow if";
	return has_control_character(text) ? "the filter holds a control character" : NULL;
}

/* Spaces in parentheses stay inside an argument, as in ((struct foo *)p)->x. */
static const char *parse_args(struct xr_arena *arena, const char *text, struct xr_spec *spec)
{
	xr_strings *args = &spec->args;

	while (*(text = skip_spaces(text))) {
		if (xr_starts_filter(text))
			return parse_filter(skip_spaces(text + strlen("if")), spec);

		const char *end = text;
		int depth = 0;
		bool quoted = false;

		for (; *end && (depth > 0 || !xr_is_space(*end)); end++) {
			quoted ^= *end == '"';
			depth += quoted ? 0 : (*end == '(') - (*end == ')');
		}
		const char *arg = xr_strndup(arena, text, (size_t)(end - text));

		if (depth)
			return xr_format(arena, "the parentheses of '%s' do not match", arg);
		if (has_control_character(arg))
			return xr_format(arena, "the argument '%s' holds a control character", arg);
		if (args->count == XR_MAX_ARGS)
			return xr_format(arena, "the kernel takes at most %d arguments", XR_MAX_ARGS);
		XR_PUSH(arena, args, arg);
		text = end;
	}
	return NULL;
}

/* What people write for a spec by mistake, and would otherwise be told something beside the point about. */
static const char *likely_slip(const char *point, const char *rest)
{
	const char *after_kind = point + (*point != '\0');
	const char *bars = find_in_point(point, "|;");

	after_kind += strspn(after_kind, "0123456789");
	if (*point && strchr("pr", *point) && *after_kind == ':' && after_kind[1] != ':' &&
	    !xr_is_digit(after_kind[1]) && !strchr(point, '=') && *skip_spaces(rest))
		return "this is a finished definition, not a spec; `xresolve lint` judges those";
	if (xr_starts_with(bars, "||") && !strstr(point, "operator"))
		return "|| needs a space before it";
	if (xr_starts_with(skip_spaces(rest), "%return"))
		return "%return follows the function with no space before it";
	return NULL;
}

const char *xr_spec_parse(struct xr_arena *arena, const char *text, struct xr_spec *out)
{
	*out = (struct xr_spec){ .text = xr_strdup(arena, skip_spaces(text)) };
	const char *rest = xr_spec_point_end(out->text);
	const char *point = xr_strndup(arena, out->text, (size_t)(rest - out->text));
	const char *equals = find_in_point(point, "=;@+%");
	const char *problem = likely_slip(point, rest);

	if (!problem && *equals == '=') {
		problem = parse_event(arena, point, equals, out);
		point = equals + 1;
	}
	if (!problem)
		problem = is_marker(point) ? parse_marker(arena, point, &out->point)
					   : parse_prefixed_point(arena, point, &out->point);
	return problem ? problem : parse_args(arena, rest, out);
}

const char *xr_point_text(struct xr_arena *arena, const struct xr_point *point)
{
	struct xr_text text = { .arena = arena };

	if (point->kind == XR_POINT_MARKER)
		return xr_format(arena, "%%%s%s:%s", marker_prefix, point->provider, point->function);
	if (point->scope)
		xr_text_format(&text, "%s:", point->scope);
	if (point->function)
		xr_text_add(&text, point->function);
	if (point->file)
		xr_text_format(&text, "%s%s", point->function ? "@" : "", point->file);
	if (point->kind == XR_POINT_ADDRESS)
		xr_text_format(&text, "0x%" PRIx64, point->number);
	else if (point->kind == XR_POINT_OFFSET || point->kind == XR_POINT_LINE)
		xr_text_format(&text, "%c%" PRIu64, point->kind == XR_POINT_LINE ? ':' : '+', point->number);
	else if (point->kind == XR_POINT_PATTERN)
		xr_text_format(&text, ";%s", point->pattern);
	if (point->is_return)
		xr_text_add(&text, "%return");
	return xr_text_string(&text);
}
