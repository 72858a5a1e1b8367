/*
 * Every rule that differs between kernels, by name. Each is read from the kernel's own image where that shows it,
 * since backports make releases unreliable. Elsewhere, releases are compared only to tell whether files belong
 * together.
 */
#pragma once

#include "target/target.h"

enum xr_feature {
	XR_FEATURE_SHARED_EVENTS, /* several probes under one event name */
	XR_FEATURE_HEX_TYPES,	  /* x8 to x64 */
	XR_FEATURE_COMM,
	XR_FEATURE_ARG_N,
	XR_FEATURE_ARRAYS,
	XR_FEATURE_USER_ACCESS, /* ustring and +u */
	XR_FEATURE_IMMEDIATES,
	XR_FEATURE_ENTRY_ARGS_AT_RETURN,
	XR_FEATURE_SEMAPHORES,
	XR_FEATURE_KALLSYMS_ALL,
	XR_FEATURE_KPROBE_EVENTS,
	XR_FEATURE_UPROBE_EVENTS,
	XR_FEATURE_FPROBE_EVENTS,
	XR_FEATURE_SHARED_TRACEPOINTS, /* several t: probes on one tracepoint */
	XR_FEATURE_MAXACTIVE,
	XR_FEATURE_RETURN_SUFFIX,  /* %return */
	XR_FEATURE_UNNAMED_EVENTS, /* p:GROUP/ */
	XR_FEATURE_SYMSTR,
	XR_FEATURE_CHAR,
	XR_FEATURE_DENTRY_TYPES, /* %pd and %pD */
	XR_FEATURE_BTF_ARGS,
	XR_FEATURE_UNIQUE_NAMES, /* a name that occurs twice is refused */
	XR_FEATURE_NOTRACE_RULE, /* a function with no ftrace site is refused */
	XR_FEATURE_KPROBES_ON_FTRACE,
	XR_FEATURE_KASLR,
	XR_FEATURE_INSTANCES,

	/* Lines */
	XR_FEATURE_DOTTED_EVENTS, /* GROUP.EVENT */
	XR_FEATURE_DASH_IN_GROUP,
	XR_FEATURE_RETURN_WITH_OFFSET,	  /* r SYM+N */
	XR_FEATURE_SIGNED_OFFSETS,	  /* SYM-N, and an address with a sign */
	XR_FEATURE_LIMITS_NAMES,	  /* of groups, events and arguments */
	XR_FEATURE_REFUSES_BUILTIN_NAMES, /* an event named as one of the kernel's own */
	XR_FEATURE_EVENT_PROBES,
	XR_FEATURE_COUNTS_NAMES_END,	    /* so an event's name has 63 characters, not 64 */
	XR_FEATURE_LONG_LINES,		    /* a page, not 128 bytes */
	XR_FEATURE_WAITS_FOR_TRACEPOINT,    /* t takes an unknown name, which a module may bring */
	XR_FEATURE_FPROBE_ON_GRAPH,	    /* the head is f or f: and has no count */
	XR_FEATURE_FPROBE_MATCHES_KALLSYMS, /* f takes aliases, not only the names that ftrace lists */
	XR_FEATURE_FPROBE_ATTACHES_LATE,    /* f and t attach when enabled */

