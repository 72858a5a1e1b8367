/* A kprobe line: from [MOD:]SYM[+OFF] to the address that the kernel would take it for. */
#include "base/suggest.h"
#include "kernel/kallsyms.h"
#include "kprobe/function.h"
#include "lineage/likely.h"
#include "object/symbol_name.h"
#include "tracefs/parser.h"

#include <inttypes.h>

enum {
	FIRST_PAGE = 4096 /* holds no code on any architecture */
};

struct place {
	unsigned column;
	const char *written; /* [MOD:]SYM */
	const char *name;    /* SYM */
	uint64_t offset;
	struct xr_object *object; /* NULL if the files cannot place it */
	uint64_t address;
};

/* A line can name only what has a symbol. */
static xr_likelies kindred_symbols(struct xr_parser *parser, const struct xr_object *object, const char *name)
{
	struct xr_function_inquiry inquiry = { .target = parser->target, .wanted = name };
	struct xr_error ignored; /* advice is not worth failing for */
	xr_likelies all, kept = { 0 };

	if (xr_kindred_functions(parser->arena, &inquiry, &all, &ignored) == XR_OK)
		XR_EACH (likely, &all)
			if (xr_symtab_find(object->symtab, likely->name))
				XR_PUSH(parser->arena, &kept, *likely);
	xr_keep_likeliest(&kept);
	return kept;
}

static const char *near_names(struct xr_parser *parser, const struct xr_object *object, const char *name)
{
	struct xr_arena *arena = parser->arena;
	struct xr_suggester near = { .wanted = name };

	for (const struct xr_symbol *kin = xr_symtab_family(object->symtab, xr_source_name(arena, name)); kin;
	     kin = xr_symtab_family_next(object->symtab, kin))
		if (xr_symbol_is_code(kin) && xr_symbol_role(kin->name) <= XR_ROLE_PART && !xr_equal(kin->name, name))
			return xr_format(arena, "; its code is named %s", kin->name);
	if (!parser->searches_left || !*parser->searches_left)
		return "";
	--*parser->searches_left;
	xr_likelies kindred = kindred_symbols(parser, object, name);

	if (kindred.count)
		return xr_likely_advice(arena, &kindred);
	XR_EACH (symbol, &object->symtab->symbols)
		if (xr_symbol_is_code(symbol) && !xr_starts_with(symbol->name, "__pfx_"))
			xr_suggest_offer(&near, symbol->name);

	xr_strings names = xr_suggestions(arena, &near);

	names.count = XR_MIN(names.count, (size_t)3);
	return names.count ? xr_format(arena, "; near names: %s", xr_join(arena, &names, names.count)) : "";
}

bool xr_parser_lacks_symbol(struct xr_parser *parser, struct xr_object *object, const char *name,
			    const struct xr_symbol *unlisted, unsigned column)
{
	struct xr_object *vmlinux = xr_vmlinux(parser->target);

	if (!*name && (object || vmlinux))
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column, "the symbol's name is missing");
	if (unlisted && strstr(name, ".llvm."))
		return xr_parser_rejects(
			parser, XR_REASON_NOT_FOUND, column,
			"before Linux 6.12 the kernel knows %s only without its .llvm suffix; leave that "
			"out, or write _stext+OFFSET",
			name);
	if (unlisted)
		return xr_parser_rejects(
			parser, XR_REASON_NOT_FOUND, column,
			"%s is not in kallsyms, which without CONFIG_KALLSYMS_ALL lists only text; count "
			"from _stext instead",
			name);
	if (object)
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column, "%s has no symbol %s%s", object->name,
					 name, near_names(parser, object, name));
	if (!vmlinux)
		return xr_parser_says(
			parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column,
			"a name that is in none of the modules given may be in the kernel itself; add vmlinux "
			"with --with");
	return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, column,
				 "no symbol is named %s, unless in a module that was not given%s", name,
				 near_names(parser, vmlinux, name));
}

static bool split_place(struct xr_parser *parser, struct xr_token token, struct place *place)
{
	size_t length = strcspn(token.text, "%");
	unsigned suffix_column = token.column + (unsigned)length;
	int64_t offset;

	if (token.text[length]) {
		if (!xr_equal(token.text + length, "%return"))
			return xr_parser_malformed(parser, suffix_column, "only %%return may follow the place");
		if (!xr_parser_needs(parser, XR_FEATURE_RETURN_SUFFIX, suffix_column, "%return (r: does the same)"))
			return false;
		parser->definition->is_return = true;
	}
	if (!xr_parser_symbol_offset(parser, xr_strndup(parser->arena, token.text, length), &place->written, &offset) ||
	    offset < 0 || offset > UINT32_MAX)
		return xr_parser_malformed(parser, token.column,
					   "the place ends at its first + or -, and an offset from 0 to %" PRIu32
					   " must follow; spell a module's name with underscores",
					   UINT32_MAX);
	place->offset = (uint64_t)offset;
	place->name = strchr(place->written, ':') ? strchr(place->written, ':') + 1 : place->written;
	return true;
}

