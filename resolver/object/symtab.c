#include "object/symtab.h"

#include "base/map.h"
#include "base/parallel.h"
#include "base/search.h"
#include "object/symbol_name.h"

enum {
	PREFETCH_DISTANCE = 16,
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS,
};

static bool is_sorted(const xr_symbol_list *symbols)
{
	for (size_t i = 1; i < symbols->count; i++)
		if (symbols->items[i - 1].address > symbols->items[i].address)
			return false;
	return true;
}

/* The part of a name that the symbols of one chain share. */
typedef const char *name_part(const char *name, size_t *length);

static const char *whole_name(const char *name, size_t *length)
{
	*length = strlen(name);
	return name;
}

static const char *name_before_lto_suffix(const char *name, size_t *length)
{
	const char *suffix = strstr(name, ".llvm.");

	*length = suffix ? (size_t)(suffix - name) : strlen(name);
	return name;
}

static uint32_t bucket_of_span(const struct xr_symtab *tab, const char *start, size_t length)
{
	return (uint32_t)(xr_hash(start, length) & (tab->bucket_count - 1));
}

static uint32_t bucket_of(const struct xr_symtab *tab, name_part *part_of, const char *name)
{
	size_t length;
	const char *part = part_of(name, &length);

	return bucket_of_span(tab, part, length);
}

/* Half of a symbol's address, so that sorting moves little. */
struct sort_key {
	uint32_t half, index;
};

/* A radix sort: stable, which keeps aliases in the kernel's order, and several times faster than qsort. */
static void sort_keys(struct sort_key **keys, struct sort_key **spare, size_t count)
{
	enum {
		DIGITS = (32 + DIGIT_BITS - 1) / DIGIT_BITS
	};
	uint32_t starts[DIGITS][DIGIT_VALUES] = { 0 };

	for (size_t i = 0; i < count; i++)
		for (unsigned digit = 0; digit < DIGITS; digit++)
			starts[digit][(*keys)[i].half >> digit * DIGIT_BITS & (DIGIT_VALUES - 1)]++;
	for (unsigned digit = 0; digit < DIGITS; digit++) {
		struct sort_key *from = *keys, *to = *spare;
		uint32_t *next = starts[digit];

		for (uint32_t value = 0, total = 0; value < DIGIT_VALUES; value++) {
			total += next[value];
			next[value] = total - next[value];
		}
		for (size_t i = 0; i < count; i++)
			to[next[from[i].half >> digit * DIGIT_BITS & (DIGIT_VALUES - 1)]++] = from[i];
		*keys = to;
		*spare = from;
	}
}

/* The work on the names and that on the addresses do not depend on each other, so each may have a thread. */
struct indexing {
	struct xr_symtab *tab;
	struct xr_symbol *sorted;
	struct sort_key *keys, *spare;
};

/* Leaves each symbol's buckets in place of its links. Before sorting, the names lie more nearly in order in memory. */
static void hash_names(struct xr_symtab *tab)
{
	const xr_symbol_list *symbols = &tab->symbols;

	for (size_t i = 0; i < symbols->count; i++) {
		const char *name = symbols->items[i].name;
		const char *dot_or_end = strchrnul(name, '.');

		__builtin_prefetch(symbols->items[XR_MIN(i + PREFETCH_DISTANCE, symbols->count - 1)].name);
		if (*dot_or_end || xr_ends_with_hash(name, dot_or_end)) {
			tab->by_family.next[i] = bucket_of(tab, xr_source_name_span, name);
			tab->by_name.next[i] = bucket_of(tab, whole_name, name);
		} else {
			tab->by_family.next[i] = bucket_of_span(tab, name, (size_t)(dot_or_end - name));
			tab->by_name.next[i] = tab->by_family.next[i];
		}
	}
}

static void find_order(struct indexing *indexing)
{
	const struct xr_symbol *symbols = indexing->tab->symbols.items;
	size_t count = indexing->tab->symbols.count;
	bool is_settled = true;

	for (size_t i = 0; i < count; i++)
		indexing->keys[i] = (struct sort_key){ (uint32_t)symbols[i].address, (uint32_t)i };
	sort_keys(&indexing->keys, &indexing->spare, count);
	struct sort_key *keys = indexing->keys;

	for (size_t i = 0; i < count; i++) {
		keys[i].half = (uint32_t)(symbols[keys[i].index].address >> 32);
		is_settled &= !i || keys[i - 1].half <= keys[i].half;
	}
	if (!is_settled) /* in most kernels the low halves decide */
		sort_keys(&indexing->keys, &indexing->spare, count);
}

