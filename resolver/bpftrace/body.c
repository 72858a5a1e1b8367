/*
 * What a body reads. This is no parser of the language: it finds operands, and follows where their values come from
 * through casts, variables, maps and macros. Which types the members have, only a kernel can say.
 */
#include "bpftrace/script.h"

enum {
	MAX_DEPTH = 400,
	MAX_PATH = 32,
	MAX_STEPS = 1 << 22, /* macros can multiply the work */
};

struct value {
	enum {
		UNKNOWN,
		FOREIGN, /* of a user program, or else already named as not checked */
		ARGS,
		READ,  /* `read` at `probe`, and then `path` */
		TYPED, /* a `type`, and then `path` */
	} origin;
	struct xr_script_probe *probe;
	struct xr_need_read read;
	const char *type;
	const struct step *path; /* the last step */
	const char *variable;	 /* if it is just that, and so can be assigned to */
	bool is_derived;	 /* by *, & or an index, which a path says nothing of */
	bool is_guarded;	 /* it comes from a branch that may not be compiled */
};

struct step {
	const char *member;
	const struct step *before;
	size_t length;
};

struct expansion {
	const struct xr_script_macro *macro;
	const struct expansion *outer;
};

typedef XR_VEC(struct value) values;

struct walk {
	struct xr_script *script;
	struct xr_arena *arena;
	struct xr_script_probe *probe;
	const struct xr_token *at;
	struct xr_map *variables, maps;
	bool is_rehearsal; /* a map may be read above the probe that fills it */
	bool is_guarded;   /* by a test that bpftrace makes as it compiles */
	const struct expansion *expansions;
	size_t depth, steps;
	xr_needs bare_types; /* needed for themselves, unless a member's row says so */
	struct xr_map read_types;
};

static struct value operand(struct walk *walk);
static struct value expression(struct walk *walk);
static bool may_descend(struct walk *walk);

static bool take(struct walk *walk, const char *text)
{
	bool is_there = xr_token_is(walk->at, text);

	walk->at += is_there;
	return is_there;
}

static bool is_sign(const struct xr_token *token, const char *signs)
{
	return token->kind == XR_TOKEN_SIGN && strchr(signs, *token->text);
}

static bool has_stopped(const struct walk *walk)
{
	return walk->script->scanner.problem || walk->at->kind == XR_TOKEN_END;
}

/* ---- Needs ---- */

static struct value cannot_read(struct walk *walk, const char *text, const char *why)
{
	if (!walk->is_rehearsal)
		xr_script_cannot_read(walk->script, text, walk->at[-1].line, why);
	return (struct value){ .origin = FOREIGN };
}

static xr_strings path_of(struct xr_arena *arena, const struct step *last)
{
	xr_strings path = { 0 };

	if (last) {
		XR_RESERVE(arena, &path, last->length);
		path.count = last->length;
	}
	for (; last; last = last->before)
		path.items[last->length - 1] = xr_strdup(arena, last->member);
	return path;
}

static const char *dotted(struct xr_arena *arena, const char *head, const struct step *last)
{
	return last ? xr_format(arena, "%s.%s", dotted(arena, head, last->before), last->member) : head;
}

static void add_read(struct walk *walk, const struct value *value, const char *c_type)
{
	struct xr_arena *kept = walk->script->arena;
	struct xr_need_read read = value->read;
	XR_SCRATCH(scratch);
	const char *key =
		xr_format(scratch, "%d %u %d %s %s", read.kind, (unsigned)read.position, read.has_fixed_offsets,
			  c_type ? c_type : "", dotted(scratch, read.name ? read.name : "", value->path));
	bool is_guarded = walk->is_guarded || value->is_guarded;

	if (is_guarded)
		cannot_read(walk, "comptime", "the arguments that are read under such a test are not checked");
	if (is_guarded || walk->is_rehearsal || !xr_set_add(walk->arena, &value->probe->has_read, key))
		return;
	read.name = xr_strdup(kept, read.name);
	read.c_type = xr_strdup(kept, c_type);
	read.path = path_of(kept, value->path);
	read.line = walk->at[-1].line;
	XR_PUSH(walk->arena, &value->probe->reads, read);
}

