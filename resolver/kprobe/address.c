/* The kernel's reasons to refuse a place, from the widest to the narrowest. */
#include "flow/flow.h"
#include "kernel/features.h"
#include "kernel/kallsyms.h"
#include "kprobe/init_text.h"
#include "kprobe/instruction.h"
#include "object/symbol_name.h"

static const struct xr_verdict accepted = { .judgement = XR_ACCEPT };

static const char *describe(const struct xr_function *function, uint64_t address)
{
	return xr_object_describe(function->arena, function->object, address);
}

static bool is_in_code_section(const struct xr_function *function, uint64_t address)
{
	const struct xr_elf *layout = xr_object_layout(function->object);
	const struct xr_section *section = layout ? xr_elf_section_at(layout, address) : NULL;

	return layout ? section && section->flags & SHF_EXECINSTR : xr_symbol_is_code(function->symbol);
}

static struct xr_verdict judge_text(const struct xr_function *function, uint64_t address)
{
	const struct xr_kernel_tables *tables = function->object->tables;
	const char *name = function->symbol->name;

	if (xr_range_holds(tables->init_text, address) && xr_symbol_is_code(function->symbol))
		return xr_judge_init_text(function);
	if (tables->text.end ? !xr_range_holds(tables->text, address) : !is_in_code_section(function, address))
		return xr_verdict_of(
			function->arena, XR_REJECT, XR_REASON_NOT_TEXT,
			is_in_code_section(function, address)
				? "%s lies outside the kernel's text, in code that is discarded or never run in place"
				: "%s is not code",
			describe(function, address));
	if (xr_is_module_init(function->object, address))
		return xr_verdict_of(function->arena, XR_ACCEPT, XR_REASON_NOT_TEXT,
				     "%s is init code, which is freed once %s has loaded: define the probe before "
				     "loading the module",
				     name, function->object->name);
	return accepted;
}

/* An entry bans as many bytes as its symbol has. For Thumb it is odd, and the ban shifts by a byte with it. */
static bool is_in_blacklist_table(const struct xr_function *function, uint64_t address)
{
	struct xr_object *object = function->object;
	struct xr_table *table = &object->tables->of[XR_TABLE_BLACKLIST];
	const struct xr_symbol *before = function->thumb && address ? xr_object_symbol_at(object, address - 1) : NULL;

	for (uint64_t entry = xr_table_next(table, before ? before->address : function->extent.start);
	     entry <= address && entry != UINT64_MAX; entry = xr_table_next(table, entry + 1)) {
		const struct xr_symbol *symbol = xr_object_symbol_at(object, entry);

		if (symbol && address - entry < xr_object_symbol_end(object, symbol) - symbol->address)
			return true;
	}
	return false;
}

static bool is_marked(const struct xr_function *function, uint64_t address)
{
	const struct xr_symtab *tab = function->object->symtab;

	if (!function->object->tables->of[XR_TABLE_BLACKLIST].unreadable)
		return is_in_blacklist_table(function, address);

	/* A map lacks the table's contents, but names each of its slots after the function. */
	const char *name = xr_source_name(function->arena, function->symbol->name);

	return xr_symtab_find(tab, xr_format(function->arena, "_kbl_addr_%s", name)) &&
	       xr_symtab_is_unique(tab, function->symbol->name);
}

/* NULL, or why it is banned. */
static const char *own_ban(const struct xr_function *function, uint64_t address)
{
	XR_EACH (banned, &function->object->tables->banned)
		if (xr_range_holds(banned->range, address))
			return xr_format(function->arena, "it lies in the code that begins at %s", banned->name);
	if (function->thumb && address == function->extent.start) {
		bool spills = is_in_blacklist_table(function, address);

		return spills ? "on Thumb-2 the ban on the function before it runs one byte over" : NULL;
	}
	return is_marked(function, address) ? "it is marked NOKPROBE_SYMBOL" : NULL;
}

