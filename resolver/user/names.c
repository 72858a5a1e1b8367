/* C++ and Rust functions by the names that they have in the source. */
#include "base/suggest.h"
#include "dwarf/qualified_name.h"
#include "object/demangle.h"
#include "object/symbol_name.h"
#include "object/user_cache.h"
#include "sites/search.h"
#include "user/dwarf_names.h"

enum {
	NAMES_SHOWN = 8
};

/* One mangled function; its clones share the entry. */
struct function {
	const char *mangled, *display;
	struct function *next; /* with the same unqualified name */
};

struct xr_demangled_index {
	XR_VEC(struct function *) all;
	struct xr_map by_unqualified_name;
};

typedef XR_VEC(const struct function *) functions;

/* These keep their mangled names: old versions, and thunks and the like, which would count a call twice. */
static bool is_special(const char *mangled)
{
	return xr_starts_with(mangled, "_ZT") || xr_starts_with(mangled, "_ZG") || strchr(mangled, '@') ||
	       xr_is_coroutine_part(mangled);
}

const char *xr_user_display_name(struct xr_arena *arena, const char *symbol_name)
{
	const char *mangled = xr_source_name(arena, symbol_name);
	const char *name = is_special(mangled) ? NULL : xr_demangle(arena, mangled, false);

	return name ? name : symbol_name;
}

const char *xr_user_name_as_typed(struct xr_arena *arena, const char *display_name)
{
	XR_SCRATCH(scratch);
	struct xr_spec spec;
	bool parses = !xr_spec_parse(scratch, display_name, &spec) && !spec.args.count && spec.point.function &&
		      (xr_equal(spec.point.function, display_name) || strchr(display_name, '@'));

	return parses ? display_name : xr_format(arena, "\"%s\"", display_name);
}

static const struct xr_demangled_index *index_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (cache->demangled)
		return cache->demangled;
	XR_SCRATCH(scratch);
	struct xr_demangled_index *index = XR_NEW(object->arena, struct xr_demangled_index, 1);
	struct xr_map seen = { 0 };

	XR_EACH (symbol, &object->symtab->symbols) {
		if (!xr_symbol_is_code(symbol) || !xr_is_mangled(symbol->name + (*symbol->name == '.')))
			continue;
		struct function function = { .mangled = xr_source_name(object->arena, symbol->name) };

		if (is_special(function.mangled) || !xr_set_add(scratch, &seen, function.mangled) ||
		    !(function.display = xr_demangle(object->arena, function.mangled, false)))
			continue;
		struct xr_qualified_name name = xr_split_name(scratch, function.display);
		const char *key = xr_unqualified_name(scratch, &name);
		void **first = xr_map_slot(object->arena, &index->by_unqualified_name, key, strlen(key));

		function.next = *first;
		*first = xr_memdup(object->arena, &function, sizeof(function));
		XR_PUSH(object->arena, &index->all, *first);
	}
	return cache->demangled = index;
}

bool xr_has_mangled_names(struct xr_object *object)
{
	return index_of(object)->all.count > 0;
}

/* ---- By symbol ---- */

static const char *signature_of(struct xr_arena *arena, const struct function *function)
{
	const char *signature = xr_demangle(arena, function->mangled, true);

	return signature ? signature : function->display;
}

static const struct function *first_namesake(struct xr_user_search *user, const struct xr_qualified_name *wanted)
{
	const char *key = xr_unqualified_name(user->run->arena, wanted);

	return xr_map_find(&index_of(user->object)->by_unqualified_name, key, strlen(key));
}

/* Those that fit best, and how well. */
static functions fitting_functions(struct xr_user_search *user, const struct xr_qualified_name *wanted,
				   enum xr_name_fit *best)
{
	XR_SCRATCH(scratch);
	functions found = { 0 };

	*best = XR_FIT_NONE;
	for (const struct function *function = first_namesake(user, wanted); function; function = function->next) {
		enum xr_name_fit fit = xr_fit_of_name(wanted, wanted->parameters ? signature_of(scratch, function)
										 : function->display);

		if (fit > *best) {
			*best = fit;
			found.count = 0;
		}
		if (fit == *best && fit != XR_FIT_NONE)
			XR_PUSH(user->run->arena, &found, function);
	}
	return found;
}

static enum xr_code search_functions(struct xr_user_search *user, const functions *found)
{
	struct xr_arena *arena = user->run->arena;
	xr_points points = { 0 };

	XR_EACH (function, found) {
		struct xr_point *point = xr_memdup(arena, &user->resolution->spec->point, sizeof(*point));

		point->function = (*function)->mangled;
		XR_PUSH(arena, &points, point);
	}
	XR_TRY(xr_expect_points(user->run, &points));
	for (size_t i = 0; i < points.count; i++) {
		struct xr_resolution *part;

		XR_TRY(xr_search_part(user, points.items[i], &part));
		xr_merge_part(user, part, found->items[i]->display);
	}
	return XR_OK;
}

/* ---- The whole search ---- */

static void note_overloads(struct xr_user_search *user, const functions *found)
{
	struct xr_arena *arena = user->run->arena;
	xr_strings signatures = { 0 };

	XR_EACH (function, found)
		XR_PUSH(arena, &signatures, signature_of(arena, *function));
	xr_sort_unique(&signatures);
	if (signatures.count < 2)
		return;
	xr_strings typed = { 0 };

	XR_EACH (signature, &signatures)
		XR_PUSH(arena, &typed, xr_user_name_as_typed(arena, *signature));
	user->resolution->namesakes = signatures;
	xr_resolution_note(user->run, user->resolution, XR_NOTE,
			   "%zu functions have this name: %s; write one of these to probe it alone", signatures.count,
			   xr_join(arena, &typed, NAMES_SHOWN));
}

