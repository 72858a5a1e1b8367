/*
 * What a body reads. This is no parser of the language: it finds operands, and follows where their values come from
 * through casts, variables, maps and macros. Which types the members have, only a kernel can say.
 */
#include "bpftrace/values.h"

enum {
	MAX_DEPTH = 400,
	MAX_STEPS = 1 << 22, /* macros can multiply the work */
};

typedef XR_VEC(struct xr_script_value) values;

static struct xr_script_value operand(struct xr_script_walk *walk);
static struct xr_script_value expression(struct xr_script_walk *walk);
static bool may_descend(struct xr_script_walk *walk);

static bool take(struct xr_script_walk *walk, const char *text)
{
	bool is_there = xr_token_is(walk->at, text);

	walk->at += is_there;
	return is_there;
}

static bool is_sign(const struct xr_script_token *token, const char *signs)
{
	return token->kind == XR_TOKEN_SIGN && strchr(signs, *token->text);
}

static bool has_stopped(const struct xr_script_walk *walk)
{
	return walk->script->scanner.problem || walk->at->kind == XR_TOKEN_END;
}

/* bpftrace's own words are in lower case, but for these few. */
static bool must_be_enumerator(const struct xr_script *script, const char *word)
{
	return *word >= 'A' && *word <= 'Z' && !script->scanner.has_includes &&
	       !xr_map_get(&script->scanner.defines, word) && !xr_map_get(&script->own_words, word) &&
	       !xr_map_get(&script->own_types, word) && !xr_starts_with(word, "CONFIG_") &&
	       !xr_starts_with(word, "BPFTRACE_") && !xr_equal(word, "NULL") &&
	       !strpbrk(word, "abcdefghijklmnopqrstuvwxyz");
}

/* ---- Types ---- */

static bool is_number_type(const char *word)
{
	static const char *const words[] = { "void", "char", "short", "long", "unsigned", "signed", "bool", "string" };
	const char *bits = xr_starts_with(word, "uint") ? word + 4 : xr_starts_with(word, "int") ? word + 3 : NULL;

	for (size_t i = 0; i < XR_COUNT(words); i++)
		if (xr_equal(word, words[i]))
			return true;
	return bits && !bits[strspn(bits, "0123456789")];
}

static bool is_record_keyword(const struct xr_script_token *token)
{
	return xr_token_is(token, "struct") || xr_token_is(token, "union");
}

/* At `struct NAME`. */
static const char *take_record(struct xr_script_walk *walk)
{
	walk->at += 2;
	return xr_format(walk->arena, "%s %s", walk->at[-2].text, walk->at[-1].text);
}

/* After `(`. `*type` is NULL for a number, or a pointer to one. */
static bool take_cast(struct xr_script_walk *walk, const char **type, size_t *pointers)
{
	const struct xr_script_token *first = walk->at + xr_token_is(walk->at, "const"), *end = first;

	while (end->kind == XR_TOKEN_WORD && !strchr("$@", *end->text) && end - first < 4)
		end++;
	size_t words = (size_t)(end - first);

	for (*pointers = 0; xr_token_is(end, "*"); end++)
		++*pointers;
	if (!words || !xr_token_is(end, ")"))
		return false;
	bool is_number = is_number_type(first->text) || xr_token_is(first, "enum");
	const struct xr_script_value *given = xr_map_get(walk->variables, first->text); /* to a macro */

	if (given && words == 1 && *pointers)
		*type = given->origin == XR_FROM_TYPED && !given->path ? given->type : NULL;
	else if (is_record_keyword(first) && words == 2)
		*type = xr_format(walk->arena, "%s %s", first[0].text, first[1].text);
	else if (is_number || (words == 1 && *pointers))
		*type = is_number ? NULL : first->text;
	else
		return false;
	walk->at = end + 1;
	return true;
}

static struct xr_script_value cast(struct xr_script_walk *walk, const char *type, size_t pointers)
{
	struct xr_script_value from = operand(walk);

	if (!type) /* so an argument is still followed through (uint64) */
		return from.origin == XR_FROM_FOREIGN || (from.origin == XR_FROM_READ && !pointers)
			       ? from
			       : (struct xr_script_value){ 0 };
	if (from.origin == XR_FROM_FOREIGN && !walk->probe->reads_kernel)
		return from;
	struct xr_script_value value = xr_typed_value(walk, type);

