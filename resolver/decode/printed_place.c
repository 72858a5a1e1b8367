#include "decode/printed_place.h"

enum {
	/* With fewer digits and no 0x, it is more likely a name, a process or a segment. */
	MIN_BARE_ADDRESS = 8,
	MAX_ADDRESS_DIGITS = 16,
};

/* A part of the line, which goes on after it. */
struct word {
	const char *at;
	size_t length; /* 0 past either end of the line */
};

struct scanner {
	struct xr_arena *arena;
	const char *text;
	bool any_number, has_other_words;
	struct xr_printed_line *out;
	struct word earlier, previous, word, next;
	enum xr_place_role label;     /* that is still waiting for its place */
	enum xr_place_role line_role; /* of the first place, whatever words come between */
};

/* ---- Words ---- */

static bool is_separator(char c)
{
	static const bool separators[256] = {
		[' '] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true, ['('] = true, [')'] = true, ['['] = true,
		[']'] = true, ['<'] = true,  ['>'] = true,  [','] = true,  [';'] = true, ['"'] = true,
	};

	return separators[(unsigned char)c];
}

static struct word word_after(struct word word)
{
	const char *at = word.at + word.length, *end;

	while (is_separator(*at))
		at++;
	for (end = at; *end && !is_separator(*end);)
		end++;
	return (struct word){ at, (size_t)(end - at) };
}

static void advance(struct scanner *scanner)
{
	scanner->earlier = scanner->previous;
	scanner->previous = scanner->word;
	scanner->word = scanner->next;
	scanner->next = word_after(scanner->next);
}

static bool is(struct word word, const char *text)
{
	return word.length && *word.at == *text && word.length == strlen(text) && !memcmp(word.at, text, word.length);
}

static bool ends_in_colon(struct word word)
{
	return word.length > 1 && word.at[word.length - 1] == ':';
}

static bool is_opened_by(const struct scanner *scanner, struct word word, const char *opening)
{
	size_t length = strlen(opening);

	return word.length && (size_t)(word.at - scanner->text) >= length && !memcmp(word.at - length, opening, length);
}

static bool has_hex_prefix(struct word word)
{
	return word.length > 2 && word.at[0] == '0' && (word.at[1] == 'x' || word.at[1] == 'X');
}

