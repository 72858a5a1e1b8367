/* Where calls of a function begin. One call must give one hit, however the compiler has copied or split it. */
#include "base/progress.h"
#include "counts/count_queue.h"
#include "counts/cut_calls.h"
#include "counts/shared_code.h"
#include "object/symbol_name.h"
#include "sites/searches.h"

enum {
	NAMES_SHOWN = 6
};

struct namesake {
	const char *file; /* that declares it, or its place if there is no DWARF */
	const char *unit; /* the file that was compiled, if that is another */
};

struct search {
	struct xr_run *run;
	struct xr_arena *scratch;
	struct xr_resolution *resolution;
	const struct xr_point *point;
	bool takes_inlined;
	struct xr_search_trail trail;

	size_t out_of_line_count, inlined_count;
	xr_strings probed_clones, probed_parts, bypassed_parts;
	XR_VEC(struct namesake) namesakes;
	struct xr_map identities;
};

/* What copies one definition has. */
struct kin {
	bool has_whole, has_inlined;
};

static struct kin *kin_of(struct xr_arena *arena, struct xr_map *map, const struct xr_copy *copy)
{
	const uint64_t key[] = { copy->scope ? (uintptr_t)copy->scope->definition.unit : 0,
				 copy->scope ? copy->scope->definition.offset : copy->site.origin };
	void **slot = xr_map_slot(arena, map, key, sizeof(key));

	if (!*slot)
		*slot = XR_NEW(arena, struct kin, 1);
	return *slot;
}

/* ---- Facts ---- */

static const char *place_of(struct xr_arena *arena, const struct xr_site *site)
{
	if (!site->object->symtab->has_addresses)
		return site->symbol->name;
	return xr_format(arena, "%s at 0x%llx", xr_object_describe(arena, site->object, site->origin),
			 (unsigned long long)site->origin);
}

/* A header's function is one function however many units include it, but a .c file may be compiled twice. */
static void record_identity(struct search *search, struct xr_dwarf *dwarf, const struct xr_copy *copy)
{
	struct xr_arena *scratch = search->scratch;
	const char *path = copy->declared.path;
	struct namesake namesake = { 0 };
	const char *key;

	if (path) {
		namesake.file = xr_dwarf_short_path(dwarf, path);
		if (copy->scope && xr_ends_with(path, ".c"))
			namesake.unit = xr_dwarf_short_path(
				dwarf, xr_dwarf_unit_path(scratch, dwarf, copy->scope->definition.unit));
		key = namesake.unit && !xr_equal(namesake.unit, namesake.file)
			      ? xr_format(scratch, "%s %s", namesake.file, namesake.unit)
			      : namesake.file;
	} else if (copy->site.symbol && xr_symbol_role(copy->site.symbol->name) == XR_ROLE_WHOLE &&
		   copy->kind == XR_COPY_WHOLE) {
		namesake.file = place_of(scratch, &copy->site);
		key = xr_format(scratch, "%zu", search->namesakes.count);
	} else {
		return;
	}
	if (xr_set_add(scratch, &search->identities, key))
		XR_PUSH(scratch, &search->namesakes, namesake);
}

static void list_namesakes(struct search *search)
{
	struct xr_map counts = { 0 };

	if (search->namesakes.count < 2)
		return;
	XR_EACH (namesake, &search->namesakes)
		if (!xr_set_add(search->scratch, &counts, namesake->file))
			xr_map_put(search->scratch, &counts, namesake->file, namesake);
	XR_EACH (namesake, &search->namesakes) {
		bool shares_file = xr_map_get(&counts, namesake->file) != &counts;

		XR_PUSH(search->run->arena, &search->resolution->namesakes,
			xr_strdup(search->run->arena, shares_file && namesake->unit ? namesake->unit : namesake->file));
	}
}

static void record_facts(struct search *search, struct xr_dwarf *dwarf, const struct xr_copy *copy, bool is_probed,
			 const struct kin *kin)
{
	struct xr_arena *arena = search->run->arena;
	const struct xr_symbol *symbol = copy->site.symbol;

	record_identity(search, dwarf, copy);
	if (copy->kind == XR_COPY_INLINED) {
		const char *caller = xr_scope_outermost(copy->scope)->name;

		if (caller)
			XR_PUSH(arena, &search->resolution->inlined_in, caller);
		return;
	}
	if (!symbol || symbol->address != copy->site.origin || xr_symbol_role(symbol->name) == XR_ROLE_WHOLE ||
	    xr_symbol_role(search->point->function) != XR_ROLE_WHOLE || (copy->kind == XR_COPY_PART && kin->has_whole))
		return;
	XR_PUSH(arena, &search->resolution->clones, symbol->name);
	if (copy->kind == XR_COPY_WHOLE)
		XR_PUSH(arena, &search->probed_clones, symbol->name);
	else
		XR_PUSH(arena, is_probed ? &search->probed_parts : &search->bypassed_parts, symbol->name);
}

