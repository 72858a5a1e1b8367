/* The rules that differ between kernels. The releases are those whose sources first show each rule. */
#include "kernel/features.h"
#include "unit.h"

#define FEW_ROWS "c0100000 T _stext\nc0100500 T vfs_read\n"
#define WHOLE_KERNEL FEW_ROWS "c0100100 T schedule\nc0100200 T do_exit\nc0100300 T panic\nc0100400 T start_kernel\n"
#define ROW(feature) #feature, XR_FEATURE_##feature

static struct xr_target *open_kernel(const char *rows, const char *symbol, const char *release)
{
	XR_SCRATCH(arena);
	const char *map = xr_format(arena, "%sc0100600 t %s\nc0200000 T _etext\n", rows, symbol);
	const char *paths[] = { temporary_file(map, strlen(map)), NULL };
	struct xr_target_opts opts = { .size = sizeof(opts), .paths = paths, .arch = "ppc32" };
	struct xr_target *target;
	struct xr_error err;

	if (xr_target_open(&opts, &target, &err) != XR_OK)
		fail_msg("%s: %s", err.file, err.message);
	target->release = release;
	return target;
}

static bool follows(enum xr_feature feature, const char *rows, const char *symbol, const char *release)
{
	struct xr_target *target = open_kernel(rows, symbol, release);
	bool answer = xr_kernel_follows(target, feature);

	xr_target_close(target);
	return answer;
}

