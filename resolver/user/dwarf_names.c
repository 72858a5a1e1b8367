/* C++ and Rust functions by the DWARF, which alone knows inlined copies, and only by their unqualified names. */
#include "user/dwarf_names.h"

#include "dwarf/qualified_name.h"
#include "object/symbol_name.h"

enum {
	NAMES_SHOWN = 8
};

const char *xr_linkage_name_of_site(struct xr_arena *arena, const struct xr_site *site)
{
	struct xr_function_names names;

	if (!xr_dwarf_function_names(site->object->dwarf, site->scope, &names))
		return NULL;
	if (names.linkage_name || !site->symbol || names.is_inlined)
		return names.linkage_name;
	return xr_source_name(arena, site->symbol->name);
}

const char *xr_name_of_site(struct xr_arena *arena, const struct xr_site *site, bool parameters)
{
	if (!site->scope.unit)
		return site->function;
	const char *mangled = xr_linkage_name_of_site(arena, site);
	const char *name = mangled ? xr_demangle(arena, mangled, parameters) : NULL;

	return name ? name : xr_dwarf_qualified_name(arena, site->object->dwarf, site->scope);
}

static enum xr_name_fit fit_of_site(struct xr_arena *arena, const struct xr_qualified_name *wanted,
				    const struct xr_site *site)
{
	const char *name = xr_name_of_site(arena, site, wanted->parameters);

	return name ? xr_fit_of_name(wanted, name) : XR_FIT_NONE;
}

/* ---- Copies without a signature: gcc gives a static function's inlined ones no linkage name ---- */

static const char *declaration_of(struct xr_arena *arena, const struct xr_site *site)
{
	return xr_format(arena, "%s:%u", site->file ? site->file : "", site->line);
}

/* The sites that have a signature, by their declarations; and the files of those that fit. */
struct signed_sites {
	struct xr_map by_declaration, files;
};

static struct signed_sites find_signed(struct xr_arena *arena, const xr_sites *sites, const enum xr_name_fit *fits)
{
	struct signed_sites found = { 0 };

	for (size_t i = 0; i < sites->count; i++) {
		const struct xr_site *site = &sites->items[i];
		const char *key = declaration_of(arena, site);

		if (!xr_linkage_name_of_site(arena, site) || (!fits[i] && xr_map_get(&found.by_declaration, key)))
			continue;
		xr_map_put(arena, &found.by_declaration, key, (void *)site);
		if (fits[i] && site->file)
			xr_set_add(arena, &found.files, site->file);
	}
	return found;
}

/* Each gets the fit of a site that was declared with it. One from another file may have these parameters too. */
static void fit_unsigned(struct xr_user_search *user, const struct xr_qualified_name *wanted, const xr_sites *sites,
			 enum xr_name_fit *fits)
{
	XR_SCRATCH(scratch);
	const struct signed_sites known = find_signed(scratch, sites, fits);
	struct xr_qualified_name bare = *wanted;

	bare.parameters = NULL;
	for (size_t i = 0; i < sites->count && known.files.count; i++) {
		const struct xr_site *site = &sites->items[i];

		if (xr_linkage_name_of_site(scratch, site) || !fit_of_site(scratch, &bare, site))
			continue;
		const struct xr_site *twin = xr_map_get(&known.by_declaration, declaration_of(scratch, site));
		const struct xr_qualified_name name = xr_split_name(scratch, xr_name_of_site(scratch, site, false));

		if (twin && fit_of_site(scratch, &name, twin) == XR_FIT_WHOLE)
			fits[i] = fits[twin - sites->items];
		else if (!twin && site->file && !xr_map_get(&known.files, site->file))
			xr_resolution_gap(user->run, user->resolution, XR_STATUS_MISSED_HITS,
					  "the inlined function at %s has this name, and the DWARF does not spell its "
					  "parameters; leave them out, or give its file",
					  declaration_of(scratch, site));
	}
}

/* ---- The search ---- */

/* Keeps the sites that fit best, if that is no worse than `*best`. */
static void keep_fitting(struct xr_user_search *user, const struct xr_qualified_name *wanted, xr_sites *sites,
			 enum xr_name_fit *best)
{
	XR_SCRATCH(scratch);
	enum xr_name_fit *fits = XR_NEW(scratch, enum xr_name_fit, sites->count);
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++) {
		fits[i] = fit_of_site(scratch, wanted, &sites->items[i]);
		*best = XR_MAX(*best, fits[i]);
	}
	if (wanted->parameters)
		fit_unsigned(user, wanted, sites, fits);
	for (size_t i = 0; i < sites->count; i++)
		if (fits[i] == *best && fits[i] != XR_FIT_NONE) {
			sites->items[kept] = sites->items[i];
			sites->items[kept++].function = xr_name_of_site(user->run->arena, &sites->items[i], false);
		}
	sites->count = kept;
}

