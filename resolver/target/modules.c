#include "target/modules.h"

#include "base/suggest.h"

static struct xr_module *module_named(struct xr_target *target, const char *name)
{
	struct xr_modules *modules = target->modules;
	void **slot = xr_map_slot(target->arena, &modules->by_name, name, strlen(name));

	if (!*slot) {
		struct xr_module *module = *slot = XR_NEW(target->arena, struct xr_module, 1);

		module->name = name;
		XR_PUSH(target->arena, &modules->list, module);
	}
	return *slot;
}

static const char *with_underscores(struct xr_arena *arena, const char *name)
{
	char *copy = xr_strdup(arena, name);

	for (char *dash = copy; (dash = strchr(dash, '-'));)
		*dash = '_';
	return copy;
}

/* Kernels before 4.12 have no name in .modinfo, and a debug-only file has no .modinfo. */
static const char *name_of(struct xr_arena *arena, const struct xr_piece *piece, const struct xr_elf *elf)
{
	const char *name = elf ? xr_elf_modinfo(elf, "name") : NULL;

	if (name && *name)
		return with_underscores(arena, name);
	const char *base = xr_base_name(piece->place);

	return with_underscores(arena, xr_strndup(arena, base, strcspn(base, ".")));
}

/* ---- Opening one ---- */

static void check_release(struct xr_target *target, const struct xr_elf *elf)
{
	const char *release = xr_module_release(target->arena, elf);

	/* Only a warning: with symbol versions, a module loads into other releases too. */
	if (release && target->release && target->main && !xr_equal(release, target->release))
		xr_say(&target->messages, XR_WARNING, "%s was built for %s, but %s is %s", elf->file.name, release,
		       target->main->file_name, target->release);
}

static enum xr_code add_file(struct xr_target *target, struct xr_object *object, const struct xr_piece *piece,
			     const struct xr_piece *best, struct xr_error *err)
{
	const struct xr_elf *known = xr_object_layout(object);
	struct xr_elf *elf;

	XR_TRY(xr_piece_open_module(target->arena, piece, &elf, err));
	if (piece->file.path)
		XR_PUSH(target->arena, &target->inputs, piece->file.path);
	if (known && piece->rank > best->rank && xr_require_same_build(known, elf, err) != XR_OK) {
		xr_say(&target->messages, XR_NOTE, "%s is another build of %s, and is ignored", elf->file.name,
		       known->file.name);
		return XR_OK;
	}
	XR_TRY(xr_object_add_elf(target, object, elf, err));
	if (!known) {
		if (xr_elf_modinfo(elf, "name")) /* a file in a large tree was listed by its own name */
			object->name = name_of(target->arena, piece, elf);
		check_release(target, elf);
	}
	if (piece->whole)
		object->packed_debug = piece->whole;
	return XR_OK;
}

static enum xr_code read_files(struct xr_target *target, const struct xr_module *module, struct xr_object *object,
			       struct xr_error *err)
{
	const char *symbols_file;

	XR_EACH (piece, &module->files)
		XR_TRY(add_file(target, object, *piece, module->files.items[0], err));
	/* A debug-only file that was kept without its DWARF still serves for the layout and the symbols. */
	XR_TRY(xr_object_load_symbols(target, object, &symbols_file, err));
	if (!object->symtab)
		return xr_fail(err, XR_E_FORMAT, object->file_name,
			       "this module has no symbol table, so no kernel can load it; give the unstripped file");
	return XR_OK;
}

static enum xr_code open_module(struct xr_target *target, struct xr_module *module, struct xr_error *err)
{
	if (module->object)
		return XR_OK;
	struct xr_object *object = xr_object_new(target->arena, XR_OBJECT_MODULE, module->name);

	object->btf = module->btf;
	if (module->files.count) {
		XR_TRY(read_files(target, module, object, err));
	} else {
		object->file_name = module->map->name;
		object->arch = target->arch;
		object->symtab = xr_symtab_of_rows(target->arena, target->arch, module->rows, true);
	}
	module->object = object;
	return XR_OK;
}

/* ---- Listing them ---- */

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct xr_module *const *)a)->name, (*(struct xr_module *const *)b)->name);
}

static bool is_debug_copy(const struct xr_piece *piece)
{
	return piece->whole || strstr(piece->place, "debug/") || strstr(piece->place, ".debug");
}

static int best_first(const void *a, const void *b)
{
	const struct xr_piece *left = *(const struct xr_piece *const *)a, *right = *(const struct xr_piece *const *)b;

	if (left->rank != right->rank)
		return XR_ORDER(left->rank, right->rank);
	if (is_debug_copy(left) != is_debug_copy(right))
		return XR_ORDER(is_debug_copy(left), is_debug_copy(right));
	return XR_ORDER(left, right);
}

static bool are_few(const xr_pieces *pieces)
{
	XR_SCRATCH(scratch);
	struct xr_map names = { 0 };

	XR_EACH (piece, pieces) {
		if (piece->kind == XR_PIECE_MODULE && piece->rank != XR_RANK_NAMED)
			xr_set_add(scratch, &names, name_of(scratch, piece, piece->elf));
		if (names.count > XR_FEW_MODULES)
			return false;
	}
	return true;
}

