/*
 * Arguments in the kernel's own syntax. They pass as they are, but for the words that the kernel would take to mean
 * something else at this site, or that it spells in an older way.
 */
#include "args/scope.h"
#include "kernel/limits.h"
#include "kernel/syscall_table.h"
#include "location/convention.h"
#include "object/symbol_name.h"
#include "uprobe/word_size.h"

#include <stdlib.h>

enum {
	REGISTERS_WITHOUT_STACK = 8
};

bool xr_means_syscall(const struct xr_site *site)
{
	return site->syscall && xr_starts_with(site->function, XR_SYSCALL_STEM);
}

/* Where eight arguments travel in registers, most kernels give 0 for the ninth. */
static bool is_stack_word(const struct xr_site *site, const char *word)
{
	const struct xr_calling_convention *convention = xr_convention_of(site->object);
	unsigned long number = strtoul(word + strlen("$arg"), NULL, 10);

	return site->object->kind != XR_OBJECT_USER && site->kind == XR_SITE_ENTRY &&
	       convention->argument_register_count == REGISTERS_WITHOUT_STACK && number > REGISTERS_WITHOUT_STACK &&
	       number <= XR_MAX_ARGS;
}

/* Whether the kernel would take this $argN from the wrong place. */
static bool is_misread_word(const struct xr_site *site, const char *word)
{
	return xr_starts_with(word, "$arg") && (xr_means_syscall(site) || is_stack_word(site, word));
}

/* gcc renames a function whose parameters it changes, and clang may change any that is static. */
static bool may_be_changed(struct xr_target *target, const struct xr_site *site)
{
	const char *name = site->symbol ? site->symbol->name : "";

	if (site->kind != XR_SITE_ENTRY || !site->symbol || xr_target_is_user(target))
		return false;
	if (strstr(name, ".isra") || strstr(name, ".constprop") || strstr(name, ".part"))
		return true;
	const char *banner = site->symbol->global && !strstr(name, ".llvm.") ? NULL : xr_target_banner(target);

	return banner && strstr(banner, "clang version");
}

static const char *symbol_in(const char *fetch)
{
	const char *at = strchr(fetch, '@');

	return at && xr_is_name_char(at[1]) && !xr_is_digit(at[1]) && !strchr(fetch, '"') ? at : NULL;
}

bool xr_raw_needs_scope(struct xr_target *target, const struct xr_site *site, const struct xr_request *request,
			bool is_return)
{
	const char *fetch = request->expression, *argument = strstr(fetch, "$arg");

	if (xr_struct_named_by(request->store.text))
		return true;
	if (xr_register_needs_scope(site, fetch, is_return) || (strchr(fetch, '%') && may_be_changed(target, site)))
		return true;
	return (argument && (is_misread_word(site, argument) || may_be_changed(target, site) ||
			     xr_convention_of(site->object)->stack_only_variants)) ||
	       strstr(fetch, "$retval") || (symbol_in(fetch) && !xr_target_is_user(target));
}

static const char *spliced(struct xr_arena *arena, const char *fetch, const char *start, const char *end,
			   const char *with)
{
	return xr_format(arena, "%.*s%s%s", (int)(start - fetch), fetch, with, end);
}

/* ---- $argN ---- */

static struct xr_c_value stack_word(struct xr_arg_scope *scope, const char *word)
{
	size_t number = strtoul(word + strlen("$arg"), NULL, 10);
	struct xr_binding binding = { .name = word, .is_parameter = true, .untyped = true };
	struct xr_prototype words = { .result = { .arch = scope->arch } };

	xr_builtin_type(scope->arch, "unsigned long", &binding.type);
	while (words.parameters.count < number)
		XR_PUSH(scope->arena, &words.parameters, (struct xr_field){ .name = "", .type = binding.type });
	binding.location = scope->is_return ? xr_location_missing(scope->arena,
								  "is on the stack, so it is not kept until the return")
					    : xr_parameter_location(scope->arena, xr_convention_of(scope->site->object),
								    &words, number - 1);
	return xr_binding_value(scope, &binding);
}

static bool is_in_register(const xr_location *location, uint64_t number)
{
	const struct xr_value_piece *piece = location->items;

	return piece->kind == XR_PIECE_VALUE && piece->word.base == XR_WORD_REGISTER && !piece->word.read_count &&
	       !piece->word.addend && piece->word.number == number;
}

