#include "counts/counting.h"

#include "calls/calls.h"
#include "calls/variants.h"
#include "counts/shared_code.h"
#include "dwarf/calls.h"
#include "dwarf/lines/source.h"
#include "object/demangle.h"
#include "object/symbol_name.h"
#include "uprobe/go.h"

struct counter {
	struct xr_run *run;
	struct xr_resolution *resolution;
	const struct xr_copies *copies;
	const struct xr_point *point;
	enum xr_freedom freedom;
	struct xr_function_body body; /* of the function that holds the copies at hand */
	struct xr_map rests;	      /* xr_scopes, by their struct kinship */
};

static const struct {
	enum xr_check_status status;
	const char *text;
} doubts[] = {
	[XR_DOUBT_LOOP] = { XR_STATUS_EXTRA_HITS, "it begins with a loop, so one call may give a hit for each pass" },
	[XR_DOUBT_JOIN] = { XR_STATUS_EXTRA_HITS, "it begins on an instruction that other paths run too" },
	[XR_DOUBT_REPEAT] = { XR_STATUS_EXTRA_HITS, "it begins on an instruction that one call may run again" },
	[XR_DOUBT_SHARED] = { XR_STATUS_MISSED_HITS, "several calls begin on one instruction, and give one hit" },
	[XR_DOUBT_RECURSION] = { XR_STATUS_MISSED_HITS,
				 "its calls of itself seem to have become a loop, and those give no hit" },
	[XR_DOUBT_REARRANGED] = { XR_STATUS_MISSED_HITS, "its code was repeated or moved, and the DWARF does not mark "
							 "where each call begins" },
	[XR_DOUBT_LOOKALIKE] = { XR_STATUS_MISSED_HITS, "the DWARF does not tell its calls from those of another "
							"function with the same text" },
	[XR_DOUBT_BYPASSED] = { XR_STATUS_MISSED_HITS, "some paths come into its code without passing its entry" },
	[XR_DOUBT_WAY_ROUND] = { XR_STATUS_MISSED_HITS, "a path goes round the call, which has nothing to do there" },
	[XR_DOUBT_PREDICATED] = { XR_STATUS_MISSED_HITS,
				  "it begins among instructions that run only if a condition holds" },
	[XR_DOUBT_UNREAD_TABLE] = { XR_STATUS_MISSED_HITS,
				    "the function that holds it jumps to places that its code does not show" },
	[XR_DOUBT_TOO_LARGE] = { XR_STATUS_MISSED_HITS,
				 "the function that holds it is too large to search for repeats of its entry" },
};

static const struct xr_gap *explain(const struct counter *counter, const struct xr_tally *tally, uint64_t address)
{
	struct xr_arena *arena = counter->run->arena;
	const char *remedy = "probe a caller, or one of its later lines";

	if (!tally->doubt)
		return NULL;
	if (tally->blames_values && counter->point->is_return)
		remedy = "a probe on its entry counts each call once";
	else if (tally->blames_values)
		remedy = "without arguments, the probe goes where it counts each call once";
	return xr_new_gap(counter->run, doubts[tally->doubt].status,
			  xr_format(arena, "at %s, %s; %s", xr_object_describe(arena, counter->body.object, address),
				    doubts[tally->doubt].text, remedy));
}

static void add_site(struct counter *counter, const struct xr_copy *copy, struct xr_post post,
		     const struct xr_gap *miscount)
{
	struct xr_site site = copy->site;
	const struct xr_symbol *symbol = xr_object_symbol_at(site.object, post.address);

	if (post.address != site.origin && symbol && (!site.symbol || symbol->address != site.symbol->address))
		site.symbol = symbol;
	site.origin = post.address;
	site.miscount = miscount ? miscount : site.miscount;
	if (post.copy && counter->body.flow.entry) {
		site.vanishing = xr_vanishing_of(&counter->body, post.copy);
		site.is_in_inlined_copy = post.copy->parent != NULL;
		if (xr_dwarf_unit_is_rust(counter->body.dwarf, post.copy->die.unit) &&
		    !xr_body_is_unoptimised(&counter->body))
			site.blind_spot = XR_MERGED_FUNCTION;
	}
	if (counter->copies->dwarf)
		xr_describe_site(counter->copies->dwarf, &site, xr_scope_die(post.copy), copy->declared);
	XR_PUSH(counter->run->arena, &counter->resolution->sites, site);
}

static void add_as_found(struct counter *counter, const struct xr_copy *copy, const struct xr_gap *miscount)
{
	add_site(counter, copy, (struct xr_post){ copy->site.origin, copy->scope }, miscount);
}

static bool is_called_by_namesake(const struct xr_scope *copy)
{
	const struct xr_scope *caller = xr_scope_function(copy->parent);

	return caller && caller->name && copy->name && xr_equal(caller->name, copy->name) &&
	       !xr_same_die(caller->definition, copy->definition);
}

