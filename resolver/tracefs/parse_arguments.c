/* A line's arguments: [NAME=]FETCH[:TYPE], and the limits on each and on all of them. */
#include "kernel/limits.h"
#include "tracefs/parser.h"
#include "types/meaning.h"
#include "uprobe/word_size.h"

#include <stdlib.h>

enum {
	MAX_RECORD = 3072,
	MAX_LONG_ARGUMENT = 255,
	MAX_NAME_TYPES = 256,	  /* the kernel's buffer for what %pd and %pD stand for */
	SHALLOW_FETCH = 32,	  /* too few characters to reach any kernel's limit on depth */
	MAX_EXPANDED_NAMES = 128, /* the kernel's buffer for what $arg* and $argN stand for */
	STRING_FIELD = 4,	  /* a string's offset and length */
};

struct type {
	const char *name; /* as stored, so a bitfield has its container's */
	unsigned size, count;
	unsigned column;
	bool is_given, is_string, is_bitfield;
};

static unsigned word_size(const struct xr_parser *parser)
{
	return parser->target->arch.abi->word_size;
}

static bool is_eprobe(const struct xr_parser *parser)
{
	return parser->definition->place.kind == XR_EVENT_EPROBE;
}

/* Whether the kernel rewrites $arg*, %pd and the like before it parses them. */
static bool expands_arguments(const struct xr_parser *parser)
{
	return parser->definition->place.kind != XR_EVENT_UPROBE && !is_eprobe(parser);
}

static unsigned integer_size(const char *bits)
{
	static const char *const widths[] = { "8", "16", "32", "64" };

	for (size_t i = 0; i < XR_COUNT(widths); i++)
		if (xr_equal(bits, widths[i]))
			return 1U << i;
	return 0;
}

static bool parse_bitfield(struct xr_parser *parser, const char *text, struct type *type)
{
	const char *at = strchr(text, '@'), *slash = strchr(text, '/');
	uint64_t width, offset, container;

	if (!at || !slash || slash < at ||
	    !xr_parse_uint(xr_strndup(parser->arena, text + 1, (size_t)(at - text - 1)), 0, &width) ||
	    !xr_parse_uint(xr_strndup(parser->arena, at + 1, (size_t)(slash - at - 1)), 0, &offset) ||
	    !xr_parser_unsigned(parser, slash + 1, 0, &container) || container > 64 ||
	    !integer_size(xr_format(parser->arena, "%u", (unsigned)container)))
		return xr_parser_malformed(
			parser, type->column,
			"a bitfield is written bWIDTH@OFFSET/CONTAINER, in a container of 8, 16, 32 or 64");
	if (!width || width > container || offset > container - width)
		return xr_parser_malformed(parser, type->column,
					   "the bitfield is empty, or does not fit its container");
	type->name = xr_format(parser->arena, "u%u", (unsigned)container);
	type->size = (unsigned)container / 8;
	type->is_bitfield = true;
	return true;
}

static bool parse_type_name(struct xr_parser *parser, const char *text, struct type *type)
{
	static const struct {
		const char *name;
		enum xr_feature feature;
		unsigned size; /* 0 for a word */
	} named[] = {
		{ "string", XR_FEATURE_STRINGS, STRING_FIELD },
		{ "ustring", XR_FEATURE_USER_ACCESS, STRING_FIELD },
		{ "symstr", XR_FEATURE_SYMSTR, STRING_FIELD },
		{ "symbol", XR_FEATURE_ARRAYS, 0 },
		{ "char", XR_FEATURE_CHAR, 1 },
	};

	type->name = text;
	if (*text == 'b')
		return xr_parser_needs(parser, XR_FEATURE_BITFIELDS, type->column, "bitfields") &&
		       parse_bitfield(parser, text, type);
	if (*text && strchr("usx", *text) && integer_size(text + 1)) {
		type->size = integer_size(text + 1);
		return *text != 'x' ||
		       xr_parser_needs(parser, XR_FEATURE_HEX_TYPES, type->column, "the types x8 to x64");
	}
	if (xr_starts_with(text, "sym") && parser->definition->place.kind == XR_EVENT_UPROBE &&
	    xr_kernel_follows(parser->target, XR_FEATURE_UPROBE_REFUSES_SYMBOLS))
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, type->column,
					 "a uprobe cannot record a symbol; use x%u", word_size(parser) * 8);
	for (size_t i = 0; i < XR_COUNT(named); i++) {
		if (!xr_equal(text, named[i].name))
			continue;
		type->size = named[i].size ? named[i].size : word_size(parser);
		type->is_string = named[i].size == STRING_FIELD;
		return xr_parser_needs(parser, named[i].feature, type->column,
				       xr_format(parser->arena, "the type %s", text));
	}
	return xr_parser_malformed(
		parser, type->column,
		"the kernel has no type \"%s\"; it has u8 to u64, s8 to s64, x8 to x64, string, ustring, "
		"symbol and bitfields",
		text);
}

