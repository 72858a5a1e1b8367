/* What was probably meant by a command line that does not work. */
#include "cli/vocabulary.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	SHARED_START = 4, /* letters, as "functions" has with "funcs" */
};

/* It begins alike, or one letter was added, dropped, changed or swapped with the next. */
static bool resembles(const char *typed, const char *word)
{
	size_t same = 0;

	while (*typed && *typed == *word)
		typed++, word++, same++;
	if (!*typed || !*word)
		return same >= SHARED_START || strlen(typed) + strlen(word) <= 1;
	return same >= SHARED_START || strcmp(typed + 1, word) == 0 || strcmp(typed, word + 1) == 0 ||
	       strcmp(typed + 1, word + 1) == 0 ||
	       (typed[0] == word[1] && typed[1] == word[0] && strcmp(typed + 2, word + 2) == 0);
}

static bool is_file(const char *word)
{
	struct stat status;

	return stat(word, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool is_absent(const char *word)
{
	struct stat status;

	return strcmp(word, "-") != 0 && stat(word, &status) != 0 && errno == ENOENT;
}

void refuse_unknown_option(const char *word, enum command command)
{
	const char *name = formatted("%.*s", (int)strcspn(word + strlen("--"), "="), word + strlen("--"));
	const char *format = strlen(name) > 1 ? strstr(commands[command].formats, name) : NULL;

	if (format && strcspn(format, ", ") == strlen(name) &&
	    (format == commands[command].formats || format[-1] == ' ') && strcmp(name, "or") != 0)
		bad_usage("unknown option '%s'; write --format %s", word, name);
	for (const struct option_entry *option = options; option->code; option++)
		if (option->name && option->commands & 1u << command && resembles(name, option->name))
			bad_usage("unknown option '%s'; the nearest is --%s", word, option->name);
	bad_usage("unknown option '%s'", word);
}

void refuse_misplaced_target(const struct request *request, const struct words *words)
{
	const char *first = words->items[0];

	if (!first || !is_absent(first) || request->command == COMMAND_CHECK)
		return;
	if (request->command == COMMAND_RESOLVE && strcmp(first, "version") == 0)
		bad_usage("'version' is neither a file nor a command; write --version");
	for (enum command command = COMMAND_RESOLVE + 1; request->command == COMMAND_RESOLVE && command < COMMAND_COUNT;
	     command++)
		if (!strpbrk(first, "./") && resembles(first, commands[command].name))
			bad_usage("'%s' is neither a file nor a command; the nearest command is %s", first,
				  commands[command].name);
	/* The operand of these is a file too. */
	if (request->command == COMMAND_LINT || request->command == COMMAND_DECODE)
		return;
	for (size_t i = 1; i < words->count; i++)
		if (is_file(words->items[i]))
			bad_usage("there is no file '%s'; if %s is the TARGET, it comes first", first, words->items[i]);
	if (words->count == 1 && request->spec_count == 1 && commands[request->command].operand[0] &&
	    (request->command == COMMAND_RESOLVE || commands[request->command].fewest))
		bad_usage("there is no file '%s'; give a TARGET, such as vmlinux, and then the %s", first,
			  commands[request->command].operand);
}

void explain_misplaced_words(const struct request *request)
{
	if (request->command != COMMAND_RESOLVE || request->least_shown > XR_NOTE)
		return;
	for (size_t i = 0; i < request->spec_count; i++) {
		const char *word = request->specs[i].text;

		if (request->specs[i].is_file)
			continue;
		if (find_command(word) != COMMAND_RESOLVE)
			say(XR_NOTE, formatted("the command %s goes ahead of the TARGET: xresolve %s %s", word, word,
					       commands[find_command(word)].usage));
		else if (access(word, F_OK) == 0)
			say(XR_NOTE, "a file among the specs needs -f before it if it is a probe list, or else --with");
	}
}
