#include "cli/cli.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_LABEL = 48,
	QUIET_MILLISECONDS = 1000,
	REDRAW_MILLISECONDS = 100,
};

#define ERASE_LINE "\r\033[K"

static atomic_bool is_shown;

void erase_progress(void)
{
	if (atomic_exchange(&is_shown, false))
		(void)!write(STDERR_FILENO, ERASE_LINE, sizeof(ERASE_LINE) - 1);
}

void show_checked_targets(void *context, size_t done, size_t total, const char *label)
{
	char printable[MAX_LABEL];

	(void)context;
	xr_printable(printable, sizeof(printable), label ? label : "");
	is_shown = true;
	if (done < total)
		fprintf(stderr, ERASE_LINE "checked %zu of %zu targets: %s", done, total, printable);
	else
		erase_progress();
}

void show_long_work(void *context, size_t done, size_t total, const char *what)
{
	static long long next_time;
	struct timespec now;

	(void)context;
	clock_gettime(CLOCK_MONOTONIC, &now);
	long long time = now.tv_sec * 1000LL + now.tv_nsec / 1000000;

	if (!next_time)
		next_time = time + QUIET_MILLISECONDS;
	if (time < next_time)
		return;
	next_time = time + REDRAW_MILLISECONDS;
	is_shown = true;
	fprintf(stderr, ERASE_LINE "%zu of %zu %s", done, total, what);
}