static void move_symbols(const struct indexing *indexing)
{
	const xr_symbol_list *symbols = &indexing->tab->symbols;
	const struct sort_key *keys = indexing->keys;

	for (size_t i = 0; i < symbols->count; i++) {
		__builtin_prefetch(&symbols->items[keys[XR_MIN(i + PREFETCH_DISTANCE, symbols->count - 1)].index]);
		indexing->sorted[i] = symbols->items[keys[i].index];
	}
	memcpy(symbols->items, indexing->sorted, symbols->count * sizeof(*indexing->sorted));
}

/* Each symbol's buckets move with it. The spare keys hold them on the way. */
static void move_buckets(const struct indexing *indexing)
{
	const struct xr_symtab *tab = indexing->tab;
	struct sort_key *moved = indexing->spare;

	for (size_t i = 0; i < tab->symbols.count; i++) {
		size_t index = indexing->keys[i].index;

		moved[i] = (struct sort_key){ tab->by_name.next[index], tab->by_family.next[index] };
	}
	for (size_t i = 0; i < tab->symbols.count; i++) {
		tab->by_name.next[i] = moved[i].half;
		tab->by_family.next[i] = moved[i].index;
	}
}

/* Each bucket number becomes a link. Going backwards leaves chains in order of address. */
static void link_chains(const struct xr_symtab *tab)
{
	const struct xr_symbol_chains both[] = { tab->by_name, tab->by_family };

	for (const struct xr_symbol_chains *chains = both; chains < both + XR_COUNT(both); chains++)
		for (size_t i = tab->symbols.count; i--;) {
			uint32_t *head = &chains->buckets[chains->next[i]];

			chains->next[i] = *head;
			*head = (uint32_t)i + 1;
		}
}

static enum xr_code hash_or_find_order(void *context, size_t task, size_t worker, struct xr_error *err)
{
	struct indexing *indexing = context;

	(void)worker, (void)err;
	if (task)
		hash_names(indexing->tab);
	else
		find_order(indexing);
	return XR_OK;
}

static enum xr_code move_or_link(void *context, size_t task, size_t worker, struct xr_error *err)
{
	const struct indexing *indexing = context;

	(void)worker, (void)err;
	if (task) {
		move_buckets(indexing);
		link_chains(indexing->tab);
	} else {
		move_symbols(indexing);
	}
	return XR_OK;
}

static void hash_and_sort(struct xr_symtab *tab, size_t jobs)
{
	XR_SCRATCH(scratch);
	size_t count = tab->symbols.count;
	struct indexing indexing = { .tab = tab };
	struct xr_error err;

	/* One block, since a large one is cheaper to fault in than several small ones. */
	indexing.sorted = xr_alloc(scratch, count, sizeof(struct xr_symbol) + 2 * sizeof(struct sort_key));
	indexing.keys = (void *)(indexing.sorted + count);
	indexing.spare = indexing.keys + count;
	jobs = count < XR_SYMBOLS_FOR_A_THREAD ? 1 : jobs;
	if (xr_parallel(jobs, 2, hash_or_find_order, &indexing, &err) != XR_OK ||
	    xr_parallel(jobs, 2, move_or_link, &indexing, &err) != XR_OK)
		xr_out_of_memory(); /* nothing else can fail */
}

struct xr_symtab *xr_symtab_new(struct xr_arena *arena, xr_symbol_list symbols, size_t jobs)
{
	struct xr_symtab *tab = XR_NEW(arena, struct xr_symtab, 1);

	tab->symbols = symbols;
	for (tab->bucket_count = 1; tab->bucket_count < symbols.count;)
		tab->bucket_count *= 2;
	size_t words = tab->bucket_count + symbols.count;
	uint32_t *block = XR_NEW(arena, uint32_t, 2 * words);

	tab->by_name = (struct xr_symbol_chains){ block, block + tab->bucket_count };
	tab->by_family = (struct xr_symbol_chains){ block + words, block + words + tab->bucket_count };
	if (is_sorted(&symbols)) {
		hash_names(tab);
		link_chains(tab);
	} else {
		hash_and_sort(tab, jobs);
	}
	tab->has_addresses = !symbols.count || symbols.items[symbols.count - 1].address != 0;
	return tab;
}

/* The first symbol from `link` on whose name has the same part as `name`. */
static const struct xr_symbol *first_like(const struct xr_symtab *tab, const struct xr_symbol_chains *chains,
					  name_part *part_of, uint32_t link, const char *name)
{
	size_t wanted_length, length;
	const char *wanted = part_of(name, &wanted_length);

	for (; link; link = chains->next[link - 1]) {
		const char *part = part_of(tab->symbols.items[link - 1].name, &length);

		if (length == wanted_length && memcmp(part, wanted, length) == 0)
			return &tab->symbols.items[link - 1];
	}
	return NULL;
}

