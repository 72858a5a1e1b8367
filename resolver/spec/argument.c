#include "spec/argument.h"

#include "kernel/limits.h"

enum {
	MAX_NESTING = 32,
	MAX_STEPS = 64,
	MAX_POINTERS = 8,
	MAX_EXPRESSION = 1024,
};

struct parser {
	struct xr_arena *arena;
	const char *at;
	struct xr_request *request;
};

/* With the scopes of C++ and Rust: `a::b`, `::b`. */
static size_t qualified_length(const char *text)
{
	size_t length = xr_name_length(text);

	while (xr_starts_with(text + length, "::") && xr_name_length(text + length + 2))
		length += 2 + xr_name_length(text + length + 2);
	return length;
}

static void add_type_word(struct xr_text *name, const char *word, struct xr_type_name *out)
{
	if (xr_equal(word, "struct"))
		out->kind = XR_TYPE_STRUCT;
	else if (xr_equal(word, "union"))
		out->kind = XR_TYPE_UNION;
	else if (xr_equal(word, "enum"))
		out->kind = XR_TYPE_ENUM;
	else if (xr_equal(word, "__user"))
		out->user = true;
	else if (!xr_equal(word, "const") && !xr_equal(word, "volatile"))
		xr_text_format(name, "%s%s", name->chars.count ? " " : "", word);
}

bool xr_type_name_parse(struct xr_arena *arena, const char *text, size_t length, struct xr_type_name *out)
{
	struct xr_text name = { .arena = arena };

	*out = (struct xr_type_name){ .kind = XR_TYPE_TYPEDEF };
	for (const char *at = text; at < text + length;) {
		size_t word = qualified_length(at);

		if (word)
			add_type_word(&name, xr_strndup(arena, at, word), out);
		else if (*at == '*' && name.chars.count)
			out->pointers++;
		else if (!xr_is_space(*at))
			return false;
		at += word ? word : 1;
	}
	out->name = xr_text_string(&name);
	return *out->name && out->pointers <= MAX_POINTERS;
}

