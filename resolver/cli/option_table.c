#include "cli/vocabulary.h"

#include <string.h>

/* `decode` resolves the list that made the probes, and so takes what shaped them. */
#define OF_LISTS (OF(RESOLVE) | OF(CHECK) | OF(DECODE))

const struct option_entry options[] = {
	{ 'f', NULL, "LIST", OF_LISTS, OWN_OPTIONS,
	  "read a probe list or a folder; check takes other tracers' files too" },
	{ OPTION_BASELINE, "baseline", "OLD", OF(CHECK), OWN_OPTIONS,
	  "compare with an earlier target, or its saved JSON report" },
	{ OPTION_FAIL_ON, "fail-on", "A,B", OF(CHECK), OWN_OPTIONS, "fail on these statuses too" },
	{ OPTION_ONLY_NEW, "only-new", NULL, OF(CHECK), OWN_OPTIONS, "fail only on what worked on the baseline" },
	{ OPTION_BY_SYMBOL, "by-symbol", NULL, OF(CHECK), OWN_OPTIONS,
	  "judge a plain list as a BPF tracer would attach it" },
	{ OPTION_ALLOW, "allow", "A,B", OF(RESOLVE) | OF(CHECK), OWN_OPTIONS,
	  "do not fail on these statuses, such as partly-refused" },
	{ OPTION_FILTER, "filter", "FILTER", OF(FUNCS) | OF(EVENTS) | OF(VARS), OWN_OPTIONS,
	  "keep the names that match globs joined by !, &, | and parentheses" },
	{ OPTION_FIELDS, "fields", NULL, OF(EVENTS), OWN_OPTIONS, "list each event's fields, as its format file does" },
	{ OPTION_EXTERNS, "externs", NULL, OF(VARS), OWN_OPTIONS, "list globals too" },
	{ OPTION_RANGE, "range", NULL, OF(VARS), OWN_OPTIONS, "show where each variable can be read" },
	{ OPTION_KASLR_OFFSET, "kaslr-offset", "HEX", OF(WHERE) | OF(DECODE), OWN_OPTIONS,
	  "how far the kernel was moved, if the log and kallsyms do not say" },
	{ OPTION_ANCHOR, "anchor", "SYMBOL", OF_LISTS, OWN_OPTIONS, "write every vmlinux place as SYMBOL+OFFSET" },
	{ OPTION_GROUP, "group", "NAME", OF_LISTS, OWN_OPTIONS, "the events' group (default: probe)" },
	{ OPTION_INSTANCE, "instance", "NAME", OF(RESOLVE), OWN_OPTIONS,
	  "record in this trace instance (sh, bootconfig and cmdline)" },
	{ OPTION_NO_INLINES, "no-inlines", NULL, OF_LISTS | OF(LINES) | OF(VARS), OWN_OPTIONS, "skip inlined copies" },
	{ OPTION_MAX_PROBES, "max-probes", "N", OF_LISTS | OF(VARS), OWN_OPTIONS,
	  "the most sites that one spec may have (default: 65536)" },
	{ OPTION_FORCE, "force", NULL, OF_LISTS | OF(FUNCS) | OF(LINES) | OF(VARS), OWN_OPTIONS,
	  "include what is refused or unsafe" },
	{ OPTION_STRICT, "strict", NULL, OF_LISTS | OF(LINT), OWN_OPTIONS, "fail on what the files cannot decide" },

	{ OPTION_ARCH, "arch", "NAME", OF_ALL, TARGET_OPTIONS,
	  "its architecture, where the files cannot say (System.map)" },
	{ OPTION_WITH, "with", "PATH", OF_ALL, TARGET_OPTIONS,
	  "another file or folder of the same target; repeatable" },
	{ OPTION_SYSROOT, "sysroot", "DIR", OF_ALL, TARGET_OPTIONS,
	  "its root file system, for debug files and modules" },
	{ OPTION_DEBUG_DIR, "debug-dir", "DIR", OF_ALL, TARGET_OPTIONS,
	  "a folder of separate debug files; repeatable" },
	{ OPTION_TARGET_PATH, "target-path", "PATH", OF_ALL, TARGET_OPTIONS,
	  "the path that a user binary has on the target" },
	{ OPTION_CMDLINE, "cmdline", "TEXT", OF_ALL, TARGET_OPTIONS,
	  "its kernel command line, where a parameter makes probes safe" },
	{ OPTION_TARGET, "target", "LABEL=PATH", OF_ALL, TARGET_OPTIONS,
	  "in place of TARGET; owns the files, arch and command line that follow" },
	{ 'm', "module", "NAME", OF_ALL, TARGET_OPTIONS,
	  "search this module alone; FILE.ko stands in place of TARGET" },
	{ 's', "source", "DIR", OF_ALL, TARGET_OPTIONS, "its source tree" },

	{ OPTION_FORMAT, "format", "FORMAT", OF_ALL, OWN_OPTIONS, NULL }, /* each command has its own */
	{ 'o', "output", "FILE", OF_ALL, OUTPUT_OPTIONS,
	  "replace FILE atomically; definitions only if every spec worked" },
	{ OPTION_DEPFILE, "depfile", "FILE", OF_ALL, OUTPUT_OPTIONS,
	  "write a make rule for that file, listing the inputs" },
	{ 'j', "jobs", "N", OF_ALL, OUTPUT_OPTIONS, "use N threads (default: one for each core)" },
	{ 'q', "quiet", NULL, OF_ALL, OUTPUT_OPTIONS, "show errors only" },
	{ 'v', "verbose", NULL, OF_ALL, OUTPUT_OPTIONS, "show every detail" },
	{ 'h', "help", NULL, OF_ALL, OUTPUT_OPTIONS, "show the command's page" },
	{ OPTION_VERSION, "version", NULL, OF_ALL, OUTPUT_OPTIONS, "show the version" },

	{ 'k', "vmlinux", "FILE", OF_ALL, PERF_SPELLINGS, NULL },
	{ 'x', "exec", "FILE", OF_ALL, PERF_SPELLINGS, NULL },
	{ OPTION_SYSROOT, "symfs", "DIR", OF_ALL, PERF_SPELLINGS, NULL },
	{ 'D', "definition", "SPEC", OF_LISTS, PERF_SPELLINGS, NULL },
	{ 'F', "funcs", "[GLOB]", OF(RESOLVE) | OF(FUNCS), PERF_SPELLINGS, NULL },
	{ 'L', "line", "FUNC", OF(RESOLVE) | OF(LINES), PERF_SPELLINGS, NULL },
	{ 'V', "vars", "POINT", OF(RESOLVE) | OF(VARS), PERF_SPELLINGS, NULL },
	{ OPTION_BOOTCONFIG, "bootconfig", NULL, OF(RESOLVE), PERF_SPELLINGS, NULL },
	{ 0 },
};

