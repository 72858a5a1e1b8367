/* f: and t: lines. Their place is a pattern for ftrace's filter, or a tracepoint. */
#include "kernel/kallsyms.h"
#include "kprobe/function.h"
#include "tracefs/parser.h"

enum match {
	NO_FUNCTION,
	UNTRACEABLE,
	MAYBE_TRACEABLE,
	TRACEABLE,
};

/* An older kernel asks ftrace, which knows a site by the name that kallsyms gives its address, and so by no alias. */
static enum match classify(struct xr_parser *parser, struct xr_object *object, const struct xr_symbol *symbol)
{
	struct xr_function function;

	if (!xr_symbol_is_code(symbol))
		return NO_FUNCTION;
	if (object->tables->of[XR_TABLE_FTRACE].unreadable)
		return MAYBE_TRACEABLE;
	if (!xr_function_at(parser->arena, parser->target, object, symbol->address, &function) ||
	    (function.symbol != symbol && (function.symbol->address != symbol->address ||
					   !xr_kernel_follows(parser->target, XR_FEATURE_FPROBE_MATCHES_KALLSYMS))) ||
	    !function.has_ftrace_site || xr_is_module_init(object, symbol->address) ||
	    xr_range_holds(object->tables->init_text, symbol->address))
		return UNTRACEABLE;
	/* A site further in was left by a weak function that has been overridden. */
	if (function.rules->ftrace_site_at_entry && !xr_function_may_be_entry(&function, function.ftrace_site))
		return UNTRACEABLE;
	return TRACEABLE;
}

static enum match best_match(struct xr_parser *parser, struct xr_object *object, const char *pattern)
{
	enum match best = NO_FUNCTION;

	if (!xr_is_glob(pattern)) {
		for (const struct xr_symbol *symbol = xr_symtab_find(object->symtab, pattern); symbol;
		     symbol = xr_symtab_find_next(object->symtab, symbol)) {
			enum match match = classify(parser, object, symbol);

			best = XR_MAX(best, match);
		}
		return best;
	}
	XR_EACH (symbol, &object->symtab->symbols) {
		if (!xr_symbol_is_code(symbol) || !xr_glob_matches(pattern, symbol->name))
			continue;
		enum match match = classify(parser, object, symbol);

		best = XR_MAX(best, match);
		if (best >= MAYBE_TRACEABLE)
			break;
	}
	return best;
}

static bool judge_function(struct xr_parser *parser, const char *pattern, unsigned column)
{
	enum match best = NO_FUNCTION;
	xr_objects objects = { 0 };

	if (!xr_parser_read(parser, xr_target_objects(parser->arena, parser->target,
						      xr_strndup(parser->arena, pattern, strcspn(pattern, ".")),
						      &objects, parser->err)))
		return false;
	XR_EACH (object, &objects) {
		if (!xr_parser_read(parser, xr_load_kernel_tables(parser->target, *object, parser->err)))
			return false;

		enum match match = best_match(parser, *object, pattern);

		if (match > best) {
			best = match;
			parser->object = *object;
		}
	}
	if (best == NO_FUNCTION && strpbrk(pattern, "+:"))
		return xr_parser_malformed(parser, column,
					   "an fprobe's place is a function alone, with no offset or module");
	if (best == NO_FUNCTION && xr_is_glob(pattern) && xr_vmlinux(parser->target))
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column,
					 "no function matches %s, unless in a module that was not given", pattern);
	if (best == NO_FUNCTION)
		return xr_parser_lacks_symbol(parser, NULL, pattern, NULL, column);
	if (best == UNTRACEABLE)
		return xr_parser_rejects(parser, XR_REASON_NOTRACE, column,
					 "ftrace does not list %s: it has no ftrace site, is init code, or is an alias",
					 pattern);
	return best == TRACEABLE ||
	       xr_parser_takes(parser, xr_verdict_needs_code(parser->arena, parser->object), column);
}

