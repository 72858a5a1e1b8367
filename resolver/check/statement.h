/* Whether a line number still means the same statement in another build. */
#pragma once

#include "copies/source_text.h"
#include "resolution/site.h"

/* A function that is called, or a variable that is declared, so many lines below a function's declaration. */
struct xr_landmark {
	const char *name;
	unsigned offset;
};

struct xr_statement_facts {
	const char *function;
	unsigned offset;		      /* lines below the function's declaration */
	unsigned column;		      /* where the statement starts; 0 if unknown */
	const char *text;		      /* NULL without sources */
	XR_VEC(struct xr_landmark) landmarks; /* of the whole function, in xr_sort_landmarks' order */
};

/* The statement at a line's site, escaped, in `arena`. `*out` is NULL if the DWARF does not place it in a function. */
enum xr_code xr_describe_statement(struct xr_arena *arena, struct xr_sources *sources, const struct xr_site *site,
				   struct xr_statement_facts **out);
/* By name and then offset, without repeats. */
void xr_sort_landmarks(struct xr_statement_facts *statement);

/* False also where nothing can tell. */
bool xr_statement_differs(const struct xr_statement_facts *old, const struct xr_statement_facts *new);
/* The offset that the old statement has in the new function, if the landmarks show it. */
bool xr_statement_follow(const struct xr_statement_facts *old, const struct xr_statement_facts *new, unsigned *offset);
/* Its text, or else what is known of it. */
const char *xr_statement_summary(struct xr_arena *arena, const struct xr_statement_facts *statement);