/* $argN is the Nth register, so it is right if the parameter that the source would pass there is still there. */
bool xr_check_changed_function(struct xr_arg_scope *scope, const char *text, size_t number)
{
	/* Whoever names a clone means its own registers. */
	if (scope->names_clone || xr_run_has(scope->run, XR_FORCE) || !may_be_changed(scope->run->target, scope->site))
		return true;
	const struct xr_calling_convention *convention = xr_convention_of(scope->site->object);
	const char *name = scope->site->symbol->name;
	bool is_renamed = xr_symbol_role(name) != XR_ROLE_WHOLE && !strstr(name, ".llvm.");

	if (!is_renamed && !xr_frame_is_marked_changed(&scope->frame)) {
		if (!xr_frame_is_described(&scope->frame))
			xr_arg_note(scope, XR_NOTE,
				    "clang may have dropped parameters of the static function %s, which would move "
				    "$argN; only DWARF can show that",
				    name);
		return true;
	}
	XR_EACH (binding, &scope->bindings) {
		if (!binding->variable || !binding->is_parameter || number - 1 >= convention->argument_register_count)
			continue;
		xr_location expected =
			xr_parameter_location(scope->arena, convention, &scope->prototype, binding->variable->position);
		xr_location actual = xr_locate(&scope->frame, binding->variable);

		if (is_in_register(&expected, convention->argument_registers[number - 1]))
			return is_in_register(&actual, convention->argument_registers[number - 1]) ||
			       xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
					   "'%s' is not '%s' in %s, whose parameters the compiler changed; write %s",
					   text, binding->name, name, binding->name);
	}
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "'%s' may be another value in %s, whose parameters the compiler changed; name the "
			   "parameter, which needs DWARF, or the clone",
			   text, name);
}

/* The kernel counts registers and then words of the stack, where i386 passes some parameters in another order. */
static bool check_order_of_words(struct xr_arg_scope *scope, const char *text, size_t number)
{
	const struct xr_calling_convention *convention = xr_convention_of(scope->site->object);
	const struct xr_prototype *prototype = &scope->prototype;

	if (!convention->stack_only_variants || !scope->has_prototype || xr_run_has(scope->run, XR_FORCE) ||
	    scope->names_clone)
		return true;
	bool is_plain = !prototype->variadic && !xr_kind_has_members(xr_type_resolve(prototype->result).kind);

	for (size_t i = 0; i < XR_MIN(number, prototype->parameters.count); i++)
		is_plain &= xr_type_size(prototype->parameters.items[i].type) <= scope->arch.abi->word_size;
	XR_EACH (binding, &scope->bindings)
		if (binding->variable && binding->is_parameter && !binding->variable->position)
			is_plain &= xr_locate(&scope->frame, binding->variable).items->word.number !=
				    scope->arch.abi->stack_pointer;
	return is_plain || xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				       "'%s' is not parameter %zu of this function, which %s does not pass as one word "
				       "after another; name the parameter",
				       text, number, xr_arch_name(scope->arch));
}

static bool check_numbered(struct xr_arg_scope *scope, const char *word)
{
	const size_t number = strtoul(word + strlen("$arg"), NULL, 10);
	const char *text = xr_format(scope->arena, "$arg%zu", number);

	return xr_check_changed_function(scope, text, number) && check_order_of_words(scope, text, number);
}

static bool true_word(struct xr_arg_scope *scope, const char *word, struct xr_c_value *out)
{
	const struct xr_binding *binding = xr_find_binding(scope, word);

	if (!xr_means_syscall(scope->site)) {
		*out = stack_word(scope, word);
		return check_numbered(scope, word);
	}
	if (!binding)
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'%s' is no argument of a system call; write $arg1 to $arg6, a name, or $params",
				   word);
	*out = xr_binding_value(scope, binding);
	return true;
}

static bool splice_true_word(struct xr_arg_scope *scope, const char **fetch, const char *start, const char *end)
{
	const char *word = xr_strndup(scope->arena, start, (size_t)(end - start));
	struct xr_c_value value;
	xr_args args = { 0 };

	if (!true_word(scope, word, &value) || !xr_fetch_value(scope, &value, &(struct xr_store){ 0 }, NULL, &args))
		return false;
	*fetch = spliced(scope->arena, *fetch, start, end, args.items[0].fetch);
	return true;
}

