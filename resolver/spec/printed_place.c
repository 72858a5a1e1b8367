#include "spec/printed_place.h"

enum {
	/* With fewer digits and no 0x, it is more likely a name, a process or a segment. */
	MIN_BARE_ADDRESS = 8,
};

struct word {
	char *text;
	bool in_brackets;
};

typedef XR_VEC(struct word) words;

static words split(struct xr_arena *arena, const char *text)
{
	static const char separators[] = " \t\r\n()[]<>,";
	words list = { 0 };

	for (const char *at = text; *(at += strspn(at, separators));) {
		size_t length = strcspn(at, separators);

		XR_PUSH(arena, &list, (struct word){ xr_strndup(arena, at, length), at > text && at[-1] == '[' });
		at += length;
	}
	return list;
}

/* Cuts the text at the last `sign`, and returns what followed it. */
static char *cut_last(char *text, char sign)
{
	char *at = strrchr(text, sign);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

/* Not the start of a definition's argument, such as `size=+8(%di)`. */
static bool is_name(const char *text)
{
	return (xr_is_name_char(*text) || *text == '.' || *text == '$') && !xr_is_digit(*text) && !strchr(text, '=');
}

/* [MODULE:]SYMBOL. x86 puts the code segment where a module would be: `RIP: 0010:vfs_read+0x1a/0x300`. */
static bool parse_symbol(char *text, struct xr_printed_place *out)
{
	const char *after_colon = cut_last(text, ':');

	out->symbol = after_colon ? after_colon : text;
	out->module = after_colon && *text && strspn(text, "0123456789") != strlen(text) ? text : NULL;
	return is_name(out->symbol);
}

static bool parse_symbol_and_offset(char *text, struct xr_printed_place *out)
{
	char *offset = cut_last(text, '+');

	if (!offset)
		return false;
	/* A message may go on after it: `vfs_read+0x1a/0x300: text`. */
	offset[strcspn(offset, ":;")] = '\0';
	const char *size = cut_last(offset, '/');

	return xr_parse_uint(offset, 0, &out->number) && (!size || xr_parse_uint(size, 0, &out->size)) &&
	       parse_symbol(text, out);
}

/* A uprobe's place is PATH:OFFSET. */
static bool parse_number(char *text, struct xr_printed_place *out)
{
	const char *after_colon = cut_last(text, ':'), *digits = after_colon ? after_colon : text;
	bool has_prefix = xr_starts_with(digits, "0x") || xr_starts_with(digits, "0X");

	out->is_file_offset = after_colon && strchr(text, '/');
	if (out->is_file_offset)
		return xr_parse_uint(digits, 0, &out->number);
	return (has_prefix || strlen(digits) >= MIN_BARE_ADDRESS) && xr_parse_uint(digits, 16, &out->number);
}

bool xr_parse_printed_place(struct xr_arena *arena, const char *text, struct xr_printed_place *out)
{
	const words list = split(arena, text);

	for (size_t i = 0; i < list.count; i++) {
		*out = (struct xr_printed_place){ 0 };
		if (!parse_symbol_and_offset(xr_strdup(arena, list.items[i].text), out))
			continue;
		if (i + 1 < list.count && list.items[i + 1].in_brackets && is_name(list.items[i + 1].text))
			out->module = list.items[i + 1].text;
		return true;
	}
	XR_EACH (word, &list) {
		*out = (struct xr_printed_place){ 0 };
		if (parse_number(xr_strdup(arena, word->text), out))
			return true;
	}
	*out = (struct xr_printed_place){ 0 };
	return list.count == 1 && !strchr(text, '+') && parse_symbol(list.items[0].text, out);
}