/* ---- Sites ---- */

static bool is_probed(const struct search *search, const struct xr_copy *copy, const struct kin *kin)
{
	if (copy->kind == XR_COPY_PART)
		return !kin->has_whole && !(kin->has_inlined && search->takes_inlined);
	return copy->kind == XR_COPY_WHOLE || search->takes_inlined;
}

static enum xr_code add_offset_site(struct search *search, const struct xr_copy *copy)
{
	struct xr_site site = copy->site;

	site.kind = XR_SITE_OFFSET;
	site.syscall = NULL;
	site.origin += search->point->number;
	const struct xr_symbol *holder = xr_object_symbol_at(site.object, site.origin);

	if (holder && holder->address != site.symbol->address)
		site.symbol = holder;
	XR_TRY(xr_describe_offset_site(search->run, &site, false));
	XR_PUSH(search->run->arena, &search->resolution->sites, site);
	return XR_OK;
}

static enum xr_code search_object(struct search *search, struct xr_count_queue *queue, struct xr_object *object)
{
	XR_SCRATCH(scratch);
	struct xr_queued_object *item = XR_NEW(queue->arena, struct xr_queued_object, 1);
	struct xr_copies copies;
	struct xr_map kins = { 0 };

	XR_TRY(xr_find_copies(search->run, queue->arena, object, search->point, &copies));
	xr_trail_add(search->run, &search->trail, object, &copies);
	if (search->point->file && !copies.dwarf)
		return XR_OK;
	XR_EACH (copy, &copies.list) {
		struct kin *kin = kin_of(scratch, &kins, copy);

		kin->has_whole |= copy->kind == XR_COPY_WHOLE;
		kin->has_inlined |= copy->kind == XR_COPY_INLINED;
		*(copy->kind == XR_COPY_INLINED ? &search->inlined_count : &search->out_of_line_count) += 1;
	}
	XR_EACH (copy, &copies.list) {
		const struct kin *kin = kin_of(scratch, &kins, copy);
		bool probed = is_probed(search, copy, kin);

		if (probed && search->point->kind == XR_POINT_OFFSET) {
			XR_TRY(add_offset_site(search, copy));
		} else if (probed) {
			XR_TRY(xr_doubt_lost_twin(search->run, search->point, &copy->site, copy->scope));
			XR_PUSH(queue->arena, &item->chosen, copy);
		}
		if (!xr_is_glob(search->point->function))
			record_facts(search, copies.dwarf, copy, probed, kin);
	}
	if (search->takes_inlined && !xr_point_is_glob(search->point))
		XR_TRY(xr_doubt_cut_calls(search->run, search->resolution, object, &copies));
	item->object = object;
	item->copies = copies;
	return xr_count_in_turn(queue, item);
}

static enum xr_code search_objects(struct search *search, const xr_objects *objects)
{
	XR_SCRATCH(waiting);
	XR_SCRATCH(growth);
	struct xr_count_queue queue = { search->run, search->resolution, waiting, .growth = growth };

	for (size_t i = 0; i < objects->count; i++) {
		if (xr_is_glob(search->point->function))
			xr_report_progress(&search->run->target->opts, i, objects->count, "modules searched for sites");
		XR_TRY(search_object(search, &queue, objects->items[i]));
	}
	XR_TRY(xr_finish_counting(&queue));
	XR_KEEP(search->run->arena, &search->resolution->sites);
	return XR_OK;
}

/* ---- What to say ---- */

static const char *some(const struct search *search, const xr_strings *names)
{
	return xr_join(search->scratch, names, NAMES_SHOWN);
}

static void refuse_inlined(const struct search *search)
{
	struct xr_resolution *resolution = search->resolution;
	const struct xr_point *point = search->point;
	const char *name = point->function, *why;

	if (point->is_return)
		why = "so it never returns; probe its entry, its last line, or the return of a caller";
	else if (point->kind == XR_POINT_OFFSET)
		why = "so it has no symbol to count bytes from; probe its entry or one of its lines";
	else
		why = "and --no-inlines skips inlined copies";
	if (xr_is_glob(name))
		xr_resolution_fail(search->run, resolution, XR_REFUSED,
				   "all that matches '%s' is inlined everywhere, %s", name, why);
	else
		xr_resolution_fail(search->run, resolution, XR_REFUSED, "%s is inlined everywhere (into %s), %s", name,
				   some(search, &resolution->inlined_in), why);
}

/* An offset names a byte of the symbol, and --no-inlines says that only the symbol is meant. */
static bool means_every_call(const struct search *search)
{
	return search->point->kind == XR_POINT_ENTRY && !xr_run_has(search->run, XR_NO_INLINES);
}