static bool judge_repeats(struct xr_parser *parser, const struct place *place, const struct xr_name_match *match)
{
	bool in_module = place->name != place->written;
	bool is_checked = xr_kernel_follows(parser->target, XR_FEATURE_UNIQUE_NAMES) &&
			  (!in_module || xr_kernel_follows(parser->target, XR_FEATURE_UNIQUE_MODULE_NAMES));

	return xr_parser_says(
		parser, is_checked ? XR_REJECT : XR_UNSAFE, XR_REASON_NOT_UNIQUE, place->column,
		"%zu symbols are named %s, %s; count from a unique symbol instead, as `xresolve TARGET %s` "
		"does",
		match->count, place->name,
		is_checked ? "so the kernel refuses the name" : "and the kernel silently takes the first",
		xr_source_name(parser->arena, place->name));
}

/* `module` is NULL for a plain name. */
static bool find(struct xr_parser *parser, struct xr_object *module, const char *name, struct xr_name_match *out)
{
	if (!module)
		return xr_parser_read(parser, xr_kallsyms_find(parser->arena, parser->target, name, out, parser->err));
	*out = xr_kallsyms_find_in(parser->target, module, name);
	return true;
}

/* The kprobe core adds ppc64 ELFv1's dot by itself, but the checks before it take the name as written. */
static bool follow_descriptor(struct xr_parser *parser, struct xr_object *module, const struct place *place,
			      struct xr_name_match *match)
{
	const char *prefix = parser->target->arch.abi->code_prefix;
	struct xr_name_match code;

	if (!prefix || xr_starts_with(place->name, prefix))
		return true;
	if (!find(parser, module, xr_format(parser->arena, "%s%s", prefix, place->name), &code))
		return false;
	if (!code.symbol)
		return true;
	if (match->symbol && xr_kernel_has(parser->target, XR_FEATURE_NOTRACE_RULE) != XR_NO)
		return xr_parser_rejects(
			parser, XR_REASON_NOTRACE, place->column,
			"%s names a function descriptor, which the kernel refuses for having no ftrace "
			"site; write %s",
			place->name, code.symbol->name);
	if (match->symbol || module || xr_kernel_has(parser->target, XR_FEATURE_UNIQUE_NAMES) == XR_NO)
		*match = code;
	return true;
}

static bool find_module(struct xr_parser *parser, const struct place *place, struct xr_object **out)
{
	const char *name = parser->definition->place.module;

	if (!*name)
		return xr_parser_says(parser, XR_UNSAFE, XR_REASON_NOT_FOUND, place->column,
				      "the module's name is empty, so the probe waits for ever; leave the colon out");
	if (!xr_parser_read(parser, xr_target_module(parser->target, name, out, parser->err)))
		return false;
	return *out ||
	       xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, place->column,
			      "module %s is not among the files, and until it loads the kernel takes any place in "
			      "it; add %s.ko with --with",
			      name, name);
}

static bool set_address(struct xr_parser *parser, struct place *place, const struct xr_name_match *match)
{
	const struct xr_elf *layout = match->object->kind == XR_OBJECT_MODULE ? xr_object_layout(match->object) : NULL;

	place->address = match->symbol->address + place->offset;
	if (match->object->arch.abi->word_size == 4)
		place->address = (uint32_t)place->address;
	if (layout && xr_elf_section_at(layout, place->address) != xr_elf_section_at(layout, match->symbol->address))
		return xr_parser_says(
			parser, XR_UNKNOWN, XR_REASON_PAST_SECTION, place->column,
			"an offset runs past the end of its section, and what follows there depends on how "
			"the module is loaded");
	place->object = match->object;
	return true;
}

static bool look_up(struct xr_parser *parser, struct place *place)
{
	struct xr_object *module = NULL;
	struct xr_name_match match;

	if (place->name != place->written && (!find_module(parser, place, &module) || !module))
		return parser->code == XR_OK;
	if (!find(parser, module, place->name, &match) || (match.count > 1 && !judge_repeats(parser, place, &match)) ||
	    !follow_descriptor(parser, module, place, &match))
		return false;
	if (!match.symbol && module && !xr_kernel_follows(parser->target, XR_FEATURE_REFUSES_UNKNOWN_SYMBOLS))
		return xr_parser_says(parser, XR_UNSAFE, XR_REASON_NOT_FOUND, place->column,
				      "%s has no symbol %s, so the probe waits for ever%s", module->name, place->name,
				      near_names(parser, module, place->name));
	if (!match.symbol)
		return xr_parser_lacks_symbol(parser, module, place->name, match.unlisted, place->column);
	if (match.doubtful)
		xr_parser_takes(parser, xr_verdict_needs_kernel(), 0);
	if (!module && match.object->kind == XR_OBJECT_MODULE)
		xr_parser_says(
			parser, XR_ACCEPT, XR_REASON_NONE, place->column,
			"%s is in a module, so the line is refused until that has loaded; %s:%s can be defined before",
			place->name, match.object->name, place->name);
	return set_address(parser, place, &match);
}

