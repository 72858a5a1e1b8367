#include "query/info.h"

#include "kernel/features.h"
#include "target/debug_file.h"

struct description {
	struct xr_arena *arena;
	struct xr_info_result *info;
};

static void add_fact(struct description *description, const char *key, const char *value)
{
	XR_PUSH(description->arena, &description->info->facts, { key, value, 0 });
}

static void add_number(struct description *description, const char *key, size_t number)
{
	XR_PUSH(description->arena, &description->info->facts,
		{ key, number ? xr_format(description->arena, "%zu", number) : NULL, number });
}

static void add_lack(struct description *description, const char *key, const char *remedy)
{
	XR_PUSH(description->arena, &description->info->lacks, { key, remedy });
}

/* `file` is where the piece was found, or NULL. */
static void add_piece(struct description *description, const char *key, const char *file, const char *remedy)
{
	add_fact(description, key, file);
	if (!file && remedy)
		add_lack(description, key, remedy);
}

static const char *kind_of(const struct xr_target *target)
{
	if (!target->main)
		return "modules";
	return xr_target_is_user(target) ? "user binary" : "kernel";
}

static const char *kind_of_table(const struct xr_symtab *symtab)
{
	if (symtab->from_elf)
		return "ELF";
	if (symtab->from_btf)
		return "BTF";
	return symtab->from_kallsyms ? "kallsyms" : "System.map";
}

static const char *debug_file_of(const struct xr_object *object)
{
	return object->debug && xr_elf_has_dwarf(object->debug) ? object->debug->file.name : NULL;
}

static const char *code_file_of(const struct xr_target *target, const struct xr_object *object)
{
	if (object->elf)
		return object->elf->file.name;
	return object->regions.count ? target->image_file : NULL;
}

static void describe_binary(struct description *description, const struct xr_target *target,
			    const struct xr_object *object)
{
	struct xr_arena *arena = description->arena;
	bool is_user = object->kind == XR_OBJECT_USER;

	add_fact(description, "build-id", object->build_id.size ? xr_hex(arena, object->build_id) : NULL);
	add_fact(description, "symbols", object == target->main ? target->symbols_file : object->file_name);
	add_fact(description, "symbol-table", kind_of_table(object->symtab));
	add_number(description, "symbol-count", object->symtab->symbols.count);
	if (!object->symtab->has_addresses)
		add_lack(description, "addresses",
			 object->symtab->from_btf
				 ? "System.map would add the functions that BTF omits, and the names that the compiler "
				   "gave its copies"
				 : "kallsyms saved as root would tell functions of one name apart, and allow offsets");
	add_piece(description, "code", code_file_of(target, object),
		  is_user ? "the binary itself would give the file offsets that uprobes need"
			  : "the file that the target loads (vmlinux, its boot image or the module) would show which "
			    "probes it refuses");
	add_piece(description, "dwarf", debug_file_of(object),
		  "a debug file or debug package would add source lines, inlined functions and local variables");
	if (is_user)
		return;
	add_number(description, "btf-size", object->btf.size);
	if (!object->btf.size && !debug_file_of(object))
		add_lack(description, "btf",
			 "a copy from /sys/kernel/btf would add arguments by name at function entries");
}

static void describe_kernel(struct description *description, struct xr_target *target)
{
	const struct xr_object *kernel = xr_vmlinux(target);

	if (!kernel)
		add_lack(description, "kernel",
			 "vmlinux or the boot image would add the kernel's own functions, and show what it accepts");
	else if (kernel->symtab->from_kallsyms && !xr_symtab_find(kernel->symtab, "linux_banner"))
		add_lack(description, "data-symbols",
			 "System.map would add global variables, and locate the tables of what cannot be probed");
	if (xr_kernel_has(target, XR_FEATURE_KPROBE_EVENTS) == XR_NO)
		add_lack(description, "kprobes",
			 "this kernel takes no kprobe; a build of 2.6.33 or later with CONFIG_KPROBE_EVENTS would");
	add_piece(description, "config", xr_target_config(target, "KPROBES") ? target->config_file : NULL,
		  kernel && kernel->symtab->from_elf && xr_object_has_code(kernel)
			  ? NULL
			  : "the .config would show which kinds of probe the kernel was built with");
	description->info->modules = xr_target_module_names(description->arena, target);
	if (!description->info->modules.count)
		add_lack(description, "modules",
			 "/lib/modules/RELEASE or the kernel's package would add the functions of modules");
}

/* With -m, or with one module and no kernel, that module is what the user asks about. */
static enum xr_code find_subject(struct xr_run *run, struct xr_object **out)
{
	struct xr_target *target = run->target;
	xr_strings modules = xr_target_module_names(run->arena, target);
	const char *module = target->opts.module;

	*out = target->main;
	if (!module && !target->main && modules.count == 1)
		module = modules.items[0];
	if (module)
		XR_TRY(xr_target_module(target, module, out, run->err));
	return *out ? xr_find_debug_file(target, *out, run->err) : XR_OK;
}

enum xr_code xr_query_info(struct xr_run *run, struct xr_info_result *out)
{
	struct description *description = &(struct description){ run->arena, out };
	struct xr_target *target = run->target;
	struct xr_object *subject;

	*out = (struct xr_info_result){ 0 };
	XR_TRY(find_subject(run, &subject));
	add_fact(description, "kind", subject && subject->kind == XR_OBJECT_MODULE ? "module" : kind_of(target));
	add_fact(description, "name", subject ? subject->name : NULL);
	add_fact(description, "arch", xr_arch_name(target->arch));
	if (!xr_target_is_user(target)) {
		add_fact(description, "release", target->release);
		add_fact(description, "banner", xr_target_banner(target));
		add_fact(description, "image", target->image_format);
	}
	if (subject)
		describe_binary(description, target, subject);
	if (!xr_target_is_user(target))
		describe_kernel(description, target);
	return XR_OK;
}
