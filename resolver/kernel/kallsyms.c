#include "kernel/kallsyms.h"

#include "kernel/features.h"
#include "kernel/limits.h"
#include "object/symbol_name.h"

enum {
	CROWD = 8 /* namesakes, from which on the answer is kept, as each of them will ask for it */
};

static enum xr_judgement judgement_of(enum xr_answer listed)
{
	return listed == XR_YES ? XR_ACCEPT : listed == XR_NO ? XR_REJECT : XR_UNKNOWN;
}

/* A symbol at the very end belongs to what follows, unless it is the end marker itself. */
static enum xr_answer lies_between(const struct xr_object *vmlinux, const struct xr_symbol *symbol,
				   const char *start_name, const char *end_name)
{
	struct xr_range range;

	if (!xr_object_range(vmlinux, start_name, end_name, &range))
		return XR_CANNOT_TELL;
	return xr_range_holds(range, symbol->address) || xr_equal(symbol->name, end_name) ? XR_YES : XR_NO;
}

enum xr_judgement xr_kallsyms_lists(struct xr_target *target, const struct xr_symbol *symbol)
{
	const struct xr_object *vmlinux = xr_vmlinux(target);

	if (!vmlinux)
		return XR_UNKNOWN;
	if (vmlinux->symtab->from_kallsyms)
		return XR_ACCEPT;
	if (xr_kallsyms_omits(symbol->name))
		return XR_REJECT;
	if (xr_starts_with(symbol->name, "__kvm_nvhe_") && !xr_kernel_follows(target, XR_FEATURE_LISTS_HYPERVISOR))
		return XR_REJECT;

	enum xr_answer in_text = lies_between(vmlinux, symbol, "_stext", "_etext");

	if (in_text == XR_YES || (in_text == XR_CANNOT_TELL && xr_symbol_is_code(symbol)) ||
	    lies_between(vmlinux, symbol, "_sinittext", "_einittext") == XR_YES)
		return XR_ACCEPT;
	if (symbol->kind == XR_SYMBOL_ABSOLUTE)
		return XR_REJECT;
	if ((xr_starts_with(symbol->name, "__start_") || xr_starts_with(symbol->name, "__stop_")) &&
	    xr_kernel_has(target, XR_FEATURE_LISTS_TABLE_BOUNDS) == XR_YES)
		return XR_ACCEPT;
	return judgement_of(xr_kernel_has(target, XR_FEATURE_KALLSYMS_ALL));
}

static enum xr_judgement lists(struct xr_target *target, const struct xr_object *object, const struct xr_symbol *symbol)
{
	if (object->kind == XR_OBJECT_KERNEL)
		return xr_kallsyms_lists(target, symbol);
	if (object->symtab->from_kallsyms || xr_symbol_is_code(symbol))
		return XR_ACCEPT;
	return judgement_of(xr_kernel_has(target, XR_FEATURE_KALLSYMS_ALL));
}

const char *xr_kallsyms_why_absent(const struct xr_name_match *match)
{
	return match->unlisted ? "; it lists data only with CONFIG_KALLSYMS_ALL"
			       : ", unless in a module that was not given";
}

bool xr_is_module_init(const struct xr_object *object, uint64_t address)
{
	const struct xr_elf *layout = object->kind == XR_OBJECT_MODULE ? xr_object_layout(object) : NULL;
	const struct xr_section *section = layout ? xr_elf_section_at(layout, address) : NULL;

	return section && xr_starts_with(section->name, ".init");
}

/* In older kernels, vmlinux's `foo.llvm.123` answers to `foo` alone. */
static enum xr_answer answers_to(struct xr_target *target, const struct xr_object *object,
				 const struct xr_symbol *symbol, const char *name)
{
	const char *suffix = object->kind == XR_OBJECT_KERNEL ? strstr(symbol->name, ".llvm.") : NULL;
	bool is_full = xr_equal(symbol->name, name);

	if (!suffix)
		return is_full ? XR_YES : XR_NO;

	size_t length = (size_t)(suffix - symbol->name);
	enum xr_answer keeps_suffix = xr_kernel_has(target, XR_FEATURE_KEEPS_LLVM_SUFFIX);

	if (!is_full && (strlen(name) != length || strncmp(name, symbol->name, length) != 0))
		return XR_NO;
	if (keeps_suffix == XR_CANNOT_TELL)
		return XR_CANNOT_TELL;
	return is_full == (keeps_suffix == XR_YES) ? XR_YES : XR_NO;
}

/* A module's symbols are searched in the order of its file, not by address. */
static const struct xr_symbol *first_in_file(const struct xr_object *module, const struct xr_symbol *lowest)
{
	const struct xr_elf *elf = xr_object_layout(module);

	if (!elf)
		return lowest;

	struct xr_elf_symbols rows = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_SYMTAB));
	struct xr_elf_symbol row;

	for (size_t i = 1; xr_elf_symbol(&rows, i, &row); i++) {
		if (!xr_equal(row.name, lowest->name))
			continue;
		for (const struct xr_symbol *symbol = lowest; symbol;
		     symbol = xr_symtab_find_next(module->symtab, symbol))
			if (symbol->address + symbol->thumb == row.value)
				return symbol;
	}
	return lowest;
}

