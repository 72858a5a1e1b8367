/* From a point to its sites: chooses the search, and puts what it finds in order. */
#include "sites/search.h"

#include "copies/copies.h"
#include "copies/symbols.h"
#include "counts/shared_addresses.h"
#include "dwarf/module_search.h"
#include "dwarf/search.h"
#include "object/symbol_name.h"
#include "sites/searches.h"

enum {
	MODULES_SHOWN = 3,
	MOST_ALIASES = 4, /* hundreds of weak stubs may share one address */
};

/* The DWARF knows an alias by another of its names, and each one that came as a surprise would cost a pass. */
static void expect_aliases(struct xr_arena *scratch, struct xr_object *object, const char *function)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	const struct xr_symbol *symbol =
		object->symtab->has_addresses ? xr_symtab_find(object->symtab, function) : NULL;

	if (!symbol)
		return;
	size_t first = xr_symtab_lower_bound(object->symtab, symbol->address);
	size_t end = xr_symtab_lower_bound(object->symtab, symbol->address + 1);

	for (size_t i = first; i < end && end - first <= MOST_ALIASES; i++)
		if (xr_symbol_is_code(&symbols->items[i]) && !symbols->items[i].label &&
		    !xr_is_glob(symbols->items[i].name))
			xr_dwarf_expect_function(object, xr_source_name(scratch, symbols->items[i].name));
}

enum xr_code xr_expect_points(struct xr_run *run, const xr_points *points)
{
	XR_EACH (point, points)
		if ((*point)->kind != XR_POINT_MARKER)
			xr_expect_in_modules(run->target, (*point)->function, (*point)->file);
	XR_EACH (item, points) {
		XR_SCRATCH(scratch);
		const struct xr_point *point = *item;
		xr_objects objects = { 0 };

		if (!point->function || point->kind == XR_POINT_MARKER)
			continue;
		XR_TRY(xr_target_objects(scratch, run->target, point->function, &objects, run->err));
		XR_EACH (object, &objects) {
			if (!xr_point_searches_dwarf(run, *object, point))
				continue;
			xr_dwarf_expect_function(*object, point->function);
			expect_aliases(scratch, *object, point->function);
		}
	}
	return XR_OK;
}

enum xr_code xr_describe_offset_site(struct xr_run *run, struct xr_site *site, bool innermost)
{
	const struct xr_scope *scope;
	struct xr_source_line source;
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(run->target, site->object, &dwarf, run->err));
	if (!dwarf)
		return XR_OK;
	XR_TRY(xr_dwarf_scope_at(dwarf, site->origin, &scope, run->err));
	XR_TRY(xr_dwarf_line_at(dwarf, site->origin, &source, run->err));
	scope = scope && !innermost ? xr_scope_outermost(scope) : xr_scope_function(scope);
	xr_describe_site(dwarf, site, xr_scope_die(scope), source);
	return XR_OK;
}

static enum xr_code address_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	XR_EACH (object, objects)
		xr_add_address_site(run, *object, resolution->spec->point.number, &resolution->sites);
	XR_EACH (site, &resolution->sites)
		XR_TRY(xr_describe_offset_site(run, site, site->origin != site->symbol->address));
	return resolution->sites.count ? XR_OK : xr_fail_unknown_function(run, run->target->opts.module, resolution);
}

/* Sites were added object by object, and of those at one address the first added is the outermost. */
struct ranked_site {
	size_t object, index;
	const struct xr_site *site;
};

static int compare_sites(const void *a, const void *b)
{
	const struct ranked_site *first = a, *second = b;

	if (first->object != second->object)
		return XR_ORDER(first->object, second->object);
	if (first->site->origin != second->site->origin)
		return XR_ORDER(first->site->origin, second->site->origin);
	return XR_ORDER(first->index, second->index);
}

static void put_in_order(xr_sites *sites)
{
	XR_SCRATCH(scratch);
	const struct xr_site *found = xr_memdup(scratch, sites->items, sites->count * sizeof(*found));
	struct ranked_site *ranked = XR_NEW(scratch, struct ranked_site, sites->count);
	size_t count = sites->count;

	for (size_t i = 0, object = 0; i < count; i++) {
		object += i && found[i].object != found[i - 1].object;
		ranked[i] = (struct ranked_site){ object, i, &found[i] };
	}
	xr_sort(ranked, count, sizeof(*ranked), compare_sites);
	for (size_t i = 0; i < count; i++)
		sites->items[i] = *ranked[i].site;
}

