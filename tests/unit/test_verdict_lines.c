/* The definition grammar. What each row expects follows from the kernel's parser, trace_probe.c. */
#include "kernel/features.h"
#include "tracefs/parse.h"
#include "tracefs/sequence.h"
#include "unit.h"

struct row {
	const char *line; /* a ^ stands before the column that is at fault */
	enum xr_judgement want;
	const char *reason;
};

static struct xr_target *open_target(const char *path, const char *other, const char *arch)
{
	const char *paths[] = { path, other, NULL };
	struct xr_target_opts opts = { .size = sizeof(opts), .paths = paths, .arch = arch };
	struct xr_target *target;
	struct xr_error err;

	if (xr_target_open(&opts, &target, &err) != XR_OK)
		fail_msg("%s: %s", err.file, err.message);
	return target;
}

static struct xr_target *open_fixture(const char *abi)
{
	return open_target(fixture_path("%s/vmlinux", abi), fixture_path("%s/demo.ko", abi), NULL);
}

/* Closes the target. With `together`, each line sees those before it. */
static void check_rows(struct xr_target *target, const struct row *rows, size_t count, bool together)
{
	XR_SCRATCH(arena);
	struct xr_sequence *sequence = xr_sequence_new(arena, target);

	for (const struct row *row = rows; row < rows + count; row++) {
		const char *mark = strchr(row->line, '^');
		const char *line =
			mark ? xr_format(arena, "%.*s%s", (int)(mark - row->line), row->line, mark + 1) : row->line;
		struct xr_verdict verdict;
		struct xr_error err;

		assert_row_int(line,
			       together ? xr_sequence_add(sequence, line, (unsigned)(row - rows) + 1, &verdict, &err)
					: xr_judge_definition(arena, target, line, &verdict, &err),
			       XR_OK);
		assert_row_string(line, xr_reason_word(verdict.reason), row->reason);
		assert_row_int(line, verdict.judgement, row->want);
		if (mark)
			assert_row_int(line, verdict.column, mark - row->line + 1);
	}
	xr_target_close(target);
}

#define TAKEN(line)                                                                                                    \
	{                                                                                                              \
		line, XR_ACCEPT, NULL                                                                                  \
	}
#define MALFORMED(line)                                                                                                \
	{                                                                                                              \
		line, XR_REJECT, "syntax"                                                                              \
	}
#define NAME_32 "n2345678901234567890123456789012"
#define NAME_63 NAME_32 "3456789012345678901234567890123"
#define TWELVE_READS(fetch) "+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(" fetch "))))))))))))"
#define BLOCK " @0:u64[64]"

static void test_heads_and_places(void **state)
{
	static const struct row rows[] = {
		TAKEN("p vfs_read"),
		TAKEN("  p:a-b/c\tvfs_read+0x0   # a comment"),
		TAKEN("p:group.event vfs_read"),
		TAKEN("p:group/ vfs_read"),
		TAKEN("r4096:x vfs_read"),
		TAKEN("p:x vfs_read+0%return $retval"),
		TAKEN("p:" NAME_63 "/" NAME_63 " vfs_read"),
		TAKEN("p demo:demo_read"),
		TAKEN("p demo:t_show"),
		{ "p:g/^" NAME_63 "4 vfs_read", XR_REJECT, "limit" },
		MALFORMED("^x vfs_read"),
		MALFORMED("p:x^"),
		MALFORMED("p^8 vfs_read"),
		MALFORMED("r^4097 vfs_read"),
		MALFORMED("r^0 vfs_read"),
		MALFORMED("p:g/^a-b vfs_read"),
		MALFORMED("p:^9g/a vfs_read"),
		MALFORMED("p ^vfs_read-4"),
		MALFORMED("p ^vfs_read+09"),
		MALFORMED("p ^vfs_read+4294967296"),
		MALFORMED("p vfs_read^%return+0"),
		MALFORMED("p ^my-module:function"),
		{ "p ^vfs_reed", XR_REJECT, "not-found" },
		{ "p ^finish_task_switch", XR_REJECT, "not-found" },
		{ "p ^demo:vfs_read", XR_REJECT, "not-found" },
		{ "p ^t_show", XR_REJECT, "not-unique" },
		{ "r ^vfs_read+5", XR_REJECT, "not-entry" },
		{ "r ^do_fork.cold", XR_UNSAFE, "not-entry" },
		{ "p other:function", XR_UNKNOWN, "needs-file" },
		{ "p demo:demo_read+65536", XR_UNKNOWN, "past-section" },
		{ "p 0xffffffff81000100", XR_UNKNOWN, "bare-address" },
		{ "^f vfs_read", XR_REJECT, "unsupported" },
		{ "s:latency u64 ns", XR_UNKNOWN, "unsupported" },
	};

	(void)state;
	check_rows(open_fixture("x86_64"), rows, XR_COUNT(rows), false);
}

