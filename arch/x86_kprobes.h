/* One kprobes code serves 32-bit and 64-bit x86, so their tables share its rules. */
#pragma once

#include "arch/abi.h"

static const struct xr_symbol_range xr_x86_blacklisted[] = {
	{ "__entry_text_start", "__entry_text_end" },
	{ 0 },
};

/* clang-format off */
#define XR_X86_KPROBE_FIELDS \
	.kprobes.blacklisted = xr_x86_blacklisted, \
	.kprobes.no_return_probe = "__switch_to", \
	.kprobes.older_rules = XR_TAKES_SOME_TRAPS | XR_STEPS_BRANCHES, \
	.kprobes.variable_length = true, \
	.kprobes.has_alternatives = true, \
	.kprobes.ftrace_site_size = 5, \
	.kprobes.has_arg_access = true, \
	.kprobes.numbers_stack_arguments = true, \
	.kprobes.ftrace_site_at_entry = true, \
	.kprobes.always_probes_ftrace_sites = true, \
	.kprobes.refuses_cfi_checks = true
/* clang-format on */
