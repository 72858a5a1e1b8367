/* What an argument reads: %REG, $VAR, @SYM, \CONSTANT, +OFFSET(FETCH) or a BTF name. */
#include "kernel/kallsyms.h"
#include "object/user_layout.h"
#include "tracefs/parser.h"

enum {
	MAX_SAVED_ARGUMENTS = 15,
	/* Words in a kernel stack, over all configurations. */
	SMALLEST_STACK = 1024,
	LARGEST_STACK = 8192,
};

static bool is_uprobe(const struct xr_parser *parser)
{
	return parser->definition->place.kind == XR_EVENT_UPROBE;
}

/* The first task's stack lies between two symbols. 0 if the files lack them. */
static uint64_t stack_words(const struct xr_parser *parser)
{
	static const struct xr_symbol_range bounds[] = {
		{ "__start_init_stack", "__end_init_stack" },
		{ "__start_init_task", "__end_init_task" },
	};
	const struct xr_object *vmlinux = xr_vmlinux(parser->target);
	struct xr_range stack;

	for (size_t i = 0; vmlinux && i < XR_COUNT(bounds); i++)
		if (xr_object_range(vmlinux, bounds[i].start, bounds[i].end, &stack))
			return (stack.end - stack.start) / vmlinux->arch.abi->word_size;
	return 0;
}

static bool fits_stack(struct xr_parser *parser, struct xr_token token, uint64_t index)
{
	if (index <= SMALLEST_STACK || is_uprobe(parser))
		return true;

	uint64_t words = stack_words(parser);

	if (index > (words ? words : LARGEST_STACK))
		return xr_parser_rejects(parser, XR_REASON_LIMIT, token.column, "%s lies beyond the kernel's stack",
					 token.text);
	return words || xr_parser_takes(parser, xr_verdict_needs_kernel(), token.column);
}

bool xr_parser_saves(struct xr_parser *parser, uint64_t index, unsigned column)
{
	XR_EACH (saved, &parser->saved_arguments)
		if (*saved == index)
			return true;
	XR_PUSH(parser->arena, &parser->saved_arguments, index);
	if (parser->saved_arguments.count > MAX_SAVED_ARGUMENTS && parser->definition->place.kind == XR_EVENT_FPROBE &&
	    xr_kernel_follows(parser->target, XR_FEATURE_ENTRY_ARG_LIMIT))
		return xr_parser_rejects(parser, XR_REASON_LIMIT, column,
					 "an f: return probe keeps at most %d of the entry's arguments; r: keeps more",
					 MAX_SAVED_ARGUMENTS);
	return true;
}

static bool parse_numbered_argument(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	bool is_return = parser->definition->is_return;
	uint64_t index;

	if (xr_equal(token.text, "$arg*"))
		return xr_parser_malformed(parser, token.column, "$arg* must stand alone, with no name or dereference");
	if (!xr_parser_unsigned(parser, token.text + strlen("$arg"), 10, &index) || !index)
		return xr_parser_malformed(parser, token.column, "$arg takes a number from 1");
	if (is_uprobe(parser))
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, token.column,
					 "a uprobe has no $argN; name the register");
	if (!xr_parser_needs(parser, XR_FEATURE_ARG_N, token.column, "$argN (a register does the same)") ||
	    !fits_stack(parser, token, index))
		return false;
	if (!parser->at_entry)
		return xr_parser_rejects(parser, XR_REASON_NOT_ENTRY, token.column,
					 "%s works only at a function's entry, named by a symbol; name the parameter, "
					 "or a register that holds it",
					 token.text);
	if (is_return &&
	    !xr_parser_needs(parser, XR_FEATURE_ENTRY_ARGS_AT_RETURN, token.column, "arguments in return probes"))
		return false;
	if (is_return && !xr_parser_saves(parser, index - 1, token.column))
		return false;
	if (parser->not_called)
		xr_parser_says(parser, XR_UNSAFE, XR_REASON_NOT_ENTRY, token.column,
			       "%s is jumped to, not called, so %s holds no argument there", parser->not_called,
			       token.text);
	if (parser->object && parser->object->kind == XR_OBJECT_MODULE) {
		bool is_early = xr_delivers_at_boot(parser->target->delivery);

		if (!xr_parser_says(parser, is_early ? XR_REJECT : XR_ACCEPT,
				    is_early ? XR_REASON_UNSUPPORTED : XR_REASON_NONE, token.column,
				    "$argN is refused until module %s has loaded; a register is not",
				    parser->object->name))
			return false;
	}
	return xr_fetch_ends_with(out, is_return ? XR_FETCH_SAVED : XR_FETCH_VALUE, 1);
}

