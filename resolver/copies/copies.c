#include "copies/copies.h"

#include "copies/symbols.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "object/symbol_name.h"

enum {
	FILES_SHOWN = 6
};

struct search {
	struct xr_run *run;
	struct xr_arena *arena;
	struct xr_object *object;
	struct xr_copies *out;
};

/* `sys_NAME` means the system call's entry, and not some helper that happens to have that name. */
bool xr_point_searches_dwarf(struct xr_run *run, struct xr_object *object, const struct xr_point *point)
{
	if (!point->function || point->kind == XR_POINT_OFFSET || point->kind == XR_POINT_MARKER)
		return false;
	if (!xr_starts_with(point->function, "sys_"))
		return true;
	xr_sites sites = xr_symbol_entries(run, object, point->function);

	return !sites.count || !sites.items[0].syscall;
}

static enum xr_copy_kind kind_of(const struct xr_symbol *symbol)
{
	return symbol && xr_symbol_role(symbol->name) == XR_ROLE_PART ? XR_COPY_PART : XR_COPY_WHOLE;
}

static void add_copy(const struct search *search, const struct xr_scope *scope, enum xr_copy_kind kind,
		     uint64_t address)
{
	struct xr_site site = {
		.kind = kind == XR_COPY_INLINED ? XR_SITE_INLINED : XR_SITE_ENTRY,
		.object = search->object,
		.origin = address,
		.symbol = xr_object_symbol_at(search->object, address),
		.function = scope->name ? scope->name : scope->linkage_name,
	};

	/* A kernel's places are named after symbols, and a user binary's are not. */
	if (site.symbol || search->object->kind == XR_OBJECT_USER)
		XR_PUSH(search->arena, &search->out->list, (struct xr_copy){ kind, site, scope, { 0 } });
}

static void add_function(const struct search *search, struct xr_map *by_address, const struct xr_scope *scope)
{
	const struct xr_symbol *symbol = xr_scope_symbol(search->object, scope);
	uint64_t address = symbol ? symbol->address : scope->entry;
	void **slot = xr_map_slot(search->arena, by_address, &address, sizeof(address));

	if (*slot) {
		struct xr_copy *known = &search->out->list.items[*(size_t *)*slot];

		known->scope = known->scope ? known->scope : scope;
	} else if (!xr_is_replaced_function(search->object, scope) &&
		   (!symbol || xr_symbol_role(symbol->name) <= XR_ROLE_PART)) {
		size_t index = search->out->list.count;

		add_copy(search, scope, kind_of(symbol), address);
		if (search->out->list.count > index)
			*slot = xr_memdup(search->arena, &index, sizeof(index));
	}
}

static void add_inlined(const struct search *search, const xr_scopes *scopes)
{
	const struct xr_begun_calls begun = xr_find_begun_calls(search->arena, search->object, scopes);

	XR_EACH (scope, scopes)
		if ((*scope)->parent && xr_copy_begins_call(&begun, *scope))
			add_copy(search, *scope, XR_COPY_INLINED, (*scope)->entry);
		else if ((*scope)->parent)
			XR_PUSH(search->arena, &search->out->rests, *scope);
}

static void add_scopes(const struct search *search, xr_scopes scopes)
{
	struct xr_copies *out = search->out;
	struct xr_map by_address = { 0 };

	for (size_t i = 0; i < out->list.count; i++)
		*xr_map_slot(search->arena, &by_address, &out->list.items[i].site.origin, sizeof(uint64_t)) =
			xr_memdup(search->arena, &i, sizeof(i));
	XR_EACH (scope, &scopes)
		if ((*scope)->kind == XR_SCOPE_FUNCTION)
			add_function(search, &by_address, *scope);
	add_inlined(search, &scopes);
}

static bool has_name(const struct xr_scope *scope, const char *name)
{
	return xr_equal(scope->name, name) || (scope->linkage_name && xr_equal(scope->linkage_name, name));
}

/* An alias has no DWARF of its own, yet calls by its name are inlined and cloned like any others. */
static enum xr_code add_aliased(const struct search *search, const char *name)
{
	struct xr_copies *out = search->out;

