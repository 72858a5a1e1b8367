/* Go's names. Of a generic function, `main.f` means each instance, such as `main.f[go.shape.int]`. */
#include "dwarf/search.h"
#include "flow/flow.h"
#include "object/go_symbols.h"
#include "user/search.h"

/* The code is in these. Instances for named types only call them. Stripped programs may have just the dots. */
static bool is_shaped(const char *name)
{
	return strstr(name, "[go.shape.") || strstr(name, "[...]");
}

static bool is_instance_of(const char *name, const char *generic)
{
	unsigned depth = 0;

	for (const char *at = name; *at; at++) {
		depth += *at == '[';
		if (!depth && *at != *generic++)
			return false;
		depth -= depth && *at == ']';
	}
	return !*generic && is_shaped(name);
}

static enum xr_code find_instances(struct xr_user_search *user, const char *generic, xr_strings *out)
{
	struct xr_run *run = user->run;
	struct xr_dwarf *dwarf;
	xr_scopes scopes = { 0 };

	XR_EACH (symbol, &user->object->symtab->symbols)
		if (xr_symbol_is_code(symbol) && is_instance_of(symbol->name, generic))
			XR_PUSH(run->arena, out, symbol->name);
	XR_TRY(xr_dwarf_of(run->target, user->object, &dwarf, run->err));
	if (dwarf) /* for those that are inlined everywhere */
		XR_TRY(xr_dwarf_find_functions(dwarf, "*go.shape.*", &scopes, run->err));
	XR_EACH (scope, &scopes)
		if ((*scope)->name && is_instance_of((*scope)->name, generic))
			XR_PUSH(run->arena, out, (*scope)->name);
	xr_sort_unique(out);
	return XR_OK;
}

static const char *escaped_for_glob(struct xr_arena *arena, const char *name)
{
	struct xr_text text = { .arena = arena };

	for (; *name; name++)
		xr_text_format(&text, "%s%c", strchr("*?[\\", *name) ? "\\" : "", *name);
	return xr_text_string(&text);
}

static bool leads_to(struct xr_object *object, const struct xr_symbol *caller, const struct xr_symbol *callee)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, caller);

	XR_EACH (step, &flow.steps)
		if (step->target == callee->address)
			return true;
	return false;
}

static bool is_entry_of(struct xr_user_search *user, const struct xr_site *site, const void *wrapper)
{
	(void)user;
	return site->kind == XR_SITE_ENTRY && site->origin == ((const struct xr_symbol *)wrapper)->address;
}

/* Of `f` and `f.abi0`, one only converts the arguments for the other, though the DWARF calls both `f`. */
static enum xr_code find_wrapped(struct xr_user_search *user, const struct xr_symbol *plain,
				 const struct xr_symbol *on_stack)
{
	struct xr_point point = user->resolution->spec->point;
	bool is_assembly = leads_to(user->object, plain, on_stack);
	struct xr_resolution *part;

	point.function = is_assembly ? on_stack->name : plain->name;
	XR_TRY(xr_search_part(user, &point, &part));
	xr_drop_namesakes(user, part, is_entry_of, is_assembly ? plain : on_stack);
	xr_merge_part(user, part, NULL);
	return XR_OK;
}

enum xr_code xr_find_go_function(struct xr_user_search *user, bool *found)
{
	struct xr_point point = user->resolution->spec->point;
	xr_strings names = { 0 };

	*found = false;
	if (!strchr(point.function, '.') || !xr_is_go_binary(xr_object_layout(user->object)))
		return XR_OK;
	const struct xr_symtab *symtab = user->object->symtab;
	const struct xr_symbol *symbol = xr_symtab_find(symtab, point.function);
	const struct xr_symbol *on_stack =
		xr_symtab_find(symtab, xr_format(user->run->arena, "%s.abi0", point.function));

	if (symbol && on_stack) {
		*found = true;
		return find_wrapped(user, symbol, on_stack);
	}
	if (symbol && xr_is_glob(point.function))
		XR_PUSH(user->run->arena, &names, escaped_for_glob(user->run->arena, point.function));
	else if (!symbol && !xr_is_glob(point.function))
		XR_TRY(find_instances(user, point.function, &names));
	XR_EACH (name, &names) {
		struct xr_resolution *part;

		point.function = *name;
		XR_TRY(xr_search_part(user, &point, &part));
		xr_merge_part(user, part, NULL);
	}
	*found = names.count > 0;
	return XR_OK;
}
