#include "kernel/features.h"

#include "flow/flow.h"

#define VERSION(major, minor) ((unsigned)(major) << 8 | (unsigned)(minor))

enum {
	NEWEST_PROVED = VERSION(7, 3)
};

/* The evidence for a feature, in the order in which it is trusted. */
struct evidence {
	const char *readme;		 /* tracefs's README holds this if and only if the kernel has the feature */
	const char *witness;		 /* a function that comes with it */
	const char *retired;		 /* a symbol that went when it came */
	const char *callers[2], *callee; /* a call that comes with it, from the first of these that was not inlined */
	const char *message;		 /* a string that comes with it, for when the witness was inlined */
	const char *option;		 /* its CONFIG_ name */
	unsigned since;
	bool decisive;	 /* the witness cannot be inlined, so its absence counts too */
	bool one_way;	 /* the README's phrase or the message proves it, but their absence proves nothing */
	bool optional;	 /* a later release may still lack it */
	bool by_release; /* little or nothing shows it, so an earlier release is taken to lack it */
};

#define SINCE(major, minor) .since = VERSION(major, minor)
#define BY_RELEASE(major, minor) SINCE(major, minor), .by_release = true

static const struct evidence evidence[XR_FEATURE_COUNT] = {
	[XR_FEATURE_SHARED_EVENTS] = { "Create/append/", "trace_probe_append", SINCE(5, 4), .decisive = true },
	[XR_FEATURE_HEX_TYPES] = { "x8/16/32/64", "print_type_x8", SINCE(4, 9), .decisive = true },
	[XR_FEATURE_COMM] = { "$comm", "print_type_x8", SINCE(4, 8) },
	[XR_FEATURE_ARG_N] = { "$comm, $arg<N>", .option = "HAVE_FUNCTION_ARG_ACCESS_API", SINCE(4, 20),
			       .optional = true },
	[XR_FEATURE_ARRAYS] = { "<array-size>", "print_type_symbol", SINCE(4, 20), .decisive = true },
	[XR_FEATURE_USER_ACCESS] = { "ustring", "trace_probe_append", SINCE(5, 3) },
	[XR_FEATURE_IMMEDIATES] = { "imm-value", "trace_probe_append", SINCE(5, 4), .decisive = true },
	[XR_FEATURE_ENTRY_ARGS_AT_RETURN] = { "return probes support", "store_trace_entry_data", SINCE(6, 9),
					      .decisive = true },
	[XR_FEATURE_SEMAPHORES] = { "ref_ctr_offset", "trace_probe_append", SINCE(4, 20) },
	[XR_FEATURE_KALLSYMS_ALL] = { .option = "KALLSYMS_ALL", .optional = true },
	[XR_FEATURE_KPROBE_EVENTS] = { NULL, "kprobe_dispatcher", .option = "KPROBE_EVENTS", .decisive = true,
				       .optional = true },
	[XR_FEATURE_UPROBE_EVENTS] = { NULL, "uprobe_dispatcher", .option = "UPROBE_EVENTS", .decisive = true,
				       .optional = true },
	[XR_FEATURE_FPROBE_EVENTS] = { "<func-name>", "trace_fprobe_create", .option = "FPROBE_EVENTS", SINCE(6, 5),
				       .decisive = true, .optional = true },
	[XR_FEATURE_SHARED_TRACEPOINTS] = { NULL, "tracepoint_user_put", .decisive = true, .optional = true },
	[XR_FEATURE_MAXACTIVE] = { "r[maxactive]", "print_type_symbol", SINCE(4, 12) },
	[XR_FEATURE_RETURN_SUFFIX] = { "%return", "trace_probe_create", SINCE(5, 10) },
	[XR_FEATURE_UNNAMED_EVENTS] = { "/][<event>]", "print_type_char", SINCE(6, 0) },
	[XR_FEATURE_SYMSTR] = { "symstr", "print_type_char", SINCE(6, 2) },
	[XR_FEATURE_CHAR] = { "char, string", "print_type_char", SINCE(6, 3), .decisive = true },
	[XR_FEATURE_DENTRY_TYPES] = { "%pd/%pD", "traceprobe_expand_dentry_args", SINCE(6, 10), .decisive = true },
	[XR_FEATURE_BTF_ARGS] = { "<argname>", "btf_find_func_proto", .option = "PROBE_EVENTS_BTF_ARGS", SINCE(6, 5),
				  .optional = true },
	[XR_FEATURE_UNIQUE_NAMES] = { NULL, "count_mod_symbols", .message = "The symbol is not unique", SINCE(6, 6) },
	[XR_FEATURE_NOTRACE_RULE] = { NULL, "within_notrace_func", .message = "Could not probe notrace function",
				      .optional = true },
	[XR_FEATURE_KPROBES_ON_FTRACE] = { NULL, "kprobe_ftrace_handler", .option = "KPROBES_ON_FTRACE",
					   .decisive = true, .optional = true },
	[XR_FEATURE_KASLR] = { .option = "RANDOMIZE_BASE", .optional = true },
	[XR_FEATURE_INSTANCES] = { NULL, "event_trace_add_tracer", BY_RELEASE(3, 10) },

	[XR_FEATURE_DOTTED_EVENTS] = { "<attached-group>", "eprobe_dyn_event_create", BY_RELEASE(5, 15),
				       .one_way = true },
	[XR_FEATURE_DASH_IN_GROUP] = { "/][<event>]", BY_RELEASE(5, 19), .one_way = true },
	[XR_FEATURE_RETURN_WITH_OFFSET] = { "place (kretprobe)", "kprobe_on_func_entry", BY_RELEASE(4, 12) },
	[XR_FEATURE_SIGNED_OFFSETS] = { NULL, "traceprobe_parse_event_name", BY_RELEASE(4, 16) },
	[XR_FEATURE_LIMITS_NAMES] = { NULL, "traceprobe_parse_event_name", BY_RELEASE(5, 0) },
	[XR_FEATURE_REFUSES_BUILTIN_NAMES] = { .message = "already used by another event", SINCE(5, 15) },
	[XR_FEATURE_EVENT_PROBES] = { NULL, "eprobe_dyn_event_create", SINCE(5, 15), .decisive = true,
				      .optional = true },
	/* This and the first three types came late in 2.6, where only a witness tells. */
	[XR_FEATURE_LONG_LINES] = { NULL, "fetch_bitfield_u8", BY_RELEASE(3, 0) },
	/* Nothing shows it, but no stable tree took it before the check for unique names. */
	[XR_FEATURE_COUNTS_NAMES_END] = { NULL, "count_mod_symbols", .message = "The symbol is not unique",
					  SINCE(5, 19) },
	[XR_FEATURE_WAITS_FOR_TRACEPOINT] = { NULL, "__tracepoint_probe_module_cb", BY_RELEASE(6, 12) },
	[XR_FEATURE_FPROBE_ON_GRAPH] = { NULL, "fprobe_fgraph_entry", BY_RELEASE(6, 14), .decisive = true },
	[XR_FEATURE_FPROBE_MATCHES_KALLSYMS] = { NULL, "filter_match_callback", BY_RELEASE(6, 14), .decisive = true },
	[XR_FEATURE_FPROBE_ATTACHES_LATE] = { NULL, "fprobe_count_ips_from_filter", BY_RELEASE(6, 17),
					      .decisive = true },

	[XR_FEATURE_TYPES] = { NULL, "print_type_u8", BY_RELEASE(3, 0) },
	[XR_FEATURE_STRINGS] = { NULL, "print_type_string", BY_RELEASE(3, 0) },
	[XR_FEATURE_BITFIELDS] = { NULL, "fetch_bitfield_u8", BY_RELEASE(3, 0) },
	[XR_FEATURE_CAPITAL_COMM] = { .message = "$COMM", SINCE(6, 0) },
	[XR_FEATURE_ARG_N_WHERE_POSSIBLE] = { NULL, "trace_probe_create", SINCE(5, 15) },
	[XR_FEATURE_TYPED_STACK] = { "<array-size>", "print_type_symbol", SINCE(4, 20), .decisive = true },
	[XR_FEATURE_SYSCALL_COPIES] = { NULL, "tracing_syscall_buf_write", SINCE(6, 19), .decisive = true },
	[XR_FEATURE_SYSCALL_NR_FIELD] = { .message = "__syscall_nr", BY_RELEASE(4, 6) },
	[XR_FEATURE_CURRENT] = { "$current", BY_RELEASE(7, 3) },
	[XR_FEATURE_PER_CPU_READS] = { "this_cpu_read(", BY_RELEASE(7, 3) },
	[XR_FEATURE_CASTS] = { "(structname[,field])", BY_RELEASE(7, 3) },
	[XR_FEATURE_LONG_ARGUMENTS] = { BY_RELEASE(7, 3) },
	[XR_FEATURE_NESTING_LIMIT] = { .message = "Too many nested typecasts", BY_RELEASE(7, 3) },
	[XR_FEATURE_RECORD_LIMIT] = { .message = "Event too big", SINCE(5, 19) },
	[XR_FEATURE_ENTRY_ARG_LIMIT] = { .message = "Too many entry arguments", BY_RELEASE(6, 14) },
	[XR_FEATURE_REFUSES_EXTRA_ARGS] = { .message = "Too many arguments are specified",
					    BY_RELEASE(6, 6),
					    .one_way = true },
	[XR_FEATURE_UPROBE_REFUSES_SYMBOLS] = { BY_RELEASE(6, 5) },

	[XR_FEATURE_FILTER_BIT_TESTS] = { BY_RELEASE(3, 11) },
	[XR_FEATURE_FILTER_NEGATION] = { NULL, "filter_pred_comm", BY_RELEASE(3, 19) },
	[XR_FEATURE_FILTER_TASK_FIELDS] = { NULL, "filter_pred_comm", BY_RELEASE(4, 3) },
	[XR_FEATURE_FILTER_CAPITALS] = { NULL, "regex_match_glob", BY_RELEASE(4, 5) },
	[XR_FEATURE_FILTER_GLOBS] = { NULL, "regex_match_glob", BY_RELEASE(4, 10) },
	[XR_FEATURE_FILTER_INDEXES] = { NULL, "add_rec_by_index", BY_RELEASE(5, 1) },
	[XR_FEATURE_FILTER_USER_STRINGS] = { NULL, "filter_pred_pchar_user", .message = ".ustring", BY_RELEASE(5, 17),
					     .one_way = true },
	[XR_FEATURE_FILTER_FUNCTIONS] = { .message = "Function not found", BY_RELEASE(6, 3) },
	[XR_FEATURE_FILTER_CPU_LISTS] = { .message = "Invalid cpulist", BY_RELEASE(6, 6) },
	[XR_FEATURE_EVENT_PROBE_FILTERS] = { .message = "No filter rule after", BY_RELEASE(6, 1) },
	/* Stable trees took it too, but nothing shows that. */
	[XR_FEATURE_EVENT_PROBE_POINTERS] = { BY_RELEASE(7, 3) },
	[XR_FEATURE_BARE_EVENT_FIELDS] = { BY_RELEASE(7, 2) },

	[XR_FEATURE_BOOT_PARAMETER] = { NULL, "set_kprobe_boot_events", BY_RELEASE(5, 3) },
	/* Nothing shows it, but every stable tree took it before it took the check for unique names. */
	[XR_FEATURE_LARGE_BOOTCONFIG] = { NULL, "count_mod_symbols", .message = "The symbol is not unique",
					  BY_RELEASE(6, 3), .one_way = true },
	[XR_FEATURE_BOOTCONFIG_ALL_KINDS] = { NULL, "trace_boot_add_probe_event", BY_RELEASE(7, 3) },
	[XR_FEATURE_INSTANCE_PARAMETER] = { NULL, "boot_instance", BY_RELEASE(6, 3) },
	[XR_FEATURE_AWAITS_MODULE_EVENTS] = { "module events via: :mod:", BY_RELEASE(6, 14) },

	[XR_FEATURE_UNIQUE_MODULE_NAMES] = { NULL, "validate_probe_symbol", BY_RELEASE(6, 11) },
	[XR_FEATURE_VMLINUX_NAMES_FIRST] = { BY_RELEASE(7, 3) },
	[XR_FEATURE_REFUSES_UNKNOWN_SYMBOLS] = { NULL, "print_type_symbol", BY_RELEASE(4, 20) },
	[XR_FEATURE_KEEPS_LLVM_SUFFIX] = { .retired = "cleanup_symbol_name", BY_RELEASE(6, 12) },
	[XR_FEATURE_LISTS_TABLE_BOUNDS] = { SINCE(6, 12) },
	[XR_FEATURE_LISTS_HYPERVISOR] = { NULL, "hyp_alloc_private_va_range", BY_RELEASE(5, 19), .decisive = true },

	[XR_FEATURE_WAITS_AT_ANY_ADDRESS] = { NULL, "arch_adjust_kprobe_addr", BY_RELEASE(5, 18) },
	[XR_FEATURE_NOTRACE_OPTION] = { BY_RELEASE(4, 19) },
	[XR_FEATURE_BANS_PARTS] = { BY_RELEASE(5, 1) },
	[XR_FEATURE_SLOTS_ON_DEMAND] = { .retired = "kprobes_insn_page", BY_RELEASE(6, 12) },
	[XR_FEATURE_REFUSES_ALL_TRAPS] = { BY_RELEASE(6, 9) },
	[XR_FEATURE_COMPRESSED_JUMPS] = { NULL, "simulate_c_j", BY_RELEASE(6, 6) },
	[XR_FEATURE_SITE_IS_SECOND_WORD] = { NULL, "arch_ftrace_get_symaddr", BY_RELEASE(6, 16), .decisive = true },
	[XR_FEATURE_EMULATES_BRANCHES] = { NULL, "kprobe_emulate_ret", BY_RELEASE(5, 13), .decisive = true },
	[XR_FEATURE_NARROW_EXCLUSIVE_SCAN] = { BY_RELEASE(7, 3) },
	[XR_FEATURE_REFUSES_EXCEPTION_SITES] = { .callers = { "can_probe", "arch_prepare_kprobe" },
						 .callee = "s390_search_extables",
						 BY_RELEASE(7, 3) },
	[XR_FEATURE_ENTRY_REACHES_SITE] = { .callers = { "arch_kprobe_on_func_entry", "arch_adjust_kprobe_addr" },
					    .callee = "ftrace_location",
					    BY_RELEASE(6, 13) },
	[XR_FEATURE_SITES_OUT_OF_LINE] = { NULL, "ftrace_ool_stub_text_end", .option = "PPC_FTRACE_OUT_OF_LINE",
					   BY_RELEASE(6, 13), .decisive = true },

	[XR_FEATURE_TRAMPOLINE_STRUCTS] = { BY_RELEASE(6, 1) },
	[XR_FEATURE_TRAMPOLINE_UNIONS] = { BY_RELEASE(6, 18) },
	[XR_FEATURE_TRAMPOLINE_STACK_ARGS] = { BY_RELEASE(6, 6) },
	[XR_FEATURE_DENIES_NORETURN_EXITS] = { .message = "__noreturn function", SINCE(6, 15) },
	[XR_FEATURE_OPEN_SYSCALLS] = { BY_RELEASE(7, 1) },
	[XR_FEATURE_KFUNC_ADDRESSES] = { .message = "KIND_VAR or KIND_FUNC", BY_RELEASE(6, 4), .one_way = true },
	[XR_FEATURE_LAZY_GLOBAL_FUNCTIONS] = { .message = "is global and assumed valid",
					       BY_RELEASE(6, 8),
					       .one_way = true },

	[XR_FEATURE_FLUSHES_IN_SOFTIRQ] = { .retired = "kretprobe_hash_lock",
					    .callers = { "delayed_put_task_struct" },
					    .callee = "kprobe_flush_task",
					    BY_RELEASE(5, 16) },
	/* Nothing shows it, but that function went in the same release. */
	[XR_FEATURE_EAGER_SOFTIRQS] = { .retired = "generic_file_splice_read", BY_RELEASE(6, 5) },
	[XR_FEATURE_TREE_RCU] = { NULL, "rcu_gp_kthread", .option = "TREE_RCU", .decisive = true, .optional = true },
};

