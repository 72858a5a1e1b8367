#include "bpftrace/scanner.h"

enum {
	MAX_NESTING = 100
};

static bool looks_at(const struct xr_scanner *scanner, const char *text)
{
	return (size_t)(scanner->end - scanner->at) >= strlen(text) && memcmp(scanner->at, text, strlen(text)) == 0;
}

struct xr_scanner xr_scanner_of(struct xr_arena *arena, struct xr_bytes text)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const char *start = text.size ? (const char *)text.data : "";
	struct xr_scanner scanner = { .arena = arena, .at = start, .end = start + text.size, .line = 1 };

	if (looks_at(&scanner, byte_order_mark))
		scanner.at += strlen(byte_order_mark);
	return scanner;
}

void xr_scanner_fail(struct xr_scanner *scanner, unsigned line, const char *format, ...)
{
	va_list args;

	scanner->at = scanner->end;
	if (scanner->problem)
		return;
	va_start(args, format);
	scanner->problem = xr_vformat(scanner->arena, format, args);
	va_end(args);
	scanner->problem_line = line;
}

static bool at_line_end(const struct xr_scanner *scanner)
{
	return scanner->at == scanner->end || *scanner->at == '\n' || *scanner->at == '\r';
}

/* Past one character, or one line ending. */
static void advance(struct xr_scanner *scanner)
{
	if (scanner->at == scanner->end)
		return;
	scanner->line += at_line_end(scanner);
	scanner->at += looks_at(scanner, "\r\n") ? 2 : 1;
}

static bool skip_comment(struct xr_scanner *scanner)
{
	unsigned line = scanner->line;

	if (looks_at(scanner, "//")) {
		while (!at_line_end(scanner))
			scanner->at++;
		return true;
	}
	if (!looks_at(scanner, "/*"))
		return false;
	for (scanner->at += 2; scanner->at < scanner->end && !looks_at(scanner, "*/");)
		advance(scanner);
	if (scanner->at == scanner->end)
		xr_scanner_fail(scanner, line, "this comment never ends");
	else
		scanner->at += 2;
	return true;
}

/* ---- The preprocessor ---- */

static const char *take_directive(struct xr_scanner *scanner)
{
	struct xr_text text = { .arena = scanner->arena };

	for (scanner->at++; !at_line_end(scanner);) {
		if (skip_comment(scanner))
			continue;
		char c = *scanner->at++;

		if (c == '\\' && at_line_end(scanner))
			advance(scanner);
		else
			xr_text_append(&text, &c, 1);
	}
	return xr_single_spaced(scanner->arena, xr_text_string(&text));
}

/* bpftrace defines BPFTRACE_HAVE_BTF for a kernel with BTF, and without types no member is judged anyway. */
static enum xr_condition judge_condition(const char *directive)
{
	if (xr_equal(directive, "if 0"))
		return XR_FAILS;
	if (xr_equal(directive, "if 1"))
		return XR_HOLDS;
	if (!strstr(directive, "BPFTRACE_HAVE_BTF") || strpbrk(directive, "&|"))
		return XR_MAY_HOLD;
	return xr_starts_with(directive, "ifndef") || strchr(directive, '!') ? XR_FAILS : XR_HOLDS;
}

static void open_condition(struct xr_scanner *scanner, enum xr_condition condition)
{
	XR_PUSH(scanner->arena, &scanner->conditions, condition);
	scanner->failing += condition == XR_FAILS;
}

static enum xr_condition close_condition(struct xr_scanner *scanner)
{
	enum xr_condition last =
		scanner->conditions.count ? scanner->conditions.items[--scanner->conditions.count] : XR_MAY_HOLD;

	scanner->failing -= last == XR_FAILS;
	return last;
}

static void obey(struct xr_scanner *scanner, const char *directive)
{
	directive += *directive == ' ';
	if (xr_starts_with(directive, "if")) {
		open_condition(scanner, judge_condition(directive));
	} else if (xr_equal(directive, "else") || xr_starts_with(directive, "elif")) {
		enum xr_condition last = close_condition(scanner);

		open_condition(scanner, last == XR_HOLDS				  ? XR_FAILS
					: last == XR_FAILS && xr_equal(directive, "else") ? XR_HOLDS
											  : XR_MAY_HOLD);
	} else if (xr_equal(directive, "endif")) {
		close_condition(scanner);
	} else if (!scanner->failing && xr_starts_with(directive, "include")) {
		scanner->has_includes = true;
		scanner->has_headers |= !strstr(directive, "<sys/");
	} else if (!scanner->failing && xr_starts_with(directive, "define ")) {
		const char *name = directive + strlen("define ");
		size_t length = strcspn(name, " (");

		xr_map_put(scanner->arena, &scanner->defines, xr_strndup(scanner->arena, name, length),
			   xr_strdup(scanner->arena, name + length));
	}
}