static void explain_probed_parts(const struct search *search)
{
	struct xr_resolution *resolution = search->resolution;
	const char *text = xr_format(search->scratch,
				     "resolved to the clone %s, which is only the later part of the function: calls "
				     "that return before it are missed%s",
				     some(search, &search->probed_parts),
				     resolution->inlined_in.count ? "" : ", and only DWARF can show where they begin");

	if (means_every_call(search))
		xr_resolution_gap(search->run, resolution, XR_STATUS_MISSED_HITS, "%s", text);
	else
		xr_resolution_note(search->run, resolution, XR_NOTE, "%s", text);
}

static void explain_skipped_callers(const struct search *search)
{
	struct xr_resolution *resolution = search->resolution;
	const char *text = xr_format(search->scratch, "this misses the calls from %s, which inlined it",
				     some(search, &resolution->inlined_in));

	if (means_every_call(search))
		xr_resolution_gap(search->run, resolution, XR_STATUS_PARTLY_INLINED,
				  "%s; give --no-inlines if only the symbol is meant", text);
	else
		xr_resolution_note(search->run, resolution, XR_DETAIL, "%s", text);
}

static void explain_copies(const struct search *search)
{
	struct xr_run *run = search->run;
	struct xr_resolution *resolution = search->resolution;
	size_t callers = resolution->inlined_in.count;

	if (search->probed_clones.count)
		xr_resolution_note(run, resolution, XR_NOTE, "resolved to the clone%s %s, whose parameters may differ",
				   xr_plural(search->probed_clones.count), some(search, &search->probed_clones));
	if (search->probed_parts.count)
		explain_probed_parts(search);
	if (search->bypassed_parts.count)
		xr_resolution_note(
			run, resolution, XR_NOTE,
			"only its later part is out of line, as %s; the probes are where its callers begin it",
			some(search, &search->bypassed_parts));
	if (callers && !search->takes_inlined && !search->probed_parts.count)
		explain_skipped_callers(search);
	if (search->point->is_return && search->inlined_count && xr_is_glob(search->point->function))
		xr_resolution_note(
			run, resolution, XR_NOTE,
			"this misses the calls that were inlined, in %zu place%s; a spec for one function names them",
			search->inlined_count, xr_plural(search->inlined_count));
	if (resolution->namesakes.count && !search->point->file)
		xr_resolution_note(run, resolution, XR_NOTE, "%zu different functions have this name (%s); %s",
				   resolution->namesakes.count, some(search, &resolution->namesakes),
				   search->trail.saw_dwarf ? "NAME@FILE picks one" : "with DWARF, NAME@FILE picks one");
	if (search->trail.lacks_dwarf_for_symbol && means_every_call(search))
		xr_note_unseen_copies(run, search->trail.lacks_dwarf);
}

/* An offset looks at symbols alone, so finding none leaves open whether the function exists. */
static enum xr_code look_for_inlined(struct search *search, const xr_objects *objects)
{
	struct xr_point entry = *search->point;
	struct search by_name = *search;

	entry.kind = XR_POINT_ENTRY;
	by_name.point = &entry;
	XR_TRY(search_objects(&by_name, objects));
	search->inlined_count = by_name.inlined_count;
	search->resolution->sites.count = 0;
	return XR_OK;
}

/* A renamed function often stays on as an inline wrapper, which the callers that were converted bypass. */
static enum xr_code offer_successors(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_TRY(xr_successors(run->arena, run->target, resolution->spec->point.function, &resolution->successors,
			     run->err));
	if (!resolution->successors.count)
		return XR_OK;
	resolution->suggestions = xr_likely_names(run->arena, &resolution->successors);
	xr_resolution_note(run, resolution, XR_NOTE, "it has no symbol%s",
			   xr_likely_advice(run->arena, &resolution->successors));
	return XR_OK;
}

enum xr_code xr_entry_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	XR_SCRATCH(scratch);
	const struct xr_point *point = &resolution->spec->point;
	struct search search = { .run = run, .scratch = scratch, .resolution = resolution, .point = point };

	search.takes_inlined = point->kind == XR_POINT_ENTRY && !point->is_return && !xr_run_has(run, XR_NO_INLINES);
	XR_TRY(search_objects(&search, objects));
	if (point->kind == XR_POINT_OFFSET && !resolution->sites.count)
		XR_TRY(look_for_inlined(&search, objects));
	xr_sort_unique(&resolution->inlined_in);
	xr_sort_unique(&resolution->clones);
	list_namesakes(&search);
	resolution->only_inlined = search.inlined_count && !search.out_of_line_count;
	if (resolution->only_inlined && point->function)
		XR_TRY(offer_successors(run, resolution));
	if (resolution->sites.count)
		explain_copies(&search);
	else if (search.inlined_count)
		refuse_inlined(&search);
	else
		return xr_fail_no_copies(run, resolution, &search.trail);
	return XR_OK;
}