/* The rows that arch/ is told of, each as the rule that held before it. */
static const struct {
	enum xr_feature feature;
	enum xr_older_rule before;
} older_rules[] = {
	{ XR_FEATURE_REFUSES_ALL_TRAPS, XR_TAKES_SOME_TRAPS },
	{ XR_FEATURE_EMULATES_BRANCHES, XR_STEPS_BRANCHES },
	{ XR_FEATURE_COMPRESSED_JUMPS, XR_REFUSES_COMPRESSED_JUMPS },
	{ XR_FEATURE_SITE_IS_SECOND_WORD, XR_SITE_IS_FIRST_WORD },
	{ XR_FEATURE_NARROW_EXCLUSIVE_SCAN, XR_WIDE_EXCLUSIVE_SCAN },
	{ XR_FEATURE_REFUSES_EXCEPTION_SITES, XR_TAKES_EXCEPTION_SITES },
	{ XR_FEATURE_ENTRY_REACHES_SITE, XR_FIXED_ENTRY_WINDOW },
	{ XR_FEATURE_SITES_OUT_OF_LINE, XR_SITES_IN_LINE },
};

struct xr_kernel {
	struct xr_bytes readme;
	bool readme_sought;
	bool asked[XR_FEATURE_COUNT];
	enum xr_answer answers[XR_FEATURE_COUNT];
};

