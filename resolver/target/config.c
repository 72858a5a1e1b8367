#include "target/config.h"

#include "input/config.h"
#include "target/modules.h"

/* ---- Finding it ---- */

enum xr_code xr_take_config(struct xr_target *target, const xr_pieces *pieces, struct xr_error *err)
{
	const struct xr_piece *best = NULL;

	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_CONFIG)
			continue;
		if (best && best->rank == XR_RANK_NAMED && piece->rank == XR_RANK_NAMED &&
		    !xr_bytes_equal(best->file.bytes, piece->file.bytes))
			return xr_fail(err, XR_E_MISMATCH, piece->file.name, "this .config differs from %s; give one",
				       best->file.name);
		if (!best || piece->rank < best->rank)
			best = piece;
	}
	if (best) {
		target->config = best->file.bytes;
		target->config_file = best->file.name;
		target->config_is_given = true;
	}
	return XR_OK;
}

static struct xr_bytes config_embedded_in(struct xr_arena *arena, const struct xr_object *object)
{
	struct xr_bytes config = { 0 };
	const struct xr_section *rodata = object->elf ? xr_elf_section(object->elf, ".rodata") : NULL;
	uint64_t address;

	/* Newer kernels put the symbol just after the marker. */
	if (xr_object_address_of(object, "kernel_config_data", &address))
		return xr_embedded_config(arena, xr_object_bytes(object, address - XR_MIN(address, 8)));
	if (object->symtab->from_elf)
		return config;
	if (rodata)
		return xr_embedded_config(arena, rodata->bytes);
	XR_EACH (region, &object->regions)
		if (!config.size)
			config = xr_embedded_config(arena, region->bytes);
	return config;
}

/* Empty if there is none. `*file` is the file that holds it. */
static struct xr_bytes embedded_config(struct xr_target *target, const char **file)
{
	const struct xr_object *holder = target->main;
	struct xr_object *module = NULL;
	struct xr_bytes config = { 0 };
	struct xr_error ignored;

	if (holder && holder->kind == XR_OBJECT_KERNEL)
		config = config_embedded_in(target->arena, holder);
	if (!config.size && xr_target_module(target, "configs", &module, &ignored) == XR_OK && module && module->elf) {
		holder = module;
		config = xr_embedded_config(target->arena, module->elf->file.bytes);
	}
	if (holder && config.size)
		*file = holder->file_name;
	return config;
}

const char *xr_target_config(struct xr_target *target, const char *name)
{
	if (!target->settings) {
		if (!target->config.size)
			target->config = embedded_config(target, &target->config_file);
		target->settings = xr_config_settings(target->arena, target->config);
	}
	if (!target->config.size)
		return NULL;
	const char *value = xr_map_get(target->settings, name);

	return value ? value : "n";
}

/* ---- Holding it against the other files ---- */

static bool is_set(struct xr_target *target, const char *name)
{
	return name && !xr_equal(xr_target_config(target, name), "n");
}

static enum xr_code check_arch(struct xr_target *target, const char *name, struct xr_error *err)
{
	bool is_64 = target->arch.abi->word_size == 8;

	if (name && xr_arch_name_is_known(name) && !xr_arch_has_name(target->arch, name) &&
	    !xr_equal(name, target->arch.abi->kernel_arch))
		return xr_fail(err, XR_E_MISMATCH, target->config_file, "this is for %s, but %s is for %s", name,
			       target->arch_file, xr_arch_name(target->arch));
	if (is_64 ? is_set(target, "32BIT") || is_set(target, "X86_32") || is_set(target, "PPC32")
		  : is_set(target, "64BIT"))
		return xr_fail(err, XR_E_MISMATCH, target->config_file, "this is for a %d-bit kernel, but %s is for %s",
			       is_64 ? 32 : 64, target->arch_file, xr_arch_name(target->arch));
	return XR_OK;
}

/* Debian and Ubuntu call 6.1.176 "6.1.0-50", so a sublevel of 0 says nothing. */
static enum xr_code check_release(struct xr_target *target, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *stated = xr_config_release(scratch, target->config);

	if (!stated || !target->release_file)
		return XR_OK;
	struct xr_release ours = xr_parse_release(stated), theirs = xr_parse_release(target->release);

	if (!ours.major || !theirs.major ||
	    (ours.major == theirs.major && ours.minor == theirs.minor &&
	     (!theirs.sublevel || !ours.sublevel || ours.sublevel == theirs.sublevel)))
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, target->config_file, "this is the .config of Linux %s, but %s is of %s",
		       stated, target->release_file, target->release);
}

static enum xr_code fail_setting(struct xr_target *target, const char *name, const char *file, const char *sign,
				 struct xr_error *err)
{
	return xr_fail(err, XR_E_MISMATCH, target->config_file,
		       "this is from another build than %s: CONFIG_%s is %s here, but that %s", file, name,
		       is_set(target, name) ? xr_target_config(target, name) : "not set", sign);
}

