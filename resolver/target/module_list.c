/* Which modules a target has, and which files belong to each. */
#include "target/modules.h"

#include "object/btf_file.h"
#include "target/module_fit.h"

static struct xr_module *module_named(struct xr_target *target, const char *name)
{
	struct xr_modules *modules = target->modules;
	void **slot = xr_map_slot(target->arena, &modules->by_name, name, strlen(name));

	if (!*slot) {
		struct xr_module *module = *slot = XR_NEW(target->arena, struct xr_module, 1);

		module->name = name;
		module->arena = xr_arena_child(target->arena);
		xr_arena_be_frugal(module->arena);
		XR_PUSH(target->arena, &modules->list, module);
	}
	return *slot;
}

static bool is_named(const struct xr_module_file *file)
{
	return file->piece->rank == XR_RANK_NAMED;
}

static enum xr_code fail_with(const struct xr_error *cause, struct xr_error *err)
{
	*err = *cause;
	return cause->code;
}

void xr_leave_out_module(struct xr_target *target, const struct xr_error *why)
{
	xr_say(&target->messages, XR_WARNING, "a module is left out: %s: %s", why->file, why->message);
	XR_PUSH(target->arena, &target->modules->left_out, *why);
}

/* ---- Reading the files ---- */

/* perf's -m takes a module's file as well as its name. */
static bool is_chosen(struct xr_target *target, const struct xr_module_file *file)
{
	XR_SCRATCH(scratch);
	const char *typed = target->opts.module;

	return typed && ((is_named(file) && xr_equal(file->piece->origin, typed)) ||
			 xr_equal(file->name ? file->name : xr_module_name_by_place(scratch, file->piece),
				  xr_module_name_as_loaded(scratch, typed)));
}

/* With -m, the other files of a tree are left alone if the module is in the file of its name. */
static enum xr_code read_files(struct xr_target *target, const xr_module_files *files, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_module_files likely = { 0 };

	XR_EACH (file, files)
		if (target->opts.module && ((*file)->piece->elf || is_chosen(target, *file)))
			XR_PUSH(scratch, &likely, *file);
	XR_TRY(xr_read_module_files(target, &likely, err));
	XR_EACH (file, &likely)
		if (is_chosen(target, *file))
			return XR_OK;
	return xr_read_module_files(target, files, err);
}

/* A debug-only file cannot say its module's name, and the file's own name may be only a build id. */
static const char *name_of(struct xr_arena *arena, const struct xr_map *by_build_id, const struct xr_module_file *file)
{
	const struct xr_module_file *twin = xr_map_find(by_build_id, file->build_id.data, file->build_id.size);

	if (twin && !file->name)
		file = twin;
	return file->name ? file->name : xr_module_name_by_place(arena, file->piece);
}

static enum xr_code list_files(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_map by_build_id = { 0 };
	xr_module_files files = { 0 };

	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_MODULE) {
			XR_PUSH(scratch, &files, XR_NEW(target->arena, struct xr_module_file, 1));
			files.items[files.count - 1]->piece = piece;
		}
	if (files.count)
		target->modules->terms = xr_module_terms_of(target);
	XR_TRY(read_files(target, &files, err));
	XR_EACH (file, &files)
		if ((*file)->has_code && (*file)->build_id.size)
			*xr_map_slot(scratch, &by_build_id, (*file)->build_id.data, (*file)->build_id.size) = *file;
	XR_EACH (item, &files) {
		struct xr_module_file *file = *item;

		if (file->damage && (is_named(file) || is_chosen(target, file)))
			return fail_with(file->damage, err);
		if (file->damage) {
			xr_leave_out_module(target, file->damage);
			continue;
		}
		struct xr_module *module = module_named(target, name_of(target->arena, &by_build_id, file));

		XR_PUSH(target->arena, &module->files, file);
		if (is_named(file) && is_chosen(target, file))
			target->opts.module = module->name;
	}
	return XR_OK;
}

/* ---- Maps and BTF ---- */

static void list_rows(struct xr_target *target, const struct xr_symbol_map *map)
{
	XR_EACH (rows, &map->modules) {
		struct xr_module *module = module_named(target, rows->name);

		if (!module->map) {
			module->map = map;
			module->rows = rows->symbols;
		}
	}
}

/* The kernel exports a module's BTF as a file with the module's name. */
static enum xr_code attach_btf(struct xr_target *target, const struct xr_piece *piece, struct xr_error *err)
{
	const char *name = xr_module_name_by_place(target->arena, piece);
	struct xr_module *module = xr_map_get(&target->modules->by_name, name);

