#include "base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

char *xr_strdup(struct xr_arena *arena, const char *string)
{
	return string ? xr_strndup(arena, string, strlen(string)) : NULL;
}

char *xr_strndup(struct xr_arena *arena, const char *string, size_t length)
{
	char *copy = xr_alloc(arena, length + 1, 1);

	return length ? memcpy(copy, string, length) : copy;
}

XR_PRINTF(2, 0) static void append_formatted(struct xr_text *text, const char *format, va_list args)
{
	char usual[256]; /* most texts fit, and are formatted only once */
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(usual, sizeof(usual), format, again);
	va_end(again);
	if (length < 0)
		xr_out_of_memory();
	XR_RESERVE(text->arena, &text->chars, (size_t)length + 1);
	if ((size_t)length < sizeof(usual))
		memcpy(text->chars.items + text->chars.count, usual, (size_t)length + 1);
	else
		vsnprintf(text->chars.items + text->chars.count, (size_t)length + 1, format, args);
	text->chars.count += (size_t)length;
}

char *xr_vformat(struct xr_arena *arena, const char *format, va_list args)
{
	struct xr_text text = { .arena = arena };

	append_formatted(&text, format, args);
	return text.chars.items;
}

char *xr_format(struct xr_arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *string = xr_vformat(arena, format, args);
	va_end(args);
	return string;
}

const char *xr_hex(struct xr_arena *arena, struct xr_bytes bytes)
{
	struct xr_text text = { .arena = arena };

	for (size_t i = 0; i < bytes.size; i++)
		xr_text_format(&text, "%02x", bytes.data[i]);
	return xr_text_string(&text);
}

const char *xr_join(struct xr_arena *arena, const xr_strings *words, size_t most)
{
	struct xr_text text = { .arena = arena };

	for (size_t i = 0; i < XR_MIN(words->count, most); i++)
		xr_text_format(&text, "%s%s", i ? ", " : "", words->items[i]);
	if (words->count > most)
		xr_text_format(&text, " and %zu more", words->count - most);
	return xr_text_string(&text);
}