static const struct xr_symbol *next_like(const struct xr_symtab *tab, const struct xr_symbol_chains *chains,
					 name_part *part_of, const struct xr_symbol *previous)
{
	return first_like(tab, chains, part_of, chains->next[previous - tab->symbols.items], previous->name);
}

static uint32_t chain_of_name(const struct xr_symtab *tab, const char *name)
{
	return tab->by_name.buckets[bucket_of(tab, whole_name, name)];
}

static uint32_t chain_of_family(const struct xr_symtab *tab, const char *name)
{
	return tab->by_family.buckets[bucket_of(tab, xr_source_name_span, name)];
}

const struct xr_symbol *xr_symtab_find(const struct xr_symtab *tab, const char *name)
{
	return first_like(tab, &tab->by_name, whole_name, chain_of_name(tab, name), name);
}

const struct xr_symbol *xr_symtab_find_next(const struct xr_symtab *tab, const struct xr_symbol *previous)
{
	return next_like(tab, &tab->by_name, whole_name, previous);
}

size_t xr_symtab_count(const struct xr_symtab *tab, const char *name)
{
	size_t count = 0;

	for (const struct xr_symbol *same = xr_symtab_find(tab, name); same; same = xr_symtab_find_next(tab, same))
		count++;
	return count;
}

bool xr_symtab_is_unique(const struct xr_symtab *tab, const char *name)
{
	const struct xr_symbol *first = xr_symtab_find(tab, name);

	return first && !xr_symtab_find_next(tab, first);
}

const struct xr_symbol *xr_symtab_namesake(const struct xr_symtab *tab, const char *name)
{
	return first_like(tab, &tab->by_family, name_before_lto_suffix, chain_of_family(tab, name), name);
}

const struct xr_symbol *xr_symtab_namesake_next(const struct xr_symtab *tab, const struct xr_symbol *previous)
{
	return next_like(tab, &tab->by_family, name_before_lto_suffix, previous);
}

const struct xr_symbol *xr_symtab_family(const struct xr_symtab *tab, const char *source_name)
{
	return first_like(tab, &tab->by_family, xr_source_name_span, chain_of_family(tab, source_name), source_name);
}

const struct xr_symbol *xr_symtab_family_next(const struct xr_symtab *tab, const struct xr_symbol *previous)
{
	return next_like(tab, &tab->by_family, xr_source_name_span, previous);
}

size_t xr_symtab_lower_bound(const struct xr_symtab *tab, uint64_t address)
{
	return XR_LOWER_BOUND(&tab->symbols, address, address);
}

static size_t first_above(const struct xr_symtab *tab, uint64_t address)
{
	return address == UINT64_MAX ? tab->symbols.count : xr_symtab_lower_bound(tab, address + 1);
}

static bool looks_provided_by_linker(const char *name)
{
	return xr_starts_with(name, "__") &&
	       (xr_starts_with(name, "__start_") || xr_starts_with(name, "__stop_") || xr_starts_with(name, "__end_") ||
		xr_ends_with(name, "_start") || xr_ends_with(name, "_end"));
}

/* Lower is preferred, as in the kernel's sorting of aliases. */
static size_t alias_rank(const struct xr_symbol *symbol)
{
	size_t underscores = XR_MIN(strspn(symbol->name, "_"), (size_t)0xff);

	return (size_t)symbol->weak << 9 | (size_t)looks_provided_by_linker(symbol->name) << 8 | underscores;
}

const struct xr_symbol *xr_symtab_containing(const struct xr_symtab *tab, uint64_t address)
{
	const struct xr_symbol *best = NULL;

	if (!tab->has_addresses)
		return NULL;
	for (size_t i = first_above(tab, address); i--;) {
		const struct xr_symbol *symbol = &tab->symbols.items[i];

		if (best && symbol->address != best->address)
			break;
		if (symbol->kind != XR_SYMBOL_ABSOLUTE && (!best || alias_rank(symbol) <= alias_rank(best)))
			best = symbol;
	}
	return best;
}

uint64_t xr_symtab_end(const struct xr_symtab *tab, const struct xr_symbol *symbol)
{
	for (size_t i = first_above(tab, symbol->address); i < tab->symbols.count; i++)
		if (tab->symbols.items[i].kind != XR_SYMBOL_ABSOLUTE)
			return tab->symbols.items[i].address;
	return UINT64_MAX;
}

bool xr_symtab_is_whole_kernel(const struct xr_symtab *tab)
{
	return !tab->from_btf && xr_symtab_family(tab, "start_kernel") && xr_symtab_family(tab, "schedule") &&
	       xr_symtab_family(tab, "do_exit") && xr_symtab_family(tab, "panic");
}