/* The parts that resume or destroy a coroutine have its name and its line, but only go on with a call. */
static bool continues_coroutine(const struct counter *counter, const struct xr_copy *copy)
{
	const char *name = copy->scope ? copy->scope->linkage_name : NULL;

	if (copy->kind != XR_COPY_INLINED && copy->site.symbol)
		name = copy->site.symbol->name;
	else if (!name && copy->scope && !copy->scope->declared.line) /* gcc declares them nowhere */
		return is_called_by_namesake(copy->scope);
	/* Who spells out a part's symbol means that one. */
	return name && xr_is_coroutine_part(name) && !strstr(counter->resolution->spec->text, "_Z");
}

static bool only_wraps(struct counter *counter, const struct xr_copy *copy)
{
	return xr_only_wraps(&counter->body, copy->scope, copy->kind == XR_COPY_INLINED ? NULL : copy->site.symbol,
			     counter->resolution->spec->text);
}

/* ---- Out of line ---- */

/* Past a global entry, or an ftrace site that the kernel will not probe. */
static enum xr_code find_landing(const struct counter *counter, const struct xr_site *site, uint64_t *out)
{
	const struct xr_symbol *symbol = site->symbol && site->symbol->address == site->origin ? site->symbol : NULL;
	struct xr_function_entry entry;

	*out = site->origin + (symbol ? symbol->local_entry : 0);
	if (!symbol || site->object->kind == XR_OBJECT_USER)
		return XR_OK;
	XR_TRY(xr_judge_entry(counter->body.arena, counter->run->target, site->object, symbol,
			      counter->point->is_return, &entry, counter->run->err));
	*out = entry.address;
	return XR_OK;
}

/* `*covers_inlined` says that its sites count the copies that it holds of itself too. */
static enum xr_code add_function(struct counter *counter, const struct xr_copy *copy, bool *covers_inlined)
{
	bool means_symbol = xr_run_has(counter->run, XR_NO_INLINES) || copy->kind == XR_COPY_PART;
	uint64_t landing;

	if (only_wraps(counter, copy) || continues_coroutine(counter, copy))
		return XR_OK;
	/* Its stack check leads back to its entry, and settling steps past that. */
	if (copy->site.object->kind == XR_OBJECT_USER && xr_is_go_code(copy->site.object, copy->site.origin)) {
		add_as_found(counter, copy, NULL);
		return XR_OK;
	}
	XR_TRY(find_landing(counter, &copy->site, &landing));
	struct xr_tally tally =
		means_symbol ? (struct xr_tally){ 0 } : xr_tally_recursion(&counter->body, counter->freedom);

	*covers_inlined = tally.posts.count > 0;
	if (!tally.posts.count && !tally.doubt)
		tally = xr_tally_entry(&counter->body, landing, counter->freedom);
	const struct xr_gap *miscount = explain(counter, &tally, copy->site.origin);

	XR_TRY(xr_explain_folding(counter->run, counter->point, &copy->site, copy->scope, &miscount));
	if (!copy->scope && counter->copies->dwarf && copy->site.symbol && !means_symbol &&
	    !xr_point_is_glob(counter->point))
		XR_TRY(xr_explain_stand_in(counter->run, &copy->site, &miscount));
	XR_EACH (post, &tally.posts)
		add_site(counter, copy,
			 (struct xr_post){ post->address <= landing && post->address >= copy->site.origin
						   ? copy->site.origin
						   : post->address,
					   copy->scope },
			 miscount);
	if (!tally.posts.count)
		add_as_found(counter, copy, miscount);
	return XR_OK;
}

/* ---- Inlined ---- */

/* What the copies of one function within another have in common. */
struct kinship {
	uint64_t words[4];
};

static struct kinship kinship_of(const struct xr_scope *copy)
{
	const struct xr_die_place holder = xr_scope_outermost(copy)->die;

	return (struct kinship){ { (uintptr_t)holder.unit, holder.offset, (uintptr_t)copy->definition.unit,
				   copy->definition.offset } };
}

static void group_rests(struct xr_arena *arena, struct counter *counter)
{
	XR_EACH (rest, &counter->copies->rests) {
		const struct kinship key = kinship_of(*rest);
		void **slot = xr_map_slot(arena, &counter->rests, &key, sizeof(key));

		*slot = *slot ? *slot : XR_NEW(arena, xr_scopes, 1);
		XR_PUSH(arena, (xr_scopes *)*slot, *rest);
	}
}

static void add_inlined(struct counter *counter, const xr_chosen_copies *kin)
{
	struct xr_function_body *body = &counter->body;
	const struct xr_copy *first = kin->items[0];
	xr_scopes scopes = { 0 }, rests = { 0 };

	XR_EACH (copy, kin) {
		if (!body->flow.entry)
			add_as_found(counter, *copy, NULL);
		else if (only_wraps(counter, *copy) || continues_coroutine(counter, *copy))
			XR_PUSH(body->arena, &rests, (*copy)->scope);
		else
			XR_PUSH(body->arena, &scopes, (*copy)->scope);
	}
	if (!scopes.count)
		return;
	const struct kinship key = kinship_of(first->scope);
	const xr_scopes *known = xr_map_find(&counter->rests, &key, sizeof(key));

	for (size_t i = 0; known && i < known->count; i++)
		XR_PUSH(body->arena, &rests, known->items[i]);
	struct xr_tally tally = xr_tally_copies(body, &scopes, &rests, counter->freedom);
	const struct xr_gap *miscount = explain(counter, &tally, tally.doubted);

	XR_EACH (post, &tally.posts)
		add_site(counter, first, *post, miscount);
}

