#include "target/modules.h"

#include "base/parallel.h"
#include "object/elf_symtab.h"
#include "object/symbol_name.h"

struct entry {
	const char *name;
	const struct entry *next_in_bucket;
	uint32_t hash; /* of its source name */
	uint32_t module : 31, is_code : 1;
};

struct names {
	XR_VEC(struct entry) entries;
	const char *failure;
};

struct xr_module_index {
	const struct xr_modules *modules;
	struct xr_arena **worker_arenas;
	struct names *names; /* for each module */
	const struct entry **buckets;
	size_t bucket_mask;
};

static uint32_t hash_of(const char *name)
{
	size_t length;
	const char *source_name = xr_source_name_span(name, &length);

	return (uint32_t)xr_hash(source_name, length);
}

static enum xr_code read_symbols(struct xr_arena *scratch, const struct xr_module *module, xr_symbol_list *out,
				 struct xr_error *err)
{
	struct xr_elf *elf;

	*out = module->files.count ? (xr_symbol_list){ 0 } : module->rows;
	if (!module->files.count)
		return XR_OK;
	XR_TRY(xr_piece_open_module(scratch, module->files.items[0], &elf, err));
	return xr_elf_collect_symbols(scratch, elf, xr_elf_section_of_type(elf, SHT_SYMTAB), elf, 1, out, err);
}

static enum xr_code index_module(void *context, size_t number, size_t worker, struct xr_error *err)
{
	const struct xr_module_index *index = context;
	const struct xr_module *module = index->modules->list.items[number];
	struct xr_arena *arena = index->worker_arenas[worker];
	struct names *names = &index->names[number];
	xr_symbol_list symbols;

	if (module->always_searched)
		return XR_OK;
	XR_SCRATCH(scratch);
	enum xr_code code = read_symbols(scratch, module, &symbols, err);

	if (code == XR_E_MEMORY || code == XR_E_LIMIT)
		return code;
	if (code != XR_OK) {
		names->failure = xr_format(arena, "%s: %s", err->file, err->message);
		return XR_OK;
	}
	XR_RESERVE(arena, &names->entries, symbols.count);
	XR_EACH (symbol, &symbols)
		XR_PUSH(arena, &names->entries,
			{ xr_strdup(arena, symbol->name), NULL, hash_of(symbol->name), (uint32_t)number,
			  xr_symbol_is_code(symbol) });
	return XR_OK;
}

static void link_entries(struct xr_arena *arena, struct xr_module_index *index)
{
	const struct names *end = index->names + index->modules->list.count;
	size_t count = 0, bucket_count = 1;

	for (const struct names *names = index->names; names < end; names++)
		count += names->entries.count;
	while (bucket_count < count / 4)
		bucket_count *= 2;
	index->buckets = XR_NEW(arena, const struct entry *, bucket_count);
	index->bucket_mask = bucket_count - 1;
	for (const struct names *names = index->names; names < end; names++)
		XR_EACH (entry, &names->entries) {
			entry->next_in_bucket = index->buckets[entry->hash & index->bucket_mask];
			index->buckets[entry->hash & index->bucket_mask] = entry;
		}
}

static void report_files(struct xr_target *target, const struct xr_module_index *index)
{
	for (size_t i = 0; i < index->modules->list.count; i++) {
		const struct xr_module *module = index->modules->list.items[i];

		if (index->names[i].failure)
			xr_say(&target->messages, XR_WARNING, "a module is left out: %s", index->names[i].failure);
		if (!module->always_searched && module->files.count && module->files.items[0]->file.path)
			XR_PUSH(target->arena, &target->inputs, module->files.items[0]->file.path);
	}
}

static enum xr_code build_index(struct xr_target *target, struct xr_error *err)
{
	struct xr_modules *modules = target->modules;

	if (modules->index)
		return XR_OK;
	struct xr_module_index *index = XR_NEW(target->arena, struct xr_module_index, 1);
	size_t workers = modules->list.count > XR_FEW_MODULES ? xr_worker_count(target->opts.jobs) : 1;

	index->modules = modules;
	index->names = XR_NEW(target->arena, struct names, modules->list.count);
	index->worker_arenas = XR_NEW(target->arena, struct xr_arena *, workers);
	for (size_t i = 0; i < workers; i++)
		index->worker_arenas[i] = xr_arena_child(target->arena);
	XR_TRY(xr_parallel(workers, modules->list.count, index_module, index, err));
	link_entries(target->arena, index);
	report_files(target, index);
	modules->index = index;
	return XR_OK;
}

static const struct entry *bucket_of(const struct xr_module_index *index, const char *name)
{
	return index->buckets[hash_of(name) & index->bucket_mask];
}

static bool have_one_source_name(const char *a, const char *b)
{
	size_t a_length, b_length;

	a = xr_source_name_span(a, &a_length);
	b = xr_source_name_span(b, &b_length);
	return a_length == b_length && memcmp(a, b, a_length) == 0;
}

static bool any_function_matches(const struct names *names, const char *glob)
{
	XR_SCRATCH(scratch);

	XR_EACH (entry, &names->entries)
		if (entry->is_code &&
		    (xr_glob_matches(glob, entry->name) ||
		     (strchr(entry->name, '.') && xr_glob_matches(glob, xr_source_name(scratch, entry->name)))))
			return true;
	return false;
}

enum xr_code xr_module_index_match(struct xr_target *target, const char *function, bool *matches, struct xr_error *err)
{
	XR_TRY(build_index(target, err));
	const struct xr_module_index *index = target->modules->index;

	if (xr_is_glob(function)) {
		for (size_t i = 0; i < index->modules->list.count; i++)
			matches[i] = any_function_matches(&index->names[i], function);
		return XR_OK;
	}
	for (const struct entry *entry = bucket_of(index, function); entry; entry = entry->next_in_bucket)
		matches[entry->module] |= have_one_source_name(entry->name, function);
	return XR_OK;
}

enum xr_code xr_module_index_count(struct xr_target *target, const char *name, size_t *out, struct xr_error *err)
{
	XR_TRY(build_index(target, err));
	*out = 0;
	for (const struct entry *entry = bucket_of(target->modules->index, name); entry; entry = entry->next_in_bucket)
		*out += xr_equal(entry->name, name);
	return XR_OK;
}
