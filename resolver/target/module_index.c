#include "target/modules.h"

#include "object/symbol_name.h"

enum {
	CROWD = 64
};

/* The symbols of a bucket that is too long to go through for each of them. */
struct crowd {
	struct xr_map counts;  /* by name */
	struct xr_map holders; /* by source name */
};

typedef XR_VEC(uint32_t) module_numbers;

struct xr_module_index {
	xr_module_symbols *symbols; /* for each module */
	const struct xr_module_symbol **buckets;
	size_t bucket_mask;
	struct xr_map crowds; /* by their first symbols, once they are met */
};

/* The files that -m made unnecessary so far. */
static enum xr_code read_the_rest(struct xr_target *target, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_module_files files = { 0 };

	XR_EACH (module, &target->modules->list)
		if ((*module)->files.count && !(*module)->files.items[0]->is_read)
			XR_PUSH(scratch, &files, (*module)->files.items[0]);
	XR_TRY(xr_read_module_files(target, &files, err));
	XR_EACH (file, &files)
		if ((*file)->damage)
			xr_leave_out_module(target, (*file)->damage);
	return XR_OK;
}

static xr_module_symbols symbols_of(struct xr_arena *arena, const struct xr_module *module)
{
	if (!module->files.count)
		return xr_module_symbols_of(arena, &module->rows);
	if (module->object)
		return xr_module_symbols_of(arena, &module->object->symtab->symbols);
	/* Only the code shows what a function descriptor stands for. */
	XR_EACH (file, &module->files)
		if ((*file)->has_code)
			return (*file)->symbols;
	return module->files.items[0]->symbols;
}

static enum xr_code build_index(struct xr_target *target, struct xr_error *err)
{
	struct xr_modules *modules = target->modules;
	size_t count = 0, bucket_count = 1;

	if (modules->index)
		return XR_OK;
	XR_TRY(read_the_rest(target, err));
	struct xr_module_index *index = XR_NEW(target->arena, struct xr_module_index, 1);

	index->symbols = XR_NEW(target->arena, xr_module_symbols, modules->list.count);
	for (size_t i = 0; i < modules->list.count; i++) {
		index->symbols[i] = symbols_of(target->arena, modules->list.items[i]);
		count += index->symbols[i].count;
	}
	while (bucket_count < count / 4)
		bucket_count *= 2;
	index->buckets = XR_NEW(target->arena, const struct xr_module_symbol *, bucket_count);
	index->bucket_mask = bucket_count - 1;
	for (size_t i = 0; i < modules->list.count; i++)
		XR_EACH (symbol, &index->symbols[i]) {
			symbol->module = (uint32_t)i;
			symbol->next_in_bucket = index->buckets[symbol->hash & index->bucket_mask];
			index->buckets[symbol->hash & index->bucket_mask] = symbol;
		}
	modules->index = index;
	return XR_OK;
}

static const struct xr_module_symbol *bucket_of(const struct xr_module_index *index, const char *name)
{
	return index->buckets[xr_source_name_hash(name) & index->bucket_mask];
}

static void join_crowd(struct xr_arena *arena, struct crowd *crowd, const struct xr_module_symbol *symbol)
{
	size_t length;
	const char *source_name = xr_source_name_span(symbol->name, &length);
	void **count = xr_map_slot(arena, &crowd->counts, symbol->name, strlen(symbol->name));
	void **slot = xr_map_slot(arena, &crowd->holders, source_name, length);

	*count = *count ? *count : XR_NEW(arena, size_t, 1);
	*slot = *slot ? *slot : XR_NEW(arena, module_numbers, 1);
	module_numbers *holders = *slot;

	++*(size_t *)*count;
	if (!holders->count || holders->items[holders->count - 1] != symbol->module)
		XR_PUSH(arena, holders, symbol->module);
}

/* NULL if the bucket is short. */
static const struct crowd *crowd_of(struct xr_target *target, const struct xr_module_symbol *first)
{
	const struct xr_module_symbol *symbol = first;
	uintptr_t key = (uintptr_t)first;

	for (size_t i = 0; symbol && i < CROWD; i++)
		symbol = symbol->next_in_bucket;
	if (!symbol)
		return NULL;
	void **slot = xr_map_slot(target->arena, &target->modules->index->crowds, &key, sizeof(key));

	if (!*slot) {
		*slot = XR_NEW(target->arena, struct crowd, 1);
		for (symbol = first; symbol; symbol = symbol->next_in_bucket)
			join_crowd(target->arena, *slot, symbol);
	}
	return *slot;
}

static bool have_one_source_name(const char *a, const char *b)
{
	size_t a_length, b_length;

	a = xr_source_name_span(a, &a_length);
	b = xr_source_name_span(b, &b_length);
	return a_length == b_length && memcmp(a, b, a_length) == 0;
}

static bool any_function_matches(const xr_module_symbols *symbols, const char *glob)
{
	XR_SCRATCH(scratch);

	XR_EACH (symbol, symbols) {
		const char *name = symbol->name + (symbol->name[0] == '.');

		if (symbol->is_code &&
		    (xr_glob_matches(glob, name) || xr_glob_matches(glob, xr_source_name(scratch, name))))
			return true;
	}
	return false;
}

enum xr_code xr_module_index_match(struct xr_target *target, const char *function, bool *matches, struct xr_error *err)
{
	XR_TRY(build_index(target, err));
	const struct xr_module_index *index = target->modules->index;

	if (xr_is_glob(function)) {
		for (size_t i = 0; i < target->modules->list.count; i++)
			matches[i] =
				matches[i] || any_function_matches(&index->symbols[i], function + (*function == '.'));
		return XR_OK;
	}
	const struct xr_module_symbol *first = bucket_of(index, function);
	const struct crowd *crowd = crowd_of(target, first);
	size_t length;
	const char *source_name = xr_source_name_span(function, &length);
	const module_numbers *holders = crowd ? xr_map_find(&crowd->holders, source_name, length) : NULL;

	for (size_t i = 0; holders && i < holders->count; i++)
		matches[holders->items[i]] = true;
	for (const struct xr_module_symbol *symbol = first; symbol && !crowd; symbol = symbol->next_in_bucket)
		matches[symbol->module] |= have_one_source_name(symbol->name, function);
	return XR_OK;
}

enum xr_code xr_module_index_count(struct xr_target *target, const char *name, size_t *out, struct xr_error *err)
{
	XR_TRY(build_index(target, err));
	const struct xr_module_symbol *first = bucket_of(target->modules->index, name);
	const struct crowd *crowd = crowd_of(target, first);
	const size_t *count = crowd ? xr_map_get(&crowd->counts, name) : NULL;

	*out = count ? *count : 0;
	for (const struct xr_module_symbol *symbol = first; symbol && !crowd; symbol = symbol->next_in_bucket)
		*out += xr_equal(symbol->name, name);
	return XR_OK;
}

enum xr_code xr_offer_module_functions(struct xr_arena *arena, struct xr_target *target, struct xr_suggester *near,
				       struct xr_error *err)
{
	if (target->opts.module)
		return XR_OK;
	XR_TRY(build_index(target, err));
	for (size_t i = 0; i < target->modules->list.count; i++)
		XR_EACH (symbol, &target->modules->index->symbols[i])
			if (symbol->is_code && xr_symbol_role(symbol->name) != XR_ROLE_PADDING)
				xr_suggest_offer(near, xr_source_name(arena, symbol->name));
	return XR_OK;
}
