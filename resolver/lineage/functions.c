#include "dwarf/dwarf.h"
#include "dwarf/search.h"
#include "kernel/syscall_table.h"
#include "lineage/likely.h"
#include "lineage/table.h"
#include "object/symbol_name.h"

enum {
	LONGEST_NAME_VARIED = 128,
	LOWEST_SCORE_BY_NAME = 62,
	GAIN_OF_KEEPING_WORDS = 8,
	SCORE_OF_SAME_WORDS = 100,
	COST_OF_SECOND_PATTERN = 20,
};

struct search {
	struct xr_arena *arena;
	const struct xr_function_inquiry *inquiry;
	struct xr_error *err;
	struct xr_map seen;
	xr_likelies found;
	xr_likelies unproved; /* with no symbol, so that only DWARF can vouch for them */
	bool only_announces;  /* the names to the DWARF's next pass */
};

static bool is_function(const struct xr_symbol *symbol)
{
	return xr_symbol_is_code(symbol) && xr_symbol_role(symbol->name) <= XR_ROLE_PART;
}

const struct xr_symbol *xr_function_symbol(const struct xr_object *object, const char *name)
{
	const struct xr_symbol *part = NULL;

	for (const struct xr_symbol *symbol = xr_symtab_family(object->symtab, name); symbol;
	     symbol = xr_symtab_family_next(object->symtab, symbol)) {
		if (is_function(symbol) && xr_symbol_role(symbol->name) != XR_ROLE_PART)
			return symbol;
		if (is_function(symbol))
			part = symbol;
	}
	return part;
}

/* Sets `exists` if a symbol settles it. */
static enum xr_code consider(struct search *search, struct xr_likely likely, bool *exists)
{
	xr_objects objects = { 0 };

	*exists = false;
	XR_TRY(xr_target_objects(search->arena, search->inquiry->target, likely.name, &objects, search->err));
	XR_EACH (object, &objects) {
		const struct xr_syscall *call = xr_syscall_named(*object, likely.name);

		*exists |= (call && call->entry) || xr_function_symbol(*object, likely.name);
	}
	XR_PUSH(search->arena, *exists ? &search->found : &search->unproved, likely);
	return XR_OK;
}

/* Keeps to one direction, since two functions that share an heir are not thereby akin. */
static enum xr_code follow_lineage(struct search *search, const struct xr_likely *from)
{
	static const struct xr_lineage *const tables[] = { xr_core_lineages, xr_memory_lineages, xr_io_lineages,
							   xr_network_lineages };
	int score = from->score;

	for (size_t i = 0; i < XR_COUNT(tables); i++)
		for (const struct xr_lineage *row = tables[i]; *row->old; row++) {
			const char *name = from->is_older ? row->old : row->new;

			if (!xr_equal(from->is_older ? row->new : row->old, from->name) ||
			    !xr_set_add(search->arena, &search->seen, name))
				continue;
			struct xr_likely next = { .name = name,
						  .score = --score,
						  .is_older = from->is_older,
						  .is_merger = from->is_merger || row->succession == XR_MERGED };
			bool exists;

			if (from->score > XR_SCORE_OF_PATTERN)
				next.release = xr_release_after(search->arena, from, row->release);
			XR_TRY(consider(search, next, &exists));
			if (!exists)
				XR_TRY(follow_lineage(search, &next));
		}
	return XR_OK;
}

static enum xr_code follow_lineages(struct search *search, const char *name, int score)
{
	XR_TRY(follow_lineage(search, &(struct xr_likely){ .name = name, .score = score }));
	return follow_lineage(search, &(struct xr_likely){ .name = name, .score = score - 2, .is_older = true });
}

/* Of `names`, considers the variants that are new, and returns those that have no symbol. */
static enum xr_code vary(struct search *search, xr_strings *names, int score)
{
	xr_strings absent = { 0 };

	XR_EACH (name, names) {
		xr_strings variants = xr_name_variants(search->arena, *name);

		XR_EACH (variant, &variants) {
			bool exists;

			if (!xr_set_add(search->arena, &search->seen, *variant))
				continue;
			/* The order of the patterns settles a tie. */
			int rank = (int)XR_MIN(search->found.count, (size_t)COST_OF_SECOND_PATTERN);

			XR_TRY(consider(search, (struct xr_likely){ .name = *variant, .score = score - rank },
					&exists));
			if (!exists)
				XR_PUSH(search->arena, &absent, *variant);
		}
	}
	*names = absent;
	return XR_OK;
}

/* One pass over the DWARF serves all the names that are waiting. */
static enum xr_code add_inlined(struct search *search)
{
	struct xr_target *target = search->inquiry->target;
	xr_likelies waiting = search->unproved;
	xr_objects objects = { 0 };
	struct xr_dwarf *dwarf = NULL;

	search->unproved = (xr_likelies){ 0 };
	if (!search->inquiry->reads_dwarf || !waiting.count)
		return XR_OK;
	XR_TRY(xr_target_objects(search->arena, target, search->inquiry->wanted, &objects, search->err));
	if (objects.count)
		XR_TRY(xr_dwarf_of(target, objects.items[0], &dwarf, search->err));
	if (!dwarf)
		return XR_OK;
	XR_EACH (likely, &waiting)
		xr_dwarf_expect_function(objects.items[0], likely->name);
	if (search->only_announces)
		return XR_OK;
	XR_EACH (likely, &waiting) {
		xr_scopes copies;

		XR_TRY(xr_dwarf_find_functions(dwarf, likely->name, &copies, search->err));
		likely->is_inlined = true;
		if (copies.count)
			XR_PUSH(search->arena, &search->found, *likely);
	}
	return XR_OK;
}