	if (value.origin == XR_FROM_TYPED && pointers == 1)
		xr_add_typed_read(walk, &from, xr_format(walk->arena, "%s *", type));
	return value;
}

/* ---- Operands ---- */

/* Up to the bracket that closes it, and past that. The value is that of its last expression. */
static struct xr_script_value group(struct xr_script_walk *walk)
{
	struct xr_script_value last = { 0 };
	bool is_tuple = false;

	while (!has_stopped(walk) && !is_sign(walk->at, ")]}")) {
		const struct xr_script_token *before = walk->at;
		struct xr_script_value value = expression(walk);

		if (walk->at == before)
			is_tuple |= xr_token_is(walk->at++, ",");
		else
			last = value;
	}
	walk->at += !has_stopped(walk);
	last.variable = NULL;
	return is_tuple ? (struct xr_script_value){ 0 } : last;
}

/* After `if`: the condition and every branch. */
static struct xr_script_value guarded(struct xr_script_walk *walk)
{
	bool was_guarded = walk->is_guarded;
	struct xr_script_value value = { 0 };

	walk->is_guarded = true;
	do {
		while (!has_stopped(walk) && !is_sign(walk->at, "{)]}")) {
			const struct xr_script_token *before = walk->at;

			if (!take(walk, "if") && !take(walk, "comptime"))
				expression(walk);
			walk->at += walk->at == before;
		}
		if (take(walk, "{"))
			value = group(walk);
	} while (take(walk, "else"));
	walk->is_guarded = was_guarded;
	value.is_guarded = true;
	return value;
}

/* After `comptime`, which may choose between the operands of ?: too. */
static struct xr_script_value guarded_choice(struct xr_script_walk *walk)
{
	bool was_guarded = walk->is_guarded;

	walk->is_guarded = true;
	struct xr_script_value value = expression(walk);

	walk->is_guarded = was_guarded;
	value.is_guarded = true;
	return value;
}

/* After `if`. */
static bool is_tested_in_compiling(const struct xr_script_walk *walk)
{
	const struct xr_script_token *token = walk->at;

	while (is_sign(token, "(!") && token - walk->at < XR_MAX_MEMBER_PATH)
		token++;
	return xr_token_is(token, "comptime") || xr_token_is(token, "probetype");
}

static void bind(struct xr_script_walk *walk, struct xr_map *map, const char *name, struct xr_script_value value)
{
	xr_map_put(walk->arena, map, name, xr_memdup(walk->arena, &value, sizeof(value)));
}

/* A macro's parameter may stand for a map. */
static struct xr_map *home_of(struct xr_script_walk *walk, const char *name)
{
	return *name == '@' && !xr_map_get(walk->variables, name) ? &walk->maps : walk->variables;
}

/* Up to the next comma or bracket of a call, and past a comma. Its value is that of its first expression. */
static struct xr_script_value argument(struct xr_script_walk *walk)
{
	struct xr_script_value value = expression(walk);

	while (!has_stopped(walk) && !is_sign(walk->at, ")]}") && !take(walk, ",")) {
		const struct xr_script_token *before = walk->at;

		expression(walk);
		walk->at += walk->at == before;
	}
	return value;
}

/* Under a test, a macro may call itself. That reads nothing new. */
static bool recurs_under_guard(const struct xr_script_walk *walk, const struct xr_script_macro *macro)
{
	for (const struct xr_expansion *open = walk->expansions; open && walk->is_guarded; open = open->outer)
		if (open->macro == macro)
			return true;
	return false;
}

/* False if it has another number of parameters. */
static bool expand(struct xr_script_walk *walk, const struct xr_script_macro *macro, const values *given,
		   struct xr_script_value *out)
{
	const struct xr_script_token *after = walk->at, *token = macro->tokens.items;
	struct xr_expansion expansion = { macro, walk->expansions };
	struct xr_map *outer = walk->variables, inner = { 0 };
	size_t count = 0;