static const struct {
	const char *name;
	enum xr_feature feature;
	const char *last_without, *first_with; /* NULL: the configuration decides, in any release */
	const char *witness;
} rules[] = {
	{ ROW(SHARED_EVENTS), "5.3.18", "5.4.0", "trace_probe_append" },
	{ ROW(HEX_TYPES), "4.8", "4.9", "print_type_x8" },
	{ ROW(COMM), "4.7", "4.8", "print_type_x8" },
	{ ROW(ARG_N), "4.19.300", "4.20", NULL },
	{ ROW(ARRAYS), "4.19", "4.20", "print_type_symbol" },
	{ ROW(USER_ACCESS), "5.2", "5.3", "trace_probe_append" },
	{ ROW(IMMEDIATES), "5.3", "5.4", "trace_probe_append" },
	{ ROW(ENTRY_ARGS_AT_RETURN), "6.8", "6.9", "store_trace_entry_data" },
	{ ROW(SEMAPHORES), "4.19", "4.20", "trace_probe_append" },
	{ ROW(KALLSYMS_ALL), NULL, NULL, NULL },
	{ ROW(KPROBE_EVENTS), NULL, NULL, "kprobe_dispatcher" },
	{ ROW(UPROBE_EVENTS), NULL, NULL, "uprobe_dispatcher" },
	{ ROW(FPROBE_EVENTS), "6.4", "6.5", "trace_fprobe_create" },
	{ ROW(SHARED_TRACEPOINTS), NULL, NULL, "tracepoint_user_put" },
	{ ROW(MAXACTIVE), "4.11", "4.12", "print_type_symbol" },
	{ ROW(RETURN_SUFFIX), "5.9", "5.10", "trace_probe_create" },
	{ ROW(UNNAMED_EVENTS), "5.19", "6.0", "print_type_char" },
	{ ROW(SYMSTR), "6.1", "6.2", "print_type_char" },
	{ ROW(CHAR), "6.2", "6.3", "print_type_char" },
	{ ROW(DENTRY_TYPES), "6.9", "6.10", "traceprobe_expand_dentry_args" },
	{ ROW(BTF_ARGS), "6.4", "6.5", "btf_find_func_proto" },
	{ ROW(UNIQUE_NAMES), "6.5", "6.6", "count_mod_symbols" },
	{ ROW(NOTRACE_RULE), NULL, NULL, "within_notrace_func" },
	{ ROW(KPROBES_ON_FTRACE), NULL, NULL, "kprobe_ftrace_handler" },
	{ ROW(KASLR), NULL, NULL, NULL },
	{ ROW(DOTTED_EVENTS), "5.14", "5.15", "eprobe_dyn_event_create" },
	{ ROW(DASH_IN_GROUP), "5.18", "5.19", NULL },
	{ ROW(RETURN_WITH_OFFSET), "4.11", "4.12", "kprobe_on_func_entry" },
	{ ROW(SIGNED_OFFSETS), "4.15", "4.16", "traceprobe_parse_event_name" },
	{ ROW(LIMITS_NAMES), "4.20", "5.0", "traceprobe_parse_event_name" },
	{ ROW(REFUSES_BUILTIN_NAMES), "5.14", "5.15", NULL },
	{ ROW(CAPITAL_COMM), "5.19", "6.0", NULL },
	{ ROW(REFUSES_UNKNOWN_SYMBOLS), "4.19", "4.20", "print_type_symbol" },
	{ ROW(BANS_PARTS), "5.0", "5.1", NULL },
	{ ROW(EVENT_PROBES), "5.14", "5.15", "eprobe_dyn_event_create" },
	{ ROW(WAITS_FOR_TRACEPOINT), "6.11", "6.12", "__tracepoint_probe_module_cb" },
	{ ROW(FPROBE_ON_GRAPH), "6.13", "6.14", "fprobe_fgraph_entry" },
	{ ROW(FPROBE_MATCHES_KALLSYMS), "6.13", "6.14", "filter_match_callback" },
	{ ROW(FPROBE_ATTACHES_LATE), "6.16", "6.17", "fprobe_count_ips_from_filter" },
	{ ROW(ARG_N_WHERE_POSSIBLE), "5.14", "5.15", "trace_probe_create" },
	{ ROW(TYPED_STACK), "4.19", "4.20", "print_type_symbol" },
	{ ROW(SYSCALL_COPIES), "6.18", "6.19", "tracing_syscall_buf_write" },
	{ ROW(CURRENT), "7.2", "7.3", NULL },
	{ ROW(PER_CPU_READS), "7.2", "7.3", NULL },
	{ ROW(CASTS), "7.2", "7.3", NULL },
	{ ROW(LONG_ARGUMENTS), "7.2", "7.3", NULL },
	{ ROW(NESTING_LIMIT), "7.2", "7.3", NULL },
	{ ROW(RECORD_LIMIT), "5.18", "5.19", NULL },
	{ ROW(ENTRY_ARG_LIMIT), "6.13", "6.14", NULL },
	{ ROW(REFUSES_EXTRA_ARGS), "6.5", "6.6", NULL },
	{ ROW(UPROBE_REFUSES_SYMBOLS), "6.4", "6.5", NULL },
	{ ROW(COUNTS_NAMES_END), "5.18", "5.19", "count_mod_symbols" },
	{ ROW(LONG_LINES), "2.6.38", "3.0", "fetch_bitfield_u8" },
	{ ROW(TYPES), "2.6.34", "3.0", "print_type_u8" },
	{ ROW(STRINGS), "2.6.35", "3.0", "print_type_string" },
	{ ROW(BITFIELDS), "2.6.38", "3.0", "fetch_bitfield_u8" },
	{ ROW(SYSCALL_NR_FIELD), "4.5", "4.6", NULL },
	{ ROW(FILTER_BIT_TESTS), "3.10", "3.11", NULL },
	{ ROW(FILTER_NEGATION), "3.18", "3.19", "filter_pred_comm" },
	{ ROW(FILTER_TASK_FIELDS), "4.2", "4.3", "filter_pred_comm" },
	{ ROW(FILTER_CAPITALS), "4.4", "4.5", "regex_match_glob" },
	{ ROW(FILTER_GLOBS), "4.9", "4.10", "regex_match_glob" },
	{ ROW(FILTER_INDEXES), "5.0", "5.1", "add_rec_by_index" },
	{ ROW(FILTER_USER_STRINGS), "5.16", "5.17", "filter_pred_pchar_user" },
	{ ROW(FILTER_FUNCTIONS), "6.2", "6.3", NULL },
	{ ROW(FILTER_CPU_LISTS), "6.5", "6.6", NULL },
	{ ROW(EVENT_PROBE_FILTERS), "6.0", "6.1", NULL },
	{ ROW(EVENT_PROBE_POINTERS), "7.2", "7.3", NULL },
	{ ROW(BARE_EVENT_FIELDS), "7.1", "7.2", NULL },
	{ ROW(BOOT_PARAMETER), "5.2", "5.3", "set_kprobe_boot_events" },
	{ ROW(LARGE_BOOTCONFIG), "6.2", "6.3", "count_mod_symbols" },
	{ ROW(BOOTCONFIG_ALL_KINDS), "7.2", "7.3", "trace_boot_add_probe_event" },
	{ ROW(INSTANCES), "3.9", "3.10", "event_trace_add_tracer" },
	{ ROW(INSTANCE_PARAMETER), "6.2", "6.3", "boot_instance" },
	{ ROW(AWAITS_MODULE_EVENTS), "6.13", "6.14", NULL },
	{ ROW(UNIQUE_MODULE_NAMES), "6.10", "6.11", "validate_probe_symbol" },
	{ ROW(VMLINUX_NAMES_FIRST), "7.2", "7.3", NULL },
	{ ROW(KEEPS_LLVM_SUFFIX), "6.11", "6.12", NULL },
	{ ROW(LISTS_TABLE_BOUNDS), "6.11", "6.12", NULL },
	{ ROW(LISTS_HYPERVISOR), "5.18", "5.19", "hyp_alloc_private_va_range" },
	{ ROW(WAITS_AT_ANY_ADDRESS), "5.17", "5.18", "arch_adjust_kprobe_addr" },
	{ ROW(NOTRACE_OPTION), "4.18", "4.19", NULL },
	{ ROW(SLOTS_ON_DEMAND), "6.11", "6.12", NULL },
	{ ROW(REFUSES_ALL_TRAPS), "6.8", "6.9", NULL },
	{ ROW(COMPRESSED_JUMPS), "6.5", "6.6", "simulate_c_j" },
	{ ROW(SITE_IS_SECOND_WORD), "6.15", "6.16", "arch_ftrace_get_symaddr" },
	{ ROW(EMULATES_BRANCHES), "5.12", "5.13", "kprobe_emulate_ret" },
	{ ROW(NARROW_EXCLUSIVE_SCAN), "7.2", "7.3", NULL },
	{ ROW(REFUSES_EXCEPTION_SITES), "7.2", "7.3", NULL },
	{ ROW(ENTRY_REACHES_SITE), "6.12", "6.13", NULL },
	{ ROW(SITES_OUT_OF_LINE), "6.12", "6.13", "ftrace_ool_stub_text_end" },
	{ ROW(TRAMPOLINE_STRUCTS), "6.0", "6.1", NULL },
	{ ROW(TRAMPOLINE_UNIONS), "6.17", "6.18", NULL },
	{ ROW(TRAMPOLINE_STACK_ARGS), "6.5", "6.6", NULL },
	{ ROW(DENIES_NORETURN_EXITS), "6.14", "6.15", NULL },
	{ ROW(OPEN_SYSCALLS), "7.0", "7.1", NULL },
	{ ROW(KFUNC_ADDRESSES), "6.3", "6.4", NULL },
	{ ROW(LAZY_GLOBAL_FUNCTIONS), "6.7", "6.8", NULL },
	{ ROW(FLUSHES_IN_SOFTIRQ), "5.15", "5.16", NULL },
	{ ROW(EAGER_SOFTIRQS), "6.4", "6.5", NULL },
	{ ROW(TREE_RCU), NULL, NULL, "rcu_gp_kthread" },
	{ ROW(TRAPS_AS_NMI), "6.3", "6.4", "irqentry_nmi_enter" },
	{ ROW(RECORDS_IN_NMI), "6.12", "7.2", NULL },
};