static void test_arguments(void **state)
{
	static const struct row rows[] = {
		TAKEN("p vfs_read %di a=+8(%si):s32 -u8(%sp):ustring $stack $stack3 $arg1 $comm"),
		TAKEN("p vfs_read \\1 \\-1 \\0x10:u8 \\\"text\" @0x1000 @_stext+8:x8 \\1:string"),
		TAKEN("p vfs_read +0(%di):b4@28/32 +0(%di):u16[64] +0(%di):string[2] %di:symstr %di:%pd %di:char"),
		TAKEN("p vfs_read " NAME_32 "=%di"),
		TAKEN("p vfs_read +0(" TWELVE_READS("@0") ")"),
		TAKEN("p vfs_read" BLOCK BLOCK BLOCK BLOCK BLOCK BLOCK),
		TAKEN("r vfs_read $retval $arg2"),
		{ "p vfs_read ^+0(+0(" TWELVE_READS("@0") "))", XR_REJECT, "limit" },
		{ "p vfs_read ^" TWELVE_READS("@0") ":b1@0/8[2]", XR_REJECT, "limit" },
		{ "p vfs_read ^" TWELVE_READS("+1234567890(%di)"), XR_REJECT, "limit" },
		/* The fixture lacks the message of the kernels that refuse it: see test_eras. */
		{ "p vfs_read" BLOCK BLOCK BLOCK BLOCK BLOCK BLOCK " ^%di:u8", XR_UNSAFE, "limit" },
		{ "p vfs_read ^" NAME_32 "3=%di", XR_REJECT, "limit" },
		{ "p vfs_read ^+0x100000000(%di)", XR_UNSAFE, "limit" },
		{ "p vfs_read ^common_pid=%di", XR_REJECT, "name-clash" },
		{ "p vfs_read arg2=%di ^%si", XR_REJECT, "name-clash" },
		{ "p vfs_read+5 a=^$arg1", XR_REJECT, "not-entry" },
		{ "p vfs_read ^@nothing", XR_REJECT, "not-found" },
		{ "p vfs_read ^count", XR_REJECT, "unsupported" },
		MALFORMED("p vfs_read ^%rdi"),
		MALFORMED("p vfs_read a=^$retval"),
		MALFORMED("p vfs_read ^$arg0"),
		MALFORMED("p vfs_read %di:^string"),
		MALFORMED("p vfs_read %di:^u8[2]"),
		MALFORMED("p vfs_read +u0(%di):^u8[2]"),
		MALFORMED("p vfs_read $comm:^u64"),
		MALFORMED("p vfs_read +0(%di):^b8@25/32"),
		MALFORMED("p vfs_read +0(%di):u8[^65]"),
		MALFORMED("p vfs_read +0(+0(^%eax))"),
		MALFORMED("p vfs_read ^8(%di)"),
		MALFORMED("p vfs_read a=\\^deade12d"),
		MALFORMED("p vfs_read a=\\\"two^ words\""),
	};

	(void)state;
	check_rows(open_fixture("x86_64"), rows, XR_COUNT(rows), false);
}

static void test_words_and_registers_are_the_targets(void **state)
{
	static const struct row rows[] = {
		TAKEN("p vfs_read %r0 %fp %cpsr @0xffffffff \\-2147483648"),
		{ "p demo:demo_init", XR_ACCEPT, "not-text" },
		MALFORMED("p vfs_read ^%r11"),
		MALFORMED("p vfs_read ^@0x100000000"),
		MALFORMED("p vfs_read \\^-2147483649"),
		{ "p vfs_read ^$arg1", XR_REJECT, "unsupported" },
	};

	(void)state;
	check_rows(open_fixture("arm"), rows, XR_COUNT(rows), false);
}

static void test_uprobe_lines(void **state)
{
	static const struct row rows[] = {
		MALFORMED("p /bin/sh:^main"),
		MALFORMED("p /bin/sh:0x10^%ret"),
		MALFORMED("p /bin/sh:0x10(0x20^"),
		MALFORMED("p /bin/sh:0x10(0x20)^%return"),
		MALFORMED("p /bin/sh:0x10(^x)"),
		MALFORMED("p /bin/sh:0x10 ^@jiffies"),
		MALFORMED("p /bin/sh:0x10 ^$retval"),
		{ "p /bin/sh:0x10 ^$arg1", XR_REJECT, "unsupported" },
		{ "p /bin/sh:0x10 %di:^symbol", XR_REJECT, "unsupported" },
	};

	(void)state;
	check_rows(open_fixture("x86_64"), rows, XR_COUNT(rows), false);
}