enum {
	MAX_RODATA_SEARCH = 32 << 20,
	MAX_README = 64 << 10,
};

static enum xr_answer answer_of(bool yes)
{
	return yes ? XR_YES : XR_NO;
}

static bool has_function(const struct xr_object *vmlinux, const char *name)
{
	return vmlinux && xr_symtab_family(vmlinux->symtab, name);
}

static bool lists_whole_kernel(const struct xr_object *vmlinux)
{
	return vmlinux && xr_symtab_is_whole_kernel(vmlinux->symtab);
}

static bool lists_kprobes(const struct xr_object *vmlinux)
{
	return has_function(vmlinux, "start_kernel") && has_function(vmlinux, "register_kprobe") &&
	       !vmlinux->symtab->from_btf;
}

static struct xr_bytes read_only_data(const struct xr_object *vmlinux)
{
	const struct xr_section *section = vmlinux->elf ? xr_elf_section(vmlinux->elf, ".rodata") : NULL;
	uint64_t start;

	if (section)
		return xr_slice_head(section->bytes, MAX_RODATA_SEARCH);
	if (xr_object_address_of(vmlinux, "__start_rodata", &start) || xr_object_address_of(vmlinux, "_etext", &start))
		return xr_slice_head(xr_object_bytes(vmlinux, start), MAX_RODATA_SEARCH);
	return (struct xr_bytes){ 0 };
}