static void test_every_rule_has_a_row(void **state)
{
	(void)state;
	assert_int_equal(XR_COUNT(rules), XR_FEATURE_COUNT);
}

static void test_the_release_decides_what_nothing_shows(void **state)
{
	(void)state;
	for (size_t i = 0; i < XR_COUNT(rules); i++) {
		if (!rules[i].first_with)
			continue;
		assert_row_int(rules[i].name, follows(rules[i].feature, FEW_ROWS, "f", rules[i].last_without), false);
		assert_row_int(rules[i].name, follows(rules[i].feature, FEW_ROWS, "f", rules[i].first_with), true);
	}
}

static void test_an_unknown_release_is_taken_for_new(void **state)
{
	struct xr_target *target = open_kernel(FEW_ROWS, "f", NULL);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rules); i++) {
		assert_row_int(rules[i].name, xr_kernel_has(target, rules[i].feature), XR_CANNOT_TELL);
		assert_row_int(rules[i].name, xr_kernel_follows(target, rules[i].feature), true);
	}
	xr_target_close(target);
}

static void test_evidence_beats_the_release(void **state)
{
	(void)state;
	for (size_t i = 0; i < XR_COUNT(rules); i++) {
		struct xr_target *backport =
			rules[i].witness ? open_kernel(FEW_ROWS, rules[i].witness, "3.10.0") : NULL;

		if (backport)
			assert_row_int(rules[i].name, xr_kernel_has(backport, rules[i].feature), XR_YES);
		xr_target_close(backport);
	}
	assert_false(follows(XR_FEATURE_FPROBE_ON_GRAPH, WHOLE_KERNEL, "f", "7.3.0"));
	assert_false(follows(XR_FEATURE_SLOTS_ON_DEMAND, FEW_ROWS, "kprobes_insn_page", "7.3.0"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_rule_has_a_row),
		cmocka_unit_test(test_the_release_decides_what_nothing_shows),
		cmocka_unit_test(test_an_unknown_release_is_taken_for_new),
		cmocka_unit_test(test_evidence_beats_the_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