static enum xr_code follow_patterns(struct search *search)
{
	xr_strings names = { 0 };

	XR_PUSH(search->arena, &names, search->inquiry->wanted);
	XR_TRY(vary(search, &names, XR_SCORE_OF_PATTERN));
	if (!search->found.count)
		XR_TRY(add_inlined(search));
	if (search->found.count)
		return XR_OK;
	XR_EACH (name, &names)
		XR_TRY(follow_lineages(search, *name, XR_SCORE_OF_PATTERN));
	return vary(search, &names, XR_SCORE_OF_PATTERN - COST_OF_SECOND_PATTERN);
}

static enum xr_code find_kindred(struct search *search)
{
	const char *wanted = search->inquiry->wanted;

	if (xr_target_is_user(search->inquiry->target) || !xr_is_identifier(wanted) ||
	    strlen(wanted) > LONGEST_NAME_VARIED)
		return XR_OK;
	xr_set_add(search->arena, &search->seen, wanted);
	XR_TRY(follow_lineages(search, wanted, XR_SCORE_OF_LINEAGE));
	XR_TRY(add_inlined(search));
	return search->found.count ? XR_OK : follow_patterns(search);
}

enum xr_code xr_expect_kindred(struct xr_target *target, const char *wanted, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_function_inquiry inquiry = { .target = target, .wanted = wanted, .reads_dwarf = true };

	return find_kindred(
		&(struct search){ .arena = scratch, .inquiry = &inquiry, .err = err, .only_announces = true });
}

enum xr_code xr_kindred_functions(struct xr_arena *arena, const struct xr_function_inquiry *inquiry, xr_likelies *out,
				  struct xr_error *err)
{
	struct search search = { .arena = arena, .inquiry = inquiry, .err = err };

	*out = (xr_likelies){ 0 };
	XR_TRY(find_kindred(&search));
	xr_sort_likelies(&search.found);
	*out = search.found;
	return XR_OK;
}

enum xr_code xr_successors(struct xr_arena *arena, struct xr_target *target, const char *name, xr_likelies *out,
			   struct xr_error *err)
{
	struct xr_function_inquiry inquiry = { .target = target, .wanted = name };
	struct search search = { .arena = arena, .inquiry = &inquiry, .err = err };

	if (!xr_target_is_user(target))
		XR_TRY(follow_lineage(&search, &(struct xr_likely){ .name = name, .score = XR_SCORE_OF_LINEAGE }));
	xr_sort_likelies(&search.found);
	xr_keep_likeliest(&search.found);
	*out = search.found;
	return XR_OK;
}

/* A mask for each symbol, made once, so that a long list does not split every name again. */
static const uint64_t *word_masks(struct xr_target *target, const struct xr_object *object)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	uint64_t *masks = xr_map_get(&target->word_masks, object->name);

	if (masks)
		return masks;
	masks = XR_NEW(target->arena, uint64_t, symbols->count + 1);
	XR_EACH (symbol, symbols) {
		size_t length;
		const char *name = is_function(symbol) ? xr_source_name_span(symbol->name, &length) : NULL;

		if (name)
			masks[symbol - symbols->items] = xr_word_mask(name, length);
	}
	xr_map_put(target->arena, &target->word_masks, object->name, masks);
	return masks;
}

static int score_by_name(const char *wanted, const char *name)
{
	int likeness = xr_name_likeness(wanted, name);
	bool keeps_words = xr_has_every_word(name, wanted);

	if (keeps_words && xr_has_every_word(wanted, name))
		return SCORE_OF_SAME_WORDS + likeness / 10;
	if (xr_is_slip(wanted, name))
		return XR_SCORE_OF_SLIP + likeness / 10;
	/* Names grow: a shorter one was most often there all along. */
	return likeness + keeps_words * GAIN_OF_KEEPING_WORDS;
}

static void offer_alike(struct search *search, const char *name, bool is_near)
{
	const char *wanted = search->inquiry->wanted;

	if (xr_set_add(search->arena, &search->seen, name) && xr_names_are_related(wanted, name))
		XR_PUSH(search->arena, &search->found,
			(struct xr_likely){ .name = name, .score = score_by_name(wanted, name), .is_near = is_near });
}

void xr_add_alike_functions(struct xr_arena *arena, const struct xr_function_inquiry *inquiry, const xr_strings *near,
			    xr_likelies *out)
{
	struct search search = { .arena = arena, .inquiry = inquiry, .found = *out };
	const struct xr_object *home = inquiry->home;
	const uint64_t *masks = home ? word_masks(inquiry->target, home) : NULL;
	uint64_t wanted = xr_word_mask(inquiry->wanted, strlen(inquiry->wanted));

	xr_set_add(arena, &search.seen, inquiry->wanted);
	XR_EACH (likely, out)
		xr_set_add(arena, &search.seen, likely->name);
	XR_EACH (name, near)
		offer_alike(&search, *name, true);
	for (size_t i = 0; home && i < home->symtab->symbols.count; i++) {
		uint64_t shared = masks[i] & wanted;

		/* Over half of the two names' words are shared. */
		if (shared &&
		    4 * __builtin_popcountll(shared) > __builtin_popcountll(wanted) + __builtin_popcountll(masks[i]))
			offer_alike(&search, xr_source_name(arena, home->symtab->symbols.items[i].name), false);
	}
	xr_sort_likelies(&search.found);
	*out = search.found;
}

bool xr_is_likely_enough(const struct xr_likely *likely)
{
	return likely->is_near || likely->score >= LOWEST_SCORE_BY_NAME;
}
