#include "check/renames.h"

#include "check/drift.h"
#include "check/source_file.h"
#include "dwarf/calls.h"
#include "dwarf/lines/source.h"
#include "dwarf/outline.h"
#include "dwarf/search.h"
#include "lineage/likely.h"
#include "object/symbol_name.h"

enum {
	MAX_EXAMINED = 12, /* candidates by name alone, each of which may cost a unit of DWARF */

	/* What a baseline adds to a score. */
	SAME_FILE = 15,
	NEW_IN_FILE = 25,
	SAME_SIGNATURE = 30,
	EXISTED_BEFORE = -60,
	LOWEST_SCORE_WITH_HISTORY = 85,
};

struct search {
	struct xr_rename_finder *finder;
	struct xr_run *run;
	struct xr_arena *scratch;
	const char *wanted;
	const struct xr_function_facts *old;
	const struct xr_file_facts *old_file;
	struct xr_map old_neighbours, offered, evidence;
	xr_likelies candidates;
};

static enum xr_code site_of(struct search *search, struct xr_object *object, const struct xr_symbol *symbol,
			    struct xr_site *out)
{
	const struct xr_scope *scope;
	struct xr_source_line source;
	struct xr_dwarf *dwarf;

	*out = (struct xr_site){
		.object = object,
		.symbol = symbol,
		.origin = symbol->address,
		.address = symbol->address,
		.function = xr_source_name(search->scratch, symbol->name),
	};
	XR_TRY(xr_dwarf_of(search->run->target, object, &dwarf, search->run->err));
	if (!dwarf)
		return XR_OK;
	XR_TRY(xr_function_starting_at(object, symbol->address, &scope, search->run->err));
	XR_TRY(xr_dwarf_line_at(dwarf, scope ? scope->entry : symbol->address, &source, search->run->err));
	out->file = source.path ? xr_dwarf_short_path(dwarf, source.path) : NULL;
	out->scope = xr_scope_die(scope);
	return XR_OK;
}

static bool is_in_old_file(const struct search *search, const struct xr_site *site)
{
	return site->file && search->old->file && xr_equal(xr_path_tail(site->file), xr_path_tail(search->old->file));
}

/* Finds the old file again through a function that is still in it, and offers what is new there. */
static enum xr_code offer_newcomers(struct search *search, struct xr_object *object)
{
	size_t examined = 0;

	XR_EACH (neighbour, &search->old_file->functions) {
		const struct xr_symbol *symbol = xr_function_symbol(object, *neighbour);
		struct xr_site site;

		if (!symbol || examined++ >= MAX_EXAMINED)
			continue;
		XR_TRY(site_of(search, object, symbol, &site));
		if (!site.scope.unit || !is_in_old_file(search, &site))
			continue;
		xr_strings names = xr_functions_beside(search->scratch, object->dwarf, site.scope);

		XR_EACH (name, &names)
			if (!xr_map_get(&search->old_neighbours, *name) && xr_function_symbol(object, *name) &&
			    xr_set_add(search->scratch, &search->offered, *name))
				XR_PUSH(search->scratch, &search->candidates,
					(struct xr_likely){ .name = *name,
							    .score = xr_name_likeness(search->wanted, *name) });
		break;
	}
	return XR_OK;
}

/* From 0 to SAME_SIGNATURE, by the types that stand in the same position. */
static int signature_score(struct xr_arena *arena, const struct xr_signature *old, const struct xr_signature *new)
{
	if (!old->known || !new->known)
		return 0;
	size_t same = xr_same_c_type(arena, old->return_type, new->return_type);

	for (size_t i = 0; i < XR_MIN(old->parameters.count, new->parameters.count); i++)
		same += xr_same_c_type(arena, old->parameters.items[i].c_type, new->parameters.items[i].c_type);
	return (int)(2 * same * SAME_SIGNATURE / (old->parameters.count + new->parameters.count + 2));
}

static enum xr_code find_site(struct search *search, struct xr_object *home, const char *name, struct xr_site *out)
{
	xr_objects objects = { 0 };

	if (home)
		XR_PUSH(search->scratch, &objects, home);
	if (!home || !xr_function_symbol(home, name))
		XR_TRY(xr_target_objects(search->scratch, search->run->target, name, &objects, search->run->err));
	XR_EACH (object, &objects)
		if (xr_function_symbol(*object, name))
			return site_of(search, *object, xr_function_symbol(*object, name), out);
	return XR_OK;
}

