/* Whether a kernel meets one need of a tracer that attaches by symbol, and reads arguments by position. */
#pragma once

#include "args/signature.h"
#include "sites/search.h"
#include "tracer/need.h"

struct xr_flaw {
	enum xr_check_status status;
	bool is_fatal; /* or else it is only reported */
	const char *detail;
	unsigned line;
};

/* How far the tracer gets. */
enum xr_reach {
	XR_ATTACHES,
	XR_FINDS_NOTHING,
	XR_IS_REFUSED,
};

struct xr_attachment {
	const struct xr_need *need; /* with what it reads on this target */
	enum xr_reach reach;
	XR_VEC(struct xr_flaw) flaws;
	xr_strings doubts;	     /* what the target's files lack */
	struct xr_resolution search; /* what became of the function; without a spec if none was sought */

	/* What a later kernel is compared with. */
	const char *hook; /* the function or event, or the owner of a member; NULL unless there is just one */
	const struct xr_object *object;
	struct xr_signature signature; /* of an event, its fields */
	XR_VEC(struct xr_arg) values;  /* `source`, `c_type` and `members` */
};

/* Serves one target. Start with its first field. */
struct xr_need_judge {
	struct xr_run *run;
	struct xr_map memo;
	struct xr_map homes; /* the module that has a type which vmlinux lacks */
	struct xr_map enumerators;
	bool has_enumerators_of_vmlinux, has_enumerators_of_modules;
};

/* Announces the function that a need names, so that one pass over the DWARF serves them all. */
void xr_expect_need(struct xr_arena *arena, const struct xr_need *need, xr_points *points);
enum xr_code xr_judge_need(struct xr_need_judge *judge, const struct xr_need *need, struct xr_attachment *out);
