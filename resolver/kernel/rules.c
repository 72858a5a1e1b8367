#include "kernel/rules.h"

#include "input/config.h"

enum {
	NEWEST_PROVED = XR_RELEASE(7, 3)
};

#define SINCE(major, minor) .since = XR_RELEASE(major, minor)
#define BY_RELEASE(major, minor) SINCE(major, minor), .by_release = true

const struct xr_evidence xr_evidence[XR_FEATURE_COUNT] = {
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
	[XR_FEATURE_TRAPS_AS_NMI] = { NULL, "irqentry_nmi_enter", .option = "GENERIC_ENTRY", BY_RELEASE(6, 4),
				      .decisive = true },
	/* It came after 6.12, and this is the first release that was seen to have it. */
	[XR_FEATURE_RECORDS_IN_NMI] = { .option = "ARCH_HAVE_NMI_SAFE_CMPXCHG", BY_RELEASE(7, 2) },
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

unsigned xr_version_of(const struct xr_target *target)
{
	XR_SCRATCH(scratch);
	const char *stated = target->release ? target->release : xr_config_release(scratch, target->config);
	struct xr_release release = xr_parse_release(stated ? stated : "");

	return release.major ? XR_RELEASE(XR_MIN(release.major, 255U), XR_MIN(release.minor, 255U)) : 0;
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
	if (xr_version_of(target) <= NEWEST_PROVED)
		return NULL;
	return xr_format(
		arena,
		"Linux %s is newer than %d.%d, the newest that this xresolve was proved on; a rule that has changed "
		"since is seen only if the files show it",
		target->release, NEWEST_PROVED >> 8, NEWEST_PROVED & 0xff);
}
