/* Whoever writes a register for a function means what its caller passed there. */
#include "args/scope.h"
#include "location/convention.h"

/* Which argument register the fetch starts from, counted from 1; or 0. */
static size_t argument_in(const struct xr_object *object, const char *fetch)
{
	const struct xr_calling_convention *convention = xr_convention_of(object);
	const char *name = strchr(fetch, '%');

	for (size_t i = 0; name && i < convention->argument_register_count; i++) {
		const char *known = object->arch.abi->registers[convention->argument_registers[i]];

		if (known && xr_starts_with(name + 1, known) && !xr_is_name_char(name[1 + strlen(known)]))
			return i + 1;
	}
	return 0;
}

static bool reads_stack(const struct xr_abi *abi, const char *fetch)
{
	const char *stack = strstr(fetch, "$stack"), *name = strstr(fetch, "(%");

	return (stack && (stack != fetch || stack[strlen("$stack")])) ||
	       (name && xr_starts_with(name + strlen("(%"), abi->registers[abi->stack_pointer]));
}

bool xr_reads_argument_place(const struct xr_site *site, const char *fetch)
{
	return !strchr(fetch, '"') && (argument_in(site->object, fetch) || reads_stack(site->object->arch.abi, fetch));
}

/* The wrapper's one parameter points to the saved registers, from which a word is read. */
static bool reads_saved_register(const struct xr_site *site, const char *fetch, const char *type)
{
	const bool is_read_once = strchr(fetch, '(') == strrchr(fetch, '(');

	return argument_in(site->object, fetch) == 1 && strchr(fetch, '(') &&
	       !(is_read_once && type && strstr(type, "string"));
}

static bool is_behind_wrapper(const struct xr_arg_scope *scope)
{
	const struct xr_binding *first = xr_find_binding(scope, "$arg1");

	return first && xr_register_of_piece(first->location.items) == UINT64_MAX;
}

bool xr_check_raw_register(struct xr_arg_scope *scope, const char *fetch, const char *type)
{
	const struct xr_site *site = scope->site;

	if (scope->is_return || xr_run_has(scope->run, XR_FORCE) || !xr_reads_argument_place(site, fetch))
		return true;
	if (site->kind == XR_SITE_INLINED)
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'%s' holds no argument where the function is inlined; name the parameter, or give "
				   "--no-inlines",
				   fetch);
	const size_t number = site->kind == XR_SITE_ENTRY ? argument_in(site->object, fetch) : 0;

	if (!number || site->object->kind == XR_OBJECT_USER)
		return true;
	if (!xr_means_syscall(site))
		return xr_check_changed_function(scope, fetch, number);
	return !is_behind_wrapper(scope) || reads_saved_register(site, fetch, type) ||
	       xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "'%s' holds no argument of the system call, since %s gets them in a struct pt_regs; write "
			   "$arg1 to $arg6, or a name",
			   fetch, site->symbol->name);
}