/* Distributions take the settings for signing out of the file that they ship. */
static enum xr_code check_embedded(struct xr_target *target, bool is_whole, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *file = NULL;
	struct xr_bytes embedded = embedded_config(target, &file);

	if (!file)
		return XR_OK;
	const struct xr_map *built = xr_config_settings(scratch, embedded);
	xr_strings names = xr_config_names(scratch, target->config), more = xr_config_names(scratch, embedded);

	XR_EACH (name, &more)
		if (is_whole)
			XR_PUSH(scratch, &names, *name);
	XR_EACH (name, &names) {
		const char *value = xr_map_get(built, *name), *given = xr_target_config(target, *name);
		bool is_switch = xr_equal(given, "y") || xr_equal(given, "m") ||
				 (value && (xr_equal(value, "y") || xr_equal(value, "m")));

		if ((is_switch || (value && is_set(target, *name))) && !xr_equal(given, value ? value : "n") &&
		    !xr_starts_with(*name, "MODULE_SIG"))
			return fail_setting(
				target, *name, file,
				value ? xr_format(scratch, "was built with %s", value) : "was built without it", err);
	}
	return XR_OK;
}

/* Functions that come with an option. */
static const struct {
	const char *function, *option, *old_option;
	bool is_decisive; /* no release lacks it and no compiler can inline it, so its absence counts too */
} witnesses[] = {
	{ "init_kprobes", "KPROBES", NULL, true },
	{ "kprobe_dispatcher", "KPROBE_EVENTS", "KPROBE_EVENT", true },
	{ "uprobe_dispatcher", "UPROBE_EVENTS", "UPROBE_EVENT", true },
	{ "kprobe_ftrace_handler", "KPROBES_ON_FTRACE", NULL, true },
	{ "ftrace_filter_open", "DYNAMIC_FTRACE", NULL, true },
	{ "function_trace_call", "FUNCTION_TRACER", NULL, false },
	{ "trace_fprobe_create", "FPROBE_EVENTS", NULL, false },
	{ "btf_vmlinux_init", "DEBUG_INFO_BTF", NULL, false },
	{ "proc_modules_init", "MODULES", NULL, false },
	{ "generic_smp_call_function_single_interrupt", "SMP", NULL, false },
	{ "io_uring_init", "IO_URING", NULL, false },
	{ "init_lru_gen", "LRU_GEN", NULL, false },
	{ "lock_vma_under_rcu", "PER_VMA_LOCK", NULL, false },
	{ "execmem_alloc", "EXECMEM", NULL, false },
	{ "kasan_report", "KASAN", NULL, false },
	{ "lock_acquire", "LOCKDEP", NULL, false },
};

/* All that a map shows of its release: from these on, every kernel with kprobe events has this function. */
const char *xr_why_kernel_predates(struct xr_arena *arena, const struct xr_target *target, const char *stated)
{
	static const struct {
		unsigned major, minor;
		const char *function;
	} eras[] = { { 6, 3, "print_type_char" }, { 4, 20, "print_type_symbol" }, { 4, 9, "print_type_x8" } };
	const struct xr_symtab *symtab = target->main->symtab;

	if (!stated || !(symtab->from_btf || xr_symtab_is_whole_kernel(symtab)) ||
	    !xr_symtab_family(symtab, "kprobe_dispatcher"))
		return NULL;
	struct xr_release release = xr_parse_release(stated);

	for (size_t i = 0; i < XR_COUNT(eras); i++)
		if ((release.major != eras[i].major ? release.major > eras[i].major : release.minor >= eras[i].minor) &&
		    !xr_symtab_family(symtab, eras[i].function))
			return xr_format(arena, "%s is from before %u.%u, as it lacks %s", target->symbols_file,
					 eras[i].major, eras[i].minor, eras[i].function);
	return NULL;
}

static enum xr_code check_era(struct xr_target *target, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *stated = xr_config_release(scratch, target->config);
	const char *why = xr_why_kernel_predates(scratch, target, stated);

	return why ? xr_fail(err, XR_E_MISMATCH, target->config_file, "this is the .config of Linux %s, but %s", stated,
			     why)
		   : XR_OK;
}

static enum xr_code check_symbols(struct xr_target *target, bool is_whole, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_symtab *symtab = target->main->symtab;

	for (size_t i = 0; i < XR_COUNT(witnesses); i++) {
		const char *function = witnesses[i].function, *option = witnesses[i].option;
		bool is_there = xr_symtab_family(symtab, function);

		if (is_set(target, witnesses[i].old_option))
			option = witnesses[i].old_option;
		if (is_there ? is_whole && !is_set(target, option)
			     : is_set(target, option) && witnesses[i].is_decisive && xr_symtab_is_whole_kernel(symtab))
			return fail_setting(target, option, target->symbols_file,
					    xr_format(scratch, "%s %s", is_there ? "has" : "lacks", function), err);
	}
	if (is_set(target, "KPROBE_EVENTS_ON_NOTRACE") &&
	    (xr_symtab_family(symtab, "within_notrace_func") || xr_symtab_family(symtab, "__within_notrace_func")))
		return fail_setting(target, "KPROBE_EVENTS_ON_NOTRACE", target->symbols_file,
				    "has the check for notrace functions", err);
	return XR_OK;
}

enum xr_code xr_require_config_fits(struct xr_target *target, struct xr_error *err)
{
	if (!target->config_is_given)
		return XR_OK;
	/* A fragment has no heading, and says nothing by what it lacks. */
	const char *arch = xr_config_arch(target->arena, target->config);

	XR_TRY(check_arch(target, arch, err));
	XR_TRY(check_release(target, err));
	XR_TRY(check_embedded(target, arch, err));
	if (!target->main)
		return XR_OK;
	XR_TRY(check_era(target, err));
	return check_symbols(target, arch, err);
}