/* Moves SYM+0 as the kernel does, and works out what the place allows of the arguments. */
static bool judge_place(struct xr_parser *parser, struct place *place)
{
	struct xr_function function;
	struct xr_verdict verdict;

	if (!xr_parser_read(parser, xr_load_kernel_tables(parser->target, place->object, parser->err)))
		return false;
	parser->object = place->object;
	if (place->object->symtab->has_addresses &&
	    xr_function_at(parser->arena, parser->target, place->object, place->address, &function)) {
		if (place->written && !place->offset) {
			place->address = xr_function_named_entry(&function);
			if (xr_function_name_strays(&function))
				xr_parser_takes(parser, xr_verdict_name_strays(&function), place->column);
		}
		if (place->object->kind == XR_OBJECT_KERNEL && !place->object->tables->of[XR_TABLE_FTRACE].unreadable &&
		    !(function.has_ftrace_site && function.ftrace_site == place->address))
			parser->parsed->stepped_address = place->address;
		parser->at_entry = xr_function_may_be_entry(&function, place->address);
		if (xr_symbol_role(function.symbol->name) == XR_ROLE_COLD)
			parser->not_called = function.symbol->name;
	}
	return xr_parser_read(parser, xr_judge_address(parser->arena, parser->target, place->object, place->address,
						       parser->definition->is_return, &verdict, parser->err)) &&
	       xr_parser_takes(parser, verdict, place->column);
}

static bool parse_bare_address(struct xr_parser *parser, struct place *place)
{
	struct xr_definition *definition = parser->definition;

	/* The kernel compares only symbols and offsets, so to it all addresses are one place. */
	parser->parsed->identity = parser->parsed->listed_place = "unknown";
	definition->place.offset = place->address;
	if (definition->is_return &&
	    !xr_parser_needs(parser, XR_FEATURE_RETURN_WITH_OFFSET, place->column, "return probes on an address"))
		return false;
	if (!xr_parse_event_name(parser, xr_format(parser->arena, "%c_0x%" PRIx64, definition->is_return ? 'r' : 'p',
						   place->address)) ||
	    !xr_parse_arguments(parser))
		return false;
	if (!place->address ||
	    (place->address < FIRST_PAGE && !xr_kernel_follows(parser->target, XR_FEATURE_WAITS_AT_ANY_ADDRESS)))
		return xr_parser_rejects(parser, XR_REASON_NOT_TEXT, place->column,
					 "there is no code at address %" PRIu64, place->address);
	if (place->address < FIRST_PAGE)
		return xr_parser_says(
			parser, XR_UNSAFE, XR_REASON_NOT_TEXT, place->column,
			"the kernel takes the place for an address, where it waits for ever for a module; "
			"put a symbol before the offset");
	place->object = xr_vmlinux(parser->target);
	if (place->object && xr_kernel_has(parser->target, XR_FEATURE_KASLR) == XR_NO)
		return judge_place(parser, place);
	return xr_parser_says(
		parser, XR_UNKNOWN, XR_REASON_BARE_ADDRESS, place->column,
		"what a bare address means changes from boot to boot unless .config shows that KASLR is off; "
		"write SYMBOL+OFFSET, which `xresolve where` gives");
}

bool xr_parse_kprobe(struct xr_parser *parser)
{
	struct xr_definition *definition = parser->definition;
	struct xr_token token = parser->parsed->tokens.items[1];
	struct place place = { .column = token.column };

	if (!xr_parse_maxactive(parser))
		return false;
	if ((token.text[0] == '+' || strchr(token.text, '-')) &&
	    !xr_kernel_follows(parser->target, XR_FEATURE_SIGNED_OFFSETS))
		return xr_parser_malformed(
			parser, token.column,
			"this kernel takes only an address, SYMBOL or SYMBOL+OFFSET; spell a module's "
			"name with underscores");
	if (xr_parser_unsigned(parser, token.text, 0, &place.address))
		return parse_bare_address(parser, &place);
	if (!split_place(parser, token, &place))
		return false;
	if (definition->is_return && place.offset &&
	    !xr_parser_needs(parser, XR_FEATURE_RETURN_WITH_OFFSET, token.column,
			     "return probes with an offset, and so with an anchor"))
		return false;
	definition->place.name = place.name;
	definition->place.offset = place.offset;
	if (place.name != place.written)
		definition->place.module =
			xr_strndup(parser->arena, place.written, (size_t)(place.name - place.written) - 1);
	parser->parsed->identity = parser->parsed->listed_place =
		place.offset ? xr_format(parser->arena, "%s+%" PRIu64, place.written, place.offset) : place.written;
	if (!xr_parse_event_name(parser, xr_format(parser->arena, "%c_%s_%" PRIu64, definition->is_return ? 'r' : 'p',
						   place.written, place.offset)))
		return false;
	parser->at_entry = true; /* until the files show otherwise */
	parser->has_retval = definition->is_return;
	parser->btf_function = place.written;
	if (xr_target_is_user(parser->target))
		xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, 0,
			       "a kprobe can be judged only against a kernel's files");
	else if (!look_up(parser, &place) || (place.object && !judge_place(parser, &place)))
		return false;
	return xr_parse_arguments(parser);
}