static void test_sequences(void **state)
{
	static const struct row rows[] = {
		TAKEN("p:io vfs_read n=%dx"),
		TAKEN("p:kprobes/io vfs_write n=%dx:x64"),
		TAKEN("p:io vfs_read n=%si"),
		{ "^p:io vfs_read+0 n=%dx", XR_REJECT, "duplicate" },
		{ "^r:io do_fork n=%dx", XR_REJECT, "name-clash" },
		{ "p:io do_fork ^m=%dx", XR_REJECT, "name-clash" },
		{ "p:io do_fork ^n=%dx:u64", XR_REJECT, "name-clash" },
		{ "p:io do_fork^", XR_REJECT, "name-clash" },
		TAKEN("r:other/io do_fork"),
		{ "-:kprobes/io ^do_fork", XR_REJECT, "not-found" },
		TAKEN("-:kprobes/io vfs_read n=%dx"),
		TAKEN("p:io vfs_read n=%dx"),
		TAKEN("-:io"),
		{ "^-:other/io", XR_REJECT, "not-found" },
		TAKEN("r:io do_fork"),
		{ "p:lost ^nothing a=%di", XR_REJECT, "not-found" },
		TAKEN("p:lost vfs_read"),
		TAKEN("p finish_task_switch.isra.0"),
		TAKEN("-:kprobes/p_finish_task_switch_isra_0_0"),
		TAKEN("-:kprobes/"),
		{ "-:lost", XR_REJECT, "not-found" },
		MALFORMED("-^lost"),
		{ "p:a /bin/sh:16(0x40)", XR_UNKNOWN, "other-file" },
		{ "p:b ^/bin/sh:0x10(0x48)", XR_REJECT, "semaphore-clash" },
	};

	(void)state;
	check_rows(open_fixture("x86_64"), rows, XR_COUNT(rows), true);
}

#define WHOLE_MAP                                                                                                      \
	"c0100000 T _stext\nc0100100 T schedule\nc0100200 T do_exit\nc0100300 T panic\nc0100400 T start_kernel\n"      \
	"c0100500 T vfs_read\n"
#define FEW_ROWS "c0100000 T _stext\nc0100500 T vfs_read\nc0200000 T _etext\n"
#define MAP_END "c0200000 T _etext\n"
#define KPROBES "c0100600 t kprobe_dispatcher\n"

static struct xr_target *open_map(const char *map, const char *config)
{
	return open_target(temporary_file(map, strlen(map)), config ? temporary_file(config, strlen(config)) : NULL,
			   "arm");
}

static void test_features_from_symbols_and_config(void **state)
{
	static const char config[] = "#\n# Automatically generated file; DO NOT EDIT.\n#\nCONFIG_KPROBE_EVENTS=y\n"
				     "CONFIG_DYNAMIC_FTRACE=y\n# CONFIG_KALLSYMS_ALL is not set\n";
	static const struct {
		const char *name, *map, *config;
		enum xr_feature feature;
		enum xr_answer want;
	} rows[] = {
		{ "a witness", WHOLE_MAP KPROBES MAP_END, NULL, XR_FEATURE_KPROBE_EVENTS, XR_YES },
		{ "none in a whole kernel", WHOLE_MAP MAP_END, NULL, XR_FEATURE_KPROBE_EVENTS, XR_NO },
		{ "none in a few rows", "c0100000 T _stext\n" MAP_END, NULL, XR_FEATURE_KPROBE_EVENTS, XR_CANNOT_TELL },
		{ "a config", "c0100000 T _stext\n" MAP_END, config, XR_FEATURE_KPROBE_EVENTS, XR_YES },
		{ "an unset option", "c0100000 T _stext\n" MAP_END, config, XR_FEATURE_KALLSYMS_ALL, XR_NO },
		{ "a witness that may be inlined", WHOLE_MAP MAP_END, NULL, XR_FEATURE_UNIQUE_NAMES, XR_CANNOT_TELL },
		{ "no ftrace table", WHOLE_MAP MAP_END, NULL, XR_FEATURE_NOTRACE_RULE, XR_NO },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_target *target = open_map(rows[i].map, rows[i].config);

		assert_row_int(rows[i].name, xr_kernel_has(target, rows[i].feature), rows[i].want);
		xr_target_close(target);
	}
}

