/* Go's generic functions: `main.f` means each instance, such as `main.f[go.shape.int]`. */
#include "dwarf/search.h"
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

enum xr_code xr_find_go_function(struct xr_user_search *user, bool *found)
{
	struct xr_point point = user->resolution->spec->point;
	xr_strings names = { 0 };

	*found = false;
	if (!strchr(point.function, '.') || !xr_is_go_binary(xr_object_layout(user->object)))
		return XR_OK;
	bool has_symbol = xr_symtab_find(user->object->symtab, point.function);

	if (has_symbol && xr_is_glob(point.function))
		XR_PUSH(user->run->arena, &names, escaped_for_glob(user->run->arena, point.function));
	else if (!has_symbol && !xr_is_glob(point.function))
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
