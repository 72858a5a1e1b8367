#include "unit.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kept_path {
	struct kept_path *next;
	bool temporary;
	char text[4096];
};

static struct kept_path *kept_paths;

static struct kept_path *keep_path(void)
{
	struct kept_path *path = calloc(1, sizeof(*path));
	if (!path)
		abort();
	path->next = kept_paths;
	kept_paths = path;
	return path;
}

__attribute__((destructor)) static void drop_paths(void)
{
	while (kept_paths) {
		struct kept_path *path = kept_paths;
		kept_paths = path->next;
		if (path->temporary)
			unlink(path->text);
		free(path);
	}
}

const char *fixture_path(const char *format, ...)
{
	char name[1024];
	va_list args;
	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);

	const char *folder = getenv("XR_FIXTURES");
	struct kept_path *path = keep_path();
	snprintf(path->text, sizeof(path->text), "%s/%s", folder ? folder : "build/fixtures", name);
	return path->text;
}

const char *temporary_file(const void *data, size_t size)
{
	const char *folder = getenv("TMPDIR");
	struct kept_path *path = keep_path();
	snprintf(path->text, sizeof(path->text), "%s/xresolve-test.XXXXXX", folder ? folder : "/tmp");
	int fd = mkstemp(path->text);
	assert_true(fd >= 0);
	path->temporary = true;
	assert_int_equal(write(fd, data, size), size);
	close(fd);
	return path->text;
}

void check_row_int(const char *row, uint64_t got, uint64_t want, const char *file, int line)
{
	if (got == want)
		return;
	print_error("%s: got %" PRId64 " (%#" PRIx64 "), want %" PRId64 " (%#" PRIx64 ")\n", row, (int64_t)got, got,
		    (int64_t)want, want);
	_fail(file, line);
}

void check_row_string(const char *row, const char *got, const char *want, const char *file, int line)
{
	if (got && want ? strcmp(got, want) == 0 : got == want)
		return;
	print_error("%s: got \"%s\", want \"%s\"\n", row, got ? got : "(null)", want ? want : "(null)");
	_fail(file, line);
}

void check_row_contains(const char *row, const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("%s: \"%s\" lacks \"%s\"\n", row, text ? text : "(null)", part);
	_fail(file, line);
}