	/* Arguments */
	XR_FEATURE_TYPES,
	XR_FEATURE_STRINGS,
	XR_FEATURE_BITFIELDS,
	XR_FEATURE_CAPITAL_COMM,	 /* $COMM */
	XR_FEATURE_ARG_N_WHERE_POSSIBLE, /* every ABI with has_arg_access has $argN */
	XR_FEATURE_TYPED_STACK,		 /* $stack:TYPE */
	XR_FEATURE_SYSCALL_COPIES,	 /* sys_enter events hold copies of user memory */
	XR_FEATURE_SYSCALL_NR_FIELD,	 /* __syscall_nr, not nr */
	XR_FEATURE_CURRENT,		 /* $current */
	XR_FEATURE_PER_CPU_READS,	 /* this_cpu_read() and this_cpu_ptr() */
	XR_FEATURE_CASTS,
	XR_FEATURE_LONG_ARGUMENTS,     /* 255 characters, not 63 */
	XR_FEATURE_NESTING_LIMIT,      /* 8 levels */
	XR_FEATURE_RECORD_LIMIT,       /* 3,072 bytes */
	XR_FEATURE_ENTRY_ARG_LIMIT,    /* an f return probe saves 15 */
	XR_FEATURE_REFUSES_EXTRA_ARGS, /* past the 128th; earlier kernels drop them */
	XR_FEATURE_UPROBE_REFUSES_SYMBOLS,

	/* Filters and event probes */
	XR_FEATURE_FILTER_BIT_TESTS,
	XR_FEATURE_FILTER_NEGATION,
	XR_FEATURE_FILTER_TASK_FIELDS,	/* comm and cpu */
	XR_FEATURE_FILTER_CAPITALS,	/* COMM and CPU */
	XR_FEATURE_FILTER_GLOBS,	/* more than a * at either end */
	XR_FEATURE_FILTER_INDEXES,	/* a pattern that begins with a digit is none */
	XR_FEATURE_FILTER_USER_STRINGS, /* FIELD.ustring */
	XR_FEATURE_FILTER_FUNCTIONS,	/* FIELD.function */
	XR_FEATURE_FILTER_CPU_LISTS,
	XR_FEATURE_EVENT_PROBE_FILTERS,
	XR_FEATURE_EVENT_PROBE_POINTERS, /* a `char *` field is read whole, not as one char */
	XR_FEATURE_BARE_EVENT_FIELDS,	 /* without their $ */

	/* At boot */
	XR_FEATURE_BOOT_PARAMETER,	 /* kprobe_event= */
	XR_FEATURE_LARGE_BOOTCONFIG,	 /* 8,192 nodes, not 1,024 */
	XR_FEATURE_BOOTCONFIG_ALL_KINDS, /* e:, f: and t: lines too */
	XR_FEATURE_INSTANCE_PARAMETER,	 /* trace_instance=NAME,EVENT */
	XR_FEATURE_AWAITS_MODULE_EVENTS, /* EVENT:mod:MODULE */

	/* Names */
	XR_FEATURE_UNIQUE_MODULE_NAMES,	    /* MOD:SYM is checked for namesakes too */
	XR_FEATURE_VMLINUX_NAMES_FIRST,	    /* a module's namesake does not make a name of vmlinux ambiguous */
	XR_FEATURE_REFUSES_UNKNOWN_SYMBOLS, /* in @SYM, and in MOD:SYM once MOD is loaded */
	XR_FEATURE_KEEPS_LLVM_SUFFIX,	    /* foo.llvm.123 no longer answers to foo */
	XR_FEATURE_LISTS_TABLE_BOUNDS,	    /* __start_* and __stop_*, even without KALLSYMS_ALL */
	XR_FEATURE_LISTS_HYPERVISOR,	    /* the __kvm_nvhe_ symbols */

	/* Places and instructions */
	XR_FEATURE_WAITS_AT_ANY_ADDRESS,    /* one that no symbol holds is taken, as if a module would bring it */
	XR_FEATURE_NOTRACE_OPTION,	    /* CONFIG_KPROBE_EVENTS_ON_NOTRACE exists */
	XR_FEATURE_BANS_PARTS,		    /* the blacklisting of foo extends to foo.cold */
	XR_FEATURE_SLOTS_ON_DEMAND,	    /* s390: the probes in vmlinux are not limited to one page of slots */
	XR_FEATURE_REFUSES_ALL_TRAPS,	    /* x86: every INT and UD */
	XR_FEATURE_COMPRESSED_JUMPS,	    /* riscv: they are simulated */
	XR_FEATURE_SITE_IS_SECOND_WORD,	    /* riscv: the ftrace site follows an auipc */
	XR_FEATURE_EMULATES_BRANCHES,	    /* x86 */
	XR_FEATURE_NARROW_EXCLUSIVE_SCAN,   /* arm64: ldar and cas open no exclusive sequence */
	XR_FEATURE_REFUSES_EXCEPTION_SITES, /* s390 */
	XR_FEATURE_ENTRY_REACHES_SITE,	    /* powerpc: all up to the ftrace site counts as the entry */
	XR_FEATURE_SITES_OUT_OF_LINE,	    /* powerpc: a site is one nop, which leads to a stub */

