/* Standard error, and the ways in which the process ends early. */
#include "cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_MESSAGE = 16384
};

void say(enum xr_level level, const char *text)
{
	static const char *const labels[] = {
		[XR_DETAIL] = "note", [XR_NOTE] = "note", [XR_WARNING] = "warning", [XR_ERROR] = "error"
	};

	erase_progress();
	fprintf(stderr, "xresolve: %s: %s\n", labels[level], text);
}

__attribute__((format(printf, 1, 0))) static void say_error(const char *format, va_list args)
{
	char raw[MAX_MESSAGE], printable[MAX_MESSAGE];

	vsnprintf(raw, sizeof(raw), format, args);
	xr_printable(printable, sizeof(printable), raw);
	say(XR_ERROR, printable);
}

void give_up(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_error(format, args);
	va_end(args);
	_exit(EXIT_TROUBLE);
}

static const char *help_topic = "";

void refer_to_help_of(const char *command)
{
	help_topic = command;
}

void bad_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_error(format, args);
	va_end(args);
	fprintf(stderr, "Try 'xresolve help%s%s'.\n", *help_topic ? " " : "", help_topic);
	_exit(EXIT_TROUBLE);
}

void require(enum xr_code code, const struct xr_error *err)
{
	if (code == XR_OK)
		return;
	if (*err->file)
		give_up("%s: %s", err->file, err->message);
	give_up("%s", err->message);
}

void say_messages(const struct request *request, const struct xr_result *result)
{
	enum xr_level level;
	const char *text;

	for (size_t i = 0; (text = xr_result_message(result, i, &level)); i++)
		if (level >= request->least_shown)
			say(level, text);
}

void *allocate(size_t count, size_t size)
{
	/* Chained, so that a leak checker sees them as still in use. */
	static struct block {
		struct block *previous;
		max_align_t data[];
	} *volatile newest;
	struct block *block = calloc(1, sizeof(*block) + count * size);

	if (!block)
		give_up("out of memory");
	block->previous = newest;
	newest = block;
	return block->data;
}

char *formatted(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;

	va_end(args);
	char *text = allocate(size, 1);

	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

static void say_from_handler(const char *text)
{
	erase_progress(); /* NOLINT(bugprone-signal-handler): it only writes */
	ssize_t written = write(STDERR_FILENO, text, strlen(text));

	(void)written; /* there is nowhere else to say it */
}

static void on_lost_page(int number)
{
	(void)number;
	say_from_handler("xresolve: error: an input file was cut short or became unreadable while it was being read\n");
	_exit(EXIT_TROUBLE);
}

static struct sigaction usual_segv, usual_abort; /* a sanitizer has handlers of its own */

/* libdw and libarchive leave some allocations unchecked, and assert that others worked. */
static void on_crash(int number)
{
	if (errno == ENOMEM) {
		say_from_handler("xresolve: error: out of memory\n");
		_exit(EXIT_TROUBLE);
	}
	sigaction(number, number == SIGSEGV ? &usual_segv : &usual_abort, NULL);
	raise(number);
}

static void on_interrupt(int number)
{
	say_from_handler("xresolve: error: interrupted\n");
	signal(number, SIG_DFL);
	raise(number); /* a shell stops its loop only if the command died of the signal */
}

void catch_signals(void)
{
	const struct sigaction crash = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK };

	/* These become errors from write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGBUS, on_lost_page);
	sigaction(SIGSEGV, &crash, &usual_segv);
	sigaction(SIGABRT, &crash, &usual_abort);
	if (signal(SIGINT, on_interrupt) == SIG_IGN)
		signal(SIGINT, SIG_IGN);
}
