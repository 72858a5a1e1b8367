#include "sites/place.h"

#include "copies/symbols.h"
#include "kernel/kallsyms.h"
#include "kprobe/function.h"
#include "object/symbol_name.h"

#include <inttypes.h>

/* Unlike _text, it is in every kernel's kallsyms. */
static const char base_symbol[] = "_stext";

static void refuse(struct xr_site *site, enum xr_judgement judgement, enum xr_reason reason, const char *text)
{
	if (!xr_verdict_refuses(&site->verdict))
		site->verdict = (struct xr_verdict){ .judgement = judgement, .reason = reason, .text = text };
}

bool xr_can_be_spelled(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!xr_is_name_char(*at) && *at != '.' && *at != '$')
			return false;
	return true;
}

/* Whether the kernel, given this symbol's name, finds this symbol and no other. */
static enum xr_code is_nameable(struct xr_run *run, struct xr_object *object, const struct xr_symbol *symbol, bool *out)
{
	struct xr_name_match match;

	/* A place that starts with a digit is read as an address. */
	*out = xr_symtab_find(object->symtab, symbol->name) == symbol && !xr_symtab_find_next(object->symtab, symbol) &&
	       symbol->kind != XR_SYMBOL_ABSOLUTE && xr_can_be_spelled(symbol->name) && !xr_is_digit(*symbol->name);
	if (!*out || object->kind == XR_OBJECT_MODULE)
		return XR_OK;
	/* A plain name is counted across vmlinux and every loaded module. */
	XR_TRY(xr_kallsyms_find(run->arena, run->target, symbol->name, &match, run->err));
	*out = match.count == 1 && match.symbol == symbol && !(match.doubtful && strstr(symbol->name, ".llvm."));
	return XR_OK;
}

static void write_place(struct xr_run *run, struct xr_site *site, const struct xr_symbol *anchor)
{
	bool in_module = site->object->kind == XR_OBJECT_MODULE;
	struct xr_place place = { .kind = XR_EVENT_KPROBE,
				  .module = in_module ? site->object->name : NULL,
				  .name = anchor->name,
				  .offset = site->address - anchor->address };

	site->place = xr_memdup(run->arena, &place, sizeof(place));
	if (site->needs_own_name && anchor != site->symbol)
		refuse(site, XR_UNSAFE, XR_REASON_NOT_ENTRY,
		       xr_format(run->arena,
				 "%s does not show the local entry of %s, and a probe anchored on %s would miss the "
				 "callers that enter there; give %s",
				 site->object->file_name, site->symbol->name, anchor->name,
				 in_module ? "the module's .ko file" : "vmlinux"));
}

static enum xr_code place_on_chosen_anchor(struct xr_run *run, struct xr_site *site)
{
	const char *name = run->opts->anchor;
	const struct xr_symtab *tab = site->object->symtab;
	const struct xr_symbol *anchor = xr_symtab_find(tab, name);
	enum xr_reason reason = XR_REASON_NOT_FOUND;
	const char *problem = NULL;
	bool nameable = false;

	if (anchor)
		XR_TRY(is_nameable(run, site->object, anchor, &nameable));
	if (!anchor)
		problem = "is not a symbol of this kernel";
	else if (xr_kallsyms_lists(run->target, anchor) == XR_REJECT)
		problem = "is missing from the target's kallsyms";
	else if (!nameable)
		reason = XR_REASON_NOT_UNIQUE, problem = "does not name one symbol of this kernel";
	else if (anchor->address > site->address)
		reason = XR_REASON_SYNTAX, problem = "lies above this place, and the kernel takes no negative offset";
	else if (site->address - anchor->address > UINT32_MAX)
		reason = XR_REASON_SYNTAX, problem = "lies over 4 GiB below this place, more than an offset can hold";
	if (problem)
		refuse(site, XR_REJECT, reason,
		       xr_format(run->arena, "the anchor %s %s%s", name, problem,
				 xr_equal(name, base_symbol) ? "" : "; use --anchor _stext"));
	if (anchor && anchor->address <= site->address)
		write_place(run, site, anchor);
	return XR_OK;
}

