/* The pages of `xresolve help`. The completions read them: the commands, options, their values and the formats. */
#include "cli/vocabulary.h"

#include <string.h>

enum {
	PAGE_WIDTH = 100
};

static bool belongs(const struct option_entry *option, enum command command, enum option_group group)
{
	return option->group == group && (option->commands & 1u << command);
}

static const char *spelling(const struct option_entry *option)
{
	const char *letter = option->name && has_letter(option) ? formatted("-%c, ", option->code) : "";

	return formatted("%s%s%s%s", letter, option_name(option), option->value ? " " : "",
			 option->value ? option->value : "");
}

/* A line for each option. */
static const char *explained(const char *title, enum command command, enum option_group group)
{
	const char *text = formatted("%s:\n", title);

	for (const struct option_entry *option = options; option->code; option++)
		if (belongs(option, command, group))
			text = formatted("%s  %-21s %s\n", text, spelling(option),
					 option->code == OPTION_FORMAT ? commands[command].formats : option->help);
	return text;
}

/* Their spellings alone, run together. */
static const char *named(const char *title, enum command command, enum option_group group)
{
	const char *text = "", *line = formatted("%s:", title);

	for (const struct option_entry *option = options; option->code; option++) {
		if (!belongs(option, command, group))
			continue;
		const char *word = spelling(option);

		if (strlen(line) + strlen("  ") + strlen(word) > PAGE_WIDTH) {
			text = formatted("%s%s\n", text, line);
			line = "";
		}
		line = formatted("%s  %s", line, word);
	}
	return formatted("%s%s\n", text, line);
}

static const char *usage(enum command command)
{
	const struct command_entry *entry = &commands[command];

	return command == COMMAND_RESOLVE ? entry->usage : formatted("%s %s", entry->name, entry->usage);
}

static const char *every_usage(void)
{
	const char *text = "";

	for (enum command command = 0; command < COMMAND_COUNT; command++)
		text = formatted("%s%-6s xresolve %-26s  %s\n", text, command ? "" : "Usage:", usage(command),
				 commands[command].summary);
	return formatted("%s       xresolve %-26s  its options and examples\n", text, "help [COMMAND]");
}

const char *help_page(enum command command)
{
	const struct command_entry *entry = &commands[command];
	bool is_main = command == COMMAND_RESOLVE;
	/* The main page alone explains what all commands share. */
	const char *(*shared)(const char *, enum command, enum option_group) = is_main ? explained : named;

	return formatted("%s\n%s\n%s%s%s%s\nExamples:\n%s\n%s",
			 is_main ? every_usage() : formatted("Usage: xresolve %s\n", usage(command)), entry->about,
			 explained("Options", command, OWN_OPTIONS), shared("The target", command, TARGET_OPTIONS),
			 shared("Output", command, OUTPUT_OPTIONS), named("As in perf probe", command, PERF_SPELLINGS),
			 entry->examples,
			 is_main ? "Exit status: 0 all worked; 1 a spec, check or line failed; 2 bad usage or "
				   "unreadable input.\n"
				 : "'xresolve help' explains TARGET and the options that all commands share.\n");
}
