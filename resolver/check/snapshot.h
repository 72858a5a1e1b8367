/*
 * What `check` learns of one target, as plain data that outlives it. A saved report is read back into the same
 * structs, so it serves as a baseline just as its kernel does. Every string is already escaped (xr_escaped).
 */
#pragma once

#include "attach/attach.h"
#include "check/statement.h"
#include "probe/resolve.h"

struct xr_value_facts {
	const char *expression, *c_type;
	/* As a line at the function's entry has it, without the name. NULL elsewhere, and in a report that lacks it. */
	const char *fetch;
	XR_VEC(struct xr_member_step) members;
};

struct xr_function_facts {
	const char *name;
	const char *module; /* NULL outside a module */
	const char *file;   /* NULL if unknown */
	struct xr_signature signature;
	XR_VEC(struct xr_value_facts) values;
};

struct xr_rename {
	const char *name;
	const char *evidence; /* beyond the likeness of the names, or NULL */
};

typedef XR_VEC(struct xr_rename) xr_renames;

struct xr_spec_facts {
	const char *text;   /* the list's line, with single spaces and without its `?` */
	const char *list;   /* NULL on the command line */
	const char *tracer; /* the tracer's file that has this need, or NULL */
	const char *key;    /* tells it from others of the same text */
	unsigned line;
	bool optional, excused;
	const char *chosen; /* the alternative that the rest describes; NULL for a malformed line */
	bool is_fallback;   /* it is not the first */
	bool is_return, fetches;
	bool is_address;
	bool has_raw_offsets;	  /* into memory, which no type describes */
	bool is_event;		  /* a static one or an event probe, which has no signature */
	bool records_every_field; /* a static event that names none */

	bool is_usable;		 /* it works, if only in part */
	unsigned saved_statuses; /* a bit for each that a saved report gave it */

	/* A need has these in place of a failure and gaps. */
	const struct xr_listed_need *need;
	enum xr_reach reach;
	XR_VEC(struct xr_flaw) flaws;

	enum xr_failure failure;
	const char *why;
	bool function_is_missing; /* not just a line or a variable of it */
	xr_renames renames;
	xr_missing_members missing_members;
	xr_strings definitions;
	size_t site_count, refused_count;
	xr_gaps gaps;
	xr_strings doubts; /* why the files cannot tell whether it is accepted */

	bool only_inlined;
	xr_strings inlined_in, clones, namesakes;
	XR_VEC(struct xr_function_facts) functions;
	struct xr_statement_facts *statement; /* for a line; NULL if unknown */
};

/* The functions that a source file defines: a name that is new there may be a rename. */
struct xr_file_facts {
	const char *path;
	xr_strings functions;
};

struct xr_snapshot {
	const char *arch, *release, *build_id; /* each may be NULL */
	bool has_tracers;
	XR_VEC(struct xr_spec_facts) specs;
	XR_VEC(struct xr_file_facts) files;
	struct xr_map spec_by_text, spec_by_chosen, file_by_path;
};

/* What costs time, and so is gathered only if it will be used. */
struct xr_snapshot_needs {
	bool history;			    /* functions, statements and files, to compare now or later */
	bool advice;			    /* renames and warnings, which a baseline can do without */
	const struct xr_snapshot *baseline; /* helps to rank renames; may be NULL */
};

/* Resolves the list on run->target, and keeps the facts in `arena`. */
enum xr_code xr_take_snapshot(struct xr_arena *arena, struct xr_run *run, const struct xr_list *list,
			      struct xr_snapshot_needs needs, struct xr_snapshot *out);

/* Fills in the maps, once the vectors are whole. */
void xr_snapshot_index(struct xr_arena *arena, struct xr_snapshot *snapshot);
/* The same line in another snapshot, or else one that chose the same alternative; or NULL. */
const struct xr_spec_facts *xr_snapshot_counterpart(const struct xr_snapshot *snapshot,
						    const struct xr_spec_facts *spec);