static struct xr_bytes find_readme(const struct xr_object *vmlinux)
{
	static const char title[] = "tracing mini-HOWTO:";
	struct xr_bytes text = { 0 };

	for (const struct xr_symbol *symbol = xr_symtab_family(vmlinux->symtab, "readme_msg"); symbol && !text.data;
	     symbol = xr_symtab_family_next(vmlinux->symtab, symbol))
		text = xr_bytes_find(xr_slice_head(xr_object_bytes(vmlinux, symbol->address), MAX_README), title,
				     sizeof(title) - 1);
	if (!text.data)
		text = xr_bytes_find(read_only_data(vmlinux), title, sizeof(title) - 1);

	const char *string = xr_string_at(xr_slice_head(text, MAX_README), 0);

	/* Before 4.8 it said nothing of probes, and so rules nothing out. */
	return string && strstr(string, "fetcharg") ? xr_slice_head(text, strlen(string)) : (struct xr_bytes){ 0 };
}

static enum xr_answer text_holds(struct xr_bytes text, const char *phrase, const struct evidence *signs)
{
	if (text.data && xr_bytes_find(text, phrase, strlen(phrase)).data)
		return XR_YES;
	return text.data && !signs->one_way ? XR_NO : XR_CANNOT_TELL;
}

static enum xr_answer from_image(struct xr_kernel *kernel, const struct xr_object *vmlinux,
				 const struct evidence *signs)
{
	if (signs->readme && !kernel->readme_sought) {
		kernel->readme = find_readme(vmlinux);
		kernel->readme_sought = true;
	}

	enum xr_answer answer = signs->readme ? text_holds(kernel->readme, signs->readme, signs) : XR_CANNOT_TELL;

	if (answer != XR_CANNOT_TELL)
		return answer;
	if (signs->witness && has_function(vmlinux, signs->witness))
		return XR_YES;
	if ((signs->decisive && lists_whole_kernel(vmlinux)) ||
	    (signs->retired && has_function(vmlinux, signs->retired)))
		return XR_NO;
	return signs->message ? text_holds(read_only_data(vmlinux), signs->message, signs) : XR_CANNOT_TELL;
}