static bool parse_type(struct xr_parser *parser, char *text, struct type *type)
{
	char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL;
	uint64_t count;

	if (!open)
		return parse_type_name(parser, text, type);

	unsigned column = type->column + (unsigned)(open + 1 - text);

	if (!close)
		return xr_parser_malformed(parser, type->column + (unsigned)strlen(text), "a ] is missing");
	if (close[1])
		return xr_parser_malformed(parser, type->column + (unsigned)(close + 1 - text),
					   "nothing may follow the ]");
	*open = *close = '\0';
	if (!xr_parser_unsigned(parser, open + 1, 0, &count) || !count || count > XR_MAX_ARRAY_LENGTH)
		return xr_parser_malformed(parser, column, "an array's length is a number from 1 to %d",
					   XR_MAX_ARRAY_LENGTH);
	type->count = (unsigned)count;
	return xr_parser_needs(parser, XR_FEATURE_ARRAYS, column, "arrays") && parse_type_name(parser, text, type);
}

static bool is_memory(const struct xr_fetch *fetch)
{
	return fetch->last == XR_FETCH_MEMORY || fetch->last == XR_FETCH_USER_MEMORY;
}

static bool check_pairing(struct xr_parser *parser, const struct xr_fetch *fetch, const struct type *type)
{
	bool is_symstr = xr_equal(type->name, "symstr");

	if (fetch->last == XR_FETCH_TEXT && !is_eprobe(parser) && (type->count || !xr_equal(type->name, "string")))
		return xr_parser_malformed(parser, type->column, "$comm and quoted text can only have the type string");
	if (is_symstr && (type->count || (fetch->last != XR_FETCH_VALUE && fetch->last != XR_FETCH_FIELD &&
					  fetch->last != XR_FETCH_MEMORY)))
		return xr_parser_malformed(parser, type->column,
					   "symstr takes one value from a register, the stack or kernel memory");
	if (!is_symstr && type->is_string && (fetch->last == XR_FETCH_VALUE || fetch->last == XR_FETCH_SAVED))
		return xr_parser_malformed(parser, type->column, "a string is read from memory: write +0(FETCH):%s",
					   type->name);
	if (type->count && (type->is_string ? !is_memory(fetch) : fetch->last != XR_FETCH_MEMORY))
		return xr_parser_malformed(
			parser, type->column,
			"an array is read from memory, and unless it holds strings not with +u: write "
			"+0(FETCH)");
	return true;
}

/* Storing takes a slot of its own unless it can replace a last memory read. */
static unsigned count_slots(const struct xr_fetch *fetch, const struct type *type)
{
	bool replaces_read = is_memory(fetch) && !xr_equal(type->name, "symstr") && !(type->is_string && type->count);

	return fetch->slots + !replaces_read + type->is_bitfield + (type->count > 0);
}

static bool apply_btf_type(struct xr_parser *parser, struct xr_fetch *fetch, struct type *type, unsigned column)
{
	if (type->is_given)
		return !strstr(type->name, "string") || xr_btf_as_string(parser, column, fetch);

	const char *name = xr_btf_stored_type(parser->arena, &fetch->typed);

	if (name) {
		type->name = name;
		type->size = integer_size(name + 1);
	}
	type->is_bitfield = fetch->typed.bit_size;
	return true;
}

