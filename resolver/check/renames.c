#include "check/renames.h"

#include "check/drift.h"
#include "check/source_file.h"
#include "dwarf/outline.h"
#include "dwarf/search.h"
#include "dwarf/source.h"
#include "object/symbol_name.h"

enum {
	MAX_COMPARED_LENGTH = 128,
	MAX_WORDS = 16,
	MAX_EXAMINED = 12, /* candidates by name alone, each of which may cost a unit of DWARF */
	MAX_RENAMES = 4,

	/* A score is the names' likeness plus these. */
	SAME_FILE = 15,
	NEW_IN_FILE = 25,
	SAME_SIGNATURE = 30,
	EXISTED_BEFORE = -60,
	LOWEST_SCORE_BY_NAME = 62,
	LOWEST_SCORE_WITH_HISTORY = 85,
	LARGEST_GAP_TO_BEST = 15,
};

struct words {
	uint64_t hashes[MAX_WORDS];
	size_t count;
};

struct candidate {
	struct xr_object *object;
	const struct xr_symbol *symbol;
	const char *name;
	int score;
	bool is_suggested; /* by the search, as a slip of the keyboard */
	const char *evidence;
};

struct search {
	struct xr_rename_finder *finder;
	struct xr_run *run;
	struct xr_arena *scratch;
	const char *wanted;
	const struct xr_function_facts *old;
	const struct xr_file_facts *old_file;
	struct xr_map old_neighbours, offered;
	XR_VEC(struct candidate) candidates;
};

static struct words words_of(const char *name, size_t length)
{
	struct words words = { 0 };

	for (size_t start = 0, end = 0; start < length && words.count < MAX_WORDS; start = ++end) {
		while (end < length && name[end] != '_')
			end++;
		if (end > start)
			words.hashes[words.count++] = xr_hash(name + start, end - start);
	}
	return words;
}

static size_t shared_words(const struct words *a, struct words b)
{
	size_t shared = 0;

	for (size_t i = 0; i < a->count; i++)
		for (size_t j = 0; j < b.count; j++)
			if (a->hashes[i] == b.hashes[j]) {
				b.hashes[j] = b.hashes[--b.count];
				shared++;
				break;
			}
	return shared;
}

/* The length of the longest common subsequence. */
static size_t shared_letters(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t row[MAX_COMPARED_LENGTH + 1] = { 0 };

	for (size_t i = 0; i < a_length; i++) {
		uint8_t diagonal = 0;

		for (size_t j = 0; j < b_length; j++) {
			uint8_t above = row[j + 1];

			row[j + 1] = (uint8_t)(a[i] == b[j] ? diagonal + 1 : XR_MAX(above, row[j]));
			diagonal = above;
		}
	}
	return row[b_length];
}

int xr_name_likeness(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_LENGTH), b_length = strnlen(b, MAX_COMPARED_LENGTH), prefix = 0;
	struct words a_words = words_of(a, a_length), b_words = words_of(b, b_length);

	if (!a_words.count || !b_words.count)
		return 0;
	/* The first words name the subsystem and the object, which a rename seldom changes. */
	while (prefix < XR_MIN(a_words.count, b_words.count) && a_words.hashes[prefix] == b_words.hashes[prefix])
		prefix++;
	return (int)((100 * shared_words(&a_words, b_words) + 20 * prefix) / (a_words.count + b_words.count) +
		     80 * shared_letters(a, a_length, b, b_length) / (a_length + b_length));
}

/*
 * A name with another first word is most often another subsystem's: xfs_file_open did not become ext4_file_open.
 * It counts only if words were just added or dropped, or a key slipped.
 */
static bool is_related(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_LENGTH), b_length = strnlen(b, MAX_COMPARED_LENGTH);
	struct words a_words = words_of(a, a_length), b_words = words_of(b, b_length);

	return a_words.hashes[0] == b_words.hashes[0] ||
	       shared_words(&a_words, b_words) == XR_MIN(a_words.count, b_words.count) ||
	       shared_letters(a, a_length, b, b_length) + 1 >= XR_MAX(a_length, b_length);
}

static uint64_t word_mask(const char *name, size_t length)
{
	struct words words = words_of(name, length);
	uint64_t mask = 0;

	for (size_t i = 0; i < words.count; i++)
		mask |= 1ULL << (words.hashes[i] >> 32 & 63);
	return mask;
}

static bool is_function(const struct xr_symbol *symbol)
{
	return xr_symbol_is_code(symbol) && xr_symbol_role(symbol->name) <= XR_ROLE_CLONE;
}

/* A mask for each symbol, made once, so that a long list does not split every name again. */
static const uint64_t *word_masks(struct xr_rename_finder *finder, const struct xr_object *object)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	uint64_t *masks = xr_map_get(&finder->words_by_object, object->name);

	if (masks)
		return masks;
	masks = XR_NEW(finder->run->arena, uint64_t, symbols->count + 1);
	XR_EACH (symbol, symbols) {
		size_t length;
		const char *name = is_function(symbol) ? xr_source_name_span(symbol->name, &length) : NULL;

		if (name)
			masks[symbol - symbols->items] = word_mask(name, length);
	}
	xr_map_put(finder->run->arena, &finder->words_by_object, object->name, masks);
	return masks;
}

