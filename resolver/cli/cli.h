/* The command line. Unlike the library it prints, and gives up by exiting. */
#pragma once

#include "xresolve.h"

#include <stdbool.h>

enum {
	EXIT_TROUBLE = 2 /* bad usage, unreadable input or unwritable output */
};

enum command {
	COMMAND_RESOLVE,
	COMMAND_CHECK,
	COMMAND_LINT,
	COMMAND_FUNCS,
	COMMAND_EVENTS,
	COMMAND_LINES,
	COMMAND_VARS,
	COMMAND_WHERE,
	COMMAND_DECODE,
	COMMAND_INFO,
	COMMAND_COUNT,
};

/* `items` ends with NULL, and has room for every word of the command line. */
struct words {
	const char **items;
	size_t count;
};

struct target_request {
	struct xr_target_opts opts;
	struct words paths;
};

/* A spec, or a file of them. Their order is the order of the output. */
struct spec_source {
	const char *text;
	bool is_file;
};

struct request {
	enum command command;
	struct xr_opts opts;
	struct target_request *targets;
	size_t target_count;
	struct spec_source *specs;
	size_t spec_count;
	struct words operands; /* what follows TARGET, for a command that takes no specs */
	const char *output, *depfile;
	enum xr_level least_shown;
};

/* options.c */
void parse_options(int argc, char **argv, struct request *request);
/* The file that `decode` reads; NULL for standard input, and for any other command. */
const char *log_file_of(const struct request *request);

/* slips.c: after a failure, notes a command or a file that was given as a spec. */
void explain_misplaced_words(const struct request *request);

/* decode.c: returns the exit status. */
int decode_log(const struct request *request, struct xr_target *target, const struct xr_list *list);

/* console.c */
void say(enum xr_level level, const char *text);
void say_messages(const struct request *request, const struct xr_result *result);
/* Gives up unless the code is XR_OK. */
void require(enum xr_code code, const struct xr_error *err);
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void bad_usage(const char *format, ...);
/* bad_usage points to this command's page from now on. */
void refer_to_help_of(const char *command);
/* Both live until the process ends. */
void *allocate(size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);
void catch_signals(void);

/* progress.c: one line on standard error, for a terminal */
void show_checked_targets(void *context, size_t done, size_t total, const char *label);
/* Only from a second after its first call. */
void show_long_work(void *context, size_t done, size_t total, const char *what);
/* Before anything else is written. A signal handler may call it. */
void erase_progress(void);

/* output.c */
void write_standard_output(const char *text, size_t size);
/* A filter whose output lengthens its own input would never end. */
void refuse_to_append_to(int input);
/* Writes -o and --depfile. */
void write_output_files(const struct request *request, const struct xr_result *result, const char *text, size_t size);