enum xr_answer xr_function_calls(struct xr_object *object, const struct xr_symbol *caller,
				 const struct xr_symbol *callee)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, caller);
	struct xr_range extent = { callee->address, xr_object_symbol_end(object, callee) }; /* for a local entry */

	XR_EACH (step, &flow.steps)
		if (xr_range_holds(extent, step->target))
			return XR_YES;
	/* With long calls, as on MIPS, the code does not show whom it calls. */
	XR_EACH (step, &flow.steps)
		if (step->instruction.transfer == XR_CALLS)
			return XR_NO;
	return XR_CANNOT_TELL;
}

static enum xr_answer from_calls(struct xr_object *vmlinux, const struct evidence *signs)
{
	const struct xr_symbol *callee = signs->callee ? xr_symtab_family(vmlinux->symtab, signs->callee) : NULL;

	for (size_t i = 0; callee && i < XR_COUNT(signs->callers) && signs->callers[i]; i++) {
		const struct xr_symbol *caller = xr_symtab_family(vmlinux->symtab, signs->callers[i]);

		/* Other files use a name as plain as can_probe too. */
		if (caller && !xr_symtab_family_next(vmlinux->symtab, caller))
			return xr_function_calls(vmlinux, caller, callee);
	}
	return XR_CANNOT_TELL;
}