/* %pd and %pD stand for the reads that lead from a dentry or a file to its name. */
static bool expand_name_type(struct xr_parser *parser, struct xr_token whole, struct xr_token *body)
{
	bool is_file = xr_ends_with(body->text, ":%pD");
	int length = (int)(strlen(body->text) - strlen(":%pd"));

	if ((!is_file && !xr_ends_with(body->text, ":%pd")) || !expands_arguments(parser))
		return true;
	if (!xr_parser_needs(parser, XR_FEATURE_DENTRY_TYPES, body->column + (unsigned)length + 1,
			     "the types %pd and %pD"))
		return false;
	/* Only the offsets' lengths matter here. */
	body->text = xr_format(parser->arena, "+0x0(+0x28(%s%.*s%s)):string", is_file ? "+0x48(" : "", length,
			       body->text, is_file ? ")" : "");
	parser->name_types_length += body->column - whole.column + strlen(body->text) + 1;
	return parser->name_types_length <= MAX_NAME_TYPES ||
	       xr_parser_rejects(parser, XR_REASON_LIMIT, whole.column,
				 "the arguments with %%pd and %%pD pass %d characters together once the kernel has "
				 "spelled them out; write some as +0(+OFFSET(FETCH)):string",
				 MAX_NAME_TYPES);
}

size_t xr_longest_fetch(struct xr_target *target)
{
	return xr_kernel_has(target, XR_FEATURE_LONG_ARGUMENTS) == XR_YES ? MAX_LONG_ARGUMENT : XR_MAX_ARG_TEXT;
}

static bool check_length(struct xr_parser *parser, struct xr_token body)
{
	size_t length = strlen(body.text);

	if (length <= xr_longest_fetch(parser->target))
		return true;
	if (length <= MAX_LONG_ARGUMENT && xr_kernel_has(parser->target, XR_FEATURE_LONG_ARGUMENTS) == XR_CANNOT_TELL)
		return xr_parser_needs(
			parser, XR_FEATURE_LONG_ARGUMENTS, body.column,
			xr_format(parser->arena, "arguments of more than %d characters", XR_MAX_ARG_TEXT));
	return xr_parser_rejects(parser, XR_REASON_LIMIT, body.column,
				 "the argument has %zu characters with its type, and at most %zu fit", length,
				 xr_longest_fetch(parser->target));
}

static bool check_record(struct xr_parser *parser, unsigned size, unsigned column)
{
	if (size <= MAX_RECORD)
		return true;
	if (xr_kernel_follows(parser->target, XR_FEATURE_RECORD_LIMIT))
		return xr_parser_rejects(parser, XR_REASON_LIMIT, column,
					 "the arguments so far take %u bytes, and an event holds at most %d", size,
					 MAX_RECORD);
	return xr_parser_says(
		parser, XR_UNSAFE, XR_REASON_LIMIT, column,
		"the arguments so far take %u bytes, and past %d this kernel may drop the event's records", size,
		MAX_RECORD);
}

/* Until it had the x types, the kernel's default was uN, which it printed in hex. */
static bool is_word_type(struct xr_parser *parser, const struct type *type)
{
	char letter = xr_kernel_follows(parser->target, XR_FEATURE_HEX_TYPES) ? 'x' : 'u';

	return type->name[0] == letter && type->size == word_size(parser) && xr_is_digit(type->name[1]);
}

static bool parse_body(struct xr_parser *parser, struct xr_token body, struct xr_stored_field *field, unsigned *size)
{
	struct xr_fetch fetch = { 0 };
	struct type type = { .size = word_size(parser), .column = body.column };

	if (!*body.text)
		return xr_parser_malformed(parser, body.column, "the argument has nothing to fetch");
	if (!check_length(parser, body))
		return false;

	char *text = xr_strdup(parser->arena, body.text), *colon = strchr(text, ':');

	type.name = type.size == 4 ? "x32" : "x64";
	if (colon) {
		*colon = '\0';
		type.is_given = true;
		type.column += (unsigned)(colon + 1 - text);
		if (!xr_parser_needs(parser, XR_FEATURE_TYPES, type.column, "types") ||
		    !parse_type(parser, colon + 1, &type))
			return false;
		if (xr_equal(text, "$stack") && !is_word_type(parser, &type) &&
		    !xr_parser_needs(parser, XR_FEATURE_TYPED_STACK, type.column, "types for $stack"))
			return false;
	}
	if (!xr_parse_fetch(parser, (struct xr_token){ text, body.column }, &fetch))
		return false;
	if (fetch.last == XR_FETCH_TEXT && !type.is_given && !is_eprobe(parser))
		type = (struct type){ .name = "string", .size = STRING_FIELD, .is_string = true };
	if ((fetch.has_type && !apply_btf_type(parser, &fetch, &type, body.column)) ||
	    (!fetch.is_opaque && !check_pairing(parser, &fetch, &type)))
		return false;
	const char *why = xr_why_word_size_matters(parser->arena, parser->target, text,
						   colon ? body.text + (colon - text) : NULL);

	if (why)
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_WORD_SIZE, body.column, "%s %s", body.text, why);
	parser->is_too_deep = count_slots(&fetch, &type) > XR_MAX_FETCH_SLOTS;
	if (parser->is_too_deep)
		return xr_parser_rejects(parser, XR_REASON_LIMIT, body.column,
					 "the argument takes %u steps, and at most %d fit", count_slots(&fetch, &type),
					 XR_MAX_FETCH_SLOTS);
	field->type = type.name;
	field->size = type.size;
	field->count = type.count;
	field->is_string = type.is_string;
	field->is_swapped = fetch.has_type && xr_type_is_swapped(fetch.typed.type);
	*size += type.size * XR_MAX(type.count, 1U);
	return check_record(parser, *size, body.column);
}