static enum xr_code weigh_history(struct search *search, struct xr_object *home, struct xr_likely *candidate)
{
	struct xr_signature signature = { 0 };
	xr_strings evidence = { 0 };
	struct xr_site site = { 0 };

	XR_TRY(find_site(search, home, candidate->name, &site));
	if (!site.symbol)
		return XR_OK;
	XR_TRY(xr_site_signature(search->run, &site, &signature));
	int likeness = signature_score(search->scratch, &search->old->signature, &signature);

	candidate->score += likeness;
	if (xr_map_get(&search->old_neighbours, candidate->name)) {
		candidate->score += EXISTED_BEFORE;
		XR_PUSH(search->scratch, &evidence, "was there before");
	} else if (is_in_old_file(search, &site)) {
		candidate->score += SAME_FILE + (search->old_file ? NEW_IN_FILE : 0);
		XR_PUSH(search->scratch, &evidence,
			xr_format(search->scratch, "%sin %s", search->old_file ? "new " : "", xr_path_tail(site.file)));
	}
	if (likeness == SAME_SIGNATURE)
		XR_PUSH(search->scratch, &evidence, "same signature");
	if (evidence.count)
		xr_map_put(search->scratch, &search->evidence, candidate->name,
			   (void *)xr_join(search->scratch, &evidence, evidence.count));
	return XR_OK;
}

static enum xr_code rank_by_history(struct search *search, struct xr_object *home)
{
	search->candidates.count = XR_MIN(search->candidates.count, (size_t)MAX_EXAMINED);
	xr_set_add(search->scratch, &search->offered, search->wanted);
	XR_EACH (candidate, &search->candidates)
		xr_set_add(search->scratch, &search->offered, candidate->name);
	if (search->old->file)
		search->old_file = xr_map_get(&search->finder->baseline->file_by_path, search->old->file);
	if (search->old_file) {
		XR_EACH (name, &search->old_file->functions)
			xr_map_put(search->scratch, &search->old_neighbours, *name, search);
		if (home)
			XR_TRY(offer_newcomers(search, home));
	}
	XR_EACH (candidate, &search->candidates)
		XR_TRY(weigh_history(search, home, candidate));
	xr_sort_likelies(&search->candidates);
	return XR_OK;
}

static const char *evidence_for(const struct search *search, const struct xr_likely *likely)
{
	struct xr_arena *arena = search->run->arena;
	const char *lineage = xr_likely_evidence(arena, likely), *history = xr_map_get(&search->evidence, likely->name);

	if (lineage && history)
		return xr_format(arena, "%s, %s", lineage, history);
	return lineage ? lineage : xr_strdup(arena, history);
}

enum xr_code xr_find_renames(struct xr_rename_finder *finder, const struct xr_resolution *missing,
			     const struct xr_function_facts *old, xr_renames *out)
{
	XR_SCRATCH(scratch);
	struct xr_run *run = finder->run;
	struct search search = {
		.finder = finder, .run = run, .scratch = scratch, .wanted = missing->spec->point.function, .old = old
	};
	const char *module = old && old->module ? old->module : run->target->opts.module;
	struct xr_object *home = run->target->main;

	if (module)
		XR_TRY(xr_target_module(run->target, module, &home, run->err));
	struct xr_function_inquiry inquiry = {
		.target = run->target, .wanted = search.wanted, .home = home, .reads_dwarf = true
	};
	xr_likelies kept = { 0 };

	XR_TRY(xr_kindred_functions(scratch, &inquiry, &search.candidates, run->err));
	xr_add_alike_functions(scratch, &inquiry, &missing->suggestions, &search.candidates);
	if (old)
		XR_TRY(rank_by_history(&search, home));
	/* A newcomer gains much just by being new, so it must show more than that. */
	XR_EACH (candidate, &search.candidates)
		if (old && old->file ? candidate->score >= LOWEST_SCORE_WITH_HISTORY : xr_is_likely_enough(candidate))
			XR_PUSH(scratch, &kept, *candidate);
	xr_keep_likeliest(&kept);
	XR_EACH (likely, &kept)
		XR_PUSH(run->arena, out,
			(struct xr_rename){ xr_strdup(run->arena, likely->name), evidence_for(&search, likely) });
	return XR_OK;
}