/* Only the narrow scan's mask can be an operand of `and`; the wide one's has to be moved into a register. */
static enum xr_answer scans_narrowly(const struct xr_object *vmlinux)
{
	const uint32_t and_narrow_mask = 0x120a1c00, move_wide_mask = 0x52a7e800;
	const struct xr_symbol *symbol = xr_symtab_family(vmlinux->symtab, "arm_kprobe_decode_insn");
	struct xr_bytes code = symbol ? xr_slice_head(xr_object_bytes(vmlinux, symbol->address),
						      xr_object_symbol_end(vmlinux, symbol) - symbol->address)
				      : (struct xr_bytes){ 0 };

	for (size_t at = 0; at < code.size; at += 4) {
		uint64_t word = xr_uint_at(code, at, 4, false);

		if (word >> 10 == and_narrow_mask >> 10 || word >> 5 == move_wide_mask >> 5)
			return answer_of(word >> 10 == and_narrow_mask >> 10);
	}
	return XR_CANNOT_TELL;
}

static enum xr_answer from_config(struct xr_target *target, const char *option)
{
	const char *value = option ? xr_target_config(target, option) : NULL;

	return value ? answer_of(!xr_equal(value, "n")) : XR_CANNOT_TELL;
}

static size_t symbols_between(const struct xr_object *vmlinux, const char *start_name, const char *end_name)
{
	struct xr_range range;

	if (!xr_object_range(vmlinux, start_name, end_name, &range))
		return 0;
	return xr_symtab_lower_bound(vmlinux->symtab, range.end) - xr_symtab_lower_bound(vmlinux->symtab, range.start);
}

/* The length of kallsyms' own array of addresses shows in a map too, and says whether data is in it. */
static enum xr_answer lists_data_symbols(const struct xr_object *vmlinux)
{
	const struct xr_symtab *tab = vmlinux->symtab;

	if (tab->from_kallsyms)
		return lists_whole_kernel(vmlinux) ? answer_of(xr_symtab_find(tab, "init_task")) : XR_CANNOT_TELL;

	const struct xr_symbol *offsets = xr_symtab_find(tab, "kallsyms_offsets");
	const struct xr_symbol *array = offsets ? offsets : xr_symtab_find(tab, "kallsyms_addresses");
	size_t text =
		symbols_between(vmlinux, "_stext", "_etext") + symbols_between(vmlinux, "_sinittext", "_einittext");

