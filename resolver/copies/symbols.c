#include "copies/symbols.h"

#include "base/suggest.h"
#include "kernel/syscall_table.h"
#include "lineage/likely.h"
#include "object/symbol_name.h"

#include <inttypes.h>

enum {
	SHORTEST_ADDRESS = 8, /* hex digits */
	/* Each search reads every symbol, which for a long list of misses would take minutes. */
	MOST_NEAR_NAME_SEARCHES = 200,
};

static bool has_whole_copy(struct xr_entry_test *test, const char *name)
{
	size_t length;
	const char *source_name = xr_source_name_span(name, &length);
	void **known = xr_map_slot(test->arena, &test->wholes, source_name, length);

	if (!*known) {
		const struct xr_symbol *kin = xr_symtab_family(test->symtab, name);

		while (kin && !(xr_symbol_is_code(kin) && xr_symbol_role(kin->name) <= XR_ROLE_CLONE))
			kin = xr_symtab_family_next(test->symtab, kin);
		*known = kin ? (void *)kin : test;
	}
	return *known != test;
}

bool xr_symbol_is_entry(struct xr_entry_test *test, const struct xr_symbol *symbol)
{
	if (!xr_symbol_is_code(symbol))
		return false;
	enum xr_symbol_role role = xr_symbol_role(symbol->name);

	/* A .part is reached through its function: probing both would count one call twice. */
	return role <= XR_ROLE_CLONE || (role == XR_ROLE_PART && !has_whole_copy(test, symbol->name));
}

struct search {
	struct xr_run *run;
	struct xr_object *object;
	struct xr_entry_test *entries;
	size_t prefix_length; /* of the syscall wrapper's prefix, which the user did not type */
	xr_sites *out;
};

static void add_site(const struct search *search, const struct xr_symbol *symbol)
{
	const char *function = xr_source_name(search->run->arena, symbol->name);
	struct xr_site site = {
		.kind = XR_SITE_ENTRY,
		.object = search->object,
		.origin = symbol->address,
		.symbol = symbol,
		.function = function + search->prefix_length,
		.syscall = xr_syscall_stem_of(search->object, function),
	};

	XR_PUSH(search->run->arena, search->out, site);
}

static void add_named(const struct search *search, const char *name)
{
	const struct xr_symtab *tab = search->object->symtab;
	bool names_one_copy = xr_symbol_role(name) != XR_ROLE_WHOLE;

	for (const struct xr_symbol *kin = xr_symtab_family(tab, name); kin; kin = xr_symtab_family_next(tab, kin)) {
		bool is_that_copy = xr_equal(kin->name + (kin->name[0] == '.'), name + (name[0] == '.'));

		if (names_one_copy ? is_that_copy && xr_symbol_is_code(kin) : xr_symbol_is_entry(search->entries, kin))
			add_site(search, kin);
	}
}

static bool matches(struct xr_arena *scratch, struct xr_entry_test *entries, const struct xr_symbol *symbol,
		    const char *glob)
{
	const char *name = symbol->name + (symbol->name[0] == '.');

	if (!xr_symbol_is_code(symbol) || (xr_is_name_char(*glob) && *glob != *name))
		return false;
	/* A glob that spells out a suffix, as `*.isra.*` does, is about symbols and not about source names. */
	bool found = xr_glob_matches(glob, xr_source_name(scratch, name)) ||
		     (strchr(glob, '.') && xr_glob_matches(glob, name));

	return found && xr_symbol_is_entry(entries, symbol) && !xr_is_linker_mark(name);
}

static void add_matching(const struct search *search, const char *glob)
{
	XR_SCRATCH(scratch);
	const struct xr_symtab *tab = search->object->symtab;
	const struct xr_symbol *previous = NULL;

	glob += glob[0] == '.';
	XR_EACH (symbol, &tab->symbols) {
		if (!matches(scratch, search->entries, symbol, glob))
			continue;
		/* Aliases are one function: keep the first, unless the kernel prefers a later one. */
		if (previous && tab->has_addresses && previous->address == symbol->address) {
			if (symbol != xr_symtab_containing(tab, symbol->address))
				continue;
			search->out->count--;
		}
		add_site(search, symbol);
		previous = symbol;
	}
}

static void add_functions(const struct search *search, const char *function)
{
	(xr_is_glob(function) ? add_matching : add_named)(search, function);
}

