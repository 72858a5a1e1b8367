#include "kprobe/function.h"

#include "kernel/features.h"

enum {
	LANDING_PAD = 4,
	MAX_SITE_OFFSET = 16, /* from an ftrace record to its site */
};

/* A Thumb-2 kernel decodes all of its code as Thumb, labels that ELF does not mark included. */
static bool is_thumb(const struct xr_function *function)
{
	const struct xr_object *vmlinux = xr_vmlinux(function->target);
	const char *witness = function->rules->thumb_witness;

	return function->symbol->thumb || (witness && vmlinux && xr_symtab_find(vmlinux->symtab, witness));
}

static uint64_t site_of_record(const struct xr_function *function, uint64_t record)
{
	const struct xr_object *object = function->object;
	uint64_t site = xr_skip_record_lead(object, record);
	struct xr_function_code code = { .big_endian = object->arch.big_endian, .older = function->older };

	if (!function->rules->ftrace_site_offset)
		return site;
	code.bytes = xr_object_bytes(object, site);
	return site + function->rules->ftrace_site_offset(&code);
}

bool xr_ftrace_site_in(const struct xr_function *function, struct xr_range range, uint64_t *out)
{
	struct xr_table *records = &function->object->tables->of[XR_TABLE_FTRACE];
	const struct xr_kprobe_rules *rules = function->rules;
	uint64_t reach = rules->ftrace_site_size +
			 (rules->ftrace_site_offset || rules->ftrace_record_lead ? MAX_SITE_OFFSET : 0);

	if (!records->addresses.count)
		return false;
	for (uint64_t record = xr_table_next(records, range.start > reach ? range.start - reach + 1 : 1);
	     record < range.end; record = xr_table_next(records, record + 1)) {
		uint64_t site = site_of_record(function, record);

		if (site < range.end && site + rules->ftrace_site_size > range.start) {
			*out = site;
			return true;
		}
	}
	return false;
}

uint64_t xr_ftrace_location(const struct xr_function *function, uint64_t site)
{
	return function->older & XR_SITE_IS_FIRST_WORD ? site : site + function->rules->ftrace_location;
}

bool xr_function_at(struct xr_arena *arena, struct xr_target *target, struct xr_object *object, uint64_t address,
		    struct xr_function *out)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(object, address);

	if (!symbol)
		return false;
	*out = (struct xr_function){
		.arena = arena,
		.target = target,
		.object = object,
		.rules = &object->arch.abi->kprobes,
		.symbol = symbol,
		.extent = { symbol->address, xr_object_symbol_end(object, symbol) },
		.code = xr_object_bytes(object, symbol->address),
		.older = xr_older_rules(target),
	};
	out->thumb = is_thumb(out);
	out->has_ftrace_site = xr_ftrace_site_in(out, out->extent, &out->ftrace_site);
	return true;
}

bool xr_function_local_entry(const struct xr_function *function, uint8_t *out)
{
	const struct xr_object *object = function->object;

	*out = function->symbol->local_entry;
	if (!object->arch.abi->has_local_entries || (object->symtab->from_elf && *out))
		return true;
	/* The preferred alias may be a plain label, which has no local entry of its own. */
	if (function->code.data && function->rules->local_entry)
		*out = function->rules->local_entry(function->code, object->arch.big_endian);
	return function->code.data || object->symtab->from_elf;
}

uint8_t xr_function_landing_pad(const struct xr_function *function)
{
	return function->rules->landing_pad ? function->rules->landing_pad(function->code) : 0;
}

static bool probes_ftrace_sites(const struct xr_function *function)
{
	return xr_kernel_has(function->target, XR_FEATURE_KPROBES_ON_FTRACE) != XR_NO;
}

bool xr_function_may_be_entry(const struct xr_function *function, uint64_t address)
{
	uint64_t offset = address - function->extent.start;
	unsigned window = function->rules->entry_window;

	if (function->rules->older_rules & ~function->older & XR_FIXED_ENTRY_WINDOW) {
		if (function->has_ftrace_site)
			return address <= function->ftrace_site;
		return offset <=
		       (function->object->tables->of[XR_TABLE_FTRACE].unreadable ? MAX_SITE_OFFSET : window / 2);
	}
	if (window)
		return offset <= (probes_ftrace_sites(function) ? window : window / 2);
	if (!function->code.data && function->rules->landing_pad)
		return !offset || offset == LANDING_PAD;
	return !offset || offset == xr_function_landing_pad(function);
}

uint64_t xr_function_named_entry(const struct xr_function *function)
{
	uint64_t start = function->extent.start;
	uint8_t local_entry;

	if (function->has_ftrace_site && function->rules->entry_window && probes_ftrace_sites(function) &&
	    function->ftrace_site - start <= function->rules->entry_window)
		return function->ftrace_site;
	xr_function_local_entry(function, &local_entry);
	return start + local_entry;
}

/* The kernel looks for a site a fixed way past the symbol, wherever the function ends, and takes any that it finds. */
bool xr_function_name_strays(const struct xr_function *function)
{
	const struct xr_kprobe_rules *rules = function->rules;
	struct xr_range beyond = { function->extent.end, function->extent.start + rules->entry_window + 1 };
	uint64_t site;

	if (!rules->entry_window || beyond.start >= beyond.end || !probes_ftrace_sites(function))
		return false;
	/* A site that is in line comes after the instruction that saves the link register. */
	if (function->object->tables->of[XR_TABLE_FTRACE].unreadable)
		return beyond.start + (function->older & XR_SITES_IN_LINE ? rules->ftrace_site_size : 0) < beyond.end;
	return xr_ftrace_site_in(function, beyond, &site);
}

struct xr_verdict xr_verdict_name_strays(const struct xr_function *function)
{
	return xr_verdict_of(function->arena, XR_UNSAFE, XR_REASON_PAST_END,
			     "%s is so short that the kernel may put a probe on its name in the function after it; "
			     "count from an earlier symbol",
			     function->symbol->name);
}