bool xr_fetch_is_too_deep(struct xr_target *target, const char *fetch, const char *type)
{
	if (strlen(fetch) < SHALLOW_FETCH)
		return false;

	XR_SCRATCH(scratch);
	struct xr_error ignored; /* the whole definition is judged later, and meets it again */
	struct xr_parsed parsed = { .definition.place.kind =
					    xr_target_is_user(target) ? XR_EVENT_UPROBE : XR_EVENT_KPROBE };
	struct xr_parser parser = { .arena = scratch,
				    .target = target,
				    .err = &ignored,
				    .parsed = &parsed,
				    .definition = &parsed.definition,
				    .at_entry = true,
				    .has_retval = true };
	struct xr_token body = { type ? xr_format(scratch, "%s:%s", fetch, type) : fetch, 1 };

	parse_body(&parser, body, &(struct xr_stored_field){ 0 }, &(unsigned){ 0 });
	return parser.is_too_deep;
}

static bool check_name(struct xr_parser *parser, const char *name, unsigned column)
{
	static const char *const reserved[] = {
		"common_type", "common_flags", "common_preempt_count", "common_pid",
		"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
	};

	if (!xr_is_identifier(name))
		return xr_parser_malformed(parser, column, "an argument's name must be a C identifier");
	for (size_t i = 0; i < XR_COUNT(reserved); i++)
		if (xr_equal(name, reserved[i]))
			return xr_parser_rejects(parser, XR_REASON_NAME_CLASH, column,
						 "the kernel keeps the name %s for itself", name);
	XR_EACH (field, &parser->parsed->stored)
		if (xr_equal(name, field->name))
			return xr_parser_rejects(parser, XR_REASON_NAME_CLASH, column, "two arguments are named %s",
						 name);
	return true;
}

static const char *default_name(struct xr_parser *parser, const char *text)
{
	const char *variable = xr_strndup(parser->arena, text, strcspn(text, ":"));

	return xr_is_identifier(variable) ? variable
					  : xr_format(parser->arena, "arg%zu", parser->parsed->stored.count + 1);
}

static bool parse_argument(struct xr_parser *parser, struct xr_token token, unsigned *size)
{
	const char *equals = strchr(token.text, '=');
	size_t length = equals ? (size_t)(equals - token.text) : 0;
	struct xr_token body = equals ? (struct xr_token){ equals + 1, token.column + (unsigned)length + 1 } : token;

	if (length > XR_MAX_ARG_NAME && xr_kernel_follows(parser->target, XR_FEATURE_LIMITS_NAMES))
		return xr_parser_rejects(parser, XR_REASON_LIMIT, token.column,
					 "the argument's name has %zu characters, and at most %d fit", length,
					 XR_MAX_ARG_NAME);

	size_t fetch_length = strcspn(body.text, ":");

	XR_PUSH(parser->arena, &parser->definition->fields,
		(struct xr_event_field){ .name = equals ? xr_strndup(parser->arena, token.text, length) : NULL,
					 .fetch = xr_strndup(parser->arena, body.text, fetch_length),
					 .type = body.text[fetch_length] ? body.text + fetch_length + 1 : NULL });
	if (!expand_name_type(parser, token, &body))
		return false;

	struct xr_stored_field field = {
		.name = equals ? xr_strndup(parser->arena, token.text, length) : default_name(parser, body.text),
		.body = body.text,
		.column = token.column,
	};

	if (!check_name(parser, field.name, token.column) || !parse_body(parser, body, &field, size))
		return false;
	XR_PUSH(parser->arena, &parser->parsed->stored, field);
	return true;
}