/* ---- Tokens ---- */

char xr_scanner_peek(struct xr_scanner *scanner)
{
	while (scanner->at < scanner->end) {
		if (xr_is_space(*scanner->at))
			advance(scanner);
		else if (*scanner->at == '#')
			obey(scanner, take_directive(scanner));
		else if ((unsigned char)*scanner->at < ' ' || (unsigned char)*scanner->at > '~')
			xr_scanner_fail(
				scanner, scanner->line,
				"the byte 0x%02x, as of a no-break space, may stand only in a string or comment",
				(unsigned char)*scanner->at);
		else if (!skip_comment(scanner))
			return *scanner->at;
	}
	return 0;
}

static struct xr_script_token scan_string(struct xr_scanner *scanner)
{
	struct xr_script_token token = { XR_TOKEN_STRING, "", scanner->line };
	const char *start = ++scanner->at;

	while (!at_line_end(scanner) && *scanner->at != '"')
		if (*scanner->at++ == '\\')
			advance(scanner);
	if (at_line_end(scanner))
		xr_scanner_fail(scanner, token.line, "this string never ends");
	else
		token.text = xr_strndup(scanner->arena, start, (size_t)(scanner->at++ - start));
	return token;
}

struct xr_script_token xr_scan_token(struct xr_scanner *scanner)
{
	char first = xr_scanner_peek(scanner);
	const char *start = scanner->at;
	struct xr_script_token token = { XR_TOKEN_SIGN, "", scanner->line };

	if (!first)
		return (struct xr_script_token){ XR_TOKEN_END, "", scanner->line };
	if (first == '"')
		return scan_string(scanner);
	if (xr_is_name_char(first) || first == '$' || first == '@') {
		token.kind = xr_is_digit(first) ? XR_TOKEN_NUMBER : XR_TOKEN_WORD;
		scanner->at += looks_at(scanner, "$#") ? 2 : 1;
		while (scanner->at < scanner->end && xr_is_name_char(*scanner->at))
			scanner->at++;
	} else {
		scanner->at += looks_at(scanner, "->") || looks_at(scanner, "..") || looks_at(scanner, "==") ? 2 : 1;
	}
	token.text = xr_strndup(scanner->arena, start, (size_t)(scanner->at - start));
	return token;
}

xr_tokens xr_scan_block(struct xr_scanner *scanner)
{
	static const char openers[] = "([{", closers[] = ")]}";
	struct xr_script_token open[MAX_NESTING];
	xr_tokens tokens = { 0 };
	size_t depth = 0;
	unsigned line = scanner->line;

	while (!scanner->problem) {
		struct xr_script_token token = xr_scan_token(scanner);
		const char *closer = token.kind == XR_TOKEN_SIGN ? strchr(closers, *token.text) : NULL;

		XR_PUSH(scanner->arena, &tokens, token);
		if (token.kind == XR_TOKEN_END && depth)
			xr_scanner_fail(scanner, open[depth - 1].line, "this %s is never closed", open[depth - 1].text);
		else if (token.kind == XR_TOKEN_END)
			xr_scanner_fail(scanner, line, "a block in braces must follow");
		else if (closer && (!depth || *open[--depth].text != openers[closer - closers]))
			xr_scanner_fail(scanner, token.line, "this %s closes nothing", token.text);
		else if (closer && !depth && *closer == '}')
			break;
		else if (token.kind == XR_TOKEN_SIGN && strchr(openers, *token.text) && depth == MAX_NESTING)
			xr_scanner_fail(scanner, token.line, "brackets nest more than %d deep", MAX_NESTING);
		else if (token.kind == XR_TOKEN_SIGN && strchr(openers, *token.text))
			open[depth++] = token;
	}
	XR_PUSH(scanner->arena, &tokens, (struct xr_script_token){ XR_TOKEN_END, "", scanner->line });
	return tokens;
}