static bool take(struct parser *parser, const char *token)
{
	while (xr_is_space(*parser->at))
		parser->at++;
	if (!xr_starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static const char *expected(const struct parser *parser, const char *what)
{
	return *parser->at ? xr_format(parser->arena, "expected %s at '%s'", what, parser->at)
			   : xr_format(parser->arena, "expected %s at its end", what);
}

static const char *take_name(struct parser *parser, bool is_root)
{
	take(parser, "");
	size_t sigil = is_root && (*parser->at == '$' || *parser->at == '%');
	size_t length = (is_root && !sigil ? qualified_length : xr_name_length)(parser->at + sigil);

	if (!length || xr_is_digit(*parser->at))
		return NULL;
	parser->at += sigil + length;
	return xr_strndup(parser->arena, parser->at - sigil - length, sigil + length);
}

static const char *add_step(struct parser *parser, struct xr_path_step step, const char *start, const char *end)
{
	if (parser->request->steps.count == MAX_STEPS)
		return "it has too many steps";
	step.operand = xr_strndup(parser->arena, start, (size_t)(end - start));
	XR_PUSH(parser->arena, &parser->request->steps, step);
	return NULL;
}

static const char *parse_index(struct parser *parser, int64_t *out)
{
	bool negative = take(parser, "-");
	size_t length = xr_name_length(parser->at);
	uint64_t number;

	if (!xr_parse_uint(xr_strndup(parser->arena, parser->at, length), 0, &number) || number > INT32_MAX)
		return expected(parser, "a constant index below 2^31");
	parser->at += length;
	*out = negative ? -(int64_t)number : (int64_t)number;
	return take(parser, "]") ? NULL : expected(parser, "']'");
}

static const char *parse_suffixes(struct parser *parser, const char *start)
{
	const char *problem = NULL;

	while (!problem) {
		const char *end = parser->at;
		struct xr_path_step step = { .kind = XR_STEP_INDEX };

		if (take(parser, "[")) {
			problem = parse_index(parser, &step.index);
		} else {
			step.kind = take(parser, "->") ? XR_STEP_ARROW : XR_STEP_DOT;
			if (step.kind == XR_STEP_DOT && !take(parser, "."))
				return NULL;
			step.member = take_name(parser, false);
			problem = step.member ? NULL : expected(parser, "a member's name");
		}
		if (!problem)
			problem = add_step(parser, step, start, end);
	}
	return problem;
}

/* With no binary operators, parentheses that an operand follows can only be a cast. */
static bool take_cast(struct parser *parser, struct xr_type_name *out)
{
	const char *close = *parser->at == '(' ? strchr(parser->at, ')') : NULL;

	if (!close)
		return false;
	const char *next = close + 1 + strspn(close + 1, " \t");

	if (!*next || !(xr_is_name_char(*next) || strchr("(*&$%:", *next)) ||
	    !xr_type_name_parse(parser->arena, parser->at + 1, (size_t)(close - parser->at - 1), out))
		return false;
	parser->at = next;
	return true;
}

static bool take_prefix(struct parser *parser, struct xr_path_step *step)
{
	if (take(parser, "*"))
		step->kind = XR_STEP_STAR;
	else if (take(parser, "&"))
		step->kind = XR_STEP_ADDRESS;
	else if (take_cast(parser, &step->type))
		step->kind = XR_STEP_CAST;
	else
		return false;
	return true;
}

static const char *parse_expression(struct parser *parser, int depth)
{
	struct xr_path_step prefix = { 0 };
	const char *problem;

	if (depth == MAX_NESTING)
		return "it is nested too deeply";
	bool has_prefix = take_prefix(parser, &prefix);
	const char *start = parser->at;

	if (has_prefix) {
		problem = parse_expression(parser, depth + 1);
		return problem ? problem : add_step(parser, prefix, start, parser->at);
	}
	if (take(parser, "(")) {
		problem = parse_expression(parser, depth + 1);
		if (problem || !take(parser, ")"))
			return problem ? problem : expected(parser, "')'");
	} else {
		parser->request->root = take_name(parser, true);
		if (!parser->request->root)
			return expected(parser, "a variable's name");
	}
	return parse_suffixes(parser, start);
}

static unsigned size_in_bits(const char *digits)
{
	uint64_t bits;

	return xr_parse_uint(digits, 10, &bits) && (bits == 8 || bits == 16 || bits == 32 || bits == 64)
		       ? (unsigned)bits
		       : 0;
}

static const char *parse_element(struct xr_arena *arena, const char *type, struct xr_store *store)
{
	const char *container = *type == 'b' ? strchr(type, '/') : NULL;

	store->element = type;
	if (xr_equal(type, "string") || xr_equal(type, "ustring")) {
		store->is_string = true;
	} else if (xr_equal(type, "symbol") || xr_equal(type, "symstr") || xr_equal(type, "%pd") ||
		   xr_equal(type, "%pD")) {
		store->word_sized = true;
	} else if (xr_equal(type, "char")) {
		store->bits = 8;
	} else if (container && size_in_bits(container + 1)) {
		store->bits = size_in_bits(container + 1);
	} else if (*type && strchr("sux", *type) && (!type[1] || size_in_bits(type + 1))) {
		store->format = *type;
		store->bits = size_in_bits(type + 1);
	} else {
		return xr_format(
			arena,
			"'%s' is no type; use s, u or x with an optional 8, 16, 32 or 64, char, string, ustring, "
			"symbol, symstr, %%pd, %%pD or bW@O/C",
			type);
	}
	return NULL;
}

const char *xr_store_parse(struct xr_arena *arena, struct xr_store *store)
{
	char *type = xr_strdup(arena, store->text);
	char *length = strchr(type, '[');
	uint64_t count;

	if (length) {
		bool closed = xr_ends_with(length, "]");

		length[strlen(length) - 1] = '\0';
		*length = '\0';
		if (!closed || !xr_parse_uint(length + 1, 0, &count) || !count || count > XR_MAX_ARRAY_LENGTH)
			return xr_format(arena, "an array type is TYPE[N], with N from 1 to %d", XR_MAX_ARRAY_LENGTH);
		store->count = (unsigned)count;
	}
	return parse_element(arena, type, store);
}

static bool cut_suffix(char *text, const char *suffix)
{
	if (!xr_ends_with(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

static void cut_address_space(char *text, struct xr_request *request)
{
	request->user |= cut_suffix(text, "@user");
	request->kernel |= cut_suffix(text, "@kernel");
}

static enum xr_arg_form form_of(const char *text)
{
	const char *word = text + 1;

	if (*text != '$')
		return strchr("%@+-\\", *text) ? XR_ARG_RAW : XR_ARG_EXPRESSION;
	if (xr_name_length(word) == strlen("params") && xr_starts_with(word, "params"))
		return XR_ARG_PARAMS;
	if (xr_name_length(word) == strlen("vars") && xr_starts_with(word, "vars"))
		return XR_ARG_VARS;
	return xr_name_length(word) == strlen("retval") && xr_starts_with(word, "retval") ? XR_ARG_EXPRESSION
											  : XR_ARG_RAW;
}

static const char *parse_name(struct xr_arena *arena, const char **text, struct xr_request *out)
{
	size_t length = strcspn(*text, "=\"");

	if ((*text)[length] != '=')
		return NULL;
	out->name = xr_strndup(arena, *text, length);
	*text += length + 1;
	if (!xr_is_identifier(out->name))
		return "its name must be letters, digits and _, and not start with a digit";
	return length > XR_MAX_ARG_NAME ? xr_format(arena, "its name is longer than %d characters", XR_MAX_ARG_NAME)
					: NULL;
}

const char *xr_request_parse(struct xr_arena *arena, const char *text, struct xr_request *out)
{
	*out = (struct xr_request){ 0 };
	const char *problem = parse_name(arena, &text, out);

	if (problem || !*text)
		return problem ? problem : "nothing follows the =";
	if (strlen(text) > MAX_EXPRESSION)
		return xr_format(arena, "it is longer than %d characters", MAX_EXPRESSION);
	char *expression = xr_strdup(arena, text);

	out->form = form_of(text);
	out->expression = expression;
	if (out->form == XR_ARG_PARAMS || out->form == XR_ARG_VARS)
		return out->name || text[1 + xr_name_length(text + 1)]
			       ? "it stands for many values, so it takes no name, member or type"
			       : NULL;
	if (out->form == XR_ARG_EXPRESSION)
		cut_address_space(expression, out);
	char *colon = strchr(expression, ':');

	while (colon && colon[1] == ':' && out->form == XR_ARG_EXPRESSION)
		colon = strchr(colon + 2, ':');
	if (colon) {
		*colon = '\0';
		out->store.text = colon + 1;
	}
	if (out->form == XR_ARG_RAW)
		return NULL;
	cut_address_space(expression, out);
	if (out->user && out->kernel)
		return "it has both @user and @kernel";
	struct parser parser = { arena, expression, out };

	problem = parse_expression(&parser, 0);
	if (!problem && *parser.at == ',')
		problem = "spaces separate arguments, with no comma";
	if (!problem && *parser.at)
		problem = expected(&parser, "'->', '.', '[' or ':' (probes cannot do arithmetic)");
	return problem || !colon ? problem : xr_store_parse(arena, &out->store);
}

const char *xr_request_name(struct xr_arena *arena, const struct xr_request *request)
{
	if (request->name || request->form == XR_ARG_RAW)
		return request->name;
	if (!request->steps.count && xr_equal(request->root, "$retval"))
		return NULL;
	const char *scope_end = strrchr(request->root, ':');
	const char *name = scope_end ? scope_end + 1 : request->root + !xr_is_name_char(*request->root);

	XR_EACH (step, &request->steps)
		if (step->member)
			name = step->member;
	if (request->steps.count || !request->store.text)
		return name;
	const char *type = request->store.text + (*request->store.text == '%');

	return xr_format(arena, "%s_%.*s", name, (int)xr_name_length(type), type);
}