/* A glob. In the DWARF a template's name has its arguments, and an operator's has the spaces that `name` has lost. */
static const char *longer_spellings(struct xr_arena *arena, const char *name)
{
	if (!xr_starts_with(name, "operator"))
		return xr_format(arena, "%s<*", name);
	const char *signs = name + strlen("operator");
	struct xr_text glob = { .arena = arena };

	if (xr_is_name_char(*signs))
		return "operator\\ *";
	xr_text_add(&glob, "operator");
	for (; *signs; signs++)
		xr_text_format(&glob, "\\%c", *signs);
	return xr_format(arena, "%s[\\ <]*", xr_text_string(&glob));
}

enum xr_code xr_find_in_dwarf(struct xr_user_search *user, const struct xr_qualified_name *wanted, xr_sites *out,
			      enum xr_name_fit *best)
{
	struct xr_arena *arena = user->run->arena;
	struct xr_point plain = user->resolution->spec->point;
	const char *name = xr_unqualified_name(arena, wanted);
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(user->run->target, user->object, &dwarf, user->run->err));
	if (!dwarf || !*name || xr_point_is_glob(&plain))
		return XR_OK;
	plain.function = name;
	plain.is_return = false;
	struct xr_point instances = plain;
	const xr_points points = { (const struct xr_point *[]){ &plain, &instances }, 2, 2 };

	instances.function = longer_spellings(arena, name);
	instances.means_one_name = true;
	XR_TRY(xr_expect_points(user->run, &points));
	for (size_t i = 0; i < points.count; i++) {
		struct xr_resolution *part;

		XR_TRY(xr_search_part(user, points.items[i], &part));
		XR_EACH (site, &part->sites)
			XR_PUSH(arena, out, *site);
	}
	keep_fitting(user, wanted, out, best);
	return XR_OK;
}

static void forget_missed_calls(struct xr_resolution *resolution)
{
	size_t kept = 0;

	XR_EACH (gap, &resolution->gaps)
		if (gap->status != XR_STATUS_MISSED_HITS)
			resolution->gaps.items[kept++] = *gap;
	resolution->gaps.count = kept;
	resolution->notes.count = 0;
}

/* A search by symbol cannot see the inlined copies of a function with no linkage name, which lead to its .part. */
static void drop_parts(struct xr_resolution *resolution)
{
	xr_sites *sites = &resolution->sites;
	size_t kept = 0;

	XR_EACH (site, sites)
		if (site->kind != XR_SITE_ENTRY || !site->symbol || xr_symbol_role(site->symbol->name) != XR_ROLE_PART)
			sites->items[kept++] = *site;
	if (kept < sites->count) /* what was said of it is that calls are missed */
		forget_missed_calls(resolution);
	sites->count = kept;
}

void xr_merge_dwarf_sites(struct xr_user_search *user, const xr_sites *sites)
{
	struct xr_resolution part = { 0 };
	bool is_return = user->resolution->spec->point.is_return;

	XR_EACH (site, sites) {
		if (site->kind == XR_SITE_INLINED && site->symbol)
			XR_PUSH(user->run->arena, &part.inlined_in,
				xr_source_name(user->run->arena, site->symbol->name));

		/* These were found as for an entry, which may move. The search by symbol has the function's own site.
		 */
		bool has_moved = site->symbol && site->origin != site->symbol->address && user->resolution->sites.count;

		if (!is_return || (site->kind != XR_SITE_INLINED && !has_moved))
			XR_PUSH(user->run->arena, &part.sites, *site);
	}
	if (part.inlined_in.count && !is_return)
		drop_parts(user->resolution);
	xr_merge_part(user, &part, NULL);
	if (sites->count && !user->resolution->sites.count) {
		user->resolution->only_inlined = true;
		xr_resolution_fail(
			user->run, user->resolution, XR_REFUSED,
			"'%s' is inlined everywhere, so it has no return to probe; probe a caller, or a line",
			user->resolution->spec->point.function);
	} else if (is_return && part.inlined_in.count) {
		xr_sort_unique(&user->resolution->inlined_in);
		xr_resolution_gap(user->run, user->resolution, XR_STATUS_PARTLY_INLINED,
				  "this misses the calls from %s, which inlined it; give --no-inlines if only the "
				  "symbol is meant",
				  xr_join(user->run->arena, &user->resolution->inlined_in, NAMES_SHOWN));
	}
}
