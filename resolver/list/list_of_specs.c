/* The plain list: a line is a spec, or several with ` || ` between them. */
#include "input/text_file.h"
#include "list/list_format.h"

enum {
	MAX_LINE_LENGTH = 16384
};

/* Where the spec at `text` ends: at ` || `, at a comment, or at the end of the line. A filter may enclose those. */
static const char *spec_end(const char *text, bool has_comments)
{
	const char *at = xr_starts_with(text, "||") || (has_comments && *text == '#') ? text : xr_spec_point_end(text);
	bool in_filter = false;
	size_t depth = 0;

	for (; *at; at++) {
		bool starts_word = at == text || xr_is_space(at[-1]);

		if (starts_word && ((has_comments && *at == '#') || (!depth && xr_starts_with(at, "||"))))
			break;
		in_filter |= starts_word && xr_starts_filter(at);
		if (!in_filter)
			continue;
		if ((*at == '"' || *at == '\'') && strchr(at + 1, *at))
			at = strchr(at + 1, *at);
		else if (*at == '(')
			depth++;
		else if (*at == ')' && depth)
			depth--;
	}
	return at;
}

static const char *trimmed(struct xr_arena *arena, const char *start, const char *end)
{
	while (end > start && xr_is_space(end[-1]))
		end--;
	return xr_strndup(arena, start, (size_t)(end - start));
}

static const char *after_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

/* Whether it begins as FIELD OP VALUE, which no spec does. */
static bool is_filter_term(const char *text)
{
	const char *field = text + strspn(text, "(! \t"), *at = field;

	while (xr_is_name_char(*at) || *at == '.')
		at++;
	const char *sign = after_spaces(at), *value = after_spaces(sign + strspn(sign, "=!<>&~"));

	if (at == field || value == sign)
		return false;
	/* A slip for ==, unless it names an event. */
	if (*sign == '=' && sign[1] != '=')
		return sign != at;
	/* In f<3> it is a template's argument. */
	if (xr_is_digit(*value) || *value == '-')
		return strcspn(value, " \t&|") <= strcspn(value, ",>");
	return sign[1] == '=' || *value == '"' || *value == '\'' || xr_starts_with(value, "CPUS{");
}

/* As in `if count == 1 || 2`, with nothing else. */
static bool is_filter_value(const char *text)
{
	uint64_t number;

	if (*text == '"' || *text == '\'')
		return strchr(text + 1, *text) == text + strlen(text) - 1;
	return xr_parse_uint(text + (*text == '-'), 0, &number);
}

struct xr_entry xr_entry_parse(struct xr_arena *arena, const char *text, const char *file, unsigned line)
{
	struct xr_entry entry = { .list = file, .line = line };
	const char *start = after_spaces(text), *end;

	if (strlen(start) > MAX_LINE_LENGTH) {
		entry.text = xr_format(arena, "%.60s...", start);
		entry.problem = xr_format(arena, "it is longer than the limit of %d bytes", MAX_LINE_LENGTH);
		return entry;
	}
	entry.optional = *start == '?';
	for (const char *next = start + entry.optional;; next = end + strlen("||")) {
		struct xr_spec spec;

		next = after_spaces(next);
		end = spec_end(next, file != NULL);
		const char *own = trimmed(arena, next, end), *problem = xr_spec_parse(arena, own, &spec);

		spec.may_be_missing = entry.optional || *end == '|';
		/* As an alternative that is never needed, half of the filter would go unnoticed. */
		if (entry.alternatives.count && entry.alternatives.items[entry.alternatives.count - 1].filter &&
		    (is_filter_term(next) || is_filter_value(own)))
			problem = "outside parentheses || separates specs; write the filter as if (A || B)";
		entry.problem = entry.problem ? entry.problem : problem;
		XR_PUSH(arena, &entry.alternatives, spec);
		if (*end != '|')
			break;
	}
	entry.text = trimmed(arena, start, end);
	return entry;
}

/* Text pasted from a page or a document has no-break spaces, which mean nothing else in a spec. */
static char *with_plain_spaces(char *text)
{
	static const char no_break_space[] = "\xc2\xa0";

	for (char *at = text; (at = strstr(at, no_break_space));)
		memset(at, ' ', strlen(no_break_space));
	return text;
}

static enum xr_code read_specs(struct xr_list *list, struct xr_bytes bytes, const char *name, struct xr_error *err)
{
	struct xr_lines lines = xr_lines_of(bytes);
	struct xr_line line;

	while (xr_next_line(&lines, &line)) {
		XR_SCRATCH(scratch);
		const char *text = after_spaces(with_plain_spaces(xr_strndup(scratch, line.text, line.length)));

		if (!*text || *text == '#')
			continue;
		XR_TRY(xr_list_append(list, xr_entry_parse(list->arena, text, name, line.number), err));
	}
	return XR_OK;
}

const struct xr_list_format xr_list_of_specs = { .read = read_specs };
