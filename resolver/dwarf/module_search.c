#include "dwarf/module_search.h"

#include "dwarf/dwarf.h"
#include "dwarf/lines/source.h"
#include "dwarf/lines/statements.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/screen.h"
#include "target/module_sift.h"

struct query {
	struct xr_sought sought; /* first, so that the screen's answers lead back here */
	XR_VEC(size_t) modules;
	bool is_answered;
};

struct xr_module_search {
	struct xr_map functions, files;
	xr_sought_list pending;
};

struct pass {
	const struct xr_screen *screen;
	xr_sought_list *found; /* for each module */
};

static bool searches_modules(const struct xr_target *target)
{
	return target->modules->list.count && !target->opts.module;
}

static struct query *query_for(struct xr_target *target, const char *function, const char *file)
{
	if (!target->modules->search)
		target->modules->search = XR_NEW(target->arena, struct xr_module_search, 1);
	struct xr_module_search *search = target->modules->search;
	struct xr_map *queries = function ? &search->functions : &search->files;
	struct query *query = xr_map_get(queries, function ? function : file);

	if (!query) {
		query = XR_NEW(target->arena, struct query, 1);
		query->sought.text =
			function ? xr_strdup(target->arena, function) : xr_wanted_path(target->arena, file);
		query->sought.is_file = !function;
		XR_PUSH(target->arena, &search->pending, &query->sought);
		xr_map_put(target->arena, queries, function ? function : file, query);
	}
	return query;
}

void xr_expect_in_modules(struct xr_target *target, const char *function, const char *file)
{
	if (searches_modules(target) && (function || file))
		query_for(target, function, file);
}

/* ---- One module ---- */

static enum xr_code screen(void *context, struct xr_sifted *turn, const struct xr_elf *debug, struct xr_error *err)
{
	const struct pass *pass = context;
	xr_sought_list *candidates = turn->state = XR_NEW(turn->scratch, xr_sought_list, 1);

	XR_TRY(xr_screen_file(turn->scratch, pass->screen, debug, candidates, err));
	turn->passes = candidates->count;
	return XR_OK;
}

static enum xr_code has_code_from(struct xr_arena *scratch, struct xr_object *module, const char *file, bool *out,
				  struct xr_error *err)
{
	xr_units units;

	XR_TRY(xr_dwarf_units_naming(module->dwarf, file, &units, err));
	xr_statements *lists = XR_NEW(scratch, xr_statements, units.count);

	XR_TRY(xr_dwarf_statements(module, &units, file, lists, err));
	for (size_t i = 0; i < units.count; i++)
		*out |= lists[i].count > 0;
	return XR_OK;
}

/* The search for sites will ask this, when it would have to relocate the unit again. */
static void read_ahead(struct xr_arena *scratch, struct xr_dwarf *dwarf, const xr_scopes *copies)
{
	XR_EACH (copy, copies) {
		xr_dwarf_find_source_root(dwarf);
		xr_dwarf_labels(scratch, dwarf, *copy);
	}
}

/* Most strings are those of mere declarations: of the functions that a module calls, and the headers of its types. */
static enum xr_code examine(void *context, struct xr_sifted *turn, struct xr_object *module, struct xr_error *err)
{
	const xr_sought_list *candidates = turn->state;
	xr_sought_list *found = &((const struct pass *)context)->found[turn->number];
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(turn->target, module, &dwarf, err));
	turn->passes = false;
	if (!dwarf)
		return XR_OK;
	XR_EACH (sought, candidates)
		if (!(*sought)->is_file)
			xr_dwarf_expect_function(module, (*sought)->text);
	XR_EACH (sought, candidates) {
		xr_scopes copies = { 0 };
		bool has_code = false;

		XR_TRY((*sought)->is_file ? has_code_from(turn->scratch, module, (*sought)->text, &has_code, err)
					  : xr_dwarf_find_functions(dwarf, (*sought)->text, &copies, err));
		read_ahead(turn->scratch, dwarf, &copies);
		if (has_code || copies.count || xr_dwarf_lacking_files(dwarf).count)
			XR_PUSH(turn->results, found, *sought);
	}
	turn->passes = found->count;
	if (turn->passes)
		xr_dwarf_put_down(dwarf);
	return XR_OK;
}

/* ---- All of them ---- */

static enum xr_code answer_pending(struct xr_target *target, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_sought_list *pending = &target->modules->search->pending;
	size_t count = target->modules->list.count;
	struct pass pass = { xr_screen_new(scratch, pending), XR_NEW(scratch, xr_sought_list, count) };

	XR_TRY(xr_sift_modules(scratch, target, &(struct xr_sieve){ screen, examine, &pass }, err));
	for (size_t i = 0; i < count; i++)
		XR_EACH (sought, &pass.found[i])
			XR_PUSH(target->arena, &((struct query *)*sought)->modules, i);
	XR_EACH (sought, pending)
		((struct query *)*sought)->is_answered = true;
	pending->count = 0;
	return XR_OK;
}

enum xr_code xr_objects_to_search(struct xr_arena *arena, struct xr_target *target, const char *function,
				  const char *file, xr_objects *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_modules *modules = target->modules;
	bool *wanted = XR_NEW(scratch, bool, modules->list.count);

	if (searches_modules(target) && (function || file)) {
		const struct query *query = query_for(target, function, file);
		size_t bare = 0;

		if (!query->is_answered)
			XR_TRY(answer_pending(target, err));
		XR_EACH (number, &query->modules)
			wanted[*number] = true;
		while (bare < modules->list.count && !modules->list.items[bare]->lacks_dwarf)
			bare++;
		if (bare < modules->list.count)
			wanted[bare] = true;
	}
	return xr_target_objects_and(arena, target, function, wanted, out, err);
}

xr_strings xr_modules_without_dwarf(struct xr_arena *arena, const struct xr_target *target)
{
	xr_strings names = { 0 };

	XR_EACH (module, &target->modules->list)
		if ((*module)->lacks_dwarf)
			XR_PUSH(arena, &names, (*module)->name);
	return names;
}