	if (!target->modules->terms)
		target->modules->terms = xr_module_terms_of(target);
	if (module)
		module->btf = piece;
	else if (piece->rank == XR_RANK_NAMED)
		return xr_fail(err, XR_E_MISMATCH, piece->file.name,
			       "this is the BTF of a module, but the files given have no module named `%s`", name);
	return XR_OK;
}

/* ---- Each module's files ---- */

static bool is_debug_copy(const struct xr_module_file *file)
{
	const char *place = file->piece->place;

	return file->piece->whole || strstr(place, "debug/") || strstr(place, ".debug");
}

static int best_first(const void *a, const void *b)
{
	const struct xr_module_file *left = *(struct xr_module_file *const *)a;
	const struct xr_module_file *right = *(struct xr_module_file *const *)b;

	if (left->piece->rank != right->piece->rank)
		return XR_ORDER(left->piece->rank, right->piece->rank);
	if (is_debug_copy(left) != is_debug_copy(right))
		return XR_ORDER(is_debug_copy(left), is_debug_copy(right));
	return XR_ORDER(left->piece, right->piece);
}

/* Only opening it tells whether files without one build id agree, and where a stripped one's symbols are. */
static bool must_be_opened(const struct xr_module *module)
{
	const struct xr_module_file *best = module->files.items[0];

	XR_EACH (file, &module->files)
		if (!(*file)->symbols.count ||
		    (*file != best && (!best->build_id.size || !xr_bytes_equal((*file)->build_id, best->build_id))))
			return true;
	return module->btf;
}

/* `*is_kept` is false for a module that is left out. */
static enum xr_code settle_files(struct xr_target *target, struct xr_module *module, bool *is_kept,
				 struct xr_error *err)
{
	*is_kept = true;
	XR_SORT(&module->files, best_first);
	if (!module->files.count)
		return module->btf ? xr_module_open(target, module, err) : XR_OK;
	const struct xr_module_file *best = module->files.items[0];

	if (target->opts.module && !is_named(best) && !is_chosen(target, best))
		return XR_OK;
	XR_EACH (file, &module->files)
		if ((*file)->misfit && (*file)->piece->rank == best->piece->rank)
			return fail_with((*file)->misfit, err);
	enum xr_code code = must_be_opened(module) ? xr_module_open(target, module, err) : XR_OK;

	if (code != XR_E_FORMAT || is_named(best) || is_chosen(target, best))
		return code;
	xr_leave_out_module(target, err);
	xr_map_put(target->arena, &target->modules->by_name, module->name, NULL);
	*is_kept = false;
	return XR_OK;
}

/* ---- All together ---- */

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct xr_module *const *)a)->name, (*(struct xr_module *const *)b)->name);
}

static enum xr_code require_chosen(struct xr_target *target, struct xr_error *err)
{
	struct xr_suggester near = { .wanted = target->opts.module };
	struct xr_object *module;

	XR_TRY(xr_target_module(target, target->opts.module, &module, err));
	if (module)
		return XR_OK;
	XR_EACH (other, &target->modules->list)
		xr_suggest_offer(&near, (*other)->name);
	xr_strings names = xr_suggestions(target->arena, &near);

	return xr_fail(err, XR_E_USAGE, target->opts.label, "there is no module named `%s` here; %s",
		       target->opts.module,
		       names.count ? xr_format(target->arena, "did you mean %s?", xr_join(target->arena, &names, 3))
				   : "give its file, or a folder that holds it, with --with");
}

enum xr_code xr_modules_load(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
			     struct xr_error *err)
{
	struct xr_modules *modules = target->modules;
	size_t kept = 0;

	XR_TRY(list_files(target, pieces, err));
	XR_EACH (map, maps)
		list_rows(target, map);
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_BTF && xr_is_split_btf(piece->file.bytes))
			XR_TRY(attach_btf(target, piece, err));
	XR_SORT(&modules->list, by_name);
	XR_EACH (module, &modules->list) {
		bool is_kept;

		XR_TRY(settle_files(target, *module, &is_kept, err));
		if (is_kept)
			modules->list.items[kept++] = *module;
	}
	modules->list.count = kept;
	if (!kept && !target->main && modules->left_out.count)
		return fail_with(modules->left_out.items, err);
	return target->opts.module ? require_chosen(target, err) : XR_OK;
}