	for (; token->kind != XR_TOKEN_END && !xr_token_is(token, "{"); token++, walk->steps++)
		if (token->kind == XR_TOKEN_WORD && count++ < given->count)
			bind(walk, &inner, token->text, given->items[count - 1]);
	if (count != given->count || token->kind == XR_TOKEN_END || recurs_under_guard(walk, macro))
		return count == given->count;
	walk->at = token + 1;
	walk->variables = &inner;
	walk->expansions = &expansion;
	*out = group(walk);
	walk->expansions = expansion.outer;
	walk->variables = outer;
	walk->at = after;
	return true;
}

static struct xr_script_value use_macro(struct xr_script_walk *walk, const char *name,
					const struct xr_script_macro *macro)
{
	XR_SCRATCH(scratch);
	struct xr_script_value value = { 0 };
	values given = { 0 };
	bool is_known = false;

	if (xr_token_is(walk->at, "!") && xr_token_is(walk->at + 1, "("))
		walk->at++;
	if (take(walk, "(")) {
		while (!has_stopped(walk) && !is_sign(walk->at, ")]}")) {
			struct xr_script_value next = argument(walk);

			XR_PUSH(scratch, &given, next);
		}
		group(walk);
	}
	for (; macro && may_descend(walk); macro = macro->namesake)
		is_known |= expand(walk, macro, &given, &value);
	return is_known ? value : xr_give_up(walk, name, "no macro of the script takes so many arguments");
}

/* The argument of sizeof, typeof or offsetof: a type, or else a value of it. */
static struct xr_script_value type_argument(struct xr_script_walk *walk)
{
	if (!is_record_keyword(walk->at) || walk->at[1].kind != XR_TOKEN_WORD)
		return argument(walk);
	struct xr_script_value value = xr_typed_value(walk, take_record(walk));

	argument(walk);
	return value;
}

/* The members that offsetof and container_of name after `owner`. */
static void take_designator(struct xr_script_walk *walk, struct xr_script_value owner)
{
	while (walk->at->kind == XR_TOKEN_WORD) {
		owner = xr_member_value(walk, owner, walk->at++->text);
		if (!take(walk, "."))
			break;
	}
	if (owner.origin == XR_FROM_TYPED)
		xr_add_member(walk, &owner);
	else if (owner.origin == XR_FROM_READ)
		xr_add_read(walk, &owner, NULL);
}

/* After `(`. */
static struct xr_script_value call(struct xr_script_walk *walk, const char *name)
{
	const struct xr_script_token *first = walk->at;
	struct xr_script_value result = { 0 };

	if (xr_equal(name, "container_of")) {
		argument(walk);
		result = type_argument(walk);
		take_designator(walk, result);
	} else if (xr_equal(name, "offsetof")) {
		take_designator(walk, type_argument(walk));
	} else if (xr_equal(name, "typeof") || is_record_keyword(first)) {
		struct xr_script_value type = type_argument(walk);

		result = xr_equal(name, "typeof") ? type : result;
	} else if (xr_equal(name, "kptr") || xr_equal(name, "uptr")) {
		result = argument(walk);
	} else if (xr_equal(name, "str")) {
		struct xr_script_value text = argument(walk);

		xr_add_typed_read(walk, &text, "char *");
	} else if (xr_equal(name, "kaddr") || xr_equal(name, "percpu_kaddr")) {
		if (first->kind == XR_TOKEN_STRING)
			xr_add_name(walk, XR_NEED_SYMBOL, xr_format(walk->arena, "%s(\"%s\")", name, first->text),
				    first->text, first->line);
		else
			xr_give_up(walk, xr_format(walk->arena, "%s()", name),
				   "which symbol it names could not be told");
	} else if (xr_equal(name, "override")) {
		walk->probe->overrides |= !walk->is_guarded;
	} else if (xr_equal(name, "reg") && walk->probe->reads_kernel) {
		xr_give_up(walk, "reg()", "what a register holds is not checked");
	}
	group(walk);
	result.variable = NULL;
	return result;
}

static bool is_numbered(const char *word, const char *stem, uint64_t *number)
{
	return xr_starts_with(word, stem) && xr_parse_uint(word + strlen(stem), 10, number);
}