	for (size_t i = 0, count = out->list.count; i < count; i++) {
		const struct xr_scope *function;
		xr_scopes namesakes, kin = { 0 };

		if (out->list.items[i].scope || out->list.items[i].kind != XR_COPY_WHOLE)
			continue;
		XR_TRY(xr_function_starting_at(search->object, out->list.items[i].site.origin, &function,
					       search->run->err));
		if (!function || !function->name || !function->declared.line || has_name(function, name) ||
		    xr_start_of_function(search->object, function->entry) != out->list.items[i].site.origin)
			continue;
		XR_TRY(xr_dwarf_find_functions(out->dwarf, function->name, &namesakes, search->run->err));
		XR_EACH (scope, &namesakes)
			if (xr_same_die((*scope)->definition, function->definition))
				XR_PUSH(search->arena, &kin, *scope);
		size_t known = out->list.count;

		add_scopes(search, kin);
		for (; known < out->list.count; known++)
			out->list.items[known].site.function = out->list.items[i].site.function;
	}
	return XR_OK;
}

static enum xr_code add_from_dwarf(const struct search *search, const char *pattern)
{
	xr_scopes scopes;

	XR_TRY(xr_dwarf_find_functions(search->out->dwarf, pattern, &scopes, search->run->err));
	add_scopes(search, scopes);
	return xr_is_glob(pattern) || xr_symbol_role(pattern) != XR_ROLE_WHOLE ? XR_OK : add_aliased(search, pattern);
}

/* A symbol may be an alias, whose name the DWARF does not have. */
static enum xr_code complete(const struct search *search, struct xr_copy *copy)
{
	struct xr_dwarf *dwarf = search->out->dwarf;

	if (!copy->scope)
		XR_TRY(xr_function_starting_at(search->object, copy->site.origin, &copy->scope, search->run->err));
	if (copy->scope)
		XR_TRY(xr_dwarf_source_of(dwarf, copy->scope->declared, &copy->declared, search->run->err));
	/* Assembly declares nothing. */
	if (!copy->declared.path && copy->kind != XR_COPY_INLINED)
		XR_TRY(xr_dwarf_line_at(dwarf, copy->site.origin, &copy->declared, search->run->err));
	return XR_OK;
}

/* 2 for the whole path from the top of the tree, 1 for its end, 0 for neither. */
static unsigned path_fit(struct xr_dwarf *dwarf, const char *path, const char *wanted)
{
	if (!xr_dwarf_path_matches(dwarf, path, wanted))
		return 0;
	return xr_equal(xr_dwarf_short_path(dwarf, path), wanted) ? 2 : 1;
}

/*
 * The file may be the one that declares it or the one that was compiled. The latter fits better, as it tells apart
 * the functions of a file that is compiled twice: fs/compat_binfmt_elf.c includes fs/binfmt_elf.c.
 */
static unsigned file_fit(const struct search *search, const struct xr_copy *copy, const char *wanted)
{
	struct xr_dwarf *dwarf = search->out->dwarf;
	const char *unit = copy->scope ? xr_dwarf_unit_path(search->arena, dwarf, copy->scope->definition.unit) : NULL;
	unsigned declared_fit = path_fit(dwarf, copy->declared.path, wanted);
	/* The units that dwz makes have no name. */
	unsigned unit_fit = unit || !xr_ends_with(wanted, ".c") ? path_fit(dwarf, unit, wanted) : declared_fit;

	return XR_MAX(2 * declared_fit, unit_fit ? 2 * unit_fit + 1 : 0);
}

static void keep_in_file(const struct search *search, const char *typed)
{
	struct xr_copies *out = search->out;
	const char *wanted = xr_wanted_path(search->arena, typed);
	unsigned *fits = XR_NEW(search->arena, unsigned, out->list.count), best = 1;
	size_t kept = 0;
	unsigned best_line = 0;

	for (size_t i = 0; i < out->list.count; i++) {
		fits[i] = file_fit(search, &out->list.items[i], wanted);
		best_line = fits[i] > best ? out->list.items[i].declared.line : best_line;
		best = XR_MAX(best, fits[i]);
	}
	for (size_t i = 0; i < out->list.count; i++) {
		const char *declared = out->list.items[i].declared.path;

		/* Units whose folders were remapped may give one header several paths. An odd fit is that of a unit. */
		if (fits[i] == best ||
		    (fits[i] && fits[i] % 2 == 0 && best % 2 == 0 && out->list.items[i].declared.line == best_line))
			out->list.items[kept++] = out->list.items[i];
		else if (declared)
			XR_PUSH(search->arena, &out->other_files, xr_dwarf_short_path(out->dwarf, declared));
	}
	out->list.count = kept;
}

