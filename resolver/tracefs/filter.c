#include "tracefs/filter.h"

#include "kernel/kallsyms.h"
#include "tracefs/parser.h"

#include <inttypes.h>

enum {
	MAX_FILTER = 4094, /* with its newline, less than a page */
	MAX_NUMBER = 23,
	MAX_STRING = 255,
	COMM_SIZE = 16,
};

/* Every event's filter has these, beside the common fields. */
static const struct xr_record_field generic_fields[] = {
	{ .type = "int", .name = "cpu", .size = 4, .is_signed = true },
	{ .type = "int", .name = "CPU", .size = 4, .is_signed = true },
	{ .type = "char *", .name = "comm", .length = COMM_SIZE },
	{ .type = "char *", .name = "COMM", .length = COMM_SIZE },
};

static const struct xr_record_field *field_among(const struct xr_record_field *fields, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (xr_equal(name, fields[i].name))
			return &fields[i];
	return NULL;
}

struct filter {
	struct xr_parser parser;
	const struct xr_filtered *event;
	const char *text, *at;
	struct xr_text *respelled; /* up to `copied`; NULL if the kernel is to get the text as it is */
	const char *copied;
	/* Of the term that is being read. */
	const struct xr_record_field *field; /* NULL if the files do not show it */
	const char *op;
};

static unsigned column(const struct filter *filter)
{
	return (unsigned)(filter->at - filter->text) + 1;
}

#define malformed(filter, ...) xr_parser_malformed(&(filter)->parser, column(filter), __VA_ARGS__)

static bool take(struct filter *filter, const char *prefix)
{
	bool found = xr_starts_with(filter->at, prefix);

	filter->at += found ? strlen(prefix) : 0;
	return found;
}

static void skip_spaces(struct filter *filter)
{
	while (xr_is_space(*filter->at))
		filter->at++;
}

static const char *name_at(const struct filter *filter, const char *start)
{
	return xr_strndup(filter->parser.arena, filter->at, (size_t)(start - filter->at) + xr_name_length(start));
}

/* For syntax so old that a kernel of unknown release has it. */
static bool needs(struct filter *filter, enum xr_feature feature, const char *what)
{
	return xr_kernel_follows(filter->parser.target, feature) ||
	       xr_parser_rejects(&filter->parser, XR_REASON_UNSUPPORTED, column(filter),
				 "this kernel's filters lack %s, which takes %s", what,
				 xr_feature_requirement(filter->parser.arena, feature));
}

static bool tests_equality(const struct filter *filter)
{
	return xr_equal(filter->op, "==") || xr_equal(filter->op, "!=");
}

static bool parse_field(struct filter *filter)
{
	struct xr_parser *parser = &filter->parser;
	const char *name = name_at(filter, filter->at);
	xr_strings names = { 0 };

	if (!*name)
		return malformed(filter, "a filter's term is FIELD OP VALUE, and the field is missing");
	filter->field = xr_record_field_named(&filter->event->fields, name);
	if (!filter->field) {
		filter->field = field_among(generic_fields, XR_COUNT(generic_fields), name);
		if (filter->field && xr_record_field_named(&filter->event->unrecorded, name))
			return xr_parser_rejects(
				parser, XR_REASON_NOT_FOUND, column(filter),
				"the event has a field %s, which is not recorded; add it to the arguments, "
				"or for the running task's write it in capitals",
				name);
		if (filter->field &&
		    !needs(filter, *name == 'C' ? XR_FEATURE_FILTER_CAPITALS : XR_FEATURE_FILTER_TASK_FIELDS, name))
			return false;
	}
	if (!filter->field)
		filter->field = field_among(xr_common_fields, XR_COUNT(xr_common_fields), name);
	if (!filter->field && filter->event->has_all_fields) {
		XR_EACH (field, &filter->event->fields)
			if (!xr_starts_with(field->name, "__probe_"))
				XR_PUSH(parser->arena, &names, field->name);
		XR_PUSH(parser->arena, &names, "common_pid, comm, cpu");
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column(filter),
					 "the event records no field %s; a filter can test %s", name,
					 xr_join(parser->arena, &names, 40));
	}
	if (filter->field && filter->field->is_displaced)
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is or follows a parameter of 64 bits, and the event has a false value for it; probe "
			       "the call as sys_NAME",
			       name);
	if (!filter->field)
		xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column(filter),
			       "these files do not show the fields that a filter tests; add vmlinux with --with");
	filter->at += strlen(name);
	return true;
}