static struct xr_script_value builtin(struct xr_script_walk *walk, const char *word)
{
	static const char task[] = "struct task_struct";
	const char *definition = xr_map_get(&walk->script->scanner.defines, word);
	struct xr_script_value value = { .origin = XR_FROM_READ, .probe = walk->probe };
	uint64_t number;

	walk->script->is_recent |= xr_equal(word, "getopt");
	if (must_be_enumerator(walk->script, word) && !xr_token_is(walk->at, "=") && !xr_token_is(walk->at, "("))
		xr_add_name(walk, XR_NEED_ENUMERATOR, word, word, walk->at[-1].line);
	if (xr_equal(word, "ctx") && walk->probe->context)
		return (struct xr_script_value){ .origin = XR_FROM_TYPED, .type = walk->probe->context };
	if (xr_equal(word, "curtask"))
		return xr_map_get(&walk->script->own_types, task)
			       ? xr_typed_value(walk, task)
			       : (struct xr_script_value){ .origin = XR_FROM_TYPED, .type = task };
	if (definition && (strstr(definition, "->") || strchr(definition, '.') || strstr(definition, "arg")))
		return xr_give_up(walk, word, "a #define is not expanded");
	if (xr_equal(word, "ctx") || is_numbered(word, "sarg", &number))
		return walk->probe->reads_kernel ? xr_give_up(walk, word, "what it holds is not checked")
						 : (struct xr_script_value){ .origin = XR_FROM_FOREIGN };
	if (xr_equal(word, "args"))
		value.origin = XR_FROM_ARGS;
	else if (xr_equal(word, "retval"))
		value.read.kind = XR_READ_RESULT;
	else if (!is_numbered(word, "arg", &value.read.position))
		return (struct xr_script_value){ 0 };
	return walk->probe->reads_kernel ? value : (struct xr_script_value){ .origin = XR_FROM_FOREIGN };
}

static struct xr_script_value named(struct xr_script_walk *walk, const char *word)
{
	const struct xr_script_macro *macro = xr_map_get(&walk->script->macros, word);
	const struct xr_script_value *held = xr_map_get(home_of(walk, word), word);

	if (strchr("$@", *word) && xr_token_is(walk->at, ":") && is_record_keyword(walk->at + 1) &&
	    walk->at[2].kind == XR_TOKEN_WORD) { /* a declaration */
		walk->at++;
		const char *type = take_record(walk);

		if (!walk->probe->reads_user)
			bind(walk, walk->variables, word, xr_typed_value(walk, type));
		return (struct xr_script_value){ 0 };
	}
	if (held || strchr("$@", *word)) {
		struct xr_script_value value = held ? *held : (struct xr_script_value){ 0 };

		value.variable = word;
		return value;
	}
	if (is_record_keyword(walk->at - 1) && walk->at->kind == XR_TOKEN_WORD) /* in a cast to an array */
		return xr_typed_value(walk, xr_format(walk->arena, "%s %s", word, walk->at++->text));
	if (macro)
		return use_macro(walk, word, macro);
	if (xr_equal(word, "comptime") || (xr_equal(word, "if") && is_tested_in_compiling(walk))) {
		walk->script->is_recent = true;
		return xr_equal(word, "if") ? guarded(walk) : guarded_choice(walk);
	}
	struct xr_script_value value = builtin(walk, word);

	if (value.origin != XR_FROM_UNKNOWN && xr_token_is(walk->at, "(") && xr_token_is(walk->at + 1, ")"))
		walk->at += 2; /* as in curtask() */
	return value.origin == XR_FROM_UNKNOWN && take(walk, "(") ? call(walk, word) : value;
}

static struct xr_script_value primary(struct xr_script_walk *walk)
{
	const struct xr_script_token *token = walk->at;

	if (token->kind == XR_TOKEN_SIGN && !is_sign(token, "([{"))
		return (struct xr_script_value){ 0 };
	walk->at++;
	if (token->kind == XR_TOKEN_SIGN)
		return group(walk);
	return token->kind == XR_TOKEN_WORD ? named(walk, token->text) : (struct xr_script_value){ 0 };
}

static struct xr_script_value with_suffixes(struct xr_script_walk *walk, struct xr_script_value value)
{
	bool has_member = false;

