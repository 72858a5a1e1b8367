/*
 * What another tracer's file needs of a kernel. A reader turns the file into needs without seeing any target, and
 * `check` gives each need a row. Threads share them, so they never change once they are read.
 */
#pragma once

#include "base/map.h"
#include "input/file.h"

struct xr_target;

enum xr_need_kind {
	XR_NEED_KPROBE,		/* a function's symbol, or a glob */
	XR_NEED_KPROBE_MULTI,	/* the same through ftrace */
	XR_NEED_SYSCALL,	/* a kprobe on the entry of a call such as "openat", or on "__ia32_sys_openat" */
	XR_NEED_FENTRY,		/* fexit and fmod_ret too */
	XR_NEED_LSM,		/* a hook such as "file_open" */
	XR_NEED_TRACEPOINT,	/* `scope` is its system */
	XR_NEED_RAW_TRACEPOINT, /* by its name alone */
	XR_NEED_BTF_TRACEPOINT,
	XR_NEED_MEMBER,	  /* `name` is "struct file" or a typedef; see `path` */
	XR_NEED_SYMBOL,	  /* in kallsyms */
	XR_NEED_ITERATOR, /* `name` is its function */
	XR_NEED_ENUMERATOR,
	XR_NEED_OWN,	 /* its reader judges it: see `judge` */
	XR_NEED_UNREAD,	 /* a construct that the reader cannot follow; `name` says why, and it is `unverified` */
	XR_NEED_INVALID, /* one that the tracer itself would refuse; `name` says why */
};

enum xr_read_kind {
	XR_READ_POSITION,     /* a parameter of the function, hook or raw tracepoint; the first is 0 */
	XR_READ_FIELD_NUMBER, /* of a tracepoint's record, counting the common ones from 0 */
	XR_READ_NAME,	      /* a field of a tracepoint's record, or else a parameter */
	XR_READ_BYTES,	      /* of a tracepoint's record; with `name`, they are meant to be that field */
	XR_READ_RESULT,
};

/* A value that a hook's program reads. */
struct xr_need_read {
	enum xr_read_kind kind;
	uint64_t position; /* or the offset of the bytes */
	uint64_t size;	   /* of the bytes */
	uint64_t start;	   /* where the file takes the field `name` to begin */
	const char *name;
	const char *c_type;	/* what the file takes it for, spelled as xr_type_text does; NULL if it does not say */
	xr_strings path;	/* members that are read from it in turn, through pointers and arrays */
	unsigned line;		/* in the need's file; 0 for the need's own */
	bool has_fixed_offsets; /* what it points to is read at offsets that nothing relocates */
	bool is_relocated;	/* the bytes are those of `name` in one of the kernel's own structs */
	xr_strings all_names;	/* or else, the members of the struct by which the file reads the record */
};

enum xr_need_answer {
	XR_NEED_MET,
	XR_NEED_ABSENT,	   /* `missing` */
	XR_NEED_MISTYPED,  /* `type-changed` */
	XR_NEED_REFUSED,   /* `refused` */
	XR_NEED_UNDECIDED, /* `unverified` */
};

/* One target, as a reader's own judge sees it. One thread uses it. */
struct xr_need_trial {
	struct xr_arena *arena; /* lives until every need is judged on this target */
	struct xr_target *target;
	struct xr_map *memo; /* for whatever a judge keeps between needs, in `arena` */
	struct xr_error *err;
};

struct xr_need_verdict {
	enum xr_need_answer answer;
	const char *why; /* unless it is met */
};

struct xr_need {
	enum xr_need_kind kind;
	/* Names its row, and finds it in a baseline: "kprobe/vfs_read". It should not hold a line number. */
	const char *text;
	const char *source; /* the file that `line` counts in, if that is not the one that was read */
	unsigned line;	    /* 0 if unknown */

	const char *name;
	const char *scope; /* a module, or a tracepoint's system; NULL for any */
	uint64_t offset;   /* of a kprobe in its function */
	bool is_return;
	bool changes_result, may_sleep; /* its program */
	const char *witness;		/* a function that only kernels with this kind of hook have, or NULL */
	XR_VEC(struct xr_need_read) reads;
	bool reads_names_by_position; /* a parameter's name stands for the position that it had on the baseline */
	xr_strings path;	      /* of XR_NEED_MEMBER, as in a read */
	bool needs_btf;		      /* the tracer looks a kprobe's function up there too */
	bool has_headers;	      /* types may come from the kernel's headers, and members may be their macros */

	bool optional; /* weak, or guarded by a test: its absence is no failure */
	/*
	 * A file's needs that share a `choice` are alternatives, and those that also share a `branch` stand or fall
	 * together. They fail only if no branch works. Both are NULL for a need that has no alternative.
	 */
	const char *choice, *branch;
	bool takes_all; /* every branch that attaches is used, so none is excused for what it reads */

	/* For XR_NEED_OWN. `out` arrives as met. An error means that the target cannot be read. */
	enum xr_code (*judge)(const struct xr_need *need, const struct xr_need_trial *trial,
			      struct xr_need_verdict *out);
	/* For a hook whose `reads` depend on the target: adds them to a copy, or answers XR_NEED_UNDECIDED. */
	enum xr_code (*find_reads)(struct xr_need *copy, const struct xr_need_trial *trial,
				   struct xr_need_verdict *out);
	const void *details;
};

typedef XR_VEC(struct xr_need) xr_needs;

/* One kind of file. Each has a folder of its own, and a row in list/list_files.c. */
struct xr_tracer_format {
	const char *noun; /* "a BPF object" */
	bool (*recognises)(struct xr_bytes bytes);
	/* `file` lives as long as `arena`. Strings need no escaping. A damaged file is an error. */
	enum xr_code (*read)(struct xr_arena *arena, const struct xr_file *file, xr_needs *out, struct xr_error *err);
};