static bool parse_operator(struct filter *filter)
{
	static const char *const operators[] = { "~", "!=", "==", "<=", "<", ">=", ">", "&" };

	skip_spaces(filter);
	for (size_t i = 0; i < XR_COUNT(operators); i++)
		if (take(filter, operators[i])) {
			filter->op = operators[i];
			skip_spaces(filter);
			return *filter->op != '&' || needs(filter, XR_FEATURE_FILTER_BIT_TESTS, "&");
		}
	return malformed(filter, "one of == != < <= > >= & ~ must follow the field");
}

static bool is_of_task(const struct xr_record_field *field)
{
	return field && field == field_among(generic_fields, XR_COUNT(generic_fields), field->name);
}

/* The kernel looks for the TEXT of *TEXT in the last bytes of an array, wherever its string ends. */
static void judge_suffix(struct filter *filter, const char *pattern)
{
	const struct xr_record_field *field = filter->field;
	int last = (int)strlen(pattern) - 1;

	if (field && (xr_field_bound(field) || is_of_task(field)) && *pattern == '*' && last &&
	    !strpbrk(pattern + 1, "*?[\\"))
		xr_parser_says(
			&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			"the kernel would look for %s at the end of the array %s, not of its text; write %.*s[%c]",
			pattern + 1, field->name, last, pattern, pattern[last]);
}

/* The kernel takes any pattern, and compares those that it does not understand letter by letter. */
static bool judge_pattern(struct filter *filter, const char *pattern)
{
	const char *middle = pattern + (*pattern == '*');
	const char *special = strpbrk(middle, "*?[");

	if (special && !xr_equal(special, "*") && !needs(filter, XR_FEATURE_FILTER_GLOBS, "? [] or an inner *"))
		return false;
	if (special && xr_is_digit(*pattern) && xr_kernel_follows(filter->parser.target, XR_FEATURE_FILTER_INDEXES))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "the kernel sees no wildcard in a pattern that begins with a digit; write [%c]%s",
			       *pattern, pattern + 1);
	judge_suffix(filter, pattern);
	return true;
}

/* The fewest characters that match. */
static size_t shortest_match(const char *pattern)
{
	size_t length = 0;

	for (const char *at = pattern; *at; at++) {
		const char *close = *at == '[' && at[1] ? strchr(at + 2 + (at[1] == '!' && at[2]), ']') : NULL;

		length += *at != '*';
		at = close ? close : at + (*at == '\\' && at[1]);
	}
	return length;
}

/* Text that is copied to an array is cut short, as a task's name is. An array of one runs on past its struct. */
static void judge_length(struct filter *filter, const char *text)
{
	const struct xr_record_field *field = filter->field;
	unsigned room = xr_field_bound(field) ? field->size : field->length;
	const bool is_pattern = *filter->op == '~' && strpbrk(text, "*?[!");

	if (room <= 1 ||
	    (is_pattern ? shortest_match(text + (*text == '!')) : strlen(text)) <= room - !field->is_unterminated)
		return;
	if (is_pattern)
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_LIMIT, column(filter),
			       "%s holds only %u characters, so it never matches this; shorten the pattern",
			       field->name, room - 1);
	else
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_LIMIT, column(filter),
			       "%s holds only %u characters, so it never equals this; write \"%.*s\"", field->name,
			       room - 1, (int)room - 1, text);
}

/*
 * Where no NUL ends the text, only the tests for TEXT* and *TEXT* keep to its length. Equality holds for any beginning
 * of what was asked, and other patterns run past the end or stop short of it.
 */
static void judge_unterminated(struct filter *filter, const char *text)
{
	const struct xr_record_field *field = filter->field;
	const char *pattern = text + (*text == '!'), *special = strpbrk(pattern + (*pattern == '*'), "*?[\\");

	if (field->is_unterminated && !xr_field_bound(field) &&
	    !(*filter->op == '~' && special && xr_equal(special, "*")))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "no NUL ends %s, so the kernel would match other text too; write ~ \"TEXT*\" or ~ "
			       "\"*TEXT*\", and test its length if the event has that",
			       field->name);
}

/* The root is named `/`, and the kernel gives some files that have no folder such names as `dev/zero`. */
static bool is_path(const char *text)
{
	return strchr(text, '/') && !xr_equal(text, "/") && !xr_starts_with(text, "dev/") && !strchr(text, ':');
}

