#include "target/assemble.h"

#include "object/elf_symtab.h"
#include "target/debug_file.h"

struct xr_object *xr_object_new(struct xr_arena *arena, enum xr_object_kind kind, const char *name)
{
	struct xr_object *object = XR_NEW(arena, struct xr_object, 1);

	*object = (struct xr_object){ .arena = arena, .kind = kind, .name = name };
	return object;
}

enum xr_code xr_require_same_arch(const struct xr_target *target, struct xr_arch arch, const char *file,
				  struct xr_error *err)
{
	if (xr_arch_equal(target->arch, arch))
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, file, "this is for %s, but %s is for %s", xr_arch_name(arch),
		       target->arch_file, xr_arch_name(target->arch));
}

enum xr_code xr_agree_on_arch(struct xr_target *target, struct xr_arch arch, const char *file, struct xr_error *err)
{
	if (target->arch.abi)
		return xr_require_same_arch(target, arch, file, err);
	if (target->opts.arch && !xr_arch_has_name(arch, target->opts.arch))
		return xr_fail(err, XR_E_MISMATCH, file, "this is for %s, but --arch says %s", xr_arch_name(arch),
			       target->opts.arch);
	target->arch = arch;
	target->arch_file = file;
	return XR_OK;
}

enum xr_code xr_require_same_build(const struct xr_elf *known, const struct xr_elf *other, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_section *text = xr_elf_section(known, ".text"), *other_text = xr_elf_section(other, ".text");

	if (known->build_id.size && other->build_id.size) {
		if (xr_bytes_equal(known->build_id, other->build_id))
			return XR_OK;
		return xr_fail(err, XR_E_MISMATCH, other->file.name,
			       "this is from another build than %s: its build id is %s, not %s", known->file.name,
			       xr_hex(scratch, other->build_id), xr_hex(scratch, known->build_id));
	}
	if (text && other_text && text->size != other_text->size)
		return xr_fail(err, XR_E_MISMATCH, other->file.name,
			       "this is from another build than %s: their .text sections differ in size",
			       known->file.name);
	return XR_OK;
}

static const struct xr_section *symbol_table_of(const struct xr_elf *elf)
{
	const struct xr_section *table = elf ? xr_elf_section_of_type(elf, SHT_SYMTAB) : NULL;

	return table && table->bytes.size ? table : NULL;
}

/* What the target runs is the stripped copy of a module or program, so its path and its symbols are what count. */
static bool is_better_code(const struct xr_object *object, const struct xr_elf *elf)
{
	if (!object->elf)
		return true;
	if (object->kind == XR_OBJECT_KERNEL)
		return symbol_table_of(elf) && !symbol_table_of(object->elf);
	return xr_elf_has_dwarf(object->elf) && !xr_elf_has_dwarf(elf);
}

enum xr_code xr_object_add_elf(struct xr_target *target, struct xr_object *object, struct xr_elf *elf,
			       struct xr_error *err)
{
	const struct xr_elf *known = xr_object_layout(object);
	bool has_code = xr_elf_has_code(elf);

	XR_TRY(xr_agree_on_arch(target, elf->arch, elf->file.name, err));
	if (known)
		XR_TRY(xr_require_same_build(known, elf, err));
	if (has_code && is_better_code(object, elf))
		object->elf = elf;
	if (xr_elf_has_dwarf(elf) ? !object->debug || !xr_elf_has_dwarf(object->debug) : !has_code && !object->debug)
		object->debug = elf;
	if (object->elf && object->debug) {
		XR_SCRATCH(scratch);
		xr_elf_adopt_layout(scratch, object->debug, object->elf);
	}
	if (!object->build_id.size)
		object->build_id = elf->build_id;
	const struct xr_section *btf = xr_elf_section(elf, ".BTF");

	if (btf && !object->btf.size)
		object->btf = btf->bytes;
	object->arch = elf->arch;
	object->file_name = xr_object_layout(object)->file.name;
	return XR_OK;
}

enum xr_code xr_object_load_symbols(struct xr_target *target, struct xr_object *object, const char **file,
				    struct xr_error *err)
{
	if (!symbol_table_of(object->elf) && !object->debug)
		XR_TRY(xr_find_debug_file(target, object, err));
	const struct xr_elf *elf = symbol_table_of(object->elf) ? object->elf : object->debug;
	size_t jobs = target->opts.jobs;
	xr_symbol_list symbols = { 0 };

	if (!symbol_table_of(elf))
		return XR_OK;
	XR_TRY(xr_elf_collect_symbols(object->arena, elf, symbol_table_of(elf), object->elf, jobs, &symbols, err));
	struct xr_symtab *symtab = xr_symtab_new(object->arena, symbols, jobs);

	symtab->from_elf = true;
	object->symtab = symtab;
	*file = elf->file.name;
	return XR_OK;
}
