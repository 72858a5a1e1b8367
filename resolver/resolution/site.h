/* The values that pass between the stages: spec -> sites -> site verdict -> arguments -> definition. */
#pragma once

#include "calls/vanishing.h"
#include "dwarf/scope.h"
#include "kernel/verdict.h"
#include "lineage/likely.h"
#include "posts/blind_spot.h"
#include "resolution/run.h"
#include "spec/spec.h"
#include "tracefs/definition.h"

/* A member that an argument passes through; `check` compares these between kernels. */
struct xr_member_step {
	const char *owner; /* "struct file" */
	const char *name;
	const char *c_type;
	uint64_t bit_offset;
};

struct xr_arg {
	const char *source; /* the expression that was asked for; for $params and $vars, the variable */
	const char *name;   /* NULL for a raw argument that was given none */
	const char *fetch;  /* the kernel's syntax, without the type */
	const char *type;   /* the kernel's; NULL for its default */
	const char *c_type; /* NULL for a raw argument */
	XR_VEC(struct xr_member_step) members;
	bool is_swapped; /* its bytes are not in the target's order */
};

enum xr_site_kind {
	XR_SITE_ENTRY,	 /* of an out-of-line function */
	XR_SITE_INLINED, /* where an inlined copy begins */
	XR_SITE_LINE,
	XR_SITE_OFFSET, /* a byte that the user chose, so it never moves */
	XR_SITE_MARKER,
	XR_SITE_EVENT, /* a static event, which has no address or symbol */
};

/* What sits on an instruction by which a user function leaves, in place of a return probe on its entry. */
enum xr_exit_probe {
	XR_NOT_AT_EXIT,
	XR_EXIT_PLAIN_PROBE,
	XR_EXIT_RETURN_PROBE,
};

struct xr_site {
	/* From the search. */
	enum xr_site_kind kind;
	struct xr_object *object;
	uint64_t origin;		/* the address that was found */
	const struct xr_symbol *symbol; /* holds `origin`; the alias that was asked for, if one was */
	const char *function;		/* the source name that matched; names the event of a glob, address or file */
	const char *syscall;		/* "openat" if `symbol` is that call's entry, or NULL */
	struct xr_die_place scope; /* the function or inlined copy that the point means; its unit is NULL for none */
	const char *file;	   /* where it is in the source, or NULL */
	unsigned line;
	const struct xr_gap *miscount; /* why its hits may not be the calls, or NULL */
	enum xr_vanishing vanishing;   /* of the other calls of its function */
	enum xr_blind_spot blind_spot; /* of its line */
	bool is_in_inlined_copy;
	const char *provider;	 /* an SDT note's */
	const char *marker_args; /* an SDT note's argument string */
	uint64_t semaphore;	 /* an SDT note's, as an address; 0 for none */

	/* From settling. */
	uint64_t address; /* where the probe lands */
	/* The kernel finds `address` from SYM+0 by itself, but these files cannot show it, so no anchor will do. */
	bool needs_own_name;
	bool is_past_push; /* moved from the entry, so the stack pointer is not the caller's */
	struct xr_verdict verdict;
	enum xr_exit_probe exit;
	uint64_t entry; /* of the function, if `exit` is set */

	/* From xr_resolve_args. */
	XR_VEC(struct xr_arg) args;
	const char *filter;	  /* the spec's, in the event's own names and byte order; or NULL if it is the same */
	const char *args_problem; /* why a value cannot be read here, and what would work; or NULL */

	/* From placing, or earlier where the kind of event decides how arguments are written; NULL if nothing can name
	 * it. */
	const struct xr_place *place;

	/* From judging its line. */
	uint64_t stepped_address; /* as struct xr_parsed has it */

	/* From xr_define_sites. */
	const struct xr_definition *definition; /* NULL unless it is printed */
};

typedef XR_VEC(struct xr_site) xr_sites;

enum xr_failure {
	XR_RESOLVED,
	XR_MISSING,	    /* no such function, line, variable or member */
	XR_REFUSED,	    /* the target would refuse every site */
	XR_ARG_UNAVAILABLE, /* a value can be read at no site */
	XR_INVALID,	    /* bad syntax, a clashing name, too many sites, or files that cannot answer */
};

/* The lines that a spec gets work, but the files show that they miss hits, or add some. It fails unless allowed. */
struct xr_gap {
	enum xr_check_status status;
	const char *text; /* what is off, and what would work */
};

typedef XR_VEC(struct xr_gap) xr_gaps;

/* What became of one spec. */
struct xr_resolution {
	const struct xr_spec *spec;
	xr_sites sites; /* by object, then address; refused ones stay, with their verdicts */
	enum xr_failure failure;
	const char *why;	/* of the failure, with what would work */
	const char *absence;	/* `why` without its near names, if the function itself is unknown */
	xr_strings suggestions; /* near names, for XR_MISSING */
	xr_missing_members missing_members;
	XR_VEC(struct xr_message) notes; /* about this spec; not escaped yet, and without its title */
	xr_gaps gaps;			 /* at most one of each status */

	bool only_inlined;
	xr_likelies successors; /* of a function that is only inlined */
	xr_strings inlined_in;	/* callers that hold an inlined copy, and so bypass the symbol */
	xr_strings clones;	/* the .isra, .constprop, .part and .llvm symbols that stand for it */
	xr_strings namesakes;	/* when different functions have this name: each one's file, or its place */
};

/* Keeps the first failure. */
XR_PRINTF(4, 5)
void xr_resolution_fail(struct xr_run *run, struct xr_resolution *resolution, enum xr_failure failure,
			const char *format, ...);
/* Fails it because `scope` has no such function, and names the first `shown` of its suggestions. */
void xr_resolution_lacks_function(struct xr_run *run, struct xr_resolution *resolution, const char *name,
				  const char *scope, size_t shown);
XR_PRINTF(4, 5)
void xr_resolution_note(struct xr_run *run, struct xr_resolution *resolution, enum xr_level level, const char *format,
			...);
/* Later gaps of one status become details. A glob asks for whatever can be had, so there it is only a note. */
XR_PRINTF(4, 5)
void xr_resolution_gap(struct xr_run *run, struct xr_resolution *resolution, enum xr_check_status status,
		       const char *format, ...);
/* The same, for a glob too. */
void xr_resolution_add_gap(struct xr_run *run, struct xr_resolution *resolution, struct xr_gap gap);

/* It has a line that the target is not known to refuse. */
static inline bool xr_site_is_usable(const struct xr_site *site)
{
	return site->place && !site->args_problem && !xr_verdict_refuses(&site->verdict);
}
/* For a site's `miscount`. */
const struct xr_gap *xr_new_gap(struct xr_run *run, enum xr_check_status status, const char *text);
/* Of one of the site's arguments; the kernel numbers those that have none. */
const char *xr_recorded_name(struct xr_arena *arena, const struct xr_site *site, const struct xr_arg *arg);