	if (!array || !text || xr_symtab_end(tab, array) == UINT64_MAX)
		return XR_CANNOT_TELL;

	uint64_t listed = (xr_symtab_end(tab, array) - array->address) / (offsets ? 4 : vmlinux->arch.abi->word_size);

	return answer_of(listed > text + text / 16);
}

static enum xr_answer has_notrace_rule(struct xr_target *target)
{
	const struct xr_object *vmlinux = xr_vmlinux(target);

	if (lists_whole_kernel(vmlinux) && !has_function(vmlinux, "ftrace_set_filter_ip"))
		return XR_NO;
	if (has_function(vmlinux, "__within_notrace_func"))
		return XR_YES;
	if (from_config(target, "DYNAMIC_FTRACE") == XR_NO || from_config(target, "KPROBE_EVENTS_ON_NOTRACE") == XR_YES)
		return XR_NO;
	if (from_config(target, "DYNAMIC_FTRACE") == XR_YES && xr_kernel_follows(target, XR_FEATURE_NOTRACE_OPTION))
		return XR_YES;
	return XR_CANNOT_TELL;
}

/* Features that take more than a row of the table. */
static enum xr_answer from_reasoning(struct xr_target *target, enum xr_feature feature)
{
	const struct xr_object *vmlinux = xr_vmlinux(target);
	const struct xr_abi *abi = target->arch.abi;

	switch (feature) {
	case XR_FEATURE_KALLSYMS_ALL:
		return vmlinux ? lists_data_symbols(vmlinux) : XR_CANNOT_TELL;
	case XR_FEATURE_NOTRACE_RULE:
		return has_notrace_rule(target);
	case XR_FEATURE_KPROBES_ON_FTRACE:
		if (lists_kprobes(vmlinux))
			return XR_NO; /* its handler would be beside them */
		return abi->kprobes.always_probes_ftrace_sites ? XR_YES : XR_CANNOT_TELL;
	case XR_FEATURE_SITE_IS_SECOND_WORD:
		return lists_kprobes(vmlinux) ? XR_NO : XR_CANNOT_TELL;
	case XR_FEATURE_FLUSHES_IN_SOFTIRQ:
		return has_function(vmlinux, "register_kprobe") && !has_function(vmlinux, "kprobe_flush_task")
			       ? XR_NO
			       : XR_CANNOT_TELL;
	case XR_FEATURE_NARROW_EXCLUSIVE_SCAN:
		return vmlinux ? scans_narrowly(vmlinux) : XR_CANNOT_TELL;
	case XR_FEATURE_BTF_ARGS:
		return lists_whole_kernel(vmlinux) && !has_function(vmlinux, "print_type_char") ? XR_NO
												: XR_CANNOT_TELL;
	case XR_FEATURE_ARG_N:
		if (abi->kprobes.lacks_arg_access && !xr_target_is_user(target))
			return from_config(target, evidence[feature].option) == XR_YES ? XR_YES : XR_NO;
		return abi->kprobes.has_arg_access && xr_kernel_has(target, XR_FEATURE_ARG_N_WHERE_POSSIBLE) == XR_YES
			       ? XR_YES
			       : XR_CANNOT_TELL;
	case XR_FEATURE_KEEPS_LLVM_SUFFIX: /* the code that drops it holds it as a string of its own */
		return vmlinux && xr_bytes_find(read_only_data(vmlinux), "\0.llvm.", sizeof("\0.llvm.")).data
			       ? XR_NO
			       : XR_CANNOT_TELL;
	case XR_FEATURE_KPROBE_EVENTS: /* spelled so until 4.11 */
		return from_config(target, "KPROBE_EVENT") == XR_YES ? XR_YES : XR_CANNOT_TELL;
	case XR_FEATURE_UPROBE_EVENTS:
		return from_config(target, "UPROBE_EVENT") == XR_YES ? XR_YES : XR_CANNOT_TELL;
	default:
		return XR_CANNOT_TELL;
	}
}