static bool expand_all(struct xr_parser *parser, struct xr_token token, xr_tokens *out)
{
	if (!xr_parser_needs(parser, XR_FEATURE_BTF_ARGS, token.column, "$arg*"))
		return false;
	if (!parser->at_entry)
		return xr_parser_rejects(parser, XR_REASON_NOT_ENTRY, token.column,
					 "$arg* works only at a function's entry");
	if (xr_parser_prototype(parser) == XR_CANNOT_TELL) {
		XR_PUSH(parser->arena, out, { "unknown", token.column });
		return parser->code == XR_OK;
	}
	if (!parser->prototype.parameters.count || parser->prototype.variadic)
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column,
					 "$arg* needs the kernel's BTF to name every parameter of %s, and at least one",
					 parser->btf_function);
	XR_EACH (parameter, &parser->prototype.parameters)
		XR_PUSH(parser->arena, out, { parameter->name, token.column });
	return true;
}

/* With BTF, the kernel rewrites an unnamed $argN or $arg* to the parameters' names before it parses them. */
static bool expand(struct xr_parser *parser, struct xr_token token, xr_tokens *out)
{
	const xr_fields *parameters = &parser->prototype.parameters;
	char *type;

	if (xr_starts_with(token.text, "$arg*"))
		return expand_all(parser, token, out);
	if (parser->at_entry && xr_is_digit(token.text[strlen("$arg")]) && xr_parser_prototype(parser) == XR_YES &&
	    parameters->count) {
		unsigned long long number = strtoull(token.text + strlen("$arg"), &type, 10);

		if (number > parameters->count)
			return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column,
						 "%s has %zu parameter%s; NAME=%s would read the slot regardless",
						 parser->btf_function, parameters->count, xr_plural(parameters->count),
						 token.text);
		if (number && (!*type || *type == ':'))
			token.text = xr_format(parser->arena, "%s%s", parameters->items[number - 1].name, type);
	}
	XR_PUSH(parser->arena, out, token);
	return parser->code == XR_OK;
}

static bool collect(struct xr_parser *parser, xr_tokens *out)
{
	const xr_tokens *tokens = &parser->parsed->tokens;
	size_t expanded = 0;

	for (size_t i = 2; i < tokens->count; i++) {
		struct xr_token token = tokens->items[i];
		size_t first = out->count;

		if (!xr_starts_with(token.text, "$arg") || !expands_arguments(parser)) {
			XR_PUSH(parser->arena, out, token);
			continue;
		}
		if (!expand(parser, token, out))
			return false;
		for (; first < out->count && parser->has_prototype == XR_YES; first++)
			expanded += strlen(out->items[first].text) + 1;
		if (expanded > MAX_EXPANDED_NAMES)
			return xr_parser_rejects(parser, XR_REASON_LIMIT, token.column,
						 "the parameters' names pass %d characters together; write NAME=$argN",
						 MAX_EXPANDED_NAMES);
	}
	return true;
}

bool xr_parse_arguments(struct xr_parser *parser)
{
	xr_tokens tokens = { 0 };
	unsigned size = 0;

	if (!collect(parser, &tokens))
		return false;
	if (tokens.count > XR_MAX_ARGS) {
		bool drops = !xr_kernel_follows(parser->target, XR_FEATURE_REFUSES_EXTRA_ARGS);

		if (!xr_parser_says(parser, drops ? XR_UNSAFE : XR_REJECT, XR_REASON_LIMIT,
				    tokens.items[XR_MAX_ARGS].column,
				    "the line has %zu arguments, and the kernel %s %d", tokens.count,
				    drops ? "silently drops all past" : "takes at most", XR_MAX_ARGS))
			return false;
		tokens.count = XR_MAX_ARGS;
	}
	parser->parsed->arguments = tokens;
	XR_EACH (token, &tokens)
		if (!parse_argument(parser, *token, &size))
			return false;
	return true;
}