static bool parse_result(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	if (!parser->has_retval)
		return xr_parser_malformed(parser, token.column,
					   "$retval works only in a return probe whose place is a symbol or a file");
	if (!is_uprobe(parser) &&
	    (xr_kernel_has(parser->target, XR_FEATURE_BTF_ARGS) == XR_YES || !xr_equal(token.text, "$retval")))
		return xr_parse_btf_fetch(parser, token, out);
	if (!xr_equal(token.text, "$retval"))
		return xr_parser_malformed(parser, token.column, "a uprobe cannot name the members of $retval");
	return xr_fetch_ends_with(out, XR_FETCH_VALUE, 1);
}

static bool parse_current(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	struct xr_token members = { token.text + strlen("$current"), token.column + (unsigned)strlen("$current") };

	if (is_uprobe(parser))
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, token.column, "a uprobe has no $current");
	if (!xr_parser_needs(parser, XR_FEATURE_CURRENT, token.column, "$current"))
		return false;
	xr_fetch_ends_with(out, XR_FETCH_SAVED, 1);
	return !*members.text ||
	       (xr_parser_needs(parser, XR_FEATURE_BTF_ARGS, members.column, "members by name") &&
		xr_parse_struct_members(parser, (struct xr_token){ "task_struct", token.column }, members, out));
}

static bool parse_variable(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	uint64_t index;

	if (xr_starts_with(token.text, "$retval"))
		return parse_result(parser, token, out);
	if (xr_equal(token.text, "$current") || xr_starts_with(token.text, "$current-"))
		return parse_current(parser, token, out);
	if (xr_equal(token.text, "$stack"))
		return xr_fetch_ends_with(out, XR_FETCH_SAVED, 1);
	if (xr_starts_with(token.text, "$stack") && xr_parse_uint(token.text + strlen("$stack"), 10, &index))
		return fits_stack(parser, token, index) && xr_fetch_ends_with(out, XR_FETCH_VALUE, 1);
	if (xr_equal(token.text, "$comm") || xr_equal(token.text, "$COMM"))
		return xr_parser_needs(parser, XR_FEATURE_COMM, token.column, "$comm") &&
		       (token.text[1] == 'c' || xr_parser_needs(parser, XR_FEATURE_CAPITAL_COMM, token.column,
								"$COMM ($comm does the same)")) &&
		       xr_fetch_ends_with(out, XR_FETCH_TEXT, 1);
	if (xr_starts_with(token.text, "$arg"))
		return parse_numbered_argument(parser, token, out);
	return xr_parser_malformed(
		parser, token.column, "the kernel has no variable %s, only $retval, $argN, $stack, $stackN%s and $comm",
		token.text, xr_kernel_has(parser->target, XR_FEATURE_CURRENT) == XR_YES ? ", $current" : "");
}

static xr_strings register_names(struct xr_arena *arena, const struct xr_abi *abi)
{
	xr_strings names = { 0 };

	for (size_t i = 0; i < abi->register_count; i++)
		if (abi->registers[i])
			XR_PUSH(arena, &names, abi->registers[i]);
	for (const char *const *name = abi->other_registers; *name; name++)
		XR_PUSH(arena, &names, *name);
	return names;
}

static bool parse_register(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	const struct xr_abi *abi = parser->target->arch.abi;
	const struct xr_event_rules *rules = xr_event_rules_of(parser->definition->place.kind);

	if (!rules->has_registers)
		return xr_parser_malformed(parser, token.column, "%s have no registers; use %s", rules->title,
					   parser->definition->place.kind == XR_EVENT_EPROBE ? "$FIELD" : "$argN");
	xr_fetch_ends_with(out, XR_FETCH_VALUE, 1);

	xr_strings names = register_names(parser->arena, abi);

	XR_EACH (name, &names)
		if (xr_equal(*name, token.text + 1))
			return true;
	return xr_parser_malformed(parser, token.column, "the kernel has no register %s on %s, only %s", token.text,
				   xr_arch_name(parser->target->arch), xr_join(parser->arena, &names, names.count));
}