/* ---- By the function that holds them ---- */

static uint64_t holder_of(const struct xr_copy *copy)
{
	return copy->scope ? xr_scope_outermost(copy->scope)->entry : copy->site.origin;
}

static int compare_kin(const struct xr_copy *first, const struct xr_copy *second)
{
	if (holder_of(first) != holder_of(second))
		return XR_ORDER(holder_of(first), holder_of(second));
	if (first->kind != XR_COPY_INLINED || second->kind != XR_COPY_INLINED)
		return first->kind != second->kind ? XR_ORDER(first->kind, second->kind) : XR_ORDER(first, second);
	const struct xr_die_place a = first->scope->definition, b = second->scope->definition;

	return a.offset != b.offset ? XR_ORDER(a.offset, b.offset) : XR_ORDER(a.unit->offset, b.unit->offset);
}

static int compare_copies(const void *a, const void *b)
{
	const struct xr_copy *first = *(const struct xr_copy *const *)a, *second = *(const struct xr_copy *const *)b;
	int by_kin = compare_kin(first, second);

	return by_kin ? by_kin : XR_ORDER(first, second);
}

static const struct xr_unit *unit_of(const struct xr_copy *copy)
{
	return copy->scope ? xr_scope_outermost(copy->scope)->die.unit : NULL;
}

/* Each unit that compiled an inline function describes the one copy that the linker kept. */
static enum xr_code drop_copies_of_other_units(struct counter *counter, const struct xr_copy **first,
					       const struct xr_copy ***end)
{
	const struct xr_copy **kept = first;
	const struct xr_scope *holder = NULL;
	bool has_several = false, is_described = false;

	for (const struct xr_copy **copy = first; copy < *end; copy++)
		has_several |= unit_of(*copy) != unit_of(*first);
	if (has_several)
		XR_TRY(xr_function_starting_at((*first)->site.object, holder_of(*first), &holder, counter->run->err));
	for (const struct xr_copy **copy = first; holder && copy < *end; copy++)
		is_described |= unit_of(*copy) == holder->die.unit;
	if (!is_described)
		return XR_OK;
	for (const struct xr_copy **copy = first; copy < *end; copy++)
		if ((*copy)->kind != XR_COPY_INLINED || unit_of(*copy) == holder->die.unit)
			*kept++ = *copy;
	*end = kept;
	return XR_OK;
}

static enum xr_code add_held(struct counter *counter, const struct xr_copy **first, const struct xr_copy **end)
{
	XR_SCRATCH(scratch);

	XR_TRY(drop_copies_of_other_units(counter, first, &end));
	struct xr_object *object = (*first)->site.object;
	const struct xr_scope *holder = (*first)->scope ? xr_scope_outermost((*first)->scope) : NULL;
	const struct xr_symbol *symbol = holder ? xr_scope_symbol(object, holder) : (*first)->site.symbol;
	const size_t first_site = counter->resolution->sites.count;
	bool covers_inlined = false;

	XR_TRY(xr_read_body(scratch, object, symbol, holder, &counter->body, counter->run->err));
	for (const struct xr_copy **next = first; first < end; first = next) {
		while (next < end && !compare_kin(*first, *next))
			next++;
		if ((*first)->kind != XR_COPY_INLINED)
			XR_TRY(add_function(counter, *first, &covers_inlined));
		else if (!covers_inlined || !xr_same_die((*first)->scope->definition, holder->definition))
			add_inlined(counter, &(xr_chosen_copies){ .items = first, .count = (size_t)(next - first) });
	}
	return xr_doubt_copied_holder(counter->run, counter->resolution, first_site, holder);
}

enum xr_code xr_add_counting_sites(struct xr_run *run, struct xr_resolution *resolution, const struct xr_copies *copies,
				   xr_chosen_copies *chosen)
{
	XR_SCRATCH(scratch);
	const struct xr_spec *spec = resolution->spec;
	struct counter counter = { run, resolution, copies, &spec->point,
				   .freedom =
					   spec->args.count || spec->point.is_return ? XR_KEEPS_VALUES : XR_MAY_MOVE };

	group_rests(scratch, &counter);
	XR_SORT(chosen, compare_copies);
	for (size_t first = 0, next = 0; first < chosen->count; first = next) {
		const struct xr_copy *copy = chosen->items[first];

		while (next < chosen->count && holder_of(chosen->items[next]) == holder_of(copy))
			next++;
		if (copy->site.object->symtab->has_addresses)
			XR_TRY(add_held(&counter, chosen->items + first, chosen->items + next));
		else
			for (size_t i = first; i < next; i++)
				add_as_found(&counter, chosen->items[i], NULL);
	}
	return XR_OK;
}