/* Texts that the kernel takes, and that nothing recorded equals. */
static void judge_spelling(struct filter *filter, const char *text)
{
	const char *escape = strchr(text, '\\');
	const bool is_pattern = *filter->op == '~';

	if (escape && escape[1] && strchr("nrt0", escape[1]) && (escape == text || escape[-1] != '\\'))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "a filter has no escapes, so \\%c is not that character; use ~ with ? or * in its place",
			       escape[1]);
	else if (filter->field && filter->field->is_symbol && *text && !xr_starts_with(text, "0x") &&
		 !strchr(text, '/') &&
		 !(is_pattern && (strpbrk(text, "]?") || xr_ends_with(text, "*") || strstr(text, "+*"))))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is recorded as NAME+OFFSET/SIZE, which is never this; write ~ \"%.*s+*\"",
			       filter->field->name, (int)strcspn(text, "+"), text);
	else if (filter->field && filter->field->is_file_name && is_path(text + (is_pattern ? strspn(text, "!*") : 0)))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is a file's own name, without its folders; test that, and a folder through the "
			       "dentry's d_parent",
			       filter->field->name);
}

static bool parse_string(struct filter *filter)
{
	const char *close = strchr(filter->at + 1, *filter->at);

	if (!tests_equality(filter) && *filter->op != '~')
		return malformed(filter, "text is compared with ==, != or ~");
	if (filter->field && !xr_field_is_string(filter->field))
		return malformed(filter, "%s is a number; to compare text, record it as a string", filter->field->name);
	if (!close)
		return malformed(filter, "the closing quote is missing");
	if (close - filter->at - 1 > MAX_STRING)
		return xr_parser_rejects(&filter->parser, XR_REASON_LIMIT, column(filter),
					 "a filter's text has at most %d characters", MAX_STRING);

	const char *text = xr_strndup(filter->parser.arena, filter->at + 1, (size_t)(close - filter->at - 1));

	if (*filter->op == '~' && !judge_pattern(filter, text + (*text == '!')))
		return false;
	if (filter->field) {
		judge_length(filter, text);
		judge_unterminated(filter, text);
	}
	judge_spelling(filter, text);
	filter->at = close + 1;
	return true;
}

/*
 * The kernel compares the bytes as they lie, and the trace shows them so. A spec's number is swapped for it, unless it
 * may have been copied from the trace.
 */
static void judge_swapped_number(struct filter *filter, const char *text, uint64_t number)
{
	const struct xr_record_field *field = filter->field;
	struct xr_parser *parser = &filter->parser;
	const uint64_t swapped = __builtin_bswap64(number) >> (64 - 8 * field->size);
	const char *order = parser->target->arch.big_endian ? "little-endian" : "in network order";
	const bool is_hex = xr_starts_with(text, "0x") || xr_starts_with(text, "0X");

	if (number && strchr("<>", *filter->op)) {
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is %s, so a filter cannot test its range; use == or &", field->name, order);
	} else if (swapped == number || (!filter->respelled && is_hex)) {
		return;
	} else if (!filter->respelled) {
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is %s, and is compared as it lies; for %s write 0x%" PRIx64, field->name, order,
			       text, swapped);
	} else if (field->is_shown_in_decimal || field->is_signed) {
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is %s, so %s may be the number or its bytes as the trace shows them; record it "
			       "by name and without a type, and write the number in decimal",
			       field->name, order, text);
	} else if (is_hex) {
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is %s; write %" PRIu64 " for the number %s, or %" PRIu64
			       " for the one that the trace shows as %s",
			       field->name, order, number, text, swapped, text);
	} else {
		xr_text_format(filter->respelled, "%.*s0x%" PRIx64, (int)(filter->at - filter->copied), filter->copied,
			       swapped);
		filter->copied = filter->at + strlen(text);
	}
}