	while (!has_stopped(walk)) {
		if (take(walk, "[")) {
			group(walk);
			value.is_derived |= !value.variable || *value.variable != '@';
		} else if ((xr_token_is(walk->at, "->") || xr_token_is(walk->at, ".")) &&
			   walk->at[1].kind == XR_TOKEN_WORD) {
			walk->at += 2;
			value = xr_member_value(walk, value, walk->at[-1].text);
			value.variable = NULL;
			has_member = true;
		} else if (xr_token_is(walk->at, ".") && walk->at[1].kind == XR_TOKEN_NUMBER) { /* of a tuple */
			walk->at += 2;
			value = (struct xr_script_value){ 0 };
		} else {
			break;
		}
	}
	if (value.origin == XR_FROM_READ && (has_member || !value.variable))
		xr_add_read(walk, &value, NULL);
	else if (value.origin == XR_FROM_TYPED && has_member)
		xr_add_member(walk, &value);
	return value;
}

static bool may_descend(struct xr_script_walk *walk)
{
	if (walk->depth >= MAX_DEPTH || ++walk->steps > MAX_STEPS)
		xr_scanner_fail(&walk->script->scanner, walk->at->line,
				"its expressions or macros nest too deeply, or are too many");
	return !has_stopped(walk);
}

static struct xr_script_value operand(struct xr_script_walk *walk)
{
	const struct xr_script_token *start;
	struct xr_script_value value = { 0 };
	const char *type;
	size_t pointers;
	bool has_prefix = is_sign(walk->at, "*&-+!~");

	for (; is_sign(walk->at, "*&-+!~"); walk->at++)
		walk->steps++;
	if (!may_descend(walk))
		return value;
	walk->depth++;
	start = walk->at;
	if (take(walk, "(") && take_cast(walk, &type, &pointers)) {
		value = cast(walk, type, pointers);
	} else {
		walk->at = start;
		value = with_suffixes(walk, primary(walk));
	}
	value.is_derived |= has_prefix;
	walk->depth--;
	return value;
}

/* Only sums and choices give pointers: a sum its first operand's kind, and a choice that of a branch. */
static struct xr_script_value expression(struct xr_script_walk *walk)
{
	struct xr_script_value value = operand(walk);
	const char *variable = value.variable;

	if (variable && take(walk, "=") && may_descend(walk)) {
		walk->depth++;
		value = expression(walk);
		walk->depth--;
		value.is_guarded |= walk->is_guarded;
		if (value.origin != XR_FROM_UNKNOWN)
			bind(walk, home_of(walk, variable), variable, value);
		return value;
	}
	if (variable && is_sign(walk->at, "+-&") && xr_token_is(walk->at + 1, "=")) {
		value.is_derived = true;
		bind(walk, home_of(walk, variable), variable, value);
	}
	while (!has_stopped(walk) && is_sign(walk->at, "+-*/%&|^<>=!?:")) {
		char sign = *walk->at++->text;
		bool is_number = walk->at->kind == XR_TOKEN_NUMBER;
		struct xr_script_value next = operand(walk);

		if (sign == '+' && is_number && value.origin == XR_FROM_READ) {
			struct xr_script_value base = value;

			base.read.has_fixed_offsets = true;
			xr_add_typed_read(walk, &base, NULL);
		}
		if (sign == '?' || (sign == ':' && value.origin == XR_FROM_UNKNOWN))
			value = next;
		else if (sign != ':' && value.origin == XR_FROM_READ &&
			 !value.path) /* an offset from it is another object */
			value = (struct xr_script_value){ 0 };
	}
	return value;
}

void xr_follow_bodies(struct xr_script *script)
{
	struct xr_script_walk walk = { .script = script, .arena = script->scanner.arena };

	for (int pass = 0; pass < 2; pass++)
		XR_EACH (probe, &script->probes) {
			struct xr_map variables = { 0 };

			walk.is_rehearsal = !pass;
			walk.probe = probe;
			walk.variables = &variables;
			for (walk.at = probe->body.items; !has_stopped(&walk);)
				group(&walk);
		}
	XR_EACH (need, &walk.bare_types)
		if (!xr_map_get(&walk.read_types, need->name))
			xr_script_need(script, *need);
}
