/* Whoever writes a register for a function means what its caller passed there. */
#include "args/scope.h"
#include "location/convention.h"
#include "uprobe/go.h"

/* The DWARF number of the register that the fetch starts from; UINT64_MAX for none. */
static uint64_t register_in(const struct xr_abi *abi, const char *fetch)
{
	const char *name = strchr(fetch, '"') ? NULL : strchr(fetch, '%');

	for (size_t i = 0; name && i < abi->register_count; i++) {
		const char *known = abi->registers[i];

		if (known && xr_starts_with(name + 1, known) && !xr_is_name_char(name[1 + strlen(known)]))
			return i;
	}
	return UINT64_MAX;
}

size_t xr_argument_read_by(const struct xr_object *object, const char *fetch)
{
	return xr_argument_register_number(xr_convention_of(object), register_in(object->arch.abi, fetch));
}

static bool reads_stack(const struct xr_abi *abi, const char *fetch)
{
	const char *stack = strstr(fetch, "$stack"), *name = strstr(fetch, "(%");

	return (stack && (stack != fetch || stack[strlen("$stack")])) ||
	       (name && xr_starts_with(name + strlen("(%"), abi->registers[abi->stack_pointer]));
}

static bool reads_argument_place(const struct xr_site *site, const char *fetch)
{
	return xr_argument_read_by(site->object, fetch) ||
	       (!strchr(fetch, '"') && reads_stack(site->object->arch.abi, fetch));
}

/* The wrapper's one parameter points to the saved registers, from which a word is read. */
static bool reads_saved_register(const char *fetch, const char *type)
{
	const bool is_read_once = strchr(fetch, '(') == strrchr(fetch, '(');

	return strchr(fetch, '(') && !(is_read_once && type && strstr(type, "string"));
}

static bool is_behind_wrapper(const struct xr_arg_scope *scope)
{
	const struct xr_binding *first = xr_find_binding(scope, "$arg1");

	return first && xr_register_of_piece(first->location.items) == UINT64_MAX;
}

/* Go has results in further registers. */
static bool check_at_return(struct xr_arg_scope *scope, const char *fetch)
{
	const struct xr_abi *abi = scope->arch.abi;
	const uint64_t reg = register_in(abi, fetch);
	const bool may_have_two_words = !scope->has_prototype || xr_type_size(scope->prototype.result) > abi->word_size;

	return !xr_argument_read_by(scope->site->object, fetch) || reg == abi->result_register ||
	       (reg == abi->second_result_register && may_have_two_words) ||
	       (scope->site->object->kind == XR_OBJECT_USER &&
		xr_is_go_code(scope->site->object, scope->site->address)) ||
	       xr_arg_fail(
		       scope, XR_ARG_UNAVAILABLE,
		       "'%s' no longer holds an argument at the return; name the parameter, or record it at the entry",
		       fetch);
}

static bool check_behind_wrapper(struct xr_arg_scope *scope, const char *fetch, const char *type, bool is_pt_regs)
{
	const struct xr_site *site = scope->site;
	const struct xr_abi *abi = scope->arch.abi;
	const uint64_t reg = register_in(abi, fetch);
	const bool is_first = xr_argument_read_by(site->object, fetch) == 1;

	if (!(xr_argument_read_by(site->object, fetch) || (reg < 16 && abi->syscall_only_registers >> reg & 1)) ||
	    (is_first && (is_pt_regs || !xr_means_syscall(site) || reads_saved_register(fetch, type))))
		return true;
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "'%s' holds no argument of the system call, since %s gets them in a struct pt_regs; write "
			   "sys_%s with $arg1 to $arg6, or a name",
			   fetch, site->symbol->name, site->syscall);
}

bool xr_check_raw_register(struct xr_arg_scope *scope, const char *fetch, const char *type, bool is_pt_regs)
{
	const struct xr_site *site = scope->site;

	if (xr_run_has(scope->run, XR_FORCE))
		return true;
	if (scope->is_return)
		return check_at_return(scope, fetch);
	if (site->kind == XR_SITE_INLINED && reads_argument_place(site, fetch))
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'%s' holds no argument where the function is inlined; name the parameter, or give "
				   "--no-inlines",
				   fetch);
	if (site->kind != XR_SITE_ENTRY || site->object->kind == XR_OBJECT_USER)
		return true;
	if (site->syscall)
		return !is_behind_wrapper(scope) || check_behind_wrapper(scope, fetch, type, is_pt_regs);
	const size_t number = xr_argument_read_by(site->object, fetch);

	return !number || xr_check_changed_function(scope, fetch, number);
}

bool xr_register_needs_scope(const struct xr_site *site, const char *fetch, bool is_return)
{
	const struct xr_abi *abi = site->object->arch.abi;
	const uint64_t reg = register_in(abi, fetch);

	return is_return ? reg == abi->second_result_register : reg != UINT64_MAX && site->syscall;
}
