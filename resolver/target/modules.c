/* Opening a module, and finding those that have a symbol. */
#include "target/modules.h"

#include "target/module_fit.h"

static enum xr_code add_file(struct xr_target *target, struct xr_object *object, const struct xr_piece *piece,
			     const struct xr_piece *best, struct xr_error *err)
{
	const struct xr_elf *known = xr_object_layout(object);
	struct xr_elf *elf;

	XR_TRY(xr_piece_open_module(object->arena, piece, &elf, err));
	if (known && piece->rank > best->rank && xr_require_same_build(known, elf, err) != XR_OK) {
		xr_say(&target->messages, XR_NOTE, "%s is another build of %s, and is ignored", elf->file.name,
		       known->file.name);
		return XR_OK;
	}
	if (piece->whole)
		object->packed_debug = piece->whole;
	return xr_object_add_elf(target, object, elf, err);
}

static enum xr_code add_files(struct xr_target *target, const struct xr_module *module, struct xr_object *object,
			      struct xr_error *err)
{
	const char *symbols_file;

	XR_TRY(xr_read_module_files(target, &module->files, err));
	XR_EACH (file, &module->files)
		XR_TRY(add_file(target, object, (*file)->piece, module->files.items[0]->piece, err));
	if (module->files.items[0]->name) /* a file that was not read was listed by its own name */
		object->name = module->files.items[0]->name;
	/* A debug-only file that was kept without its DWARF still serves for the layout and the symbols. */
	XR_TRY(xr_object_load_symbols(target, object, &symbols_file, err));
	if (!object->symtab)
		return xr_fail(err, XR_E_FORMAT, object->file_name,
			       "this module has no symbol table, so no kernel can load it; give the unstripped file");
	return XR_OK;
}

enum xr_code xr_module_open(struct xr_target *target, struct xr_module *module, struct xr_error *err)
{
	if (module->object)
		return XR_OK;
	struct xr_object *object = xr_object_new(module->arena, XR_OBJECT_MODULE, module->name);

	if (module->files.count) {
		XR_TRY(add_files(target, module, object, err));
	} else {
		object->file_name = module->map->name;
		object->arch = target->arch;
		object->symtab = xr_symtab_of_rows(module->arena, target->arch, module->rows, true);
	}
	if (module->files.count || module->btf)
		XR_TRY(xr_settle_module_fit(target, object, module->btf ? &module->btf->file : NULL, err));
	module->object = object;
	return XR_OK;
}

enum xr_code xr_target_module(struct xr_target *target, const char *name, struct xr_object **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_module *module = xr_map_get(&target->modules->by_name, xr_module_name_as_loaded(scratch, name));

	if (module)
		XR_TRY(xr_module_open(target, module, err));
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

xr_strings xr_target_modules_left_out(struct xr_arena *arena, const struct xr_target *target)
{
	xr_strings files = { 0 };

	XR_EACH (why, &target->modules->left_out)
		XR_PUSH(arena, &files, why->file);
	return files;
}

static enum xr_code add_modules(struct xr_arena *arena, struct xr_target *target, const char *function, bool *wanted,
				xr_objects *out, struct xr_error *err)
{
	const struct xr_modules *modules = target->modules;

	if (function)
		XR_TRY(xr_module_index_match(target, function, wanted, err));
	for (size_t i = 0; i < modules->list.count; i++) {
		struct xr_module *module = modules->list.items[i];

		if (wanted[i] || (!function && !module->files.count)) {
			XR_TRY(xr_module_open(target, module, err));
			XR_PUSH(arena, out, module->object);
		}
	}
	return XR_OK;
}

enum xr_code xr_target_objects_and(struct xr_arena *arena, struct xr_target *target, const char *function, bool *wanted,
				   xr_objects *out, struct xr_error *err)
{
	struct xr_object *only = target->main;

	*out = (xr_objects){ 0 };
	if (target->opts.module)
		XR_TRY(xr_target_module(target, target->opts.module, &only, err));
	if (only)
		XR_PUSH(arena, out, only);
	return target->opts.module ? XR_OK : add_modules(arena, target, function, wanted, out, err);
}

enum xr_code xr_target_modules_with(struct xr_arena *arena, struct xr_target *target, const char *name, xr_objects *out,
				    struct xr_error *err)
{
	XR_SCRATCH(scratch);

	*out = (xr_objects){ 0 };
	return add_modules(arena, target, name, XR_NEW(scratch, bool, target->modules->list.count), out, err);
}

enum xr_code xr_target_objects(struct xr_arena *arena, struct xr_target *target, const char *function, xr_objects *out,
			       struct xr_error *err)
{
	XR_SCRATCH(scratch);

	return xr_target_objects_and(arena, target, function, XR_NEW(scratch, bool, target->modules->list.count), out,
				     err);
}

enum xr_code xr_target_count_symbol(struct xr_target *target, const char *name, size_t *out, struct xr_error *err)
{
	XR_TRY(xr_module_index_count(target, name, out, err));
	if (target->main)
		*out += xr_symtab_count(target->main->symtab, name);
	return XR_OK;
}