static int hex_digit(char c)
{
	char lower = (char)(c | 0x20);

	if (xr_is_digit(c))
		return c - '0';
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static bool parse_address(struct word word, uint64_t *out)
{
	size_t start = has_hex_prefix(word) ? 2 : 0;

	if ((!start && word.length < MIN_BARE_ADDRESS) || word.length - start > MAX_ADDRESS_DIGITS)
		return false;
	*out = 0;
	for (size_t i = start; i < word.length; i++) {
		int digit = hex_digit(word.at[i]);

		if (digit < 0)
			return false;
		*out = *out << 4 | (unsigned)digit;
	}
	return true;
}

/* ---- Symbols ---- */

/* Cuts the text at the last `sign`, and returns what followed it. */
static char *cut_last(char *text, char sign)
{
	char *at = strrchr(text, sign);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

static bool starts_name(char c)
{
	return (xr_is_name_char(c) || c == '.' || c == '$') && !xr_is_digit(c);
}

/* [MODULE:]SYMBOL. x86 puts the code segment where a module would be: `RIP: 0010:vfs_read+0x1a/0x300`. */
static bool parse_symbol(char *text, struct xr_printed_place *out)
{
	const char *after_colon = cut_last(text, ':');

	out->symbol = after_colon ? after_colon : text;
	out->module = after_colon && *text && strspn(text, "0123456789") != strlen(text) ? text : NULL;
	out->module_is_prefix = out->module != NULL;
	return starts_name(*out->symbol) && !strchr(out->symbol, '=');
}

static bool parse_symbol_and_offset(char *text, struct xr_printed_place *out)
{
	char *offset = cut_last(text, '+');

	/* A message may go on after it: `vfs_read+0x1a/0x300: text`. */
	offset[strcspn(offset, ":.")] = '\0';
	const char *size = cut_last(offset, '/');
	/* `caller=vfs_read+0x1a/0x300` is a place, but a definition's `size=@table+8` is not. */
	char *value = size ? cut_last(text, '=') : NULL;

	text = value ? value : text;
	return xr_parse_uint(offset, 0, &out->number) && (!size || xr_parse_uint(size, 0, &out->size)) &&
	       parse_symbol(text + (*text == '-'), out); /* the function tracer's `<-caller` */
}

/* ` [loop]` or ` [loop BUILD-ID]`, but not perf's `([kernel.kallsyms])`. */
static void take_module(struct scanner *scanner, struct xr_printed_place *place)
{
	struct word name = scanner->next;

	if (!is_opened_by(scanner, name, "[") || is_opened_by(scanner, name, "([") || !xr_is_name_char(*name.at) ||
	    name.at != scanner->word.at + scanner->word.length + strlen(" ["))
		return;
	advance(scanner);
	place->module = xr_strndup(scanner->arena, name.at, name.length);
	place->module_is_prefix = false;
	if (name.at[name.length] == ' ' && scanner->next.at[scanner->next.length] == ']') {
		advance(scanner);
		place->build_id = xr_strndup(scanner->arena, scanner->word.at, scanner->word.length);
	}
}

/* ftrace's sym-addr puts ` <ADDRESS>` after a place. */
static bool take_trailing_address(struct scanner *scanner, uint64_t *out)
{
	if (!is_opened_by(scanner, scanner->next, " <") || !parse_address(scanner->next, out))
		return false;
	advance(scanner);
	return true;
}

static bool take_symbolic(struct scanner *scanner, struct xr_printed_place *place)
{
	struct word word = scanner->word, ahead = is(scanner->previous, "?") ? scanner->earlier : scanner->previous;
	uint64_t address;

	if (!memchr(word.at, '+', word.length) ||
	    !parse_symbol_and_offset(xr_strndup(scanner->arena, word.at, word.length), place))
		return false;
	if (parse_address(ahead, &address) && (place->size || !has_hex_prefix(ahead)))
		place->address = address;
	place->ends_line = !word.at[word.length];
	place->is_in_other_file = is_opened_by(scanner, scanner->next, " (") && *scanner->next.at == '/' &&
				  !memmem(scanner->next.at, scanner->next.length, "vmlinux", strlen("vmlinux"));
	take_module(scanner, place);
	if (take_trailing_address(scanner, &address))
		place->address = address;
	place->role = place->size || place->address ? XR_PLACE_FRAME : XR_PLACE_UNSAID;
	return true;
}

/* ---- Numbers ---- */

/* A uprobe's place is PATH:OFFSET, and a semaphore's offset in brackets may follow. */
static bool take_file_offset(struct scanner *scanner, struct xr_printed_place *place)
{
	struct word word = scanner->word;

	if (!scanner->any_number || !memchr(word.at, '/', word.length))
		return false;
	char *path = xr_strndup(scanner->arena, word.at, word.length), *digits = cut_last(path, ':');

	if (!digits || !strchr(path, '/') || !xr_parse_uint(digits, 0, &place->number))
		return false;
	place->file = path;
	if (word.at[word.length] == '(')
		advance(scanner);
	return true;
}

/* Whether only a log's prefix, or the marks of a frame, are ahead of the word. */
static bool is_first_in_message(const struct scanner *scanner)
{
	struct word previous = scanner->previous;
	uint64_t address;

	if (!previous.length)
		return scanner->word.at != scanner->text;
	/* In brackets are a time, a caller, or powerpc's copy of the address. */
	if (previous.at[previous.length] == ']' || is(previous, "kernel:") || is(previous, "=") || is(previous, "?"))
		return !parse_address(previous, &address) || has_hex_prefix(scanner->word);
	return false;
}

/* Registers and dumps of memory hold numbers too, and those are left alone. */
static bool looks_like_code(const struct scanner *scanner)
{
	struct word word = scanner->word, next = scanner->next;

	if (is_opened_by(scanner, word, "[<") || is_opened_by(scanner, word, " <"))
		return true;
	/* A kernel without kallsyms repeats the address where the symbol would be. */
	if (is_opened_by(scanner, scanner->previous, "[<") && has_hex_prefix(word))
		return true;
	if (is_opened_by(scanner, word, "(") || is_opened_by(scanner, word, "<- "))
		return scanner->out->event || (has_hex_prefix(word) && scanner->label == XR_PLACE_STATUS_WORD);
	if (scanner->label)
		return scanner->label != XR_PLACE_STATUS_WORD; /* its first half is a mask */
	if (next.length && !is(next, "unreliable") && !is_opened_by(scanner, next, " <"))
		return false;
	return scanner->line_role || is_first_in_message(scanner);
}

/* The next word says the same by name, or Arm's `[<ADDRESS>] (callee) from ...` repeats the line before. */
static bool is_repeated(const struct scanner *scanner, uint64_t address)
{
	struct word next = is(scanner->next, "?") ? word_after(scanner->next) : scanner->next;
	uint64_t again;

	if (parse_address(next, &again))
		return again == address && (has_hex_prefix(next) || is_opened_by(scanner, next, "<"));
	if (memchr(next.at, '+', next.length))
		return memchr(next.at, '/', next.length) || !has_hex_prefix(scanner->word);
	return is(next, "from") || is(word_after(next), "from");
}

static bool take_number(struct scanner *scanner, struct xr_printed_place *place)
{
	struct word digits = scanner->word;
	const char *colon = scanner->label || scanner->any_number ? memrchr(digits.at, ':', digits.length) : NULL;

	if (colon) /* after a segment */
		digits = (struct word){ colon + 1, digits.length - (size_t)(colon + 1 - digits.at) };
	if (!parse_address(digits, &place->number) || is_repeated(scanner, place->number))
		return false;
	place->role = looks_like_code(scanner) ? XR_PLACE_FRAME : XR_PLACE_UNSAID;
	return place->role || scanner->any_number || (!scanner->previous.length && !scanner->next.length);
}

/* ---- Labels ---- */

static enum xr_place_role role_of_label(struct word word)
{
	static const struct {
		const char *label;
		enum xr_place_role role;
	} labels[] = {
		{ "RIP", XR_PLACE_COUNTER }, { "EIP", XR_PLACE_COUNTER },     { "IP", XR_PLACE_COUNTER },
		{ "pc", XR_PLACE_COUNTER },  { "PC", XR_PLACE_COUNTER },      { "NIP", XR_PLACE_COUNTER },
		{ "epc", XR_PLACE_COUNTER }, { "ERA", XR_PLACE_COUNTER },     { "era", XR_PLACE_COUNTER },
		{ "TPC", XR_PLACE_COUNTER }, { "PSW", XR_PLACE_STATUS_WORD }, { "lr", XR_PLACE_LINK },
		{ "LR", XR_PLACE_LINK },     { "ra", XR_PLACE_LINK },
	};

	word.length -= ends_in_colon(word);
	for (size_t i = 0; word.length <= strlen("RIP") && i < XR_COUNT(labels); i++)
		if (is(word, labels[i].label))
			return labels[i].role;
	return XR_PLACE_UNSAID;
}

/* What may stand between a label and its place: `PC is at`, `epc : ADDRESS`, `RIP: 0010:[<`. */
static bool is_filler(struct word word)
{
	uint64_t address;

	return is(word, ":") || is(word, "is") || is(word, "at") || parse_address(word, &address) ||
	       (ends_in_colon(word) && xr_is_digit(*word.at));
}

static void take_other_word(struct scanner *scanner)
{
	struct word word = scanner->word, previous = scanner->previous;

	scanner->has_other_words = true;
	if (!scanner->label || !is_filler(word))
		scanner->label = role_of_label(word);
	if (is(word, "WARNING:"))
		scanner->line_role = XR_PLACE_WARNER;
	else if ((is(previous, "---") && ends_in_colon(word)) || (is(previous, "instruction") && is(word, "address:")))
		scanner->line_role = XR_PLACE_COUNTER; /* powerpc's `--- interrupt: 900 at` */
	else if (is(previous, "=") && previous.at[1] == '>' && starts_name(*word.at))
		scanner->out->has_frame_without_offset |= !scanner->next.length;
}

/* ---- Lines ---- */

/* What an event probe has for a place. Other logs have such words too, so a trace's time must come first. */
static bool is_static_event(struct word time, const char *start, const char *close)
{
	size_t system = 0;

	while (xr_is_name_char(start[system]) || start[system] == '-')
		system++;
	return time.length && xr_is_digit(*time.at) && ends_in_colon(time) && system && !xr_is_digit(*start) &&
	       start[system] == '.' && !memchr(start, ' ', (size_t)(close - start));
}

/* `NAME: (PLACE) FIELDS`, with `CALLER <- FUNCTION` or `SYSTEM.EVENT` too. perf puts the group ahead of the name. */
static void notice_event(struct scanner *scanner)
{
	struct word prefix = scanner->earlier, name = scanner->previous, word = scanner->word;
	uint64_t address;

	if (scanner->out->event || !ends_in_colon(name) || !is_opened_by(scanner, word, " ("))
		return;
	const char *colon = memrchr(name.at, ':', name.length - 1), *start = colon ? colon + 1 : name.at;
	const char *close = word.at + word.length + strcspn(word.at + word.length, "()");

	if ((prefix.length && prefix.at[prefix.length - 1] != ':' && prefix.at[prefix.length] != ']') ||
	    *close != ')' ||
	    !(memchr(word.at, '+', word.length) || parse_address(word, &address) ||
	      is_static_event(prefix, word.at, close)))
		return;
	scanner->out->event = xr_strndup(scanner->arena, start, (size_t)(name.at + name.length - 1 - start));
	scanner->out->fields = close + 1;
}

static void add_place(struct scanner *scanner, struct word word, struct word previous, struct xr_printed_place *place)
{
	struct xr_printed_line *out = scanner->out;
	bool is_in_brackets = is_opened_by(scanner, word, "([<") || is_opened_by(scanner, previous, "([<");

	place->text = xr_strndup(scanner->arena, word.at, word.length);
	place->is_unreliable = is(previous, "?") || is(scanner->next, "unreliable") || is_in_brackets;
	if (out->event)
		place->role = is(scanner->next, "-") ? XR_PLACE_LINK : XR_PLACE_COUNTER;
	else if (is(scanner->next, "P") && is_opened_by(scanner, scanner->next, "(")) /* arm64 */
		place->role = XR_PLACE_COUNTER;
	else if (scanner->label || scanner->line_role)
		place->role = scanner->label ? scanner->label : scanner->line_role;
	scanner->label = scanner->line_role = XR_PLACE_UNSAID;
	XR_PUSH(scanner->arena, &out->places, *place);
}

/* False if the line has other words too. */
static bool scan(struct xr_arena *arena, const char *text, bool any_number, struct xr_printed_line *out)
{
	struct scanner scanner = { .arena = arena,
				   .text = text,
				   .any_number = any_number,
				   .out = out,
				   .next = word_after((struct word){ text, 0 }) };

	*out = (struct xr_printed_line){ 0 };
	/* An event's fields may hold any text. */
	for (advance(&scanner); scanner.word.length && !(out->fields && scanner.word.at >= out->fields);
	     advance(&scanner)) {
		struct word word = scanner.word, previous = scanner.previous;
		struct xr_printed_place place = { 0 }, number = { 0 };

		notice_event(&scanner);
		if (out->event && out->places.count) /* the function that returned */
			continue;
		if (take_symbolic(&scanner, &place))
			add_place(&scanner, word, previous, &place);
		else if (take_file_offset(&scanner, &number) || take_number(&scanner, &number))
			add_place(&scanner, word, previous, &number);
		else
			take_other_word(&scanner);
	}
	return !scanner.has_other_words;
}

/* A log's `<TASK>` is no name. */
static bool scan_name(struct xr_arena *arena, const char *text, enum xr_scan_mode mode, struct xr_printed_line *out)
{
	struct word word = word_after((struct word){ text, 0 });
	struct xr_printed_place place = { .text = text };

	if (!word.length || word_after(word).length || strchr(text, '+') ||
	    (mode == XR_SCAN_LIST && word.length != strlen(text)) ||
	    !parse_symbol(xr_strndup(arena, word.at, word.length), &place))
		return false;
	XR_PUSH(arena, &out->places, place);
	return true;
}

void xr_scan_printed_line(struct xr_arena *arena, const char *text, enum xr_scan_mode mode, struct xr_printed_line *out)
{
	struct xr_printed_line typed = { 0 };

	if (mode != XR_SCAN_LOG &&
	    (scan(arena, text, true, &typed) || (!typed.places.count && scan_name(arena, text, mode, &typed)))) {
		*out = typed;
		/* Frames come in lists too. */
		out->is_typed = mode == XR_SCAN_ARGUMENT || !typed.places.count || !typed.places.items->role;
		return;
	}
	scan(arena, text, false, out);
	if (mode == XR_SCAN_ARGUMENT && !out->places.count) {
		*out = typed;
		out->is_typed = true;
	}
}