static bool parse_symbol(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	struct xr_name_match match;
	const char *name;
	int64_t offset;

	if (is_uprobe(parser))
		return xr_parser_malformed(parser, token.column, "a uprobe cannot read a symbol; write @+FILE_OFFSET");
	if (!xr_parser_symbol_offset(parser, token.text + 1, &name, &offset) || !*name)
		return xr_parser_malformed(parser, token.column, "@ takes an address, or SYMBOL[+-OFFSET]");
	if (strchr(token.text, '-') && !xr_kernel_follows(parser->target, XR_FEATURE_SIGNED_OFFSETS))
		name = token.text + 1;
	xr_fetch_ends_with(out, XR_FETCH_MEMORY, 3);
	if (xr_target_is_user(parser->target))
		return true;
	if (!xr_parser_read(parser, xr_kallsyms_find(parser->arena, parser->target, name, &match, parser->err)))
		return false;
	if (!match.symbol && xr_event_rules_of(parser->definition->place.kind)->feature == XR_FEATURE_FPROBE_EVENTS &&
	    xr_vmlinux(parser->target) && xr_kernel_follows(parser->target, XR_FEATURE_FPROBE_ATTACHES_LATE))
		return xr_parser_says(
			parser, XR_UNSAFE, XR_REASON_NOT_FOUND, token.column,
			"kallsyms has no %s, unless in a module that was not given, so the event cannot be enabled",
			name);
	if (!match.symbol && xr_vmlinux(parser->target) &&
	    !xr_kernel_follows(parser->target, XR_FEATURE_REFUSES_UNKNOWN_SYMBOLS))
		return xr_parser_says(
			parser, XR_UNSAFE, XR_REASON_NOT_FOUND, token.column,
			"kallsyms has no %s, unless in a module that was not given, so this kernel records 0", name);
	if (!match.symbol)
		return xr_parser_lacks_symbol(parser, NULL, name, match.unlisted, token.column);
	if (match.doubtful)
		xr_parser_takes(parser, xr_verdict_needs_kernel(), token.column);
	if (match.object->kind == XR_OBJECT_MODULE && match.object != parser->object) {
		const bool is_early = xr_delivers_at_boot(parser->target->delivery);

		if (!xr_parser_says(parser, is_early ? XR_REJECT : XR_ACCEPT,
				    is_early ? XR_REASON_NOT_FOUND : XR_REASON_NONE, token.column,
				    "@%s is in module %s, so the line does not work until that has loaded", name,
				    match.object->name))
			return false;
	}
	/* Of several, only vmlinux's one is sure to be the first. */
	if (match.count > 1)
		xr_parser_says(parser,
			       match.object->kind == XR_OBJECT_KERNEL &&
					       xr_kallsyms_find_in(parser->target, match.object, name).count == 1
				       ? XR_ACCEPT
				       : XR_UNSAFE,
			       XR_REASON_NOT_UNIQUE, token.column,
			       "%zu symbols are named %s, and the kernel reads the first", match.count, name);
	return true;
}

static bool parse_memory(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	uint64_t address;
	int64_t offset;

	if (xr_is_digit(token.text[1])) {
		if (!xr_parser_unsigned(parser, token.text + 1, 0, &address))
			return xr_parser_malformed(parser, token.column,
						   "the address after @ is not a number that fits a word");
	} else if (token.text[1] != '+') {
		return parse_symbol(parser, token, out);
	} else if (!is_uprobe(parser)) {
		return xr_parser_malformed(parser, token.column, "only a uprobe can read at a file offset");
	} else if (!xr_parser_signed(parser, token.text + 2, &offset)) {
		return xr_parser_malformed(parser, token.column, "the file offset after @+ is not a number");
	} else {
		xr_parser_says(parser, XR_UNKNOWN, XR_REASON_KERNEL_VERSION, token.column, XR_FILE_OFFSET_CAUTION);
	}
	return xr_fetch_ends_with(out, XR_FETCH_MEMORY, 2);
}

static bool parse_constant(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	const char *text = token.text + 1;
	uint64_t value;
	int64_t signed_value;

	if (!xr_parser_needs(parser, XR_FEATURE_IMMEDIATES, token.column, "constants"))
		return false;
	if (*text == '"') {
		if (!xr_ends_with(text + 1, "\""))
			return xr_parser_malformed(parser, token.column + (unsigned)strlen(token.text),
						   "the closing quote is missing; the text can hold no space, : or #");
		return xr_fetch_ends_with(out, XR_FETCH_TEXT, 1);
	}
	if (xr_is_digit(*text) ? !xr_parser_unsigned(parser, text, 0, &value)
			       : !xr_parser_signed(parser, text + (*text == '+'), &signed_value))
		return xr_parser_malformed(
			parser, token.column + 1,
			"a constant is a number that fits a word, with 0x if it is hex, or quoted text");
	return xr_fetch_ends_with(out, XR_FETCH_CONSTANT, 1);
}

bool xr_parse_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	if (xr_fetch_is_nested(token.text))
		return xr_parse_nested_fetch(parser, token, out);
	if (parser->definition->place.kind == XR_EVENT_EPROBE &&
	    (token.text[0] == '$' || (xr_is_name_char(token.text[0]) && !xr_is_digit(token.text[0]))))
		return xr_parse_event_field(parser, token, out);
	switch (token.text[0]) {
	case '$':
		return parse_variable(parser, token, out);
	case '%':
		return parse_register(parser, token, out);
	case '@':
		return parse_memory(parser, token, out);
	case '\\':
		return parse_constant(parser, token, out);
	default:
		if (!xr_is_name_char(token.text[0]) || xr_is_digit(token.text[0]))
			return xr_parser_malformed(parser, token.column, "a fetch begins with %%, $, @, +, - or \\");
		if (is_uprobe(parser))
			return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, token.column,
						 "a uprobe cannot name a variable; xresolve turns a name into a fetch");
		return xr_parse_btf_fetch(parser, token, out);
	}
}