/* For `foo.suffix`, the kernel also asks about whichever `foo` it finds first. */
static bool find_namesake(const struct xr_function *function, struct xr_function *out)
{
	const char *name = function->symbol->name, *dot = strchr(name, '.');
	struct xr_object *objects[] = { xr_vmlinux(function->target), function->object };

	if (!dot || dot == name)
		return false;
	/* A kernel that does not see an LTO suffix sees no dot in it. */
	if (xr_starts_with(dot, ".llvm.") && !xr_kernel_follows(function->target, XR_FEATURE_KEEPS_LLVM_SUFFIX))
		return false;
	name = xr_strndup(function->arena, name, (size_t)(dot - name));
	for (size_t i = 0; i < XR_COUNT(objects); i++) {
		const struct xr_symbol *symbol =
			objects[i] ? xr_kallsyms_find_in(function->target, objects[i], name).symbol : NULL;

		if (symbol)
			return xr_function_at(function->arena, function->target, objects[i], symbol->address, out);
	}
	return false;
}

static struct xr_verdict judge_blacklist(const struct xr_function *function, uint64_t address)
{
	const char *why = own_ban(function, address);
	struct xr_function namesake;

	if (!why && find_namesake(function, &namesake) && own_ban(&namesake, xr_function_named_entry(&namesake))) {
		if (!xr_kernel_follows(function->target, XR_FEATURE_BANS_PARTS))
			return xr_verdict_of(
				function->arena, XR_UNSAFE, XR_REASON_BLACKLISTED,
				"%s is a part or copy of %s, which is blacklisted for kprobes; this kernel "
				"misses that, and a probe there may crash it",
				function->symbol->name, namesake.symbol->name);
		why = xr_format(function->arena, "it is a part or copy of %s, which is", namesake.symbol->name);
	}
	if (why)
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_BLACKLISTED,
				     "%s is blacklisted for kprobes: %s", function->symbol->name, why);
	if (function->thumb && is_marked(function, address | 1))
		return xr_verdict_of(
			function->arena, XR_UNSAFE, XR_REASON_BLACKLISTED,
			"%s is marked NOKPROBE_SYMBOL; a Thumb-2 kernel misses that for its first byte, and a "
			"probe there may crash it",
			function->symbol->name);
	return accepted;
}

static struct xr_verdict judge_notrace(const struct xr_function *function)
{
	struct xr_function namesake;

	if (function->has_ftrace_site || function->object->tables->of[XR_TABLE_FTRACE].unreadable ||
	    !function->code.data || (find_namesake(function, &namesake) && namesake.has_ftrace_site))
		return accepted;
	switch (xr_kernel_has(function->target, XR_FEATURE_NOTRACE_RULE)) {
	case XR_YES:
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_NOTRACE,
				     "%s has no ftrace site, and this kernel refuses such functions unless it is built "
				     "with CONFIG_KPROBE_EVENTS_ON_NOTRACE",
				     function->symbol->name);
	case XR_CANNOT_TELL:
		/* A module with no sites at all was built without ftrace. */
		return function->object->tables->of[XR_TABLE_FTRACE].addresses.count ? xr_verdict_needs_kernel()
										     : accepted;
	default:
		return accepted;
	}
}

static struct xr_verdict judge_function(const struct xr_function *function, uint64_t address)
{
	const char *name = function->symbol->name;
	struct xr_verdict verdict = judge_text(function, address);

	if (verdict.judgement == XR_REJECT)
		return verdict;
	if (xr_starts_with(name, "__cfi_") || xr_starts_with(name, "__pfx_"))
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_PREAMBLE,
				     "%s is padding ahead of a function, which no call enters; probe %s", name,
				     name + strlen("__pfx_"));
	xr_verdict_merge(&verdict, judge_blacklist(function, address));
	if (verdict.judgement != XR_REJECT)
		xr_verdict_merge(&verdict, judge_notrace(function));
	return verdict;
}