/* The length of the character at `s`, or 0 for a control character or invalid UTF-8. */
static size_t printable_length(const unsigned char *s)
{
	static const uint32_t lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (s[0] < 0x80)
		return s[0] >= ' ' && s[0] != 0x7f;
	if (s[0] < 0xc0 || s[0] >= 0xf8)
		return 0;
	size_t length = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	uint32_t code = s[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	bool noncharacter = code == 0xfffe || code == 0xffff; /* XML forbids them */
	bool reorders =
		(code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069); /* the text around it */

	return code >= lowest[length] && code <= 0x10ffff && !surrogate && !noncharacter && !reorders ? length : 0;
}

void xr_printable(char *buffer, size_t size, const char *text)
{
	size_t used = 0;

	if (!size)
		return;
	for (const unsigned char *s = (const unsigned char *)text; *s;) {
		size_t length = printable_length(s);
		size_t written = length ? length : strlen("\\x00");

		if (written >= size - used)
			break;
		if (length)
			memcpy(buffer + used, s, length);
		else
			snprintf(buffer + used, written + 1, "\\x%02x", *s);
		used += written;
		s += length ? length : 1;
	}
	buffer[used] = '\0';
}

const char *xr_escaped(struct xr_arena *arena, const char *string)
{
	size_t size = 1;

	for (const char *s = string; *s; s++)
		size += *s >= ' ' && *s <= '~' ? 1 : strlen("\\x00");
	char *escaped = xr_alloc(arena, size, 1);

	xr_printable(escaped, size, string);
	return escaped;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void xr_sort_unique(xr_strings *words)
{
	size_t kept = 0;

	XR_SORT(words, compare_strings);
	for (size_t i = 0; i < words->count; i++)
		if (!kept || !xr_equal(words->items[kept - 1], words->items[i]))
			words->items[kept++] = words->items[i];
	words->count = kept;
}

const char *xr_single_spaced(struct xr_arena *arena, const char *text)
{
	char *spaced = xr_alloc(arena, strlen(text) + 1, 1), *end = spaced;

	for (; *text; text++)
		if (!xr_is_space(*text))
			*end++ = *text;
		else if (end > spaced && text[1] && !xr_is_space(text[1]))
			*end++ = ' ';
	return spaced;
}

const char *xr_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

bool xr_is_word_of(const char *word, const char *words)
{
	for (size_t length; *words; words += length + (words[length] == ' ')) {
		length = strcspn(words, " ");
		if (length && strncmp(word, words, length) == 0 && !word[length])
			return true;
	}
	return false;
}

bool xr_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && xr_equal(string + length - suffix_length, suffix);
}

const char *xr_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool xr_is_identifier(const char *string)
{
	if (!*string || xr_is_digit(*string))
		return false;
	while (xr_is_name_char(*string))
		string++;
	return !*string;
}

bool xr_parse_uint(const char *string, int base, uint64_t *out)
{
	char *end;

	if (!xr_is_name_char(*string)) /* strtoull would take spaces and signs */
		return false;
	int earlier = errno; /* kept, as it may be the only trace of an allocation that failed inside libdw */

	errno = 0;
	*out = strtoull(string, &end, base);
	bool parsed = !errno && !*end;

	errno = earlier;
	return parsed;
}

/* Whether the `*` or `[` is part of a C++ name: of a tag, an operator, or of a type among parameters or template
 * arguments. */
static bool is_in_cxx_name(const char *name, const char *sign, size_t depth)
{
	const char *keyword = strstr(name, "operator");

	if (*sign == '?' || sign == name)
		return false;
	if (xr_starts_with(sign, "[abi:") || (sign[-1] == ' ' && xr_starts_with(sign, "[clone .")))
		return true;
	if (keyword && keyword < sign && (keyword == name || keyword[-1] == ':')) {
		const char *rest = keyword + strlen("operator");

		if (*rest == ' ' || rest == sign || (xr_starts_with(rest, "->*") && rest + 2 == sign))
			return true;
	}
	return depth && (xr_is_name_char(sign[-1]) || strchr(" *&>)]", sign[-1]) ||
			 (sign[-1] == '(' && sign[1] == ')' && sign[2]));
}

static const char *first_wildcard(const char *pattern)
{
	size_t depth = 0;

	for (const char *at = pattern; *at; at++) {
		if (strchr("*?[", *at) && !is_in_cxx_name(pattern, at, depth))
			return at;
		depth += (*at == '<' || *at == '(') && at > pattern && at[-1] != '.';
		depth -= depth && (*at == '>' || *at == ')');
	}
	return NULL;
}

/* The signs in Go's `main.(*T).m` and `main.f[go.shape.*uint8]` are part of the name. */
bool xr_is_glob(const char *pattern)
{
	const char *sign = strpbrk(pattern, "*?[") ? first_wildcard(pattern) : NULL;

	if (sign && sign - pattern > 2 && xr_starts_with(sign - 2, ".(*") && xr_is_name_char(sign[1]))
		sign = strpbrk(sign + 1, "*?[");
	if (sign && (xr_starts_with(sign, "[go.shape.") || xr_starts_with(sign, "[...]")) && strchr(sign, ']'))
		sign = strpbrk(strrchr(sign, ']'), "*?");
	return sign != NULL;
}

/* Whether `string` holds the name characters that `pattern` starts with. */
static bool holds_literal(const char *string, const char *pattern)
{
	for (; (string = strchr(string, *pattern)); string++) {
		size_t same = 1;

		while (xr_is_name_char(pattern[same]) && pattern[same] == string[same])
			same++;
		if (!xr_is_name_char(pattern[same]))
			return true;
	}
	return false;
}

bool xr_glob_matches(const char *pattern, const char *string)
{
	const char *whole = pattern;

	/* Most candidates differ within the first literal, which is much cheaper to test than fnmatch. */
	for (; xr_is_name_char(*pattern); pattern++, string++)
		if (*pattern != *string)
			return false;
	/* Only in `operator*` is a star there no wildcard. */
	if ((*pattern != '*' || *whole == 'o') && !strchr(pattern, '\\') && !xr_is_glob(whole))
		return xr_equal(pattern, string);
	if (*pattern == '*' && xr_is_name_char(pattern[1]) && !holds_literal(string, pattern + 1))
		return false;
	return fnmatch(pattern, string, 0) == 0;
}

void xr_text_append(struct xr_text *text, const char *chars, size_t length)
{
	XR_RESERVE(text->arena, &text->chars, length + 1);
	if (length)
		memcpy(text->chars.items + text->chars.count, chars, length);
	text->chars.count += length;
	text->chars.items[text->chars.count] = '\0';
}

void xr_text_add(struct xr_text *text, const char *string)
{
	xr_text_append(text, string, strlen(string));
}

void xr_text_format(struct xr_text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append_formatted(text, format, args);
	va_end(args);
}

const char *xr_text_string(const struct xr_text *text)
{
	return text->chars.items ? text->chars.items : "";
}