static void offer(struct search *search, struct xr_object *object, const struct xr_symbol *symbol, bool is_suggested)
{
	const char *name = symbol ? xr_source_name(search->scratch, symbol->name) : NULL;

	if (name && !xr_equal(name, search->wanted) && xr_set_add(search->scratch, &search->offered, name))
		XR_PUSH(search->scratch, &search->candidates,
			(struct candidate){ object, symbol, name, xr_name_likeness(search->wanted, name), is_suggested,
					    NULL });
}

static const struct xr_symbol *find_function(const struct xr_object *object, const char *name)
{
	const struct xr_symbol *symbol = xr_symtab_family(object->symtab, name);

	while (symbol && !is_function(symbol))
		symbol = xr_symtab_family_next(object->symtab, symbol);
	return symbol;
}

static void offer_by_words(struct search *search, struct xr_object *object)
{
	const uint64_t *masks = word_masks(search->finder, object);
	uint64_t wanted = word_mask(search->wanted, strlen(search->wanted));
	int wanted_count = __builtin_popcountll(wanted);

	for (size_t i = 0; i < object->symtab->symbols.count; i++) {
		uint64_t shared = masks[i] & wanted;

		/* Over half of the two names' words are shared. */
		if (shared && 4 * __builtin_popcountll(shared) > wanted_count + __builtin_popcountll(masks[i]))
			offer(search, object, &object->symtab->symbols.items[i], false);
	}
}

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
	XR_TRY(xr_dwarf_line_at(dwarf, symbol->address, &source, search->run->err));
	out->file = source.path ? xr_dwarf_short_path(dwarf, source.path) : NULL;
	XR_TRY(xr_dwarf_scope_at(dwarf, symbol->address, &scope, search->run->err));
	out->scope = xr_scope_die(scope ? xr_scope_outermost(scope) : NULL);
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
		const struct xr_symbol *symbol = find_function(object, *neighbour);
		struct xr_site site;

		if (!symbol || examined++ >= MAX_EXAMINED)
			continue;
		XR_TRY(site_of(search, object, symbol, &site));
		if (!site.scope.unit || !is_in_old_file(search, &site))
			continue;
		xr_strings names = xr_functions_beside(search->scratch, object->dwarf, site.scope);

		XR_EACH (name, &names)
			if (!xr_map_get(&search->old_neighbours, *name))
				offer(search, object, find_function(object, *name), false);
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

static enum xr_code weigh_history(struct search *search, struct candidate *candidate)
{
	struct xr_signature signature = { 0 };
	xr_strings evidence = { 0 };
	struct xr_site site;

	XR_TRY(site_of(search, candidate->object, candidate->symbol, &site));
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
		candidate->evidence = xr_join(search->run->arena, &evidence, evidence.count);
	return XR_OK;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return left->score != right->score ? XR_ORDER(right->score, left->score) : strcmp(left->name, right->name);
}

static enum xr_code offer_by_name(struct search *search, const struct xr_resolution *missing, struct xr_object *home)
{
	size_t kept = 0;

	XR_EACH (name, &missing->suggestions) {
		xr_objects objects = { 0 };

		XR_TRY(xr_target_objects(search->scratch, search->run->target, *name, &objects, search->run->err));
		XR_EACH (object, &objects)
			offer(search, *object, find_function(*object, *name), true);
	}
	if (home)
		offer_by_words(search, home);
	XR_EACH (candidate, &search->candidates)
		if (is_related(search->wanted, candidate->name))
			search->candidates.items[kept++] = *candidate;
	search->candidates.count = kept;
	XR_SORT(&search->candidates, compare_candidates);
	search->candidates.count = XR_MIN(kept, (size_t)MAX_EXAMINED);
	search->offered = (struct xr_map){ 0 };
	XR_EACH (candidate, &search->candidates)
		xr_set_add(search->scratch, &search->offered, candidate->name);
	return XR_OK;
}

static enum xr_code rank_by_history(struct search *search, struct xr_object *home)
{
	if (search->old->file)
		search->old_file = xr_map_get(&search->finder->baseline->file_by_path, search->old->file);
	if (search->old_file) {
		XR_EACH (name, &search->old_file->functions)
			xr_map_put(search->scratch, &search->old_neighbours, *name, search);
		if (home)
			XR_TRY(offer_newcomers(search, home));
	}
	XR_EACH (candidate, &search->candidates)
		XR_TRY(weigh_history(search, candidate));
	XR_SORT(&search->candidates, compare_candidates);
	return XR_OK;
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
	XR_TRY(offer_by_name(&search, missing, home));
	if (old)
		XR_TRY(rank_by_history(&search, home));
	XR_EACH (candidate, &search.candidates) {
		/* A newcomer gains much just by being new, so it must show more than that. */
		int lowest = old && old->file	       ? LOWEST_SCORE_WITH_HISTORY
			     : candidate->is_suggested ? 0
						       : LOWEST_SCORE_BY_NAME;

		if (out->count < MAX_RENAMES &&
		    candidate->score >= XR_MAX(lowest, search.candidates.items[0].score - LARGEST_GAP_TO_BEST))
			XR_PUSH(run->arena, out,
				(struct xr_rename){ xr_strdup(run->arena, candidate->name), candidate->evidence });
	}
	return XR_OK;
}