/* Wrappers and their workers differ by leading underscores, and often only one of them is refused. */
static const char *suggest_neighbour(const struct xr_function *function)
{
	static const char *const prefixes[] = { "", "_", "__", "do_", "__do_" };
	const struct xr_symtab *tab = function->object->symtab;
	const char *stem = xr_source_name(function->arena, function->symbol->name);

	stem += strspn(stem, "_");
	for (size_t i = 0; i < XR_COUNT(prefixes); i++) {
		const char *name = xr_format(function->arena, "%s%s", prefixes[i], stem);

		for (const struct xr_symbol *symbol = xr_symtab_family(tab, name); symbol;
		     symbol = xr_symtab_family_next(tab, symbol)) {
			struct xr_function other;

			if (xr_symbol_is_code(symbol) && xr_symbol_role(symbol->name) <= XR_ROLE_CLONE &&
			    xr_function_at(function->arena, function->target, function->object, symbol->address,
					   &other) &&
			    other.has_ftrace_site && !judge_function(&other, symbol->address).text)
				return xr_format(function->arena, "%s can be probed, or else try a caller",
						 symbol->name);
		}
	}
	return "try a caller";
}

static struct xr_verdict judge_return(const struct xr_function *function, uint64_t address)
{
	const char *name = function->symbol->name;

	if (!xr_function_may_be_entry(function, address))
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_NOT_ENTRY,
				     "a return probe must be at a function's entry, and %s is not; put it on %s",
				     describe(function, address), name);
	if (function->rules->no_return_probe && xr_equal(name, function->rules->no_return_probe))
		return xr_verdict_of(
			function->arena, XR_REJECT, XR_REASON_BLACKLISTED,
			"%s returns on another task's stack, so the kernel refuses a return probe on it; an "
			"entry probe works",
			name);
	if (xr_symbol_role(name) == XR_ROLE_COLD)
		return xr_verdict_of(
			function->arena, XR_UNSAFE, XR_REASON_NOT_ENTRY,
			"%s is jumped to, not called, so a return probe would corrupt the stack; put it on %s", name,
			xr_source_name(function->arena, name));
	if (function->rules->entry_window && function->code.data && address > xr_function_named_entry(function))
		return xr_verdict_of(
			function->arena, XR_UNSAFE, XR_REASON_NOT_ENTRY,
			"%s may have saved its return address by %s, and then a return probe never fires; put it on %s",
			name, describe(function, address), name);
	return accepted;
}

static struct xr_verdict judge_global_entry(const struct xr_function *function, uint64_t address)
{
	uint8_t local_entry;

	if (!xr_function_local_entry(function, &local_entry) || address - function->extent.start >= local_entry)
		return accepted;
	return xr_verdict_of(
		function->arena, XR_UNSAFE, XR_REASON_GLOBAL_ENTRY,
		"%s is in the global entry, which local callers skip, so the probe would miss their calls; "
		"use %s",
		describe(function, address), describe(function, function->extent.start + local_entry));
}

static bool refuses_first_word(struct xr_target *target)
{
	const struct xr_kprobe_rules *rules = &target->arch.abi->kprobes;

	return rules->ftrace_site_at_entry &&
	       (!rules->ftrace_location || xr_older_rules(target) & XR_SITE_IS_FIRST_WORD) &&
	       xr_kernel_has(target, XR_FEATURE_KPROBES_ON_FTRACE) == XR_NO;
}

static struct xr_verdict verdict_of_unseen_site(struct xr_arena *arena, const struct xr_object *object)
{
	return xr_verdict_of(arena, XR_REJECT, XR_REASON_FTRACE_SITE,
			     "this kernel refuses a probe on the ftrace site that begins each traceable function, "
			     "and %s cannot show how far to step past it; add %s%s with --with",
			     object->file_name, object->name, object->kind == XR_OBJECT_MODULE ? ".ko" : "");
}

/* What the architecture alone shows, for a map. */
static struct xr_verdict judge_without_code(const struct xr_function *function, uint64_t address)
{
	const struct xr_object *object = function->object;
	unsigned align = function->rules->thumb_witness ? 1 : object->arch.abi->instruction_align;