/* Some folders, as kernel/trace, are built without ftrace. A newer kernel finds that out only when it is enabled. */
static bool judge_stub(struct xr_parser *parser, const struct xr_name_match *stub, unsigned column)
{
	if (!xr_parser_read(parser, xr_load_kernel_tables(parser->target, stub->object, parser->err)))
		return false;

	enum match match = classify(parser, stub->object, stub->symbol);

	if (match == MAYBE_TRACEABLE)
		return xr_parser_takes(parser, xr_verdict_needs_code(parser->arena, stub->object), column);
	return match == TRACEABLE ||
	       xr_parser_says(parser,
			      xr_kernel_follows(parser->target, XR_FEATURE_FPROBE_ATTACHES_LATE) ? XR_UNSAFE
												 : XR_REJECT,
			      XR_REASON_NOTRACE, column,
			      "%s has no ftrace site, so no t: line can attach; record the event's fields instead",
			      stub->symbol->name);
}

static bool judge_tracepoint(struct xr_parser *parser, const char *name, unsigned column)
{
	struct xr_name_match stub;

	for (const char *at = name; *at; at++)
		if (!xr_is_name_char(*at))
			return xr_parser_malformed(parser, column + (unsigned)(at - name),
						   "a tracepoint's name holds only letters, digits and _");
	parser->btf_function = xr_format(parser->arena, "__probestub_%s", name);
	if (!xr_parser_read(parser,
			    xr_kallsyms_find(parser->arena, parser->target, parser->btf_function, &stub, parser->err)))
		return false;
	parser->object = stub.object;
	parser->parsed->finds_tracepoint = stub.symbol != NULL;
	if (stub.symbol)
		return judge_stub(parser, &stub, column);
	if (!xr_vmlinux(parser->target))
		return xr_parser_takes(parser, xr_verdict_needs_kernel(), column);
	/* A newer kernel waits for a module to bring it. */
	return xr_parser_says(
		parser, xr_kernel_follows(parser->target, XR_FEATURE_WAITS_FOR_TRACEPOINT) ? XR_UNSAFE : XR_REJECT,
		XR_REASON_NOT_FOUND, column, "there is no tracepoint %s, unless in a module that was not given", name);
}

static bool mentions_retval(const xr_tokens *tokens)
{
	for (size_t i = 2; i < tokens->count; i++) {
		const char *found = strstr(tokens->items[i].text, "$retval");

		if (found && !xr_is_name_char(found[strlen("$retval")]))
			return true;
	}
	return false;
}

bool xr_parse_fprobe(struct xr_parser *parser)
{
	struct xr_definition *definition = parser->definition;
	struct xr_token head = parser->parsed->tokens.items[0], token = parser->parsed->tokens.items[1];
	bool is_tracepoint = definition->place.kind == XR_EVENT_TRACEPOINT;
	size_t length = strcspn(token.text, "%");
	const char *name = xr_strndup(parser->arena, token.text, length);

	definition->place.name = parser->parsed->identity = parser->parsed->listed_place = parser->btf_function = name;
	if (head.text[1] && head.text[1] != ':' && xr_kernel_follows(parser->target, XR_FEATURE_FPROBE_ON_GRAPH))
		return xr_parser_rejects(parser, XR_REASON_UNSUPPORTED, head.column + 1,
					 "on this kernel only :NAME may follow the %c, and no MAXACTIVE", head.text[0]);
	if (token.text[length] && (is_tracepoint || !xr_equal(token.text + length, "%return")))
		return xr_parser_malformed(parser, token.column + (unsigned)length,
					   "only %%return may follow the place, and only a function");
	definition->is_return = !is_tracepoint && (token.text[length] || mentions_retval(&parser->parsed->tokens));
	parser->has_retval = definition->is_return;
	parser->at_entry = true;

	const char *fallback =
		is_tracepoint ? xr_format(parser->arena, "%s%s", xr_is_digit(*name) ? "_" : "", name)
			      : xr_format(parser->arena, "%s__%s", name, definition->is_return ? "exit" : "entry");

	if (!xr_parse_maxactive(parser) || !xr_parse_event_name(parser, fallback))
		return false;
	if (xr_target_is_user(parser->target))
		return xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, 0,
				      "f: and t: events can be judged only against a kernel's files");
	return (is_tracepoint ? judge_tracepoint : judge_function)(parser, name, token.column) &&
	       xr_parse_arguments(parser);
}