/* A system call's pointers are the user's, and some ABIs read nothing there without +u. */
static const char *with_user_reads(struct xr_arg_scope *scope, const char *fetch)
{
	struct xr_text text = { .arena = scope->arena };

	for (const char *at = fetch; *at; at++) {
		xr_text_append(&text, at, 1);
		if (strchr("+-", *at) && xr_is_digit(at[1]))
			xr_text_add(&text, "u");
	}
	return xr_text_string(&text);
}

static bool settle_argument(struct xr_arg_scope *scope, const char **fetch)
{
	const char *start = strchr(*fetch, '"') ? NULL : strstr(*fetch, "$arg");

	if (start && xr_means_syscall(scope->site) && scope->arch.abi->separate_user_memory) {
		*fetch = with_user_reads(scope, *fetch);
		start = strstr(*fetch, "$arg");
	}
	if (start && is_misread_word(scope->site, start))
		return splice_true_word(scope, fetch, start, start + strcspn(start, ")"));
	return !start || check_numbered(scope, start);
}

/* ---- $retval ---- */

static bool settle_result(struct xr_arg_scope *scope, const char **fetch)
{
	const char *start = strchr(*fetch, '"') || !scope->is_return ? NULL : strstr(*fetch, "$retval");
	struct xr_c_value result;
	struct xr_arg word = { 0 };

	if (!start)
		return true;
	if (!xr_result_value(scope, &result))
		return false;
	if (result.location.items->kind == XR_PIECE_VALUE &&
	    !xr_write_fetch(scope, &result.location.items->word, &word))
		*fetch = spliced(scope->arena, *fetch, start, start + strlen("$retval"), word.fetch);
	return true;
}

/* ---- @name ---- */

/* The kernel takes the first symbol of that name, in vmlinux and then in whichever module was loaded last. */
static bool settle_symbol(struct xr_arg_scope *scope, const char **fetch)
{
	const char *start = xr_target_is_user(scope->run->target) ? NULL : symbol_in(*fetch);

	if (!start)
		return true;
	const char *name = xr_strndup(scope->arena, start + 1, strcspn(start + 1, "+-)"));
	char *end = (char *)start + 1 + strlen(name);
	int64_t offset = *end == '+' || *end == '-' ? strtoll(end, &end, 0) : 0;
	struct xr_text read = { .arena = scope->arena };
	struct xr_word meant;

	if (!strstr(*fetch, "this_cpu_") && !xr_run_has(scope->run, XR_FORCE) && xr_is_per_cpu_symbol(scope, name))
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'@%s' is only the pattern from which each CPU's variable was copied; write "
				   "this_cpu_read(@%s), which needs %s",
				   name, name, xr_feature_requirement(scope->arena, XR_FEATURE_PER_CPU_READS));
	if (!xr_disputed_symbol(scope, name, &meant))
		return scope->failure == XR_RESOLVED;
	const char *why = xr_write_symbol_read(scope, meant.object, meant.number, offset, &read);

	if (why)
		return xr_arg_unavailable(scope, xr_format(scope->arena, "@%s", name), why);
	*fetch = spliced(scope->arena, *fetch, start, end, xr_text_string(&read));
	return true;
}

/* ---- Older spellings ---- */

static const char *older_type(struct xr_arg_scope *scope, const char *type)
{
	if (type && type[0] == 'x' && xr_is_digit(type[1]) &&
	    !xr_kernel_follows(scope->run->target, XR_FEATURE_HEX_TYPES))
		return xr_format(scope->arena, "u%s", type + 1);
	if (type && xr_starts_with(type, "ustring") && !scope->arch.abi->separate_user_memory &&
	    !xr_kernel_follows(scope->run->target, XR_FEATURE_USER_ACCESS))
		return type + 1;
	return type;
}

/* Before +u, a read went wherever the address led. */
static const char *older_reads(struct xr_arg_scope *scope, const char *fetch)
{
	if ((!strstr(fetch, "+u") && !strstr(fetch, "-u")) || strchr(fetch, '"') ||
	    scope->arch.abi->separate_user_memory || xr_kernel_follows(scope->run->target, XR_FEATURE_USER_ACCESS))
		return fetch;
	struct xr_text text = { .arena = scope->arena };

	for (const char *at = fetch; *at; at++)
		if (*at != 'u' || at == fetch || !strchr("+-", at[-1]))
			xr_text_append(&text, at, 1);
	return xr_text_string(&text);
}