static unsigned take_number(const char **text)
{
	unsigned number = 0;

	for (; xr_is_digit(**text); ++*text)
		number = XR_MIN(number * 10 + (unsigned)(**text - '0'), 255U);
	return number;
}

/* 0 if the release is unknown. */
static unsigned version_of(const struct xr_target *target)
{
	const char *text = target->release ? target->release : "";
	unsigned major = take_number(&text);

	if (!major || *text++ != '.')
		return 0;
	return VERSION(major, take_number(&text));
}

static enum xr_answer from_release(const struct xr_target *target, const struct evidence *signs)
{
	unsigned version = version_of(target);

	if (!version || signs->optional)
		return XR_CANNOT_TELL;
	if (version >= signs->since)
		return XR_YES;
	return signs->by_release ? XR_NO : XR_CANNOT_TELL; /* it may carry a backport */
}

static enum xr_answer detect(struct xr_target *target, enum xr_feature feature)
{
	const struct evidence *signs = &evidence[feature];
	const struct xr_object *vmlinux = xr_vmlinux(target);

	/* The README promises these even where there is no $argN. */
	if (feature == XR_FEATURE_ENTRY_ARGS_AT_RETURN && xr_kernel_has(target, XR_FEATURE_ARG_N) == XR_NO)
		return XR_NO;

	enum xr_answer answer = vmlinux ? from_image(target->kernel, vmlinux, signs) : XR_CANNOT_TELL;

	if (answer == XR_CANNOT_TELL && vmlinux)
		answer = from_calls(target->main, signs);
	if (answer == XR_CANNOT_TELL)
		answer = from_reasoning(target, feature);
	if (answer == XR_CANNOT_TELL)
		answer = from_config(target, signs->option);
	return answer == XR_CANNOT_TELL ? from_release(target, signs) : answer;
}

static struct xr_kernel *kernel_of(struct xr_target *target)
{
	if (!target->kernel)
		target->kernel = XR_NEW(target->arena, struct xr_kernel, 1);
	return target->kernel;
}

enum xr_answer xr_kernel_has(struct xr_target *target, enum xr_feature feature)
{
	if (xr_target_is_user(target))
		return XR_CANNOT_TELL;
	if (!kernel_of(target)->asked[feature]) {
		target->kernel->answers[feature] = detect(target, feature);
		target->kernel->asked[feature] = true;
	}
	return target->kernel->answers[feature];
}

bool xr_kernel_follows(struct xr_target *target, enum xr_feature feature)
{
	enum xr_answer answer = xr_kernel_has(target, feature);
	unsigned version = version_of(target);

	return answer == XR_CANNOT_TELL ? !version || version >= evidence[feature].since : answer == XR_YES;
}

unsigned xr_older_rules(struct xr_target *target)
{
	unsigned older = 0;

	for (size_t i = 0; i < XR_COUNT(older_rules); i++)
		if (target->arch.abi->kprobes.older_rules & older_rules[i].before &&
		    !xr_kernel_follows(target, older_rules[i].feature))
			older |= older_rules[i].before;
	return older;
}

const char *xr_unproved_release_note(struct xr_arena *arena, const struct xr_target *target)
{
	if (version_of(target) <= NEWEST_PROVED)
		return NULL;
	return xr_format(
		arena,
		"Linux %s is newer than %d.%d, the newest that this xresolve was proved on; a rule that has changed "
		"since is seen only if the files show it",
		target->release, NEWEST_PROVED >> 8, NEWEST_PROVED & 0xff);
}

bool xr_feature_is_assumed(const struct xr_target *target, enum xr_feature feature)
{
	unsigned since = evidence[feature].since;

	return !since || (since <= VERSION(5, 10) && !evidence[feature].optional && !version_of(target));
}

const char *xr_feature_requirement(struct xr_arena *arena, enum xr_feature feature)
{
	const struct evidence *signs = &evidence[feature];
	struct xr_text text = { .arena = arena };

	if (signs->since)
		xr_text_format(&text, "Linux %u.%u", signs->since >> 8, signs->since & 0xff);
	if (signs->option)
		xr_text_format(&text, "%sCONFIG_%s", signs->since ? " and " : "", signs->option);
	return xr_text_string(&text);
}
