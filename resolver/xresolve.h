/*
 * libxresolve: kprobe and uprobe definitions from files alone.
 *
 * The library never prints or exits. A handle belongs to one thread at a time; separate handles work
 * from separate threads. Option structs begin with their size and grow only at the end: zero means
 * the default, and a non-zero field that this library does not know is refused.
 */
#ifndef XRESOLVE_H
#define XRESOLVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
	XR_E_MEMORY = 6,   /* every later call on that target fails so too */
};

struct xr_error {
	enum xr_code code;
	char file[4096];    /* the input at fault, or empty */
	char message[4096]; /* what went wrong and what to try; not yet escaped for a terminal */
};

#define XR_VERSION "0.2.0"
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
	const char *cmdline;	       /* its kernel command line, for hazards that a parameter removes */
	/* Called during long work on it, from any thread but one call at a time. `what` is "modules searched", ... */
	void (*progress)(void *context, size_t done, size_t total, const char *what);
	void *progress_context;
};

struct xr_target;
enum xr_code xr_target_open(const struct xr_target_opts *opts, struct xr_target **out, struct xr_error *err);
void xr_target_close(struct xr_target *target);

/* ---- Probe lists. A malformed spec is kept, and fails in its turn without hiding the others. ---- */

struct xr_list;
enum xr_code xr_list_new(struct xr_list **out, struct xr_error *err);
enum xr_code xr_list_add(struct xr_list *list, const char *spec, struct xr_error *err);
enum xr_code xr_list_read(struct xr_list *list, const char *path, struct xr_error *err);
/* The same for a file's bytes, which it copies. `name` stands for the path in messages, and may be NULL. */
enum xr_code xr_list_read_memory(struct xr_list *list, const void *bytes, size_t size, const char *name,
				 struct xr_error *err);
void xr_list_free(struct xr_list *list);

/* ---- Commands. XR_OK means that there is a result; its status says whether the specs worked. ---- */

enum xr_flag {
	XR_FORCE = 1 << 0,	/* also print lines that are refused or unsafe */
	XR_STRICT = 1 << 1,	/* what cannot be decided fails too */
	XR_NO_INLINES = 1 << 2, /* skip inlined copies */
	XR_EXTERNS = 1 << 3,	/* xr_vars: list globals too */
	XR_RANGES = 1 << 4,	/* xr_vars: show where each variable can be read */
	XR_TERMINAL = 1 << 5,	/* lay reports out for a person, not for a script */
	XR_COLOR = 1 << 6,
	XR_FIELDS = 1 << 7,    /* xr_events: list each event's fields */
	XR_ONLY_NEW = 1 << 8,  /* xr_check: fail only on what worked on the baseline */
	XR_BY_SYMBOL = 1 << 9, /* xr_check: judge a plain list as a BPF tracer would attach it */
	XR_TYPED = 1 << 10,    /* give typed results, if the command has them: see below */
	/* xr_resolve, xr_script: the specs of xr_list_add are the words of a shell, which may have been left unquoted.
	 * One that is a parameter of the spec before it fails. */
	XR_SHELL_WORDS = 1 << 11,
};

struct xr_opts {
	size_t size;
	const char *format;	/* "text", "json", "sh", ... */
	const char *anchor;	/* write every vmlinux place as this symbol plus an offset */
	const char *group;	/* the events' group */
	const char *source_dir; /* where the target's sources are */
	const char *filter;	/* xr_funcs, xr_events, xr_vars: globs joined by ! & | ( ) */
	const char *fail_on;	/* xr_check: comma-separated statuses that fail too */
	const char *allow;	/* xr_resolve, xr_check: comma-separated statuses that do not fail */
	size_t max_probes;	/* sites for each spec */
	size_t flags;		/* enum xr_flag */
	size_t jobs;		/* xr_check: targets open at once; default: one for each core */
	/* xr_check calls this as targets finish, from any thread but one call at a time. */
	void (*progress)(void *context, size_t done, size_t total, const char *label);
	void *progress_context;
	const char *kaslr_offset; /* xr_where, xr_decoder_new: in hex, for a log that does not show it */
	const char *instance;	  /* xr_resolve, xr_script: the trace instance that records the events */
};

struct xr_result;
enum xr_code xr_resolve(struct xr_target *target, const struct xr_list *list, const struct xr_opts *opts,
			struct xr_result **out, struct xr_error *err);
/* Opens each target (the array ends with NULL) in its turn, so that memory stays bounded. */
enum xr_code xr_check(const struct xr_target_opts *const *targets, const struct xr_list *list,
		      const struct xr_opts *opts, struct xr_result **out, struct xr_error *err);
/* Likewise, one at a time: one script of the format "sh", with a part for each target. */
enum xr_code xr_script(const struct xr_target_opts *const *targets, const struct xr_list *list,
		       const struct xr_opts *opts, struct xr_result **out, struct xr_error *err);
enum xr_code xr_lint(struct xr_target *target, const char *definitions_path, const struct xr_opts *opts,
		     struct xr_result **out, struct xr_error *err);
