/* Chooses among the searches, and deals with symbol versions. */
#include "object/symbol_name.h"
#include "object/user_versions.h"
#include "target/user_symtab.h"
#include "uprobe/verdict.h"
#include "user/dwarf_names.h"

#include <inttypes.h>

enum {
	VERSIONS_SHOWN = 8
};

/* The exported definitions of one name. */
typedef XR_VEC(const struct xr_dynamic_symbol *) definitions;

static definitions definitions_of(struct xr_user_search *user, const char *name)
{
	definitions found = { 0 };

	for (const struct xr_dynamic_symbol *symbol = xr_map_get(&xr_dynamic_symbols_of(user->object)->by_name, name);
	     symbol; symbol = symbol->next)
		if (symbol->row.section && symbol->version)
			XR_PUSH(user->run->arena, &found, symbol);
	return found;
}

static const char *spelling_of(struct xr_arena *arena, const struct xr_dynamic_symbol *symbol)
{
	return xr_format(arena, "%s@%s%s", symbol->row.name, symbol->hidden ? "" : "@", symbol->version);
}

/* Whether the site lies in the code that this symbol names. */
static bool is_in_code_of(const struct xr_site *site, const char *name)
{
	const struct xr_symtab *symtab = site->object->symtab;

	for (const struct xr_symbol *kin = xr_symtab_family(symtab, name); kin;
	     kin = xr_symtab_family_next(symtab, kin))
		if (kin->global && site->symbol && site->symbol->address == kin->address)
			return true;
	return false;
}

/* In the source an old version often keeps the plain name, which the search then finds too. */
static bool is_another_version(struct xr_user_search *user, const struct xr_site *site, const void *context)
{
	const struct xr_dynamic_symbol *wanted = context;
	definitions all = definitions_of(user, wanted->row.name);

	XR_EACH (other, &all)
		if ((*other)->hidden && (*other)->row.value != wanted->row.value &&
		    is_in_code_of(site, xr_versioned_name(user->run->arena, *other)))
			return true;
	return false;
}

static enum xr_code search_version(struct xr_user_search *user, const struct xr_dynamic_symbol *wanted,
				   const char *file)
{
	struct xr_point point = user->resolution->spec->point;
	struct xr_resolution *part;

	point.function = xr_versioned_name(user->run->arena, wanted);
	point.file = file;
	XR_TRY(xr_search_part(user, &point, &part));
	xr_drop_namesakes(user, part, is_another_version, wanted);
	xr_merge_part(user, part, xr_user_display_name(user->run->arena, wanted->row.name));
	return XR_OK;
}

static enum xr_code find_explicit_version(struct xr_user_search *user, const definitions *all, const char *typed)
{
	bool must_be_default = *typed == '@';
	xr_strings spellings = { 0 };

	XR_EACH (symbol, all) {
		if (xr_equal((*symbol)->version, typed + must_be_default) && !(must_be_default && (*symbol)->hidden))
			return search_version(user, *symbol, NULL);
		XR_PUSH(user->run->arena, &spellings, spelling_of(user->run->arena, *symbol));
	}
	user->resolution->suggestions = spellings;
	xr_resolution_fail(user->run, user->resolution, XR_MISSING, "no %s@%s in %s, which has %s",
			   user->resolution->spec->point.function, typed, user->object->file_name,
			   xr_join(user->run->arena, &spellings, VERSIONS_SHOWN));
	return XR_OK;
}

/* A function that is kept for old programs alone has no default version; its name then means all that there are. */
static enum xr_code find_default_version(struct xr_user_search *user, const definitions *all)
{
	const char *file = user->resolution->spec->point.file;
	const struct xr_dynamic_symbol *chosen = NULL;
	xr_strings bypassed = { 0 };

	XR_EACH (symbol, all)
		if (!(*symbol)->hidden)
			chosen = *symbol;
	XR_EACH (symbol, all) {
		if (!chosen || *symbol == chosen)
			XR_TRY(search_version(user, *symbol, file));
		else if ((*symbol)->row.value != chosen->row.value)
			XR_PUSH(user->run->arena, &bypassed, spelling_of(user->run->arena, *symbol));
	}
	if (chosen && bypassed.count)
		xr_resolution_note(user->run, user->resolution, XR_NOTE, "this is %s; older programs call %s instead",
				   spelling_of(user->run->arena, chosen),
				   xr_join(user->run->arena, &bypassed, VERSIONS_SHOWN));
	return XR_OK;
}