	/* BPF */
	XR_FEATURE_TRAMPOLINE_STRUCTS, /* as parameters, of up to 16 bytes */
	XR_FEATURE_TRAMPOLINE_UNIONS,
	XR_FEATURE_TRAMPOLINE_STACK_ARGS, /* on x86; some other architectures followed */
	XR_FEATURE_DENIES_NORETURN_EXITS,
	XR_FEATURE_OPEN_SYSCALLS,	  /* to fmod_ret and to sleep, even without error injection */
	XR_FEATURE_KFUNC_ADDRESSES,	  /* a program may take one, as a test of existence does */
	XR_FEATURE_LAZY_GLOBAL_FUNCTIONS, /* one that no live code calls is not verified */

	/* Hazards */
	XR_FEATURE_FLUSHES_IN_SOFTIRQ, /* an RCU callback clears the record of the running kprobe */
	XR_FEATURE_TREE_RCU,
	XR_FEATURE_TRAPS_AS_NMI,   /* riscv: so it handles a breakpoint in the kernel */
	XR_FEATURE_RECORDS_IN_NMI, /* riscv */
	XR_FEATURE_EAGER_SOFTIRQS, /* an interrupt runs them even if ksoftirqd has been woken */

	XR_FEATURE_COUNT,
};

enum xr_answer {
	XR_NO,
	XR_YES,
	XR_CANNOT_TELL, /* always so for a user binary, whose kernel is not given */
};

enum xr_answer xr_kernel_has(struct xr_target *target, enum xr_feature feature);
/*
 * The one policy for where an answer is needed: what the files cannot show goes by the release, and a kernel of
 * unknown release is taken for a new one.
 */
bool xr_kernel_follows(struct xr_target *target, enum xr_feature feature);
/* The enum xr_older_rule bits that hold for this kernel. */
unsigned xr_older_rules(struct xr_target *target);
/* The note for a release past the newest whose rules were proved, or NULL. */
const char *xr_unproved_release_note(struct xr_arena *arena, const struct xr_target *target);
/* Whether the one calls the other, or jumps to it. XR_CANNOT_TELL if the files lack its code. */
enum xr_answer xr_function_calls(struct xr_object *object, const struct xr_symbol *caller,
				 const struct xr_symbol *callee);
/* Whether the feature is so old that a kernel of which nothing is known may be taken to have it. */
bool xr_feature_is_assumed(const struct xr_target *target, enum xr_feature feature);
/* "Linux 6.5 and CONFIG_FPROBE_EVENTS", for messages. */
const char *xr_feature_requirement(struct xr_arena *arena, enum xr_feature feature);

/* Whether e:, f: and t: lines can reach the kernel in the way that these probes will. */
static inline bool xr_delivery_takes_all_kinds(struct xr_target *target)
{
	return target->delivery == XR_IN_BOOTCONFIG ? xr_kernel_has(target, XR_FEATURE_BOOTCONFIG_ALL_KINDS) == XR_YES
						    : target->delivery != XR_ON_COMMAND_LINE;
}

/* The vmlinux among the target's objects, or NULL. */
static inline struct xr_object *xr_vmlinux(const struct xr_target *target)
{
	return target->main && target->main->kind == XR_OBJECT_KERNEL ? target->main : NULL;
}