/* The nearest nameable code below `end`. A module's sections are placed apart, so it stays within the site's. */
static enum xr_code find_neighbour(struct xr_run *run, const struct xr_site *site, uint64_t end,
				   const struct xr_symbol **out)
{
	const struct xr_symtab *tab = site->object->symtab;
	const struct xr_elf *layout = xr_object_layout(site->object);
	const struct xr_section *section = layout ? xr_elf_section_at(layout, site->address) : NULL;
	uint64_t lowest = section && site->object->kind == XR_OBJECT_MODULE ? section->address : 0;

	/* What lies below a symbol that cannot be named is remembered, as thousands of namesakes may follow it. */
	const struct xr_symbol **found = XR_NEW(run->arena, const struct xr_symbol *, 1);

	for (size_t i = xr_symtab_lower_bound(tab, end); !*found && i-- && tab->symbols.items[i].address >= lowest;) {
		const struct xr_symbol *symbol = &tab->symbols.items[i];
		const uint64_t key[] = { (uintptr_t)symbol, lowest };
		void **slot = xr_map_slot(run->arena, &run->neighbours, key, sizeof(key));
		bool nameable = false;

		if (*slot) {
			*found = *(const struct xr_symbol **)*slot;
			break;
		}
		*slot = (void *)found;
		if (xr_symbol_is_code(symbol) && xr_symbol_role(symbol->name) != XR_ROLE_PADDING)
			XR_TRY(is_nameable(run, site->object, symbol, &nameable));
		*found = nameable ? symbol : NULL;
	}
	*out = *found;
	return XR_OK;
}

/* Whether SYM+0 could lead the kernel from the site to another function. */
static enum xr_code name_strays(struct xr_run *run, const struct xr_site *site, bool *out)
{
	struct xr_function function;

	*out = false;
	if (!site->object->arch.abi->kprobes.entry_window || !site->object->symtab->has_addresses)
		return XR_OK;
	XR_TRY(xr_load_kernel_tables(run->target, site->object, run->err));
	*out = xr_function_at(run->arena, run->target, site->object, site->address, &function) &&
	       function.extent.start == site->address && xr_function_name_strays(&function);
	return XR_OK;
}

static enum xr_code find_anchor(struct xr_run *run, const struct xr_site *site, const struct xr_symbol **out)
{
	bool nameable = false, strays;

	XR_TRY(name_strays(run, site, &strays));
	*out = site->symbol;
	if (site->symbol && site->symbol->address <= site->address && !strays)
		XR_TRY(is_nameable(run, site->object, site->symbol, &nameable));
	if (nameable)
		return XR_OK;
	*out = NULL;
	if (!site->object->symtab->has_addresses)
		return XR_OK;
	if (site->object->kind == XR_OBJECT_KERNEL)
		*out = xr_symtab_find(site->object->symtab, base_symbol);
	if (*out && (*out)->address <= site->address)
		return XR_OK;
	XR_TRY(find_neighbour(run, site, site->address + !strays, out));
	/* With nothing before it, the line's verdict says why its own name will not do. */
	return *out || !strays ? XR_OK : find_neighbour(run, site, site->address + 1, out);
}

enum xr_code xr_place_kernel_site(struct xr_run *run, struct xr_site *site)
{
	const struct xr_object *object = site->object;
	bool has_chosen_anchor = run->opts->anchor && object->kind == XR_OBJECT_KERNEL;
	const struct xr_symbol *anchor = NULL;

	if (object->kind == XR_OBJECT_MODULE && !xr_can_be_spelled(object->name)) {
		refuse(site, XR_REJECT, XR_REASON_SYNTAX,
		       xr_format(run->arena, "%s calls its module '%s', which no definition can name",
				 object->file_name, object->name));
		return XR_OK;
	}
	if (has_chosen_anchor && object->symtab->has_addresses)
		return place_on_chosen_anchor(run, site);
	if (!has_chosen_anchor)
		XR_TRY(find_anchor(run, site, &anchor));
	if (anchor)
		write_place(run, site, anchor);
	else if (object->symtab->has_addresses)
		refuse(site, XR_REJECT, XR_REASON_NOT_UNIQUE,
		       xr_format(run->arena,
				 "its name is not unique in %s, nor is that of any symbol below it in its section",
				 object->name));
	else
		refuse(site, XR_REJECT, has_chosen_anchor ? XR_REASON_NOT_FOUND : XR_REASON_NOT_UNIQUE,
		       xr_format(run->arena, "%s needs an address, but %s",
				 has_chosen_anchor ? "an anchored place" : "a name that is not unique",
				 xr_why_no_addresses(run, object)));
	return XR_OK;
}