void xr_add_address_site(struct xr_run *run, struct xr_object *object, uint64_t written, xr_sites *out)
{
	uint64_t address = xr_arch_address(object->arch, written);
	const struct xr_elf *layout = xr_object_layout(object);
	const struct xr_symbol *symbol = xr_object_symbol_at(object, address);

	/* A module's file has no addresses until it is loaded, and nothing bounds a map's last symbol. */
	if (!symbol || (layout && layout->type == ET_REL) ||
	    (address != symbol->address && xr_object_symbol_end(object, symbol) == UINT64_MAX))
		return;
	if (object->kind == XR_OBJECT_MODULE && !xr_symbol_is_code(symbol))
		return;
	XR_PUSH(run->arena, out,
		(struct xr_site){ .kind = XR_SITE_OFFSET,
				  .object = object,
				  .origin = address,
				  .symbol = symbol,
				  .function = xr_source_name(run->arena, symbol->name) });
}

static void add_call(const struct search *search, const struct xr_syscall *call, const char *spelling)
{
	size_t first = search->out->count;

	add_named(search, call->function);
	for (size_t i = first; i < search->out->count; i++) {
		struct xr_site *site = &search->out->items[i];

		site->function = xr_strdup(search->run->arena, spelling);
		site->syscall = site->syscall ? site->syscall : call->function;
	}
}

/* By the name that user space has for a call, or else the kernel's. A function that no call enters would never fire. */
static void add_matching_calls(const struct search *search, const char *glob)
{
	XR_SCRATCH(scratch);
	struct xr_map entered = { 0 };

	XR_EACH (call, &xr_syscall_table_of(search->object)->calls) {
		if (!call->entry)
			continue;
		const char *names[] = { call->name, xr_syscall_stem_of(search->object, call->function) };

		for (size_t i = 0; i < XR_COUNT(names); i++) {
			const char *spelling = names[i] ? xr_format(scratch, XR_SYSCALL_STEM "%s", names[i]) : NULL;

			if (spelling && xr_glob_matches(glob, spelling) &&
			    xr_set_add(scratch, &entered, call->function))
				add_call(search, call, spelling);
		}
	}
}

xr_sites xr_symbol_entries(struct xr_run *run, struct xr_object *object, const char *function)
{
	XR_SCRATCH(scratch);
	struct xr_entry_test entries = { .arena = scratch, .symtab = object->symtab };
	xr_sites sites = { 0 };
	struct search search = { .run = run, .object = object, .entries = &entries, .out = &sites };
	const struct xr_syscall *call = xr_syscall_named(object, function);

	if (call && call->function)
		add_call(&search, call, function);
	else if (object->kind == XR_OBJECT_KERNEL && xr_starts_with(function, XR_SYSCALL_STEM) && xr_is_glob(function))
		add_matching_calls(&search, function);
	if (sites.count || (call && call->function))
		return sites;
	if (object->kind == XR_OBJECT_KERNEL && xr_starts_with(function, XR_SYSCALL_STEM))
		for (const char *const *prefix = object->arch.abi->syscall_prefixes; prefix && *prefix; prefix++) {
			search.prefix_length = strlen(*prefix);
			add_functions(&search, xr_format(scratch, "%s%s", *prefix, function));
			if (sites.count)
				return sites;
		}
	search.prefix_length = 0;
	add_functions(&search, function);
	return sites;
}

static void offer_functions(struct xr_arena *scratch, const struct xr_object *object, struct xr_suggester *near)
{
	bool wants_syscall = xr_starts_with(near->wanted, XR_SYSCALL_STEM);

	XR_EACH (symbol, &object->symtab->symbols) {
		/* Other roles share their function's source name. */
		if (!xr_symbol_is_code(symbol) ||
		    (symbol->name[0] == '_' && xr_symbol_role(symbol->name) == XR_ROLE_PADDING))
			continue;
		const char *name = xr_source_name(scratch, symbol->name);
		const char *syscall = wants_syscall ? xr_syscall_stem_of(object, name) : NULL;

		xr_suggest_offer(near, syscall ? syscall - strlen(XR_SYSCALL_STEM) : name);
	}
}

/* A miss that was foreseen is part of a run that succeeds, so it is spared the slower searches. */
static enum xr_code find_likely_functions(struct xr_arena *scratch, struct xr_run *run, const char *name,
					  bool is_foreseen, xr_likelies *out)
{
	bool has_time = ++run->unknown_functions <= MOST_NEAR_NAME_SEARCHES;
	struct xr_function_inquiry inquiry = { .target = run->target,
					       .wanted = name,
					       .reads_dwarf = has_time && !is_foreseen };
	struct xr_suggester near = { .wanted = name };
	xr_objects objects = { 0 };
	xr_likelies all;

	XR_TRY(xr_kindred_functions(scratch, &inquiry, &all, run->err));
	if (!has_time) {
		xr_say(run->messages, XR_NOTE, "near names are sought for the first %d missing functions only",
		       MOST_NEAR_NAME_SEARCHES);
	} else if (!all.count) {
		XR_TRY(xr_target_objects(scratch, run->target, name, &objects, run->err));
		XR_EACH (object, &objects)
			offer_functions(scratch, *object, &near);
		XR_TRY(xr_offer_module_functions(scratch, run->target, &near, run->err));
		xr_strings names = xr_suggestions(scratch, &near);

		inquiry.home = objects.count && !is_foreseen ? objects.items[0] : NULL;
		xr_add_alike_functions(scratch, &inquiry, &names, &all);
	}
	*out = (xr_likelies){ 0 };
	XR_EACH (likely, &all)
		if (xr_is_likely_enough(likely))
			XR_PUSH(scratch, out, *likely);
	xr_keep_likeliest(out);
	return XR_OK;
}

