/* Where probes must go so that each call or pass gives one hit, or why no place will do. */
#pragma once

#include "body/body.h"
#include "posts/blind_spot.h"

enum xr_doubt {
	XR_NO_DOUBT,
	XR_DOUBT_LOOP,	     /* the entry is the head of a loop */
	XR_DOUBT_JOIN,	     /* other paths run the entry too */
	XR_DOUBT_SHARED,     /* several calls begin at one instruction */
	XR_DOUBT_RECURSION,  /* its calls of itself have become a loop */
	XR_DOUBT_REARRANGED, /* its code is repeated or scattered, and nothing marks where a call begins */
	XR_DOUBT_BYPASSED,   /* a way leads into its code, or past it, without its entry */
	XR_DOUBT_PREDICATED, /* it lies on or among instructions that have a condition */
	XR_DOUBT_TOO_LARGE,
	XR_DOUBT_UNREAD_TABLE,
	XR_DOUBT_LOOKALIKE, /* a mark may be that of another function with the same text */
	XR_DOUBT_REPEAT,    /* one pass over a statement may come to its post again */
	XR_DOUBT_WAY_ROUND, /* a way goes on as a call or pass would, without a post */
	/* Only for lines. */
	XR_DOUBT_UNMARKED, /* some passes come to none */
	XR_DOUBT_FOREIGN,  /* it is not in its function's text, but in a file that this includes */
	XR_DOUBT_SPARSE,   /* its DWARF says too little for the paths to be followed */
	XR_DOUBT_NO_CODE,  /* a copy of the function has nothing of the line, and no marks to show whether it runs */
	XR_DOUBT_OPTIMISED_GO, /* it does not begin with a call or a store */
	XR_DOUBT_INLINED_GO,
	XR_DOUBT_COUNT
};

struct xr_post {
	uint64_t address;
	const struct xr_scope *copy; /* NULL without DWARF */
};

typedef XR_VEC(struct xr_post) xr_posts;

struct xr_tally {
	xr_posts posts;
	enum xr_doubt doubt;
	uint64_t doubted; /* where */
	enum xr_blind_spot blind_spot;
	bool blames_values; /* there would be no doubt if the posts could move */
};

/* Away from where the compiler says that a call begins, its parameters may have changed or be gone. */
enum xr_freedom {
	XR_KEEPS_VALUES,
	XR_MAY_MOVE,
};

/* A line in all the copies of its function that the body holds. */
struct xr_line_study {
	const struct xr_scope *function; /* one of the copies */
	struct xr_source_line source;
	uint32_t column;
	bool is_marked; /* by its table, though maybe not in this function */
	xr_posts posts; /* where the table says that it begins, each on an instruction; maybe nowhere in this body */
};
