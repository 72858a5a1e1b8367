/* `where`: from a place back to its symbol, the chain of inlined calls, and their lines. */
#pragma once

#include "decode/log.h"

struct xr_whereabouts {
	const char *text; /* as it was given */
	bool is_unreliable;
	enum xr_place_problem problem;

	/* With a problem. */
	const char *why; /* NULL where it is no error, or was said once for many */
	xr_strings suggestions;

	/* Without. */
	const char *module; /* or NULL */
	const char *symbol;
	uint64_t offset;
	bool has_address; /* a module has none until it is loaded */
	bool is_return;	  /* the frames are those of the instruction before */
	uint64_t address;
	xr_source_frames frames;
};

struct xr_where_result {
	XR_VEC(struct xr_whereabouts) places; /* in the order given; a name has one for each of its symbols */
	bool failed;
};

/* `places` ends with NULL. */
enum xr_code xr_query_where(struct xr_run *run, const char *const *places, struct xr_where_result *out);
/* A place that `decode` found, in the same terms. */
struct xr_whereabouts xr_whereabouts_of(const struct xr_log_place *place);
/* The word that scripts match; NULL for a place that was found. */
const char *xr_place_problem_word(enum xr_place_problem problem);