enum xr_code xr_find_copies(struct xr_run *run, struct xr_arena *arena, struct xr_object *object,
			    const struct xr_point *point, struct xr_copies *out)
{
	const struct search search = { run, arena, object, out };
	xr_sites entries = xr_symbol_entries(run, object, point->function);

	*out = (struct xr_copies){ 0 };
	xr_dwarf_turn_to(run->target, object);
	XR_EACH (site, &entries)
		XR_PUSH(arena, &out->list, (struct xr_copy){ .kind = kind_of(site->symbol), .site = *site });
	XR_TRY(xr_dwarf_of(run->target, object, &out->dwarf, run->err));
	if (!out->dwarf)
		return XR_OK;
	if (xr_point_searches_dwarf(run, object, point))
		XR_TRY(add_from_dwarf(&search, point->function));
	XR_EACH (copy, &out->list)
		XR_TRY(complete(&search, copy));
	if (point->file)
		keep_in_file(&search, point->file);
	return XR_OK;
}

void xr_describe_site(struct xr_dwarf *dwarf, struct xr_site *site, struct xr_die_place scope,
		      struct xr_source_line source)
{
	site->scope = scope;
	site->file = source.path ? xr_dwarf_short_path(dwarf, source.path) : NULL;
	site->line = source.line;
}

/* ---- Finding nothing ---- */

void xr_trail_add(struct xr_run *run, struct xr_search_trail *trail, const struct xr_object *object,
		  const struct xr_copies *copies)
{
	trail->saw_dwarf |= copies->dwarf != NULL;
	if (!copies->dwarf && (!trail->lacks_dwarf || (copies->list.count && !trail->lacks_dwarf_for_symbol))) {
		trail->lacks_dwarf = object;
		trail->lacks_dwarf_for_symbol = copies->list.count > 0;
	}
	XR_EACH (file, &copies->other_files)
		XR_PUSH(run->arena, &trail->other_files, *file);
}

static const char *how_to_get_dwarf(const struct xr_object *object)
{
	if (object->kind == XR_OBJECT_KERNEL)
		return "give the vmlinux that has it (from the -dbg or debuginfo package) with --with";
	return "give its debug file with --with, or where to find it with --debug-dir or --sysroot";
}

void xr_note_unseen_copies(struct xr_run *run, const struct xr_object *object)
{
	const struct xr_object *kernel = run->target->main;

	/* Beside a kernel that has it, search.c names all such modules at once. */
	if (object->kind != XR_OBJECT_MODULE || !kernel || kernel == object || !kernel->debug ||
	    run->target->opts.module)
		xr_say(run->messages, XR_NOTE, "%s has no DWARF, so calls that were inlined are missed; %s",
		       object->file_name, how_to_get_dwarf(object));
}

void xr_fail_without_dwarf(struct xr_run *run, struct xr_resolution *resolution, const struct xr_object *object,
			   const char *need)
{
	xr_resolution_fail(run, resolution, XR_INVALID, "finding %s needs DWARF, and %s has none; %s", need,
			   object->file_name, how_to_get_dwarf(object));
}

enum xr_code xr_fail_no_copies(struct xr_run *run, struct xr_resolution *resolution, struct xr_search_trail *trail)
{
	const struct xr_point *point = &resolution->spec->point;
	const struct xr_object *bare = trail->lacks_dwarf;

	if (trail->lacks_dwarf_for_symbol) {
		xr_fail_without_dwarf(run, resolution, bare, point->file ? "a function by its file" : "a line");
		return XR_OK;
	}
	if (trail->undescribed) {
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "the DWARF does not say which lines are %s's; probe its entry, or give FILE:LINE",
				   trail->undescribed);
		return XR_OK;
	}
	if (trail->other_files.count) {
		xr_sort_unique(&trail->other_files);
		xr_resolution_fail(run, resolution, XR_MISSING, "'%s' is not in %s, but in %s", point->function,
				   point->file, xr_join(run->arena, &trail->other_files, FILES_SHOWN));
		return XR_OK;
	}
	XR_TRY(xr_fail_unknown_function(run, run->target->opts.module, resolution));
	if (bare && point->function && (!trail->saw_dwarf || bare == run->target->main))
		xr_resolution_note(run, resolution, XR_NOTE,
				   "it may be inlined everywhere, which cannot be seen as %s has no DWARF; %s",
				   bare->file_name, how_to_get_dwarf(bare));
	return XR_OK;
}
