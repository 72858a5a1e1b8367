#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int fd, const char *text, size_t size)
{
	erase_progress();
	for (size_t left = size; left;) {
		ssize_t written = write(fd, text, left);

		if (written < 0 && errno != EINTR)
			return false;
		if (written > 0) {
			text += written;
			left -= (size_t)written;
		}
	}
	return true;
}

void write_standard_output(const char *text, size_t size)
{
	if (!write_all(STDOUT_FILENO, text, size))
		give_up("cannot write to standard output: %s", strerror(errno));
}

static mode_t default_mode(bool executable)
{
	mode_t mask = umask(0);

	umask(mask);
	return (executable ? 0777 : 0666) & ~mask;
}

/* Returns 0 or an errno. */
static int write_and_rename(const char *path, const char *text, size_t size, mode_t mode)
{
	char *draft = formatted("%s.XXXXXX", path);
	int fd = mkstemp(draft);

	if (fd < 0)
		return errno;
	int error = write_all(fd, text, size) && fchmod(fd, mode) == 0 ? 0 : errno;

	if (close(fd) != 0 && !error)
		error = errno;
	if (!error && rename(draft, path) != 0)
		error = errno;
	if (error)
		unlink(draft);
	return error;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat out;

	return fstat(STDOUT_FILENO, &out) == 0 && is_same_file(&out, file);
}

void refuse_to_append_to(int input)
{
	struct stat file;

	if (fstat(input, &file) == 0 && S_ISREG(file.st_mode) && is_standard_output(&file))
		give_up("the log is standard output too; write to another file");
}

/* Replaces the file whole, or leaves it as it was. */
static void replace_file(const char *path, const char *text, size_t size, bool executable)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;
	char real[PATH_MAX];
	sigset_t all, before;
	int error;

	if (exists && is_standard_output(&old)) { /* `-o /dev/stdout >>log` must not replace the log */
		error = write_all(STDOUT_FILENO, text, size) ? 0 : errno;
	} else if (exists && !S_ISREG(old.st_mode)) { /* a device or a pipe must not be replaced */
		int fd = open(path, O_WRONLY | O_CLOEXEC);

		error = fd >= 0 && write_all(fd, text, size) && close(fd) == 0 ? 0 : errno;
	} else {
		/* An interrupt waits, so that no draft is left behind. */
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &before);
		error = write_and_rename(exists && realpath(path, real) ? real : path, text, size,
					 exists ? old.st_mode & 0777 : default_mode(executable));
		sigprocmask(SIG_SETMASK, &before, NULL);
	}
	if (error)
		give_up("%s: cannot write: %s", path, strerror(error));
}

/* NULL past the last. The library knows of all but a log, which it is only given the bytes of. */
static const char *input_at(const struct request *request, const struct xr_result *result, size_t index)
{
	const char *log = log_file_of(request);

	return log && !index ? log : xr_result_input(result, index - (log != NULL));
}

static void print_for_make(FILE *out, const char *path, bool is_target)
{
	if (strpbrk(path, "\n\t;=|") || (*path && path[strlen(path) - 1] == '\\'))
		give_up("%s: make cannot read this name in a --depfile; rename it", path);
	for (; *path; path++) {
		if (strchr(" #:*?[", *path) || (*path == '%' && is_target))
			fputc('\\', out);
		if (*path == '$')
			fputc('$', out);
		fputc(*path, out);
	}
}

/* With an empty rule for each input, as `cc -MP` writes, so that make survives its removal. */
static char *dependency_rules(const struct request *request, const struct xr_result *result)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	const char *input;

	if (!out)
		give_up("out of memory");
	print_for_make(out, request->output, true);
	fputc(':', out);
	for (size_t i = 0; (input = input_at(request, result, i)); i++) {
		fputs(" \\\n  ", out);
		print_for_make(out, input, false);
	}
	fputc('\n', out);
	for (size_t i = 0; (input = input_at(request, result, i)); i++) {
		print_for_make(out, input, true);
		fputs(":\n", out);
	}
	if (fclose(out) != 0 || !text)
		give_up("out of memory");
	return text;
}

static bool holds_json(const char *path)
{
	FILE *file = fopen(path, "re");
	int first;

	if (!file)
		return false;
	while ((first = getc(file)) > 0 && strchr("\xef\xbb\xbf \t\r\n", first)) /* a byte-order mark, or space */
		;
	fclose(file);
	return first == '{';
}

/* A report may replace the one that it was compared with, but not a kernel. */
static bool is_saved_baseline(const char *input, const struct request *request)
{
	for (size_t i = 0; i < request->target_count; i++)
		if (request->targets[i].opts.baseline && strcmp(request->targets[i].opts.baseline, input) == 0)
			return holds_json(input);
	return false;
}

static void refuse_to_overwrite_input(const char *path, const struct request *request, const struct xr_result *result)
{
	struct stat output, other;
	const char *input;

	if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
		return;
	for (size_t i = 0; (input = input_at(request, result, i)); i++)
		if (stat(input, &other) == 0 && is_same_file(&other, &output) &&
		    !(path == request->output && is_saved_baseline(input, request)))
			give_up("%s: this is an input too, and would be overwritten; write to another file", path);
}

void write_output_files(const struct request *request, const struct xr_result *result, const char *text, size_t size)
{
	refuse_to_overwrite_input(request->output, request, result);
	refuse_to_overwrite_input(request->depfile, request, result);
	if (request->depfile) {
		char *rules = dependency_rules(request, result);

		replace_file(request->depfile, rules, strlen(rules), false);
		free(rules);
	}
	replace_file(request->output, text, size, request->opts.format && strcmp(request->opts.format, "sh") == 0);
}