/* ---- Whole arguments ---- */

const struct xr_field *xr_parameter_read_by(struct xr_arg_scope *scope, const char *fetch)
{
	const struct xr_calling_convention *convention = xr_convention_of(scope->site->object);
	const size_t number = xr_starts_with(fetch, "$arg")	   ? strtoul(fetch + strlen("$arg"), NULL, 10)
			      : *fetch == '%' && !scope->is_return ? xr_argument_read_by(scope->site->object, fetch)
								   : 0;

	if (!scope->has_prototype || scope->site->kind != XR_SITE_ENTRY || scope->names_clone ||
	    number - 1 >= convention->argument_register_count)
		return NULL;
	for (size_t i = 0; i < scope->prototype.parameters.count; i++) {
		const xr_location location = xr_parameter_location(scope->arena, convention, &scope->prototype, i);

		if (is_in_register(&location, convention->argument_registers[number - 1]))
			return &scope->prototype.parameters.items[i];
	}
	return NULL;
}

/* A `void *` or a word may hold any pointer. */
static bool check_name_type(struct xr_arg_scope *scope, const struct xr_arg *arg)
{
	if (!xr_struct_named_by(arg->type) || xr_run_has(scope->run, XR_FORCE))
		return true;
	const struct xr_field *parameter = xr_parameter_read_by(scope, arg->fetch);

	if (!parameter && !(scope->has_prototype && xr_equal(arg->fetch, "$retval")))
		return true;
	const struct xr_type type = parameter ? parameter->type : scope->prototype.result;
	const struct xr_type_info info = xr_type_resolve(type);
	const bool may_be_any = info.kind == XR_TYPE_POINTER ? xr_type_resolve(info.target).kind == XR_TYPE_VOID
							     : info.size == scope->arch.abi->word_size;
	const char *why = may_be_any ? NULL : xr_why_no_name(scope->arena, arg->type, type);

	return !why || xr_arg_unavailable(scope, arg->fetch, why);
}

static bool settle(struct xr_arg_scope *scope, const char **fetch)
{
	scope->failure = XR_RESOLVED;
	*fetch = older_reads(scope, *fetch);
	return settle_argument(scope, fetch) && settle_result(scope, fetch) && settle_symbol(scope, fetch);
}

bool xr_raw_value(struct xr_arg_scope *scope, const char *fetch, struct xr_c_value *out)
{
	struct xr_word word = { .base = XR_WORD_TEXT, .text = fetch };

	if (is_misread_word(scope->site, fetch))
		return true_word(scope, fetch, out);
	if (!settle(scope, &word.text))
		return false;
	*out = xr_untyped_value(scope, fetch, word);
	return true;
}

/* The word may be in memory, where a type would read its first bytes, or take them for the string. */
static bool add_true_word(struct xr_arg_scope *scope, const struct xr_request *request, xr_args *out)
{
	struct xr_store store = { .text = request->store.text };
	const char *problem = store.text ? xr_store_parse(scope->arena, &store) : NULL;
	struct xr_c_value value;

	if (problem)
		return xr_arg_fail(scope, XR_INVALID, "bad argument '%s': %s", request->expression, problem);
	return true_word(scope, request->expression, &value) &&
	       xr_fetch_value(scope, &value, &store, request->name, out);
}

bool xr_add_raw(struct xr_arg_scope *scope, const struct xr_request *request, xr_args *out)
{
	struct xr_arg arg = { .source = request->expression,
			      .name = request->name,
			      .fetch = request->expression,
			      .type = older_type(scope, request->store.text) };

	if (is_misread_word(scope->site, arg.fetch))
		return add_true_word(scope, request, out);
	if (!xr_check_raw_register(scope, arg.fetch, arg.type, false) || !check_name_type(scope, &arg) ||
	    !settle(scope, &arg.fetch))
		return false;
	/* The default is a word of the kernel's. */
	if (!arg.type && strchr("+-@", *arg.fetch) && xr_kernel_may_be_wider(scope->run->target))
		arg.type = "x32";
	XR_PUSH(scope->arena, out, arg);
	return true;
}
