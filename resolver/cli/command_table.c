/* tests/run-examples runs every example, on the fixtures and on a real kernel. */
#include "cli/vocabulary.h"

#include <stdint.h>
#include <string.h>

const struct command_entry commands[COMMAND_COUNT] = {
	[COMMAND_RESOLVE] = {
		"xresolve", "SPEC", 0, SIZE_MAX,
		.usage = "TARGET SPEC...",
		.summary = "print kprobe or uprobe definition lines",
		.formats = "text, json, sh, bootconfig or cmdline",
		.about = "TARGET is a vmlinux, System.map, saved kallsyms, module, debug file, program, library, boot\n"
			 "image, .deb, .rpm or folder, compressed or not. - is standard input.\n"
			 "SPEC is perf probe's, quoted as one word: '[[GROUP:]EVENT=]POINT [ARG...] [if FILTER]'.\n"
			 "POINT is FUNC, FUNC%return, FUNC+OFFSET, FUNC:LINE, FUNC@FILE, FILE:LINE, FUNC;PATTERN,\n"
			 "0xADDRESS, %sdt_PROVIDER:NAME, MODULE:FUNC, fprobe:FUNC or tracepoint:SYSTEM:EVENT.\n"
			 "ARG is [NAME=]EXPR[:TYPE], where EXPR is a variable with its members, $params or $retval.\n",
		.examples = "  xresolve vmlinux 'vfs_read count file->f_flags' 'vfs_read%return $retval'\n"
			    "  xresolve --arch x86_64 --anchor _stext System.map vfs_read\n"
			    "  xresolve vmlinux --with modules/ -f probes.txt --format sh -o probes.sh\n",
	},
	[COMMAND_CHECK] = {
		"check", "TARGET", 0, SIZE_MAX,
		.usage = "-f LIST TARGET...",
		.summary = "do these probes still work on each target?",
		.formats = "text, json, junit, markdown or github",
		.about = "Gives each spec a status on each target, and names the likely successor of what is missing.\n"
			 "With a baseline, also reports what changed: signatures, types, members and lines.\n"
			 "LIST may also be a BPF object, a bpftrace script, a Tetragon policy or a folder of them.\n"
			 "Exits with 1 if a probe is broken.\n",
		.examples = "  xresolve check -f probes.txt old/vmlinux new/vmlinux\n"
			    "  xresolve check -f probes.txt old/vmlinux --format json -o report.json\n"
			    "  xresolve check -f probes.txt --baseline report.json new/vmlinux\n",
	},
	[COMMAND_LINT] = {
		"lint", "DEFINITIONS", 1, 1,
		.usage = "TARGET DEFINITIONS",
		.summary = "would the target accept these lines?",
		.formats = "text or json",
		.about = "DEFINITIONS is a file of lines for kprobe_events or uprobe_events; - is standard input.\n"
			 "Each gets a verdict (accept, reject, unsafe or unknown) and the reason.\n"
			 "Exits with 1 if a line would be rejected or is unsafe.\n",
		.examples = "  echo 'p:reads vfs_read count=%dx:u64' | xresolve lint vmlinux -\n",
	},
	[COMMAND_FUNCS] = {
		"funcs", "GLOB", 0, 1,
		.usage = "TARGET [GLOB]",
		.summary = "functions that can be probed",
		.formats = "text or json",
		.about = "Lists the functions whose symbol can be probed. One that is only ever inlined is not listed,\n"
			 "but with DWARF a spec can still name it.\n",
		.examples = "  xresolve funcs vmlinux 'vfs_*'\n"
			    "  xresolve funcs vmlinux --with modules/ --filter '*read* & !_*'\n",
	},
	[COMMAND_EVENTS] = {
		"events", "GLOB", 0, 1,
		.usage = "TARGET [GLOB]",
		.summary = "static events, as SYSTEM:EVENT",
		.formats = "text or json",
		.about = "Lists the kernel's tracepoints. A spec names one as tracepoint:SYSTEM:EVENT.\n",
		.examples = "  xresolve events vmlinux 'sched:*'\n"
			    "  xresolve events vmlinux --fields sched:sched_switch\n",
	},
	[COMMAND_LINES] = {
		"lines", "FUNC or FILE", 1, 1,
		.usage = "TARGET FUNC|FILE",
		.summary = "source lines that can be probed",
		.formats = "text or json",
		.about = "Numbers the lines that a spec can name as FUNC:LINE or FILE:LINE, and shows their text if it\n"
			 "has the source tree. :FIRST, :FIRST-LAST or :FIRST+COUNT keeps to a range. Needs DWARF.\n",
		.examples = "  xresolve lines vmlinux vfs_read\n"
			    "  xresolve lines vmlinux vfs_read:0-6\n",
	},
	[COMMAND_VARS] = {
		"vars", "POINT", 1, 1,
		.usage = "TARGET POINT",
		.summary = "variables that can be read there",
		.formats = "text or json",
		.about = "Lists the variables that a spec can record at POINT, with their types.\n"
			 "POINT is FUNC, FUNC:LINE, FILE:LINE or any other point of a spec.\n",
		.examples = "  xresolve vars vmlinux vfs_read\n"
			    "  xresolve vars vmlinux --range vfs_read:6\n",
	},
	[COMMAND_WHERE] = {
		"where", "PLACE", 1, SIZE_MAX,
		.usage = "TARGET PLACE...",
		.summary = "an address or SYM+OFF back to the source",
		.formats = "text or json",
		.about = "Gives the function, inline chain and source line of each place. PLACE is an address, SYM+OFF,\n"
			 "MODULE:SYM+OFF, a frame of an oops or a uprobe's FILE:OFFSET; - reads them from standard input.\n",
		.examples = "  xresolve where vmlinux vfs_read+5\n"
			    "  echo 'RIP: 0010:vfs_read+0x5' | xresolve where vmlinux -\n",
	},
	[COMMAND_DECODE] = {
		"decode", "LOG", 0, 1,
		.usage = "TARGET [LOG]",
		.summary = "an oops or a trace, with lines and values",
		.formats = "text or json",
		.about = "Copies LOG, or standard input, and adds the source line of each frame. Given the list and the\n"
			 "options that made the probes, it shows their values by type. A log of another build fails.\n",
		.examples = "  xresolve decode vmlinux --with modules/ oops.txt\n"
			    "  xresolve decode vmlinux -f probes.txt trace.txt\n",
	},
	[COMMAND_INFO] = {
		"info", "", 0, 0,
		.usage = "TARGET",
		.summary = "what the files hold and lack",
		.formats = "text or json",
		.about = "Shows the architecture, release and build id, and which symbols, types and tables were found.\n",
		.examples = "  xresolve info vmlinux --with modules/\n",
	},
};

enum command find_command(const char *name)
{
	for (enum command command = COMMAND_RESOLVE + 1; command < COMMAND_COUNT; command++)
		if (strcmp(name, commands[command].name) == 0)
			return command;
	return COMMAND_RESOLVE;
}