/* Source files have a lower-case suffix; versions, such as GLIBC_2.2.5 and GLIBC_PRIVATE, have none. */
static bool names_a_version(struct xr_user_search *user, const char *word)
{
	const char *dot = strrchr(word, '.');

	return *word == '@' || xr_map_get(&xr_dynamic_symbols_of(user->object)->versions, word) ||
	       (!strchr(word, '/') && !xr_is_glob(word) && (!dot || xr_is_digit(dot[1])));
}

/* Says where else to look for a function that no symbol names. */
static void explain_missing(struct xr_user_search *user)
{
	struct xr_resolution *resolution = user->resolution;
	const char *name = resolution->spec->point.function, *why = resolution->why;

	if (resolution->failure != XR_MISSING || xr_symtab_family(user->object->symtab, name))
		return;
	if (xr_user_imports(user->object, name)) {
		resolution->suggestions.count = 0;
		resolution->why = xr_format(user->run->arena,
					    "%s only imports '%s'; give the library that defines it as the target",
					    user->object->file_name, name);
	} else if (!xr_object_layout(user->object)->sections.count) {
		resolution->why =
			xr_format(user->run->arena,
				  "%s; the file has no section headers, so even what it exports needs its debug "
				  "file (--with, --sysroot or --debug-dir)",
				  resolution->why);
	} else if (xr_user_is_stripped(user->object)) {
		resolution->why = xr_format(user->run->arena,
					    "%s; the file is stripped, so what it does not export needs its debug file "
					    "(--with, --sysroot or --debug-dir)",
					    resolution->why);
	}
	if (resolution->why != why)
		resolution->absence = NULL; /* or `check` would drop the advice */
}

/* C++ that was inlined everywhere leaves no mangled symbol. */
static enum xr_code find_plain_name(struct xr_user_search *user, bool *is_plain)
{
	XR_SCRATCH(scratch);
	struct xr_resolution found = *user->resolution;

	XR_TRY(xr_search_sites(user->run, &found));
	*is_plain = true;
	XR_EACH (site, &found.sites) {
		const char *name = site->is_in_inlined_copy ? xr_linkage_name_of_site(scratch, site) : NULL;

		*is_plain &= !name || !xr_is_mangled(name);
	}
	if (*is_plain)
		*user->resolution = found;
	return XR_OK;
}

static enum xr_code find_by_name(struct xr_user_search *user)
{
	bool is_plain = false;

	if (!strstr(user->resolution->spec->point.function, "::") && !xr_has_mangled_names(user->object))
		XR_TRY(find_plain_name(user, &is_plain));
	if (is_plain)
		return XR_OK;
	XR_TRY(xr_find_qualified(user));
	return xr_finish_merging(user);
}

static enum xr_code find_function(struct xr_user_search *user)
{
	const struct xr_point *point = &user->resolution->spec->point;
	definitions all = definitions_of(user, point->function);
	bool is_go;

	XR_TRY(xr_find_go_function(user, &is_go));
	if (is_go)
		return xr_finish_merging(user);
	if (all.count && point->file && names_a_version(user, point->file))
		XR_TRY(find_explicit_version(user, &all, point->file));
	else if (all.count > 1 || (all.count && all.items[0]->hidden))
		XR_TRY(find_default_version(user, &all));
	else
		return find_by_name(user);
	return xr_finish_merging(user);
}

/* The ordinary search takes an address to belong to the nearest symbol, which in a stripped file it seldom does. */
static enum xr_code find_address(struct xr_user_search *user)
{
	uint64_t address = user->resolution->spec->point.number;

	if (xr_user_function_at(user->object, address) || !xr_elf_section_at(xr_object_layout(user->object), address))
		return xr_search_sites(user->run, user->resolution);
	XR_PUSH(user->run->arena, &user->resolution->sites,
		(struct xr_site){ .kind = XR_SITE_OFFSET,
				  .object = user->object,
				  .origin = address,
				  .function = xr_format(user->run->arena, "abs_%" PRIx64, address) });
	return XR_OK;
}

enum xr_code xr_find_user_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	struct xr_user_search user = { .run = run, .object = run->target->main, .resolution = resolution };
	const struct xr_point *point = &resolution->spec->point;

	if (point->kind == XR_POINT_MARKER) {
		xr_find_marker_sites(run, user.object, resolution);
		return XR_OK;
	}
	if (point->kind == XR_POINT_ADDRESS)
		return find_address(&user);
	if (!point->function)
		return xr_search_sites(run, resolution);
	XR_TRY(find_function(&user));
	explain_missing(&user);
	return XR_OK;
}