static void test_old_and_bare_kernels(void **state)
{
	static const struct row bare[] = { { "^p vfs_read", XR_REJECT, "unsupported" } };
	/* Its init text lies between _stext and _etext. */
	static const struct row old[] = {
		{ "p:a vfs_read %r0:u32", XR_UNKNOWN, "needs-file" },
		{ "^p:a schedule %r0:u32", XR_UNSAFE, "name-clash" },
		{ "p vfs_read %r0:^x32", XR_REJECT, "unsupported" },
		{ "p vfs_read ^\\1", XR_REJECT, "unsupported" },
		{ "p ^start_kernel", XR_REJECT, "not-text" },
	};

	(void)state;
	check_rows(open_map(WHOLE_MAP MAP_END, NULL), bare, XR_COUNT(bare), false);
	check_rows(open_map(WHOLE_MAP KPROBES MAP_END "c01003f0 T _sinittext\nc01004f0 T _einittext\n", NULL), old,
		   XR_COUNT(old), true);
}

/* A booted 4.9 takes each of these, and does not do what it says. */
static void test_what_old_kernels_let_through(void **state)
{
	static const struct row rows[] = {
		{ "p ^demo:demo_reed", XR_UNSAFE, "not-found" },
		{ "p vfs_read ^@no_such_data", XR_UNSAFE, "not-found" },
		{ "p vfs_read ^@_stext-4", XR_UNSAFE, "not-found" },
	};
	struct xr_target *target = open_fixture("x86_64");

	(void)state;
	target->release = "4.9";
	check_rows(target, rows, XR_COUNT(rows), false);
}

#define EIGHT_READS(fetch) "+0(+0(+0(+0(+0(+0(+0(+0(" fetch "))))))))"
#define FOUR(word) " a" word " b" word " c" word " d" word

/* A few rows of a map show no rule, so the release decides; and they leave unknown whatever it does not refuse. */
static void test_eras(void **state)
{
	static const struct {
		const char *refuses, *takes;
		const char *line, *reason;
	} rows[] = {
		{ "2.6.34", "3.0", "p vfs_read %r0:^u32", "unsupported" },
		{ "2.6.38", "3.0", "p:" NAME_63 "/" NAME_32 " vfs_read aaaaaaaaaaaaaaaaaa^=%r0", "limit" },
		{ "4.9", "4.12", "r ^_stext+1280", "unsupported" },
		{ "4.9", "4.12", "r ^0xc0100500", "unsupported" },
		{ "4.9", "4.19", "p ^vfs_read-0", "syntax" },
		{ "5.10", "4.9", "p:^" NAME_63 "45 vfs_read", "limit" },
		{ "5.10", "4.9", "p vfs_read ^" NAME_32 "3=%r0", "limit" },
		{ "5.10", "6.1", "p:^my-group/e vfs_read", "unsupported" },
		{ "5.10", "6.1", "p:^group.e vfs_read", "unsupported" },
		{ "6.1", NULL, "p vfs_read" BLOCK BLOCK BLOCK BLOCK BLOCK BLOCK " ^%r0:u8", "limit" },
		{ "6.12", NULL, "p vfs_read" FOUR("1=%r0:%pD") " a2=%r0:%pD b2=%r0:%pD c2=%r0:%pD ^d2=%r0:%pD",
		  "limit" },
		{ "7.2", "7.3", "p vfs_read ^$current", "unsupported" },
		{ "7.2", "7.3", "p vfs_read ^this_cpu_read(@0x10)", "unsupported" },
		{ "7.2", "7.3", "p vfs_read ^(file)%r0->f_flags", "unsupported" },
		{ "7.2", "7.3", "p vfs_read ^\\\"" NAME_63 "\"", "limit" },
		{ "7.3", "7.2", "p vfs_read " EIGHT_READS("^+0(%r0)"), "limit" },
		{ "7.3", NULL, "p vfs_read this_cpu_ptr(@0x10):^string", "syntax" },
		{ "7.3", NULL, "p vfs_read (file)%r0^", "syntax" },
		{ "7.3", NULL, "p vfs_read (file)^@vfs_read+8->f_flags", "syntax" },
		{ "7.3", NULL, "f^probe vfs_read", "unsupported" },
		{ "7.3", NULL, "f^10 vfs_read%return", "unsupported" },
		{ "7.3", NULL, "t^p sched_switch", "unsupported" },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		XR_SCRATCH(arena);
		const char *mark = strchr(rows[i].line, '^');
		const char *line = xr_format(arena, "%.*s%s", (int)(mark - rows[i].line), rows[i].line, mark + 1);
		struct xr_target *target = open_map(FEW_ROWS, NULL);
		struct xr_verdict verdict;
		struct xr_error err;

		target->release = rows[i].refuses;
		check_rows(target, &(struct row){ rows[i].line, XR_REJECT, rows[i].reason }, 1, false);
		if (!rows[i].takes)
			continue;
		target = open_map(FEW_ROWS, NULL);
		target->release = rows[i].takes;
		assert_row_int(line, xr_judge_definition(arena, target, line, &verdict, &err), XR_OK);
		assert_row_int(line, xr_verdict_refuses(&verdict), false);
		xr_target_close(target);
	}
}

