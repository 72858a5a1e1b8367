/*
 * libxresolve: kprobe and uprobe definitions from files alone.
 *
 * The library never prints or exits. A handle belongs to one thread at a time; separate handles work
 * from separate threads. Option structs begin with their size and grow only at the end: zero means
 * the default, and a non-zero field that this library does not know is refused.
 */
#ifndef XRESOLVE_H
#define XRESOLVE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum xr_code { /* append, never renumber */
	XR_OK = 0,
	XR_E_USAGE = 1,	   /* the options ask for something impossible */
	XR_E_IO = 2,	   /* a file cannot be read */
	XR_E_FORMAT = 3,   /* a file is damaged, or of no usable kind */
	XR_E_MISMATCH = 4, /* files of one target disagree */
	XR_E_LIMIT = 5,	   /* an input is past a documented limit */
	XR_E_MEMORY = 6,
};

struct xr_error {
	enum xr_code code;
	char file[4096];    /* the input at fault, or empty */
	char message[4096]; /* what went wrong and what to try; not yet escaped for a terminal */
};

#define XR_VERSION "0.1.0"
/* That of the library which is loaded. */
const char *xr_version(void);

/* ---- Targets: the files that describe one kernel or one user binary ---- */

enum xr_target_flag {
	XR_TARGET_USER = 1 << 0,   /* it must be a user program or library */
	XR_TARGET_KERNEL = 1 << 1, /* it must be a kernel or its modules */
};

struct xr_target_opts {
	size_t size;
	const char *const *paths;      /* files and folders, ended by NULL; "-" is standard input */
	const char *arch;	       /* needed where no file says */
	const char *label;	       /* its name in reports; default: the first path */
	const char *module;	       /* search this module alone */
	const char *sysroot;	       /* the target's root file system */
	const char *const *debug_dirs; /* folders of separate debug files, ended by NULL */
	const char *target_path;       /* a user binary's path on the target */
	const char *baseline;	       /* for xr_check: an earlier target, or its saved JSON report */
	size_t flags;		       /* enum xr_target_flag */
	size_t jobs;		       /* threads; default: one for each core */
};

struct xr_target;
enum xr_code xr_target_open(const struct xr_target_opts *opts, struct xr_target **out, struct xr_error *err);
void xr_target_close(struct xr_target *target);

/* ---- Probe lists. A malformed spec is kept, and fails in its turn without hiding the others. ---- */

struct xr_list;
enum xr_code xr_list_new(struct xr_list **out, struct xr_error *err);
enum xr_code xr_list_add(struct xr_list *list, const char *spec, struct xr_error *err);
enum xr_code xr_list_read(struct xr_list *list, const char *path, struct xr_error *err);
void xr_list_free(struct xr_list *list);

/* ---- Commands. XR_OK means that there is a result; its status says whether the specs worked. ---- */

enum xr_flag {
	XR_FORCE = 1 << 0,	/* also print lines that are refused or unsafe */
	XR_STRICT = 1 << 1,	/* what cannot be decided, and partly refused specs, fail too */
	XR_NO_INLINES = 1 << 2, /* skip inlined copies */
	XR_EXTERNS = 1 << 3,	/* xr_vars: list globals too */
	XR_RANGES = 1 << 4,	/* xr_vars: show where each variable can be read */
	XR_TERMINAL = 1 << 5,	/* lay reports out for a person, not for a script */
	XR_COLOR = 1 << 6,
};

struct xr_opts {
	size_t size;
	const char *format;	/* "text", "json", "sh", ... */
	const char *anchor;	/* write every vmlinux place as this symbol plus an offset */
	const char *group;	/* the events' group */
	const char *source_dir; /* where the target's sources are */
	const char *filter;	/* xr_funcs, xr_vars: globs joined by ! & | ( ) */
	const char *fail_on;	/* xr_check: comma-separated statuses that fail too */
	const char *allow;	/* xr_check: comma-separated statuses that do not fail */
	size_t max_probes;	/* sites for each spec */
	size_t flags;		/* enum xr_flag */
	size_t jobs;		/* xr_check: targets open at once; default: one for each core */
	/* xr_check calls this as targets finish, from any thread but one call at a time. */
	void (*progress)(void *context, size_t done, size_t total, const char *label);
	void *progress_context;
};

struct xr_result;
enum xr_code xr_resolve(struct xr_target *target, const struct xr_list *list, const struct xr_opts *opts,
			struct xr_result **out, struct xr_error *err);
/* Opens each target (the array ends with NULL) in its turn, so that memory stays bounded. */
enum xr_code xr_check(const struct xr_target_opts *const *targets, const struct xr_list *list,
		      const struct xr_opts *opts, struct xr_result **out, struct xr_error *err);
enum xr_code xr_lint(struct xr_target *target, const char *definitions_path, const struct xr_opts *opts,
		     struct xr_result **out, struct xr_error *err);
enum xr_code xr_funcs(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err);
enum xr_code xr_lines(struct xr_target *target, const char *range, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err);
enum xr_code xr_vars(struct xr_target *target, const char *point, const struct xr_opts *opts, struct xr_result **out,
		     struct xr_error *err);
/* `places` ends with NULL. */
enum xr_code xr_where(struct xr_target *target, const char *const *places, const struct xr_opts *opts,
		      struct xr_result **out, struct xr_error *err);
enum xr_code xr_info(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		     struct xr_error *err);

/* ---- Results. Strings live as long as the result, which may outlive its target and list. ---- */

enum xr_status { /* the command's exit status */
	XR_PASSED = 0,
	XR_FAILED = 1,	   /* a spec, check or line failed; the others were handled */
	XR_UNREADABLE = 2, /* one of several targets could not be read */
};

enum xr_level {
	XR_DETAIL = 0,
	XR_NOTE = 1,
	XR_WARNING = 2,
	XR_ERROR = 3,
};

enum xr_status xr_result_status(const struct xr_result *result);
/* The definitions or the report, in the format that was asked for. */
const char *xr_result_text(const struct xr_result *result);
/* Messages for people, safe to write to a terminal; NULL past the last. `level` may be NULL. */
const char *xr_result_message(const struct xr_result *result, size_t index, enum xr_level *level);
/* The files that the result depends on; NULL past the last. */
const char *xr_result_input(const struct xr_result *result, size_t index);
void xr_result_free(struct xr_result *result);

/* Copies as much of `text` as fits in `size` bytes, with control characters written as \xNN. */
void xr_printable(char *buffer, size_t size, const char *text);

#ifdef __cplusplus
}
#endif

#endif