/* The kernel takes all of these tests, and some give one answer whatever the field holds. */
static void judge_comparison(struct filter *filter, const char *text, uint64_t magnitude, bool negative)
{
	const struct xr_record_field *field = filter->field;
	struct xr_parser *parser = &filter->parser;
	bool has_sign_bit = negative || (field->is_signed && strchr("<>", *filter->op));

	if (xr_field_is_array(field) || field->size > 8 || field->size & (field->size - 1))
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s is an array or a struct, which a filter cannot compare", field->name);
	else if (is_of_task(field) && *filter->op == '&')
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "the kernel never finds a bit in %s; use ==, != or a range", field->name);
	else if ((field->has_lost_sign && strchr("<>", *filter->op)) ||
		 (field->is_widened_int && tests_equality(filter) && field->size > 4 && magnitude > INT32_MAX))
		xr_parser_says(
			parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			"the static event holds the signed %s as an unsigned word; add it to the arguments (Linux "
			"5.15), or "
			"probe the call as sys_NAME",
			field->name);
	else if (!field->is_signed && !magnitude && (xr_equal(filter->op, "<") || xr_equal(filter->op, ">=")))
		xr_parser_says(
			parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			"%s is unsigned, so never below 0; record it with a signed type, or test its sign with &",
			field->name);
	else if (field->size && field->size < 8 &&
		 (magnitude - (negative && magnitude)) >> (field->size * 8 - has_sign_bit))
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_LIMIT, column(filter),
			       "%s has %u bits, and the kernel cuts %s to those", field->name, field->size * 8, text);
	else if (field->size && field->is_swapped)
		judge_swapped_number(filter, text, magnitude);
}

static bool parse_number(struct filter *filter)
{
	const struct xr_record_field *field = filter->field;
	bool negative = *filter->at == '-';
	const char *text = name_at(filter, filter->at + negative);
	uint64_t magnitude;

	if (field && xr_field_is_string(field))
		return malformed(filter, "%s is text, so its value needs quotes", field->name);
	if (*filter->op == '~')
		return malformed(filter, "~ matches text, which needs quotes");
	if (strlen(text) > MAX_NUMBER || !xr_parse_uint(text + negative, 0, &magnitude) ||
	    (field && field->is_signed && magnitude > (uint64_t)INT64_MAX + negative))
		return malformed(filter, "%s is not a number that fits 64 bits", text);
	if (field && negative && !field->is_signed)
		return malformed(filter, "%s is unsigned; to compare it with %s, record it with a signed type",
				 field->name, text);
	if (field)
		judge_comparison(filter, text, magnitude, negative);
	filter->at += strlen(text);
	return true;
}

/* FIELD.function == NAME */
static bool parse_function(struct filter *filter)
{
	struct xr_parser *parser = &filter->parser;
	const char *name = xr_strndup(parser->arena, filter->at, strcspn(filter->at, " \t"));
	struct xr_name_match match;

	if (!xr_parser_needs(parser, XR_FEATURE_FILTER_FUNCTIONS, column(filter), "FIELD.function"))
		return false;
	if (!tests_equality(filter) || (filter->field && filter->field->size != parser->target->arch.abi->word_size))
		return malformed(filter, ".function takes a field of a word's size, and == or !=");
	if (xr_is_digit(*name))
		return xr_parser_rejects(parser, XR_REASON_BARE_ADDRESS, column(filter),
					 "an address changes from boot to boot; name the function");
	if (!xr_target_is_user(parser->target) &&
	    (!xr_parser_read(parser, xr_kallsyms_find(parser->arena, parser->target, name, &match, parser->err)) ||
	     (!match.symbol && !xr_parser_lacks_symbol(parser, NULL, name, match.unlisted, column(filter)))))
		return false;
	filter->at += strlen(name);
	return true;
}

/* CPUS{0-3,8} */
static bool parse_cpus(struct filter *filter)
{
	if (!xr_parser_needs(&filter->parser, XR_FEATURE_FILTER_CPU_LISTS, column(filter), "CPUS{}"))
		return false;
	if ((filter->field && xr_field_is_string(filter->field)) || (!tests_equality(filter) && *filter->op != '&'))
		return malformed(filter, "CPUS{} takes a number or a mask, and ==, != or &");

	size_t length = *filter->at == '{' ? strspn(filter->at + 1, "0123456789,-") : 0;

	if (!length || !xr_is_digit(filter->at[1]) || !xr_is_digit(filter->at[length]) || filter->at[length + 1] != '}')
		return malformed(filter, "a list of processors is written CPUS{0-3,8}");
	filter->at += length + 2;
	return xr_parser_says(&filter->parser, XR_UNKNOWN, XR_REASON_PROCESSOR, column(filter),
			      "the kernel refuses a CPUS{} list that names a processor which the machine cannot have");
}

/* The kernel takes the filter, but reads the text as its own: that never matches, and older ones may fault. */
static void judge_kernel_read(struct filter *filter)
{
	const struct xr_record_field *field = filter->field;

	if (field && filter->event->has_user_pointers && xr_field_is_string_pointer(field) &&
	    xr_record_field_named(&filter->event->fields, field->name))
		xr_parser_says(&filter->parser, XR_UNSAFE, XR_REASON_UNSUPPORTED, column(filter),
			       "%s points into a program, and would be read as the kernel's memory; write %s.ustring",
			       field->name, field->name);
}