static bool has_site_from_header(const struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites)
		if (site->file && xr_ends_with(site->file, ".h"))
			return true;
	return false;
}

static void explain_unseen_modules(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	const struct xr_point *point = &resolution->spec->point;
	xr_strings damaged = xr_target_modules_left_out(scratch, run->target);
	xr_strings bare = xr_modules_without_dwarf(scratch, run->target);
	const struct xr_object *kernel = run->target->main;

	if (run->target->opts.module || point->kind == XR_POINT_ADDRESS)
		return;
	/* For a glob too: what it asks for could be had, from a sound file. */
	if (damaged.count && resolution->failure == XR_RESOLVED) {
		const char *text = xr_format(run->arena, "it may have more sites in %s, which cannot be read",
					     xr_join(scratch, &damaged, MODULES_SHOWN));

		xr_resolution_add_gap(run, resolution, (struct xr_gap){ XR_STATUS_MISSED_HITS, text });
	}
	if (kernel && kernel->kind == XR_OBJECT_KERNEL && point->kind != XR_POINT_OFFSET &&
	    !xr_run_has(run, XR_NO_INLINES) && has_site_from_header(resolution) &&
	    xr_symtab_family(kernel->symtab, "find_module"))
		xr_say(run->messages, XR_NOTE,
		       "a module may have its own copies of a header's function; only those of the modules that were "
		       "given are probed");
	if (bare.count && point->kind != XR_POINT_OFFSET && !xr_run_has(run, XR_NO_INLINES) && kernel && kernel->debug)
		xr_say(run->messages, XR_NOTE,
		       "inlined copies and lines cannot be seen in the module%s %s, for lack of DWARF; give the -dbg "
		       "or "
		       "debuginfo package, or the unstripped .ko, with --with",
		       xr_plural(bare.count), xr_join(scratch, &bare, MODULES_SHOWN));
}

/* For a glob too, as with a damaged module. */
static void explain_unseen_units(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	const struct xr_point *point = &resolution->spec->point;

	if (point->kind == XR_POINT_ADDRESS || point->kind == XR_POINT_OFFSET || xr_run_has(run, XR_NO_INLINES) ||
	    resolution->failure != XR_RESOLVED)
		return;
	XR_EACH (object, objects) {
		xr_strings lacking = (*object)->dwarf ? xr_dwarf_lacking_files((*object)->dwarf) : (xr_strings){ 0 };

		if (!lacking.count)
			continue;
		const char *text =
			xr_format(run->arena,
				  "it may be inlined in the code of %s, which %s lacks; give the build folder "
				  "with --debug-dir, or the .dwp file with --with",
				  xr_join(run->arena, &lacking, MODULES_SHOWN), (*object)->file_name);

		xr_resolution_add_gap(run, resolution, (struct xr_gap){ XR_STATUS_MISSED_HITS, text });
	}
}

enum xr_code xr_search_namesakes(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	const struct xr_point *point = &resolution->spec->point;

	if (point->kind == XR_POINT_ADDRESS)
		XR_TRY(address_sites(run, resolution, objects));
	else if (point->kind == XR_POINT_LINE || point->kind == XR_POINT_PATTERN)
		XR_TRY(xr_line_sites(run, resolution, objects));
	else
		XR_TRY(xr_entry_sites(run, resolution, objects));
	put_in_order(&resolution->sites);
	return XR_OK;
}

enum xr_code xr_finish_search(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	explain_unseen_modules(run, resolution);
	explain_unseen_units(run, resolution, objects);
	return xr_separate_sites(run, resolution);
}

enum xr_code xr_search_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	const struct xr_point *point = &resolution->spec->point;
	xr_objects objects = { 0 };

	if (point->kind == XR_POINT_MARKER) {
		xr_resolution_fail(run, resolution, XR_INVALID, "only user programs and libraries have SDT markers");
		return XR_OK;
	}
	XR_TRY(xr_objects_to_search(scratch, run->target, point->function, point->file, &objects, run->err));
	XR_TRY(xr_search_namesakes(run, resolution, &objects));
	return xr_finish_search(run, resolution, &objects);
}