	if (align > 1 && address % align)
		return xr_verdict_of(function->arena, function->rules->ignores_alignment ? XR_UNSAFE : XR_REJECT,
				     XR_REASON_MID_INSTRUCTION,
				     "%s is inside an instruction: they start at multiples of %u, such as %s",
				     describe(function, address), align, describe(function, address - address % align));
	if (address == function->extent.start && object->tables->of[XR_TABLE_FTRACE].unreadable &&
	    refuses_first_word(function->target))
		return verdict_of_unseen_site(function->arena, object);

	struct xr_verdict verdict = xr_verdict_needs_code(function->arena, object);

	if (function->thumb && address == function->extent.start)
		verdict.text = xr_format(function->arena,
					 "%s. On Thumb-2 that matters: a function may begin with a push on which a "
					 "probe oopses the kernel",
					 verdict.text);
	return verdict;
}

/* The kernel rewrites the site at boot, so without the table the file's first instructions prove nothing. */
static bool may_be_unseen_ftrace_site(const struct xr_function *function, uint64_t address)
{
	enum {
		FURTHEST_SITE = 40
	};

	return function->rules->disable_ftrace_site && function->object->tables->of[XR_TABLE_FTRACE].unreadable &&
	       address - function->extent.start <= FURTHEST_SITE;
}

static bool lacks_a_table(const struct xr_object *object)
{
	for (size_t i = 0; i < XR_TABLE_COUNT; i++)
		if (object->tables->of[i].unreadable)
			return true;
	return object->tables->lacks_a_bound;
}

static struct xr_verdict judge(const struct xr_function *function, uint64_t address, bool is_return)
{
	if (address == function->extent.start)
		address += xr_function_landing_pad(function);

	struct xr_verdict verdict = judge_function(function, address);

	if (verdict.judgement == XR_REJECT) {
		if (verdict.reason == XR_REASON_NOTRACE || verdict.reason == XR_REASON_BLACKLISTED)
			verdict.text = xr_format(function->arena, "%s; %s", verdict.text, suggest_neighbour(function));
		return verdict;
	}
	if (is_return)
		xr_verdict_merge(&verdict, judge_return(function, address));
	if (verdict.judgement == XR_REJECT)
		return verdict;
	xr_verdict_merge(&verdict, judge_global_entry(function, address));
	if (address - function->extent.start >= function->code.size) {
		xr_verdict_merge(&verdict, judge_without_code(function, address));
		return verdict;
	}
	if (!may_be_unseen_ftrace_site(function, address))
		xr_verdict_merge(&verdict, xr_judge_instruction(function, address));
	if (function->object->tables->unexpected)
		xr_verdict_merge(&verdict,
				 xr_verdict_of(function->arena, XR_UNKNOWN, XR_REASON_UNDECODABLE,
					       "the table %s of %s has a form that this xresolve does not know, and it "
					       "decides whether the kernel takes a probe",
					       function->object->tables->unexpected, function->object->file_name));
	else if (lacks_a_table(function->object))
		xr_verdict_merge(&verdict, xr_verdict_needs_code(function->arena, function->object));
	return verdict;
}

/* The object's own, and vmlinux's for the rules that look across. */
static enum xr_code load_tables(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	if (xr_vmlinux(target))
		XR_TRY(xr_load_kernel_tables(target, target->main, err));
	if (xr_vmlinux(target) && xr_delivers_at_boot(target->delivery))
		XR_TRY(xr_load_initcalls(target, err));
	return xr_load_kernel_tables(target, object, err);
}

enum xr_code xr_judge_address(struct xr_arena *arena, struct xr_target *target, struct xr_object *object,
			      uint64_t address, bool is_return, struct xr_verdict *out, struct xr_error *err)
{
	struct xr_function function;

	XR_TRY(load_tables(target, object, err));
	if (xr_kernel_has(target, XR_FEATURE_KPROBE_EVENTS) == XR_NO)
		*out = xr_verdict_of(
			arena, XR_REJECT, XR_REASON_UNSUPPORTED,
			"this kernel has no kprobe events; build it with CONFIG_KPROBES and CONFIG_KPROBE_EVENTS");
	else if (!object->symtab->has_addresses)
		*out = refuses_first_word(target) ? verdict_of_unseen_site(arena, object)
						  : xr_verdict_needs_code(arena, object);
	else if (!xr_function_at(arena, target, object, address, &function))
		*out = xr_verdict_of(arena, XR_REJECT, XR_REASON_NOT_TEXT, "no function of %s holds this address",
				     object->name);
	else
		*out = judge(&function, address, is_return);
	return XR_OK;
}

