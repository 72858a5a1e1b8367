#include "target/module_file.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "object/elf_symtab.h"
#include "object/symbol_name.h"
#include "target/gather.h"
#include "target/module_fit.h"

/* ---- Names ---- */

const char *xr_module_name_as_loaded(struct xr_arena *arena, const char *name)
{
	char *copy = xr_strdup(arena, name);

	for (char *dash = copy; (dash = strchr(dash, '-'));)
		*dash = '_';
	return copy;
}

/* `struct module` begins with a state and a list head, in every kernel that puts no name in .modinfo. */
static const char *name_in_this_module(const struct xr_elf *module)
{
	const struct xr_section *section = xr_elf_section(module, ".gnu.linkonce.this_module");
	const char *name = section ? xr_string_at(section->bytes, 3ULL * module->arch.abi->word_size) : NULL;

	for (const char *c = name; c && *c; c++)
		if (*c <= ' ' || *c > '~')
			return NULL;
	return name;
}

const char *xr_module_own_name(struct xr_arena *arena, const struct xr_elf *module)
{
	const char *name = xr_elf_modinfo(module, "name"); /* since 4.12 */

	if (!name || !*name)
		name = name_in_this_module(module);
	return name && *name ? xr_module_name_as_loaded(arena, name) : NULL;
}

const char *xr_module_name_by_place(struct xr_arena *arena, const struct xr_piece *piece)
{
	const char *base = xr_base_name(piece->place);

	return xr_module_name_as_loaded(arena, xr_strndup(arena, base, strcspn(base, ".")));
}

/* ---- Symbols ---- */

uint32_t xr_source_name_hash(const char *name)
{
	size_t length;
	const char *source_name = xr_source_name_span(name, &length);

	return (uint32_t)xr_hash(source_name, length);
}

xr_module_symbols xr_module_symbols_of(struct xr_arena *arena, const xr_symbol_list *symbols)
{
	xr_module_symbols list = { 0 };

	XR_RESERVE(arena, &list, symbols->count);
	XR_EACH (symbol, symbols)
		XR_PUSH(arena, &list,
			{ .name = xr_strdup(arena, symbol->name),
			  .hash = xr_source_name_hash(symbol->name),
			  .is_code = xr_symbol_is_code(symbol) });
	return list;
}

/* ---- Reading ---- */

struct reading {
	const struct xr_target *target;
	xr_module_files files;
	struct xr_progress progress;
	struct xr_arena **arenas; /* one for each worker */
};

static enum xr_code describe(struct xr_arena *arena, const struct xr_target *target, struct xr_module_file *file,
			     struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_symbol_list symbols = { 0 };
	struct xr_elf *elf;

	xr_arena_be_frugal(scratch);
	XR_TRY(xr_piece_open_module(scratch, file->piece, &elf, err));
	XR_TRY(xr_elf_collect_symbols(scratch, elf, xr_elf_section_of_type(elf, SHT_SYMTAB), elf, 1, &symbols, err));
	file->name = xr_module_own_name(arena, elf);
	file->build_id =
		(struct xr_bytes){ xr_memdup(arena, elf->build_id.data, elf->build_id.size), elf->build_id.size };
	file->has_code = xr_elf_has_code(elf);
	file->has_dwarf = xr_elf_has_dwarf(elf) || file->piece->whole;
	file->has_debuglink = xr_elf_section(elf, ".gnu_debuglink");
	file->symbols = xr_module_symbols_of(arena, &symbols);
	if (xr_require_module_fits(target, elf, err) != XR_OK)
		file->misfit = xr_memdup(arena, err, sizeof(*err));
	return XR_OK;
}

static enum xr_code read_file(void *context, size_t index, size_t worker, struct xr_error *err)
{
	struct reading *reading = context;
	struct xr_module_file *file = reading->files.items[index];
	enum xr_code code = describe(reading->arenas[worker], reading->target, file, err);

	if (code == XR_E_MEMORY || code == XR_E_LIMIT)
		return code;
	if (code != XR_OK)
		file->damage = xr_memdup(reading->arenas[worker], err, sizeof(*err));
	file->piece->allowance = NULL; /* it is paid for, however often it is unpacked again */
	file->is_read = true;
	xr_progress_step(&reading->progress);
	return XR_OK;
}

enum xr_code xr_read_module_files(struct xr_target *target, const xr_module_files *files, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct reading reading = { .target = target, .progress = { &target->opts, .what = "modules read" } };

	XR_EACH (file, files) {
		if ((*file)->piece->passed_over)
			XR_TRY(xr_gather_passed_over((*file)->piece, err));
		if (!(*file)->is_read)
			XR_PUSH(scratch, &reading.files, *file);
	}
	reading.progress.total = reading.files.count;
	size_t workers = XR_MIN(xr_worker_count(target->opts.jobs), reading.files.count);

	reading.arenas = XR_NEW(scratch, struct xr_arena *, workers);
	for (size_t i = 0; i < workers; i++)
		reading.arenas[i] = xr_arena_child(target->arena);
	XR_EACH (file, &reading.files)
		if ((*file)->piece->file.path)
			XR_PUSH(target->arena, &target->inputs, (*file)->piece->file.path);
	return xr_parallel(workers, reading.files.count, read_file, &reading, err);
}