/* Says what an argument or result itself is taken for. */
static void add_typed_read(struct walk *walk, const struct value *value, const char *c_type)
{
	if (value->origin == READ && !value->path && !value->is_derived)
		add_read(walk, value, c_type);
}

static void add_member(struct walk *walk, const struct value *value)
{
	struct xr_arena *kept = walk->script->arena;
	XR_SCRATCH(scratch);

	if (walk->is_rehearsal)
		return;
	struct xr_need need = { .kind = XR_NEED_MEMBER,
				.text = xr_strdup(kept, dotted(scratch, value->type, value->path)),
				.line = walk->at[-1].line,
				.name = xr_strdup(kept, value->type),
				.path = path_of(kept, value->path),
				.optional = walk->is_guarded || value->is_guarded };

	if (value->path) {
		xr_set_add(walk->arena, &walk->read_types, value->type);
		xr_script_need(walk->script, need);
	} else {
		XR_PUSH(walk->arena, &walk->bare_types, need);
	}
}

static void add_name(struct walk *walk, enum xr_need_kind kind, const char *text, const char *name, unsigned line)
{
	struct xr_arena *kept = walk->script->arena;

	if (!walk->is_rehearsal)
		xr_script_need(walk->script, (struct xr_need){ .kind = kind,
							       .text = xr_strdup(kept, text),
							       .line = line,
							       .name = xr_strdup(kept, name),
							       .optional = walk->is_guarded });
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

static bool is_record_keyword(const struct xr_token *token)
{
	return xr_token_is(token, "struct") || xr_token_is(token, "union");
}

static struct value typed(struct walk *walk, const char *type)
{
	if (xr_map_get(&walk->script->own_types, type))
		return cannot_read(walk, type,
				   "the script defines it, and that layout is not held against the kernel's");
	struct value value = { .origin = TYPED, .type = type };

	add_member(walk, &value);
	return value;
}

/* At `struct NAME`. */
static const char *take_record(struct walk *walk)
{
	walk->at += 2;
	return xr_format(walk->arena, "%s %s", walk->at[-2].text, walk->at[-1].text);
}

/* After `(`. `*type` is NULL for a number, or a pointer to one. */
static bool take_cast(struct walk *walk, const char **type, size_t *pointers)
{
	const struct xr_token *first = walk->at + xr_token_is(walk->at, "const"), *end = first;

	while (end->kind == XR_TOKEN_WORD && !strchr("$@", *end->text) && end - first < 4)
		end++;
	size_t words = (size_t)(end - first);

	for (*pointers = 0; xr_token_is(end, "*"); end++)
		++*pointers;
	if (!words || !xr_token_is(end, ")"))
		return false;
	bool is_number = is_number_type(first->text) || xr_token_is(first, "enum");
	const struct value *given = xr_map_get(walk->variables, first->text); /* to a macro */

	if (given && words == 1 && *pointers)
		*type = given->origin == TYPED && !given->path ? given->type : NULL;
	else if (is_record_keyword(first) && words == 2)
		*type = xr_format(walk->arena, "%s %s", first[0].text, first[1].text);
	else if (is_number || (words == 1 && *pointers))
		*type = is_number ? NULL : first->text;
	else
		return false;
	walk->at = end + 1;
	return true;
}

static struct value cast(struct walk *walk, const char *type, size_t pointers)
{
	struct value from = operand(walk);

	if (!type) /* so an argument is still followed through (uint64) */
		return from.origin == FOREIGN || (from.origin == READ && !pointers) ? from : (struct value){ 0 };
	if (from.origin == FOREIGN && !walk->probe->reads_kernel)
		return from;
	struct value value = typed(walk, type);

	if (value.origin == TYPED && pointers == 1)
		add_typed_read(walk, &from, xr_format(walk->arena, "%s *", type));
	return value;
}

/* ---- Operands ---- */

/* Up to the bracket that closes it, and past that. The value is that of its last expression. */
static struct value group(struct walk *walk)
{
	struct value last = { 0 };
	bool is_tuple = false;

	while (!has_stopped(walk) && !is_sign(walk->at, ")]}")) {
		const struct xr_token *before = walk->at;
		struct value value = expression(walk);

		if (walk->at == before)
			is_tuple |= xr_token_is(walk->at++, ",");
		else
			last = value;
	}
	walk->at += !has_stopped(walk);
	last.variable = NULL;
	return is_tuple ? (struct value){ 0 } : last;
}

/* After `if`: the condition and every branch. */
static struct value guarded(struct walk *walk)
{
	bool was_guarded = walk->is_guarded;
	struct value value = { 0 };

	walk->is_guarded = true;
	do {
		while (!has_stopped(walk) && !is_sign(walk->at, "{)]}")) {
			const struct xr_token *before = walk->at;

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
static struct value guarded_choice(struct walk *walk)
{
	bool was_guarded = walk->is_guarded;

	walk->is_guarded = true;
	struct value value = expression(walk);

	walk->is_guarded = was_guarded;
	value.is_guarded = true;
	return value;
}

/* After `if`. */
static bool is_tested_in_compiling(const struct walk *walk)
{
	const struct xr_token *token = walk->at;

	while (is_sign(token, "(!") && token - walk->at < MAX_PATH)
		token++;
	return xr_token_is(token, "comptime") || xr_token_is(token, "probetype");
}

static void bind(struct walk *walk, struct xr_map *map, const char *name, struct value value)
{
	xr_map_put(walk->arena, map, name, xr_memdup(walk->arena, &value, sizeof(value)));
}

/* A macro's parameter may stand for a map. */
static struct xr_map *home_of(struct walk *walk, const char *name)
{
	return *name == '@' && !xr_map_get(walk->variables, name) ? &walk->maps : walk->variables;
}

/* Up to the next comma or bracket of a call, and past a comma. Its value is that of its first expression. */
static struct value argument(struct walk *walk)
{
	struct value value = expression(walk);

	while (!has_stopped(walk) && !is_sign(walk->at, ")]}") && !take(walk, ",")) {
		const struct xr_token *before = walk->at;

		expression(walk);
		walk->at += walk->at == before;
	}
	return value;
}

/* Under a test, a macro may call itself. That reads nothing new. */
static bool recurs_under_guard(const struct walk *walk, const struct xr_script_macro *macro)
{
	for (const struct expansion *open = walk->expansions; open && walk->is_guarded; open = open->outer)
		if (open->macro == macro)
			return true;
	return false;
}

/* False if it has another number of parameters. */
static bool expand(struct walk *walk, const struct xr_script_macro *macro, const values *given, struct value *out)
{
	const struct xr_token *after = walk->at, *token = macro->tokens.items;
	struct expansion expansion = { macro, walk->expansions };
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

static struct value use_macro(struct walk *walk, const char *name, const struct xr_script_macro *macro)
{
	XR_SCRATCH(scratch);
	struct value value = { 0 };
	values given = { 0 };
	bool is_known = false;

	if (xr_token_is(walk->at, "!") && xr_token_is(walk->at + 1, "("))
		walk->at++;
	if (take(walk, "(")) {
		while (!has_stopped(walk) && !is_sign(walk->at, ")]}")) {
			struct value next = argument(walk);

			XR_PUSH(scratch, &given, next);
		}
		group(walk);
	}
	for (; macro && may_descend(walk); macro = macro->namesake)
		is_known |= expand(walk, macro, &given, &value);
	return is_known ? value : cannot_read(walk, name, "no macro of the script takes so many arguments");
}

static struct value member_of(struct walk *walk, struct value value, const char *member)
{
	size_t length = value.path ? value.path->length + 1 : 1;

	if (value.origin == FOREIGN)
		return value;
	if (value.origin == ARGS)
		return (struct value){ READ, value.probe, .read = { .kind = XR_READ_NAME, .name = member } };
	if (value.origin == UNKNOWN)
		return cannot_read(walk,
				   xr_format(walk->arena, "%s.%s", value.variable ? value.variable : "(...)", member),
				   "the type that has this member could not be told");
	if (length > MAX_PATH || xr_map_get(&walk->script->scanner.defines, member))
		return cannot_read(walk, member,
				   length > MAX_PATH ? "the path to this member is too long"
						     : "a #define is not expanded");
	value.path = xr_memdup(walk->arena, &(struct step){ member, value.path, length }, sizeof(struct step));
	return value;
}

/* The argument of sizeof, typeof or offsetof: a type, or else a value of it. */
static struct value type_argument(struct walk *walk)
{
	if (!is_record_keyword(walk->at) || walk->at[1].kind != XR_TOKEN_WORD)
		return argument(walk);
	struct value value = typed(walk, take_record(walk));

	argument(walk);
	return value;
}

/* The members that offsetof and container_of name after `owner`. */
static void take_designator(struct walk *walk, struct value owner)
{
	while (walk->at->kind == XR_TOKEN_WORD) {
		owner = member_of(walk, owner, walk->at++->text);
		if (!take(walk, "."))
			break;
	}
	if (owner.origin == TYPED)
		add_member(walk, &owner);
	else if (owner.origin == READ)
		add_read(walk, &owner, NULL);
}

/* After `(`. */
static struct value call(struct walk *walk, const char *name)
{
	const struct xr_token *first = walk->at;
	struct value result = { 0 };

	if (xr_equal(name, "container_of")) {
		argument(walk);
		result = type_argument(walk);
		take_designator(walk, result);
	} else if (xr_equal(name, "offsetof")) {
		take_designator(walk, type_argument(walk));
	} else if (xr_equal(name, "typeof") || is_record_keyword(first)) {
		struct value type = type_argument(walk);

		result = xr_equal(name, "typeof") ? type : result;
	} else if (xr_equal(name, "kptr") || xr_equal(name, "uptr")) {
		result = argument(walk);
	} else if (xr_equal(name, "str")) {
		struct value text = argument(walk);

		add_typed_read(walk, &text, "char *");
	} else if (xr_equal(name, "kaddr") || xr_equal(name, "percpu_kaddr")) {
		if (first->kind == XR_TOKEN_STRING)
			add_name(walk, XR_NEED_SYMBOL, xr_format(walk->arena, "%s(\"%s\")", name, first->text),
				 first->text, first->line);
		else
			cannot_read(walk, xr_format(walk->arena, "%s()", name),
				    "which symbol it names could not be told");
	} else if (xr_equal(name, "override")) {
		walk->probe->overrides |= !walk->is_guarded;
	} else if (xr_equal(name, "reg") && walk->probe->reads_kernel) {
		cannot_read(walk, "reg()", "what a register holds is not checked");
	}
	group(walk);
	result.variable = NULL;
	return result;
}

static bool is_numbered(const char *word, const char *stem, uint64_t *number)
{
	return xr_starts_with(word, stem) && xr_parse_uint(word + strlen(stem), 10, number);
}

static struct value builtin(struct walk *walk, const char *word)
{
	static const char task[] = "struct task_struct";
	const char *definition = xr_map_get(&walk->script->scanner.defines, word);
	struct value value = { .origin = READ, .probe = walk->probe };
	uint64_t number;

	walk->script->is_recent |= xr_equal(word, "getopt");
	if (must_be_enumerator(walk->script, word) && !xr_token_is(walk->at, "=") && !xr_token_is(walk->at, "("))
		add_name(walk, XR_NEED_ENUMERATOR, word, word, walk->at[-1].line);
	if (xr_equal(word, "ctx") && walk->probe->context)
		return (struct value){ .origin = TYPED, .type = walk->probe->context };
	if (xr_equal(word, "curtask"))
		return xr_map_get(&walk->script->own_types, task) ? typed(walk, task)
								  : (struct value){ .origin = TYPED, .type = task };
	if (definition && (strstr(definition, "->") || strchr(definition, '.') || strstr(definition, "arg")))
		return cannot_read(walk, word, "a #define is not expanded");
	if (xr_equal(word, "ctx") || is_numbered(word, "sarg", &number))
		return walk->probe->reads_kernel ? cannot_read(walk, word, "what it holds is not checked")
						 : (struct value){ .origin = FOREIGN };
	if (xr_equal(word, "args"))
		value.origin = ARGS;
	else if (xr_equal(word, "retval"))
		value.read.kind = XR_READ_RESULT;
	else if (!is_numbered(word, "arg", &value.read.position))
		return (struct value){ 0 };
	return walk->probe->reads_kernel ? value : (struct value){ .origin = FOREIGN };
}

static struct value named(struct walk *walk, const char *word)
{
	const struct xr_script_macro *macro = xr_map_get(&walk->script->macros, word);
	const struct value *held = xr_map_get(home_of(walk, word), word);

	if (strchr("$@", *word) && xr_token_is(walk->at, ":") && is_record_keyword(walk->at + 1) &&
	    walk->at[2].kind == XR_TOKEN_WORD) { /* a declaration */
		walk->at++;
		const char *type = take_record(walk);

		if (!walk->probe->reads_user)
			bind(walk, walk->variables, word, typed(walk, type));
		return (struct value){ 0 };
	}
	if (held || strchr("$@", *word)) {
		struct value value = held ? *held : (struct value){ 0 };

		value.variable = word;
		return value;
	}
	if (is_record_keyword(walk->at - 1) && walk->at->kind == XR_TOKEN_WORD) /* in a cast to an array */
		return typed(walk, xr_format(walk->arena, "%s %s", word, walk->at++->text));
	if (macro)
		return use_macro(walk, word, macro);
	if (xr_equal(word, "comptime") || (xr_equal(word, "if") && is_tested_in_compiling(walk))) {
		walk->script->is_recent = true;
		return xr_equal(word, "if") ? guarded(walk) : guarded_choice(walk);
	}
	struct value value = builtin(walk, word);

	if (value.origin != UNKNOWN && xr_token_is(walk->at, "(") && xr_token_is(walk->at + 1, ")"))
		walk->at += 2; /* as in curtask() */
	return value.origin == UNKNOWN && take(walk, "(") ? call(walk, word) : value;
}

static struct value primary(struct walk *walk)
{
	const struct xr_token *token = walk->at;

	if (token->kind == XR_TOKEN_SIGN && !is_sign(token, "([{"))
		return (struct value){ 0 };
	walk->at++;
	if (token->kind == XR_TOKEN_SIGN)
		return group(walk);
	return token->kind == XR_TOKEN_WORD ? named(walk, token->text) : (struct value){ 0 };
}

static struct value with_suffixes(struct walk *walk, struct value value)
{
	bool has_member = false;

	while (!has_stopped(walk)) {
		if (take(walk, "[")) {
			group(walk);
			value.is_derived |= !value.variable || *value.variable != '@';
		} else if ((xr_token_is(walk->at, "->") || xr_token_is(walk->at, ".")) &&
			   walk->at[1].kind == XR_TOKEN_WORD) {
			walk->at += 2;
			value = member_of(walk, value, walk->at[-1].text);
			value.variable = NULL;
			has_member = true;
		} else if (xr_token_is(walk->at, ".") && walk->at[1].kind == XR_TOKEN_NUMBER) { /* of a tuple */
			walk->at += 2;
			value = (struct value){ 0 };
		} else {
			break;
		}
	}
	if (value.origin == READ && (has_member || !value.variable))
		add_read(walk, &value, NULL);
	else if (value.origin == TYPED && has_member)
		add_member(walk, &value);
	return value;
}

static bool may_descend(struct walk *walk)
{
	if (walk->depth >= MAX_DEPTH || ++walk->steps > MAX_STEPS)
		xr_scanner_fail(&walk->script->scanner, walk->at->line,
				"its expressions or macros nest too deeply, or are too many");
	return !has_stopped(walk);
}

static struct value operand(struct walk *walk)
{
	const struct xr_token *start;
	struct value value = { 0 };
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
static struct value expression(struct walk *walk)
{
	struct value value = operand(walk);
	const char *variable = value.variable;

	if (variable && take(walk, "=") && may_descend(walk)) {
		walk->depth++;
		value = expression(walk);
		walk->depth--;
		value.is_guarded |= walk->is_guarded;
		if (value.origin != UNKNOWN)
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
		struct value next = operand(walk);

		if (sign == '+' && is_number && value.origin == READ) {
			struct value base = value;

			base.read.has_fixed_offsets = true;
			add_typed_read(walk, &base, NULL);
		}
		if (sign == '?' || (sign == ':' && value.origin == UNKNOWN))
			value = next;
		else if (sign != ':' && value.origin == READ && !value.path) /* an offset from it is another object */
			value = (struct value){ 0 };
	}
	return value;
}

void xr_follow_bodies(struct xr_script *script)
{
	struct walk walk = { .script = script, .arena = script->scanner.arena };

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