static bool parse_term(struct filter *filter)
{
	if (!parse_field(filter))
		return false;
	if (!take(filter, ".ustring"))
		judge_kernel_read(filter);
	else if (!xr_parser_needs(&filter->parser, XR_FEATURE_FILTER_USER_STRINGS, column(filter), "FIELD.ustring"))
		return false;

	bool is_function = take(filter, ".function");

	if (!parse_operator(filter))
		return false;
	if (is_function)
		return parse_function(filter);
	if (take(filter, "CPUS"))
		return parse_cpus(filter);
	if (*filter->at == '"' || *filter->at == '\'')
		return parse_string(filter);
	if (xr_is_digit(*filter->at) || *filter->at == '-')
		return parse_number(filter);
	return malformed(filter, "a number or quoted text must follow %s", filter->op);
}

static bool parse_terms(struct filter *filter)
{
	size_t depth = 0;

	do {
		for (; *filter->at == '(' || *filter->at == '!' || xr_is_space(*filter->at); filter->at++) {
			depth += *filter->at == '(';
			if (*filter->at == '!' && !needs(filter, XR_FEATURE_FILTER_NEGATION, "!"))
				return false;
		}
		if (!parse_term(filter))
			return false;
		for (; (depth && *filter->at == ')') || xr_is_space(*filter->at); filter->at++)
			depth -= *filter->at == ')';
	} while (take(filter, "&&") || take(filter, "||"));
	if (*filter->at)
		return malformed(filter, *filter->at == ')' ? "this ) closes nothing" : "&& or || must join two terms");
	return !depth || malformed(filter, "a ) is missing");
}

enum xr_code xr_judge_filter(struct xr_arena *arena, struct xr_target *target, const char *text,
			     const struct xr_filtered *event, const char **respelled, struct xr_verdict *out,
			     struct xr_error *err)
{
	struct xr_text for_kernel = { .arena = arena };
	struct filter filter = { .parser = { .arena = arena, .target = target, .err = err },
				 .event = event,
				 .text = text,
				 .at = text,
				 .respelled = respelled ? &for_kernel : NULL,
				 .copied = text };

	if (strlen(text) <= MAX_FILTER)
		parse_terms(&filter);
	xr_text_add(&for_kernel, filter.copied);
	if (XR_MAX(strlen(text), strlen(xr_text_string(&for_kernel))) > MAX_FILTER)
		xr_parser_says(&filter.parser, XR_REJECT, XR_REASON_LIMIT, MAX_FILTER + 1,
			       "a filter has at most %d characters", MAX_FILTER);
	if (respelled)
		*respelled = xr_text_string(&for_kernel);
	*out = filter.parser.verdict;
	return filter.parser.code;
}

struct xr_filtered xr_recorded_by_static(const struct xr_static_event *event)
{
	return (struct xr_filtered){ .fields = event->fields,
				     .has_all_fields = event->has_all_fields,
				     .has_user_pointers = xr_equal(event->group, "syscalls") };
}

struct xr_filtered xr_recorded_by(struct xr_arena *arena, const struct xr_target *target,
				  const struct xr_parsed *parsed)
{
	static const char *const at_entry[] = { "__probe_ip", NULL };
	static const char *const at_return[] = { "__probe_func", "__probe_ret_ip", NULL };
	struct xr_filtered event = { .has_all_fields = true };
	unsigned word = target->arch.abi->word_size;

	if (parsed->definition.place.kind != XR_EVENT_EPROBE)
		for (const char *const *name = parsed->definition.is_return ? at_return : at_entry; *name; name++)
			XR_PUSH(arena, &event.fields, { .type = "unsigned long", .name = *name, .size = word });
	XR_EACH (stored, &parsed->stored) {
		const char *type = stored->count ? "u8[]" : stored->is_string ? "__data_loc char[]" : "u8";

		XR_PUSH(arena, &event.fields,
			{ .type = type,
			  .name = stored->name,
			  .size = stored->size,
			  .is_swapped = stored->is_swapped,
			  .is_symbol = xr_equal(stored->type, "symstr"),
			  .is_shown_in_decimal = *stored->type == 'u' && xr_is_digit(stored->type[1]),
			  .is_signed = *stored->type == 's' && xr_is_digit(stored->type[1]) });
	}
	return event;
}