/* A debug-only file cannot say its module's name, and the file's own name may be only a build id. */
static const char *name_by_build_id(struct xr_arena *arena, const xr_pieces *pieces, const struct xr_piece *piece)
{
	if (piece->elf && piece->elf->build_id.size && !xr_elf_modinfo(piece->elf, "name"))
		XR_EACH (other, pieces)
			if (other->kind == XR_PIECE_MODULE && other->elf &&
			    xr_bytes_equal(other->elf->build_id, piece->elf->build_id) && xr_elf_has_code(other->elf))
				return name_of(arena, other, other->elf);
	return name_of(arena, piece, piece->elf);
}

static enum xr_code list_files(struct xr_target *target, xr_pieces *pieces, struct xr_error *err)
{
	bool few = are_few(pieces);

	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_MODULE && few)
			XR_TRY(xr_piece_open_module(target->arena, piece, &piece->elf, err));
	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_MODULE)
			continue;
		struct xr_module *module = module_named(target, name_by_build_id(target->arena, pieces, piece));

		XR_PUSH(target->arena, &module->files, piece);
		module->always_searched |= few || piece->rank == XR_RANK_NAMED;
	}
	return XR_OK;
}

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
	const char *name = name_of(target->arena, piece, NULL);
	struct xr_module *module = xr_map_get(&target->modules->by_name, name);

	if (module)
		module->btf = piece->file.bytes;
	else if (piece->rank == XR_RANK_NAMED)
		return xr_fail(err, XR_E_MISMATCH, piece->file.name,
			       "this is the BTF of a module, but the files given have no module named `%s`", name);
	return XR_OK;
}

enum xr_code xr_modules_load(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
			     struct xr_error *err)
{
	struct xr_modules *modules = target->modules;

	XR_TRY(list_files(target, pieces, err));
	XR_EACH (map, maps)
		list_rows(target, map);
	XR_EACH (piece, pieces)
		if (piece->kind == XR_PIECE_BTF && xr_is_split_btf(piece->file.bytes))
			XR_TRY(attach_btf(target, piece, err));
	XR_SORT(&modules->list, by_name);
	XR_EACH (module, &modules->list) {
		XR_SORT(&(*module)->files, best_first);
		if (!(*module)->always_searched)
			continue;
		XR_TRY(open_module(target, *module, err));
		XR_PUSH(target->arena, &modules->searched, (*module)->object);
	}
	return XR_OK;
}

/* ---- Looking things up ---- */

enum xr_code xr_target_module(struct xr_target *target, const char *name, struct xr_object **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_module *module = xr_map_get(&target->modules->by_name, with_underscores(scratch, name));

	if (module)
		XR_TRY(open_module(target, module, err));
	*out = module ? module->object : NULL;
	return XR_OK;
}

xr_strings xr_target_module_names(struct xr_arena *arena, const struct xr_target *target)
{
	xr_strings names = { 0 };

	XR_EACH (module, &target->modules->list)
		XR_PUSH(arena, &names, (*module)->name);
	return names;
}

/* perf's -m takes a module's file as well as its name. */
static const char *name_or_module_of_path(const struct xr_modules *modules, const char *typed)
{
	XR_EACH (module, &modules->list)
		XR_EACH (piece, &(*module)->files)
			if ((*piece)->rank == XR_RANK_NAMED && xr_equal((*piece)->origin, typed))
				return (*module)->name;
	return typed;
}

enum xr_code xr_modules_require_chosen(struct xr_target *target, struct xr_error *err)
{
	struct xr_suggester near = { .wanted = target->opts.module };
	struct xr_object *module;

	target->opts.module = name_or_module_of_path(target->modules, target->opts.module);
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

enum xr_code xr_target_objects(struct xr_arena *arena, struct xr_target *target, const char *function, xr_objects *out,
			       struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_modules *modules = target->modules;
	bool *matches = XR_NEW(scratch, bool, modules->list.count);
	struct xr_object *only = target->main;

	*out = (xr_objects){ 0 };
	if (target->opts.module)
		XR_TRY(xr_target_module(target, target->opts.module, &only, err));
	if (only)
		XR_PUSH(arena, out, only);
	if (target->opts.module)
		return XR_OK;
	if (function)
		XR_TRY(xr_module_index_match(target, function, matches, err));
	for (size_t i = 0; i < modules->list.count; i++) {
		struct xr_module *module = modules->list.items[i];

		if (module->always_searched || matches[i] || (!function && !module->files.count)) {
			XR_TRY(open_module(target, module, err));
			XR_PUSH(arena, out, module->object);
		}
	}
	if (!function && out->count < modules->list.count + (target->main != NULL))
		xr_say(&target->messages, XR_NOTE,
		       "%zu modules are too many to search for a source line or an address; name one with -m",
		       modules->list.count);
	return XR_OK;
}

enum xr_code xr_target_count_symbol(struct xr_target *target, const char *name, size_t *out, struct xr_error *err)
{
	XR_TRY(xr_module_index_count(target, name, out, err));
	if (target->main)
		*out += xr_symtab_count(target->main->symtab, name);
	XR_EACH (module, &target->modules->searched)
		*out += xr_symtab_count((*module)->symtab, name);
	return XR_OK;
}