static bool names_data(const xr_objects *objects, const char *name)
{
	XR_EACH (object, objects) {
		const struct xr_symbol *symbol = xr_symtab_find((*object)->symtab, name);

		if (symbol && symbol->kind == XR_SYMBOL_DATA)
			return true;
	}
	return false;
}

static void fail_unknown_address(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_object *kernel = run->target->main;

	if (kernel && !kernel->symtab->has_addresses)
		xr_resolution_fail(run, resolution, XR_INVALID, "%s", xr_why_no_addresses(run, kernel));
	else
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "no symbol of %s holds the address 0x%" PRIx64
				   "; give it as linked, without a KASLR or load shift, or as SYMBOL+OFFSET",
				   run->target->opts.label, resolution->spec->point.number);
}

enum xr_code xr_fail_unknown_name(struct xr_run *run, const char *module, const char *name,
				  struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	const char *scope = module ? xr_format(scratch, "the module %s", module) : run->target->opts.label;
	xr_objects objects = { 0 };
	xr_likelies likelies;

	if (xr_is_glob(name)) {
		xr_resolution_fail(run, resolution, XR_MISSING, "no function of %s matches '%s'", scope, name);
		return XR_OK;
	}
	if (strchr(name, '/') || xr_ends_with(name, ".ko")) {
		xr_resolution_fail(
			run, resolution, XR_MISSING,
			"no function '%s' in %s; if that is another file of the target, put --with before it", name,
			scope);
		return XR_OK;
	}
	if (strchr(name, '(') && !xr_target_is_user(run->target)) {
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "no function '%s' in %s; arguments follow the name after spaces, with no brackets",
				   name, scope);
		return XR_OK;
	}
	if (strlen(name) >= SHORTEST_ADDRESS && !name[strspn(name, "0123456789abcdef")]) {
		xr_resolution_fail(run, resolution, XR_MISSING, "no function '%s' in %s; an address is written 0x%s",
				   name, scope, name);
		return XR_OK;
	}
	XR_TRY(xr_target_objects(scratch, run->target, name, &objects, run->err));
	if (names_data(&objects, name)) {
		xr_resolution_fail(run, resolution, XR_MISSING, "'%s' is data, not a function; fetch it as an argument",
				   name);
		return XR_OK;
	}
	bool is_foreseen = resolution->spec && resolution->spec->may_be_missing;

	XR_TRY(find_likely_functions(scratch, run, name, is_foreseen, &likelies));
	if (!is_foreseen && (!likelies.count || likelies.items->score < XR_SCORE_OF_SLIP) && xr_vmlinux(run->target) &&
	    !xr_target_module_names(scratch, run->target).count)
		xr_resolution_note(run, resolution, XR_NOTE,
				   "no module was searched; --with adds a .ko, a folder of them or a package");
	resolution->suggestions = xr_likely_names(run->arena, &likelies);
	xr_resolution_lacks_function(run, resolution, name, scope, 0);
	if (resolution->absence)
		resolution->why =
			xr_format(run->arena, "%s%s", resolution->absence, xr_likely_advice(scratch, &likelies));
	return XR_OK;
}

enum xr_code xr_fail_unknown_function(struct xr_run *run, const char *module, struct xr_resolution *resolution)
{
	if (resolution->spec->point.function)
		return xr_fail_unknown_name(run, module, resolution->spec->point.function, resolution);
	fail_unknown_address(run, resolution);
	return XR_OK;
}

const char *xr_why_no_addresses(struct xr_run *run, const struct xr_object *object)
{
	if (object->symtab->from_btf)
		return xr_format(run->arena, "%s is BTF, which has no addresses; add System.map or vmlinux with --with",
				 object->file_name);
	return xr_format(run->arena,
			 "every address in %s is zero, as when /proc/kallsyms is saved without root; "
			 "save it as root, or give System.map or vmlinux",
			 object->file_name);
}
