/* The commands and options, from which both the parser and the pages of help are made. */
#pragma once

#include "cli/cli.h"

#include <getopt.h>

/* An option with a letter has that for its code. */
enum {
	OPERAND = 1, /* getopt's code for a word that is no option */
	FIRST_LONG_OPTION = 256,
	OPTION_ALLOW = FIRST_LONG_OPTION,
	OPTION_ANCHOR,
	OPTION_ARCH,
	OPTION_BASELINE,
	OPTION_BOOTCONFIG,
	OPTION_BY_SYMBOL,
	OPTION_CMDLINE,
	OPTION_DEBUG_DIR,
	OPTION_DEPFILE,
	OPTION_EXTERNS,
	OPTION_FAIL_ON,
	OPTION_FIELDS,
	OPTION_FILTER,
	OPTION_FORCE,
	OPTION_FORMAT,
	OPTION_GROUP,
	OPTION_INSTANCE,
	OPTION_KASLR_OFFSET,
	OPTION_MAX_PROBES,
	OPTION_NO_INLINES,
	OPTION_ONLY_NEW,
	OPTION_RANGE,
	OPTION_STRICT,
	OPTION_SYSROOT,
	OPTION_TARGET,
	OPTION_TARGET_PATH,
	OPTION_VERSION,
	OPTION_WITH,
	OPTION_CODE_COUNT,
};

enum option_group {
	OWN_OPTIONS,
	TARGET_OPTIONS,
	OUTPUT_OPTIONS,
	PERF_SPELLINGS,
};

#define OF(name) (1u << COMMAND_##name)
#define OF_ALL (~0u)

struct option_entry {
	int code;
	const char *name;  /* NULL: it has only its letter */
	const char *value; /* what help calls it, in brackets if it may be left out; NULL: it takes none */
	unsigned commands;
	enum option_group group;
	const char *help;
};

struct command_entry {
	const char *name;
	const char *operand; /* what follows TARGET, for messages */
	size_t fewest, most;
	const char *usage, *summary, *formats;
	const char *about, *examples; /* whole lines */
};

extern const struct option_entry options[]; /* ends with a code of 0 */
extern const struct command_entry commands[COMMAND_COUNT];

/* option_table.c */
const char *short_options(void);
const struct option *long_options(void);
bool has_letter(const struct option_entry *option);
/* With its dashes. */
const char *option_name(const struct option_entry *option);

/* command_table.c: COMMAND_RESOLVE if there is none of that name. */
enum command find_command(const char *name);

/* slips.c */
_Noreturn void refuse_unknown_option(const char *word, enum command command);
/* If the first of the words that are no options cannot be the TARGET, and there is more to say than that. */
void refuse_misplaced_target(const struct request *request, const struct words *words);

/* help.c */
const char *help_page(enum command command);