/* As xr_list_read_memory is to xr_list_read. */
enum xr_code xr_lint_memory(struct xr_target *target, const void *bytes, size_t size, const char *name,
			    const struct xr_opts *opts, struct xr_result **out, struct xr_error *err);
enum xr_code xr_funcs(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err);
enum xr_code xr_events(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		       struct xr_error *err);
enum xr_code xr_lines(struct xr_target *target, const char *range, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err);
enum xr_code xr_vars(struct xr_target *target, const char *point, const struct xr_opts *opts, struct xr_result **out,
		     struct xr_error *err);
/* `places` ends with NULL. Each may hold several; "-" reads them from standard input. */
enum xr_code xr_where(struct xr_target *target, const char *const *places, const struct xr_opts *opts,
		      struct xr_result **out, struct xr_error *err);
enum xr_code xr_info(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		     struct xr_error *err);

/* ---- Logs: oopses, warnings and traces, decoded as they arrive, in bounded memory ---- */

/* `list` made the probes whose events the log has, and may be NULL. It and the target must outlive the decoder. */
struct xr_decoder;
enum xr_code xr_decoder_new(struct xr_target *target, const struct xr_list *list, const struct xr_opts *opts,
			    struct xr_decoder **out, struct xr_error *err);
/*
 * Takes the log's next bytes, cut anywhere. The result has the lines that are done, the messages that are new, and the
 * status so far. Lines may be held back for a KASLR offset that comes later; a `size` of 0 gives up waiting for it.
 */
enum xr_code xr_decode(struct xr_decoder *decoder, const void *bytes, size_t size, struct xr_result **out,
		       struct xr_error *err);
/* The rest, and the final status. After this, or after an error, the decoder can only be freed. */
enum xr_code xr_decode_end(struct xr_decoder *decoder, struct xr_result **out, struct xr_error *err);
void xr_decoder_free(struct xr_decoder *decoder);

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
/* Its length. Only a decoded log may have NUL bytes within it. */
size_t xr_result_size(const struct xr_result *result);
/* Messages for people, safe to write to a terminal; NULL past the last. `level` may be NULL. */
const char *xr_result_message(const struct xr_result *result, size_t index, enum xr_level *level);
/* The files that the result depends on; NULL past the last. */
const char *xr_result_input(const struct xr_result *result, size_t index);
void xr_result_free(struct xr_result *result);

/* Copies as much of `text` as fits in `size` bytes, with control characters written as \xNN. */
void xr_printable(char *buffer, size_t size, const char *text);

/*
 * ---- Typed results, of a command that had XR_TYPED ----
 *
 * Such a command makes no text unless it is given a `format`. Without one, xr_resolve gives every kind of event.
 *
 * The result owns these structs and all that they point to. They grow only at the end, and `size` shows which fields
 * the loaded library has. An array of pointers ends with NULL, and is never NULL itself. A string that does not apply
 * is NULL. Statuses, reasons and problems are the words of the JSON, and later releases add more; a `detail` is for
 * people. Strings need xr_printable before a terminal.
 */

enum xr_judgement { /* from best to worst */
	XR_ACCEPT = 0,
	XR_UNKNOWN = 1, /* the files lack the evidence, or the processor decides */
	XR_UNSAFE = 2,	/* the kernel takes it, but it is harmful or never fires */
	XR_REJECT = 3,
};

enum xr_event_kind { /* append, never renumber */
	XR_EVENT_KPROBE = 0,
	XR_EVENT_UPROBE = 1,
	XR_EVENT_FPROBE = 2,
	XR_EVENT_TRACEPOINT = 3, /* a t: line */
	XR_EVENT_EPROBE = 4,
	XR_EVENT_STATIC = 5, /* the kernel's own, which is only enabled: its text is as set_event takes it */
};

struct xr_arg_info {
	size_t size;
	const char *name;
	const char *expression;	  /* what was asked for; for $params and $vars, the variable */
	const char *fetch, *type; /* in the kernel's syntax; a NULL type is its default */
	const char *c_type;
};

/* One site of a spec. */
struct xr_definition_info {
	size_t size;
	const struct xr_spec_info *spec;

	/* All zero if the site gets no definition. */
	const char *text;	 /* the line, without its ending */
	const char *events_file; /* the file of tracefs that takes it */
	const char *group, *event;
	const char *filter; /* for the event's filter file, before it is enabled */
	bool is_return;

	enum xr_event_kind kind;
	const char *place;	     /* as the line has it; NULL if nothing can name the site. Its parts follow. */
	const char *module, *system; /* `system` is the group of the static event that `name` is */
	const char *name;	     /* a symbol, a path, a tracepoint or an event; NULL if `offset` is an address */
	uint64_t offset, semaphore;  /* a uprobe's are offsets in its file */

	const char *symbol; /* the one that holds the site */
	const char *file;
	unsigned line;
	bool is_inlined; /* an inlined copy begins here */