/* `*namesakes` counts the symbols that it looked at. */
static struct xr_name_match find_in(struct xr_target *target, struct xr_object *object, const char *name,
				    size_t *namesakes)
{
	struct xr_name_match match = { 0 };
	size_t length;

	xr_source_name_span(name, &length);
	if (length > XR_MAX_SYMBOL_NAME)
		return match;
	bool is_full = strstr(name, ".llvm."); /* and so no other name answers to it */

	for (const struct xr_symbol *symbol = (is_full ? xr_symtab_find : xr_symtab_namesake)(object->symtab, name);
	     symbol; symbol = (is_full ? xr_symtab_find_next : xr_symtab_namesake_next)(object->symtab, symbol)) {
		enum xr_answer named = answers_to(target, object, symbol, name);
		enum xr_judgement listed = named == XR_NO ? XR_REJECT : lists(target, object, symbol);

		++*namesakes;
		if (listed == XR_REJECT) {
			if (xr_equal(symbol->name, name))
				match.unlisted = symbol;
			continue;
		}
		match.doubtful |= named == XR_CANNOT_TELL || listed == XR_UNKNOWN;
		if (!match.count++) {
			match.object = object;
			match.symbol = symbol;
		}
	}
	if (match.count > 1 && object->kind == XR_OBJECT_MODULE)
		match.symbol = first_in_file(object, match.symbol);
	return match;
}

struct xr_name_match xr_kallsyms_find_in(struct xr_target *target, struct xr_object *object, const char *name)
{
	const struct xr_name_match *known = object->crowded_names ? xr_map_get(object->crowded_names, name) : NULL;
	size_t namesakes = 0;
	struct xr_name_match match = known ? *known : find_in(target, object, name, &namesakes);

	if (namesakes < CROWD)
		return match;
	if (!object->crowded_names)
		object->crowded_names = XR_NEW(object->arena, struct xr_map, 1);
	xr_map_put(object->arena, object->crowded_names, name, xr_memdup(object->arena, &match, sizeof(match)));
	return match;
}

static void add_match(struct xr_name_match *all, struct xr_name_match more)
{
	bool vanishes = more.symbol && xr_is_module_init(more.object, more.symbol->address);

	if (!all->unlisted)
		all->unlisted = more.unlisted;
	if (!more.symbol || vanishes)
		return;
	all->doubtful |= more.doubtful;
	all->count += more.count;
	if (!all->symbol) {
		all->object = more.object;
		all->symbol = more.symbol;
	}
}

static enum xr_code find(struct xr_arena *arena, struct xr_target *target, const char *name, bool counts_all,
			 struct xr_name_match *out, struct xr_error *err)
{
	struct xr_object *vmlinux = xr_vmlinux(target);
	size_t total, seen = vmlinux ? xr_symtab_count(vmlinux->symtab, name) : 0;
	xr_objects objects = { 0 };

	*out = vmlinux ? xr_kallsyms_find_in(target, vmlinux, name) : (struct xr_name_match){ 0 };
	if (out->symbol && !counts_all && xr_kernel_has(target, XR_FEATURE_VMLINUX_NAMES_FIRST) == XR_YES)
		return XR_OK;
	XR_TRY(xr_target_count_symbol(target, name, &total, err));
	if (total <= seen)
		return XR_OK;
	if (out->symbol && counts_all) {
		out->count += total - seen;
		return XR_OK;
	}
	XR_TRY(xr_target_objects(arena, target, xr_source_name(arena, name), &objects, err));
	XR_EACH (object, &objects) {
		if (*object == vmlinux)
			continue;
		seen += xr_symtab_count((*object)->symtab, name);
		add_match(out, xr_kallsyms_find_in(target, *object, name));
	}
	/* Modules that the search was narrowed away from still clash. */
	if (out->symbol && total > seen)
		out->count += total - seen;
	if (out->symbol || total <= seen)
		return XR_OK;
	/* The kernel looks in them too. */
	XR_TRY(xr_target_modules_with(arena, target, xr_source_name(arena, name), &objects, err));
	XR_EACH (object, &objects)
		add_match(out, xr_kallsyms_find_in(target, *object, name));
	return XR_OK;
}

enum xr_code xr_kallsyms_find(struct xr_arena *arena, struct xr_target *target, const char *name,
			      struct xr_name_match *out, struct xr_error *err)
{
	return find(arena, target, name, false, out, err);
}

enum xr_code xr_kallsyms_find_all(struct xr_arena *arena, struct xr_target *target, const char *name,
				  struct xr_name_match *out, struct xr_error *err)
{
	return find(arena, target, name, true, out, err);
}