static const size_t option_count = sizeof(options) / sizeof(options[0]) - 1;

static int argument_kind(const struct option_entry *option)
{
	if (!option->value)
		return no_argument;
	return *option->value == '[' ? optional_argument : required_argument;
}

const char *short_options(void)
{
	static const char *const marks[] = {
		[no_argument] = "", [required_argument] = ":", [optional_argument] = "::"
	};
	char *letters = allocate(option_count + 1, sizeof("F::"));
	char *end = stpcpy(letters, "-:"); /* keep the order of the words, and leave the messages to us */

	for (const struct option_entry *option = options; option->code; option++)
		if (has_letter(option)) {
			*end++ = (char)option->code;
			end = stpcpy(end, marks[argument_kind(option)]);
		}
	return letters;
}

const struct option *long_options(void)
{
	struct option *names = allocate(option_count + 1, sizeof(*names)), *end = names;

	for (const struct option_entry *option = options; option->code; option++)
		if (option->name)
			*end++ = (struct option){ option->name, argument_kind(option), NULL, option->code };
	return names;
}

bool has_letter(const struct option_entry *option)
{
	return option->code < FIRST_LONG_OPTION;
}

const char *option_name(const struct option_entry *option)
{
	return option->name ? formatted("--%s", option->name) : formatted("-%c", option->code);
}