static bool entry_is_refused_site(const struct xr_function *function, const struct xr_function_entry *entry)
{
	return function->has_ftrace_site && xr_ftrace_location(function, function->ftrace_site) == entry->address &&
	       (entry->verdict.judgement != XR_REJECT || entry->verdict.reason == XR_REASON_FTRACE_SITE) &&
	       xr_kernel_has(function->target, XR_FEATURE_KPROBES_ON_FTRACE) != XR_YES;
}

static bool is_fatal(const struct xr_verdict *verdict)
{
	return verdict->judgement == XR_UNSAFE && verdict->reason == XR_REASON_BAD_INSTRUCTION;
}

/* Thumb's site is a push of lr and an instruction that undoes it, and the push is not safe to probe. */
static bool entry_is_fatal_push(const struct xr_function *function, const struct xr_function_entry *entry)
{
	return function->thumb && function->has_ftrace_site && function->ftrace_site == entry->address + 2 &&
	       is_fatal(&entry->verdict);
}

/* The site as a whole changes no register, so the instruction after it sees the call as it arrived. */
static void step_past_ftrace_site(const struct xr_function *function, bool is_return, struct xr_function_entry *entry)
{
	const char *name = function->symbol->name;

	if (is_return) {
		if (xr_verdict_refuses(&entry->verdict))
			entry->verdict.text =
				xr_format(function->arena,
					  "a return probe must be at the very entry of %s, but that is %s; probe the "
					  "lines that return, or the caller",
					  name,
					  function->thumb ? "a push of one register, which the kernel emulates with an "
							    "unpredictable instruction and may oops on"
							  : "its ftrace site, which this kernel refuses as it lacks "
							    "CONFIG_KPROBES_ON_FTRACE");
		return;
	}
	entry->address = function->ftrace_site + function->rules->ftrace_site_size;
	entry->verdict = judge(function, entry->address, false);
}

/* Thumb's push of lr, and the ftrace site that undoes it, may follow the function's own push. */
static uint64_t place_past_push(const struct xr_function *function, uint64_t entry)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, function->object, function->symbol);
	const struct xr_step *push = xr_flow_step_at(&flow, entry);

	if (!push || !push->instruction.emulator || push->instruction.transfer)
		return 0;

	uint64_t address = entry + push->instruction.length;

	if (function->has_ftrace_site && function->ftrace_site == address + 2)
		address = function->ftrace_site + function->rules->ftrace_site_size;
	return xr_flow_runs_once(&flow, address) && judge(function, address, false).judgement == XR_ACCEPT ? address
													   : 0;
}

enum xr_code xr_judge_entry(struct xr_arena *arena, struct xr_target *target, struct xr_object *object,
			    const struct xr_symbol *symbol, bool is_return, struct xr_function_entry *out,
			    struct xr_error *err)
{
	struct xr_function function;
	uint8_t local_entry = symbol->local_entry;
	bool is_known = false;

	*out = (struct xr_function_entry){ 0 };
	if (object->kind != XR_OBJECT_USER) {
		XR_TRY(load_tables(target, object, err));
		is_known = xr_function_at(arena, target, object, symbol->address, &function);
	}
	if (is_known && !local_entry)
		out->needs_own_name = !xr_function_local_entry(&function, &local_entry);
	out->address = symbol->address + local_entry;
	XR_TRY(xr_judge_address(arena, target, object, out->address, is_return, &out->verdict, err));
	if (is_known && (entry_is_refused_site(&function, out) || entry_is_fatal_push(&function, out)))
		step_past_ftrace_site(&function, is_return, out);
	if (is_known && !is_return && is_fatal(&out->verdict))
		out->past_push = place_past_push(&function, out->address);
	return XR_OK;
}