static void fail_unknown_name(struct xr_user_search *user, const struct xr_qualified_name *wanted)
{
	struct xr_arena *arena = user->run->arena;
	struct xr_resolution *resolution = user->resolution;
	struct xr_suggester near = { .wanted = resolution->spec->point.function };
	xr_strings names = { 0 };

	for (const struct function *function = first_namesake(user, wanted); function; function = function->next)
		XR_PUSH(arena, &names, signature_of(arena, function));
	xr_sort_unique(&names);
	if (!names.count) {
		XR_EACH (function, &index_of(user->object)->all)
			xr_suggest_offer(&near, (*function)->display);
		names = xr_suggestions(arena, &near);
	}
	if (!names.count && user->failed)
		return;
	XR_EACH (name, &names)
		*name = xr_user_name_as_typed(arena, *name);
	resolution->suggestions = names;
	xr_resolution_lacks_function(user->run, resolution, resolution->spec->point.function,
				     user->run->target->opts.label, NAMES_SHOWN);
	user->failed = NULL;
}

/* A glob is matched against whole demangled names too; any other name may be a C function's, or nothing's. */
static enum xr_code find_unfitted(struct xr_user_search *user, const struct xr_qualified_name *wanted)
{
	const struct xr_point *point = &user->resolution->spec->point;
	struct xr_resolution *part;
	functions found = { 0 };

	XR_TRY(xr_search_part(user, point, &part));
	XR_EACH (site, &part->sites) {
		const char *name = xr_name_of_site(user->run->arena, site, false);

		site->function =
			xr_user_display_name(user->run->arena, name && strstr(name, "::") ? name : site->function);
	}
	xr_merge_part(user, part, NULL);
	if (xr_is_glob(point->function) && !wanted->parameters) {
		XR_EACH (function, &index_of(user->object)->all)
			if (xr_glob_matches(point->function, (*function)->display))
				XR_PUSH(user->run->arena, &found, *function);
		return search_functions(user, &found);
	}
	if (part->failure == XR_MISSING)
		fail_unknown_name(user, wanted);
	return XR_OK;
}

static bool has_code_symbol(const struct xr_symtab *symtab, const char *name)
{
	for (const struct xr_symbol *kin = xr_symtab_family(symtab, name); kin;
	     kin = xr_symtab_family_next(symtab, kin))
		if (xr_symbol_is_code(kin))
			return true;
	return false;
}

/* A method, or an overload, to which the DWARF gives the name of the C function too. */
static bool is_not_the_c_function(struct xr_user_search *user, const struct xr_site *site, const void *wanted)
{
	struct xr_arena *arena = user->run->arena;
	struct xr_function_names names;

	if (!xr_dwarf_function_names(site->object->dwarf, site->scope, &names))
		return false;
	const char *name = xr_name_of_site(arena, site, false), *linkage_name = xr_linkage_name_of_site(arena, site);

	if (name && xr_fit_of_name(wanted, name) == XR_FIT_TAIL)
		return true;
	if (linkage_name)
		return xr_is_mangled(linkage_name);
	/* An inlined copy with neither, of a function that is not external, may be gcc's static overload. */
	enum xr_name_fit fit;

	fitting_functions(user, wanted, &fit);
	return !names.is_external && fit == XR_FIT_WHOLE;
}

static enum xr_code find_unmangled(struct xr_user_search *user, const struct xr_qualified_name *wanted,
				   const char *name)
{
	struct xr_point point = user->resolution->spec->point;
	struct xr_resolution *part;

	point.function = name;
	XR_TRY(xr_search_part(user, &point, &part));
	xr_drop_namesakes(user, part, is_not_the_c_function, wanted);
	xr_merge_part(user, part, NULL);
	return XR_OK;
}

/* A symbol's own name means that symbol, and `::name` all that is called so outside every namespace. */
static enum xr_code find_c_function(struct xr_user_search *user, const struct xr_qualified_name *wanted,
				    const char *name)
{
	enum xr_name_fit fit;
	functions overloads = fitting_functions(user, wanted, &fit);

	if (fit == XR_FIT_WHOLE)
		xr_resolution_note(user->run, user->resolution, XR_NOTE,
				   "this is the C function; ::%s adds the %zu C++ one%s of that name", name,
				   overloads.count, xr_plural(overloads.count));
	return find_unmangled(user, wanted, name);
}

enum xr_code xr_find_qualified(struct xr_user_search *user)
{
	const char *typed = user->resolution->spec->point.function;
	struct xr_qualified_name wanted = xr_split_name(user->run->arena, typed);

	if (has_code_symbol(user->object->symtab, typed))
		return find_c_function(user, &wanted, typed);
	bool has_c_function =
		xr_starts_with(typed, "::") && has_code_symbol(user->object->symtab, typed + strlen("::"));

	if (has_c_function)
		XR_TRY(find_unmangled(user, &wanted, typed + strlen("::")));
	enum xr_name_fit symbol_fit;
	functions found = fitting_functions(user, &wanted, &symbol_fit);
	enum xr_name_fit best = symbol_fit;
	xr_sites sites = { 0 };

	XR_TRY(xr_find_in_dwarf(user, &wanted, &sites, &best));
	if (best == XR_FIT_NONE)
		return has_c_function ? XR_OK : find_unfitted(user, &wanted);
	if (best != symbol_fit)
		found.count = 0;
	XR_TRY(search_functions(user, &found));
	xr_merge_dwarf_sites(user, &sites);
	note_overloads(user, &found);
	return XR_OK;
}