	enum xr_judgement verdict;
	const char *reason, *detail;
	const struct xr_arg_info *const *args;
	const char *args_problem; /* why a value cannot be read here */
};

/* How a spec's definitions miss hits or add some. It fails the spec unless `allow` has its status. */
struct xr_gap_info {
	size_t size;
	const char *status, *detail;
};

/* One that a spec or a tracer reads, and the target lacks. */
struct xr_member_info {
	size_t size;
	const char *owner, *name;	/* "struct sock", "sk_daddr" */
	const char *const *suggestions; /* paths from the owner, best first: "__sk_common.skc_daddr" */
};

struct xr_spec_info {
	size_t size;
	const char *text;
	const char *list; /* NULL for xr_list_add, whose calls `line` then counts */
	unsigned line;
	bool is_optional;
	bool failed;	    /* it may with the status "ok": for a gap, for XR_STRICT or for the format */
	const char *chosen; /* the alternative that the rest describes */
	const char *status; /* "ok", "missing", "refused", "arg-unavailable" or "invalid" */
	const char *detail;
	const char *const *suggestions; /* for what is missing, best first */
	const char *const *notes;
	const struct xr_gap_info *const *gaps;
	const struct xr_definition_info *const *sites; /* those without a definition too */
	const struct xr_member_info *const *missing_members;
};

/* xr_resolve: each spec of the list; and the definitions of them all, in the order to write them. */
const struct xr_spec_info *xr_result_spec(const struct xr_result *result, size_t index);
const struct xr_definition_info *xr_result_definition(const struct xr_result *result, size_t index);

struct xr_lint_info {
	size_t size;
	const char *text;
	unsigned line;
	size_t column; /* of the fault, in bytes of the file's line from 1; or 0 */
	bool failed;
	enum xr_judgement verdict;
	const char *reason, *detail;
};

/* xr_lint, xr_lint_memory: each line but comments and blank ones. */
const struct xr_lint_info *xr_result_lint(const struct xr_result *result, size_t index);

struct xr_change_info {
	size_t size;
	const char *what, *before, *after;
};

/* Its strings have control characters written as \xNN, as in a saved report. */
struct xr_finding_info {
	size_t size;
	const char *target; /* its label */
	const char *spec;   /* NULL for a finding about the whole target */
	const char *tracer; /* the BPF object, script or policy that needs it; NULL for a plain list */
	const char *list;   /* the file that `line` is in */
	unsigned line;
	bool failed;
	const char *status, *detail;
	const struct xr_change_info *const *changes; /* since the baseline */
	const char *const *suggestions;		     /* for a function that is missing, or only inlined */
	const struct xr_member_info *const *missing_members;
};

/* xr_check: by target, then by spec. A spec that is ok has none. */
const struct xr_finding_info *xr_result_finding(const struct xr_result *result, size_t index);

struct xr_frame_info {
	size_t size;
	unsigned line; /* 0 if unknown */
	bool is_inlined;
	const char *function, *file;
};

struct xr_place_info {
	size_t size;
	const char *text;    /* as it was given */
	const char *problem; /* NULL if it was found */
	const char *detail;
	const char *const *suggestions;
	const char *module, *symbol;
	uint64_t offset;
	uint64_t address;			   /* at link time */
	bool has_address;			   /* a module has none */
	bool is_reliable;			   /* false for a frame that the kernel marks as a guess */
	bool is_return;				   /* the frames are those of the instruction before */
	const struct xr_frame_info *const *frames; /* innermost first; none without DWARF */
};

/* xr_where, and a decoder: in the order given. For xr_where, a name has one for each of its symbols. */
const struct xr_place_info *xr_result_place(const struct xr_result *result, size_t index);

struct xr_value_info {
	size_t size;
	const char *name;
	bool is_stale; /* the record shows that the kernel could not read it */
	const char *recorded;
	const char *meaning; /* by its type, if that adds anything */
};

struct xr_log_line_info {
	size_t size;
	uint64_t number;  /* the pieces of a line that is too long share it */
	const char *text; /* its bytes as they came, with their ending */
	size_t length;
	const struct xr_place_info *const *places;
	const char *event;			   /* the probe that recorded it */
	const struct xr_value_info *const *values; /* none unless the list has that event */
};

/* xr_decode, xr_decode_end: the lines that this call finished. */
const struct xr_log_line_info *xr_result_log_line(const struct xr_result *result, size_t index);

struct xr_field_info {
	size_t size;
	const char *name;
	size_t offset, length; /* in a record, in bytes */
	bool is_signed;
	const char *type; /* an array has its bound here, as in char[16] */
};

struct xr_event_info {
	size_t size;
	const char *group, *event, *module;
	bool has_all_fields; /* false without XR_FIELDS, or if the files hide some */
	const struct xr_field_info *const *fields;
};

/* xr_events: by name. */
const struct xr_event_info *xr_result_event(const struct xr_result *result, size_t index);

#ifdef __cplusplus
}
#endif

#endif