static void test_what_is_parsed_is_written_back(void **state)
{
	static const struct {
		const char *given, *written;
	} rows[] = {
		{ "p vfs_read", "p:kprobes/p_vfs_read_0 vfs_read+0" },
		{ "p:g.e  vfs_read%return $retval:s32 # why", "r:g/e vfs_read+0 $retval:s32" },
		{ "r12:e demo:demo_read+0x0 a=+8(%di):u8[2] %si",
		  "r12:kprobes/e demo:demo_read+0 a=+8(%di):u8[2] %si" },
		{ "p:g/e /bin/a:b:0x10%return(0x20) n=%di", "r:g/e /bin/a:b:16(32) n=%di" },
		{ "p:g/e 0xffffffff81000000", "p:g/e 0xffffffff81000000" },
	};
	struct xr_target *target = open_fixture("x86_64");
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_parsed parsed;
		struct xr_verdict verdict;
		struct xr_error err;

		assert_row_int(rows[i].given,
			       xr_parse_definition(arena, target, rows[i].given, NULL, &parsed, &verdict, &err), XR_OK);
		assert_row_string(rows[i].given, xr_definition_text(arena, &parsed.definition), rows[i].written);
	}
	xr_target_close(target);
}

/* Every prefix of a line, and every one-character slip in it, gets a verdict whose column lies in the line. */
static void test_damaged_lines(void **state)
{
	static const char *const lines[] = {
		"r10:g/e demo:demo_read+0%return a=+u8(-0x10(@_stext+4)):b4@2/32[3] \\\"x\" $arg1:%pD",
		"p:g.e /bin/sh:0x10%return(0x20) @+8:string $stack1",
		"-:g/e vfs_read+5 a=%di",
		"p vfs_read a=(a,b.c)(this_cpu_read(+0($current->mm)))->d",
		"e:g/e a.b c=$d:u8 if !(cpu & CPUS{0-3} || comm.ustring ~ 'a') && e == -1 && f.function != vfs_read",
	};
	/* The fixture lacks the newest syntax, which a few rows of a map do not rule out. */
	struct xr_target *targets[] = { open_fixture("x86_64"), open_map(FEW_ROWS, NULL) };
	XR_SCRATCH(arena);

	(void)state;
	for (size_t turn = 0; turn < XR_COUNT(targets) * XR_COUNT(lines); turn++) {
		struct xr_sequence *sequence = xr_sequence_new(arena, targets[turn / XR_COUNT(lines)]);
		size_t i = turn % XR_COUNT(lines);

		for (size_t at = 0; lines[i][at]; at++) {
			for (size_t slip = 0; slip < sizeof("()[]:=+-@/%$\\\". \xff"); slip++) {
				char *line = xr_strdup(arena, lines[i]);
				struct xr_verdict verdict;
				struct xr_error err;

				line[at] = "()[]:=+-@/%$\\\". \xff"[slip];
				assert_row_int(line, xr_sequence_add(sequence, line, 1, &verdict, &err), XR_OK);
				assert_row_int(line, verdict.column <= strlen(line) + 1, true);
				assert_row_int(line, verdict.judgement == XR_ACCEPT || (verdict.reason && verdict.text),
					       true);
			}
		}
	}
	for (size_t i = 0; i < XR_COUNT(targets); i++)
		xr_target_close(targets[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_heads_and_places),
		cmocka_unit_test(test_arguments),
		cmocka_unit_test(test_words_and_registers_are_the_targets),
		cmocka_unit_test(test_uprobe_lines),
		cmocka_unit_test(test_sequences),
		cmocka_unit_test(test_features_from_symbols_and_config),
		cmocka_unit_test(test_old_and_bare_kernels),
		cmocka_unit_test(test_what_is_parsed_is_written_back),
		cmocka_unit_test(test_eras),
		cmocka_unit_test(test_what_old_kernels_let_through),
		cmocka_unit_test(test_damaged_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
